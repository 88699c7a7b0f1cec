#include "library/intake.h"

#include "table/name_set.h"

// ---- The caller's structs

void arrow_input_release(ArrowInput *input) {
    if (input->batch.release) input->batch.release(&input->batch);
    if (input->schema.release) input->schema.release(&input->schema);
    if (input->stream.release) input->stream.release(&input->stream);
    *input = (ArrowInput){0};
}

static bool fail_released(ArrowInput *input, Error *err) {
    arrow_input_release(input);
    return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                "the Arrow data is missing or has been released");
}

static bool fail_in_stream(ArrowArrayStream *stream, int code, Error *err) {
    const char *message = stream->get_last_error ? stream->get_last_error(stream) : NULL;
    return FAIL(err, SQLSTATE_IO_ERROR, "could not read the Arrow stream: %s",
                message ? message : strerror(code));
}

bool arrow_input_of_batch(ArrowArray *batch, ArrowSchema *schema, ArrowInput *out, Error *err) {
    *out = (ArrowInput){0};
    if (batch) {
        out->batch = *batch;
        batch->release = NULL;
    }
    if (schema) {
        out->schema = *schema;
        schema->release = NULL;
    }
    return (out->batch.release && out->schema.release) || fail_released(out, err);
}

bool arrow_input_of_stream(ArrowArrayStream *stream, ArrowInput *out, Error *err) {
    *out = (ArrowInput){0};
    if (!stream || !stream->release) return fail_released(out, err);
    out->stream = *stream;
    stream->release = NULL;
    if (!out->stream.get_schema || !out->stream.get_next) return fail_released(out, err);
    ArrowSchema schema = {0};
    int code = out->stream.get_schema(&out->stream, &schema);
    if (code != 0) {
        fail_in_stream(&out->stream, code, err);
        arrow_input_release(out);
        return false;
    }
    out->schema = schema;
    return arrow_input_is_set(out) || fail_released(out, err);
}

// Leaves the batch released at the end.
static bool fetch_batch(ArrowInput *input, Error *err) {
    if (input->batch.release) input->batch.release(&input->batch);
    ArrowArray batch = {0};
    int code = input->stream.release ? input->stream.get_next(&input->stream, &batch) : 0;
    if (code != 0) return fail_in_stream(&input->stream, code, err);
    input->batch = batch;
    return true;
}

// ---- On the session's thread

typedef struct Intake {
    Caller caller;
    const ArrowInput *input;
    Arena *arena, *dictionary_arena, *scratch;
    ArrowField row;
    Vector *dictionaries;
    MemoryWriter *writer;
    const MemoryRows *rows;
} Intake;

// As in a file, a column may lack a name or repeat one.
static bool name_columns(const ArrowField *row, Arena *arena, TableColumn **out, Error *err) {
    uint32_t count = row->child_count;
    const char **names = (const char **)arena_array(arena, count, sizeof *names, err);
    TRY(names && (*out = arena_array(arena, count, sizeof **out, err)));
    for (uint32_t i = 0; i < count; i++) {
        names[i] = row->children[i].name;
        if (!*names[i]) TRY(names[i] = arena_format(arena, err, "column%u", i));
    }
    TRY(names_make_unique(names, count, arena, err));
    for (uint32_t i = 0; i < count; i++)
        (*out)[i] = (TableColumn){names[i], row->children[i].type};
    return true;
}

static bool begin(Session *session, Intake *intake, Error *err) {
    Arena *arena = intake->arena;
    uint32_t dictionary_count;
    TRY(schema_import(&intake->input->schema, arena, &intake->row, &dictionary_count, err));
    TRY(intake->dictionaries = arena_array(arena, dictionary_count, sizeof(Vector), err));
    TRY(intake->dictionary_arena = arena_child(arena, NULL, err));
    TRY(intake->scratch = arena_child(arena, NULL, err));
    TableColumn *columns;
    TRY(name_columns(&intake->row, arena, &columns, err));
    TRY(memory_writer_new(columns, intake->row.child_count, arena, &intake->writer, err));
    memory_writer_allow_spilling(intake->writer, &session->connection->spill_space);
    return true;
}

static bool has_buffers(const ArrowField *field, const ArrowArray *array) {
    static const int64_t counts[] = {
        [LAYOUT_BITS] = 2,       [LAYOUT_FIXED] = 2,  [LAYOUT_BYTES] = 3,
        [LAYOUT_VIEWS] = 3,      [LAYOUT_LIST] = 2,   [LAYOUT_LIST_VIEW] = 3,
        [LAYOUT_FIXED_LIST] = 1, [LAYOUT_STRUCT] = 1, [LAYOUT_UNION] = 0};
    ArrowLayout layout = arrow_layout(field);
    TRY(array->n_buffers >= counts[layout] && (array->n_buffers == 0 || array->buffers));
    if (array->length == 0 || counts[layout] < 2) return true;
    TRY(array->buffers[1] || (layout == LAYOUT_FIXED && field->width + field->code_width == 0));
    if (layout == LAYOUT_LIST_VIEW) return array->buffers[2] != NULL;
    return layout != LAYOUT_BYTES || array->buffers[2] ||
           arrow_load_integer(array->buffers[1], field->width, array->offset + array->length) == 0;
}

static bool has_shape(const ArrowField *field, const ArrowArray *array) {
    TRY(array && array->length >= 0 && array->offset >= 0 && has_buffers(field, array));
    if (field->code_width > 0) return array->dictionary && array->dictionary->length <= INT32_MAX;
    return array->n_children == field->child_count && (array->n_children == 0 || array->children);
}

static bool fail_shape(Error *err) {
    return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "an Arrow array does not match its schema");
}

// Checks the shape that arrow_import relies on, and reads the dictionaries.
static bool prepare_array(Intake *intake, const ArrowField *field, const ArrowArray *array,
                          Error *err) {
    if (!has_shape(field, array)) return fail_shape(err);
    if (field->code_width == 0) {
        for (uint32_t i = 0; i < field->child_count; i++)
            TRY(prepare_array(intake, &field->children[i], array->children[i], err));
        return true;
    }
    ArrowField values = arrow_dictionary_field(field);
    uint32_t count = (uint32_t)array->dictionary->length;
    Arena *arena = intake->dictionary_arena;
    Vector *entries = &intake->dictionaries[field->dictionary];
    TRY(prepare_array(intake, &values, array->dictionary, err));
    TRY(arrow_import(&values, array->dictionary, 0, count, intake->dictionaries, arena, entries,
                     err));
    return count == 0 || vector_flatten(entries, count, arena, entries, err);
}

// The caller's buffers may lack the slack that kernels read, so numbers are not left in them.
static bool import_column(Intake *intake, const ArrowField *field, const ArrowArray *array,
                          int64_t first, uint32_t count, Vector *out, Error *err) {
    if (first + count > array->length) return fail_shape(err);
    TRY(arrow_import(field, array, first, count, intake->dictionaries, intake->scratch, out, err));
    return !type_is_number(out->type) || vector_copy(out, count, intake->scratch, out, err);
}

static bool add_rows(Intake *intake, const ArrowArray *array, int64_t first, uint32_t count,
                     Error *err) {
    const ArrowField *row = &intake->row;
    Batch batch;
    arena_reset(intake->scratch);
    TRY(batch_alloc(row->child_count, count, intake->scratch, &batch, err));
    for (uint32_t i = 0; i < row->child_count; i++) {
        if (import_column(intake, &row->children[i], array->children[i], array->offset + first,
                          count, &batch.columns[i], err))
            continue;
        error_context(err, "column \"%s\"", row->children[i].name);
        return false;
    }
    return memory_writer_add(intake->writer, &batch, err);
}

static bool add_batch(Intake *intake, const ArrowArray *array, Error *err) {
    arena_reset(intake->dictionary_arena);
    TRY(prepare_array(intake, &intake->row, array, err));
    for (int64_t first = 0; first < array->length; first += BATCH_MAX_ROWS) {
        uint32_t count = (uint32_t)MIN(array->length - first, BATCH_MAX_ROWS);
        TRY(caller_check(intake->caller, err) && add_rows(intake, array, first, count, err));
    }
    return true;
}

// Takes the input's current batch, and finishes if no other can follow.
static bool advance(Session *session, void *context, Error *err) {
    Intake *intake = context;
    const ArrowInput *input = intake->input;
    TRY(intake->writer || begin(session, intake, err));
    TRY(!input->batch.release || add_batch(intake, &input->batch, err));
    if (input->batch.release && input->stream.release) return true;
    arena_release(intake->dictionary_arena);
    arena_release(intake->scratch);
    return memory_writer_finish(intake->writer, &intake->rows, err);
}

bool intake_read(Caller caller, ArrowInput *input, Arena *arena, const MemoryRows **out,
                 Error *err) {
    Intake intake = {.caller = caller, .input = input, .arena = arena};
    while (!intake.rows) {
        TRY(!input->stream.release || fetch_batch(input, err));
        TRY(caller_run(caller, advance, &intake, err));
    }
    *out = intake.rows;
    return true;
}
