// Reads IPC files and streams. A part is a run of rows, which may begin and end within a record
// batch. Its reader first replays the dictionary batches that are still in force there, so nothing
// but metadata is kept for the whole file.
#include <inttypes.h>

#include "ipc/body.h"
#include "ipc/ipc.h"
#include "ipc/nanoseconds.h"

enum {
    PART_ROWS = 64 * BATCH_MAX_ROWS,
    WINDOW_ROWS = 8 * BATCH_MAX_ROWS, // Read at once from a divisible batch, and used in cache.
    // Each part reads the dictionaries again, so it has at least this many times their rows.
    PART_ROWS_PER_ENTRY = 8,
};

typedef struct Place {
    uint32_t message;
    int64_t row;
} Place;

// One of the table's columns: a field of the file, or its twin.
typedef struct IpcColumn {
    ArrowField field;
    uint32_t array; // The field's place in the file.
} IpcColumn;

typedef struct IpcSource {
    File *file;
    IpcContents contents;
    IpcColumn *columns;
    ARRAY(Place) starts; // Of each part, and then the end.
    ARRAY(uint32_t) dictionary_messages;
    RowwiseSource rowwise;
} IpcSource;

typedef struct Dictionary {
    Arena *arena; // NULL if no wanted column uses it.
    uint32_t capacity;
    uint32_t first_message; // Those before it were replaced before the part began.
} Dictionary;

typedef struct PartReader {
    const IpcSource *source;
    const uint32_t *positions;
    uint32_t column_count;
    bool *is_wanted; // For each of the file's columns, as are the arrays.
    Place next, end;
    Dictionary *dictionaries;
    Vector *entries; // For each dictionary.

    Arena *window_arena;
    ArrowArray *arrays;
    int64_t window_rows, rows_given;
    uint32_t window_message;
} PartReader;

static bool is_divisible(const IpcSource *source, const IpcMessage *message) {
    return source->contents.schema.is_divisible && !message->is_compressed;
}

static bool fail_in_column(const PartReader *reader, uint32_t message, uint32_t column,
                           Error *err) {
    const IpcSource *source = reader->source;
    error_context(err, "file \"%s\", batch at byte %" PRIu64 ", column \"%s\"",
                  file_path(source->file), source->contents.messages.items[message].offset,
                  source->contents.schema.fields[column].name);
    return false;
}

// ---- Dictionaries

static bool append_entries(Dictionary *dictionary, Vector *entries, const Vector *added,
                           Error *err) {
    size_t width = type_width(added->type);
    uint32_t old_count = entries->value_count;
    if (added->value_count > INT32_MAX - old_count)
        return ipc_damaged(err, "a dictionary has too many values");
    uint32_t count = old_count + added->value_count;
    if (count > dictionary->capacity) {
        Vector grown;
        dictionary->capacity = MAX(count, 2 * old_count);
        TRY(vector_alloc(added->type, dictionary->capacity, dictionary->arena, &grown, err));
        if (old_count > 0) memcpy(grown.values, entries->values, old_count * width);
        if (entries->validity) {
            TRY(vector_add_validity(&grown, dictionary->arena, err));
            for (uint32_t i = 0; i < old_count; i++)
                bitmap_put(grown.validity, i, bitmap_get(entries->validity, i));
        }
        *entries = grown;
    }
    entries->value_count = dictionary->capacity;
    if (added->validity) TRY(vector_add_validity(entries, dictionary->arena, err));
    entries->value_count = count;
    for (uint32_t i = 0; added->validity && i < added->value_count; i++)
        bitmap_put(entries->validity, old_count + i, bitmap_get(added->validity, i));
    if (added->value_count > 0)
        memcpy((char *)entries->values + old_count * width, added->values,
               added->value_count * width);
    entries->dictionary_id = vector_new_dictionary_id();
    return true;
}

static bool load_dictionary(PartReader *reader, const IpcMessage *message, uint32_t index,
                            Error *err) {
    const IpcSource *source = reader->source;
    Dictionary *dictionary = &reader->dictionaries[index];
    if (!message->is_delta) {
        arena_reset(dictionary->arena);
        dictionary->capacity = 0;
        reader->entries[index] = (Vector){0};
    }
    ArrowField field =
        arrow_dictionary_field(source->contents.schema.dictionaries.items[index].field);
    Arena *scratch = reader->window_arena;
    IpcMetadata metadata;
    IpcBody body;
    ArrowArray array;
    Vector added;
    uint32_t rows = (uint32_t)message->rows;
    arena_reset(scratch);
    TRY(ipc_read_metadata(source->file, message->offset, scratch, &metadata, err));
    TRY(ipc_body_open(source->file, &metadata, dictionary->arena, &body, err));
    TRY(ipc_body_load(&body, &field, 0, rows, &array));
    TRY(arrow_import(&field, &array, 0, rows, reader->entries, dictionary->arena, &added, err));
    if (added.encoding != ENCODING_FLAT)
        TRY(vector_copy(&added, rows, dictionary->arena, &added, err));
    return append_entries(dictionary, &reader->entries[index], &added, err);
}

static bool apply_dictionary_message(PartReader *reader, uint32_t number, Error *err) {
    const IpcContents *contents = &reader->source->contents;
    const IpcMessage *message = &contents->messages.items[number];
    for (uint32_t i = 0; i < contents->schema.dictionaries.count; i++) {
        const IpcDictionary *declared = &contents->schema.dictionaries.items[i];
        const Dictionary *dictionary = &reader->dictionaries[i];
        if (!dictionary->arena || declared->id != message->dictionary_id ||
            number < dictionary->first_message)
            continue;
        if (!load_dictionary(reader, message, i, err))
            return fail_in_column(reader, number, declared->column, err);
    }
    return true;
}

// A dictionary within another may be needed as it was, so then none is passed over.
static uint32_t find_last_replacement(const IpcSource *source, int64_t id, uint32_t before) {
    if (source->contents.schema.has_nested_dictionaries) return 0;
    for (uint32_t i = source->dictionary_messages.count; i-- > 0;) {
        uint32_t number = source->dictionary_messages.items[i];
        const IpcMessage *message = &source->contents.messages.items[number];
        if (number < before && message->dictionary_id == id && !message->is_delta) return number;
    }
    return 0;
}

static bool open_dictionaries(PartReader *reader, Arena *arena, Error *err) {
    const IpcSource *source = reader->source;
    const IpcSchema *schema = &source->contents.schema;
    TRY(reader->dictionaries =
            arena_array(arena, schema->dictionaries.count, sizeof(Dictionary), err));
    TRY(reader->entries = arena_array(arena, schema->dictionaries.count, sizeof(Vector), err));
    for (uint32_t i = 0; i < schema->dictionaries.count; i++) {
        const IpcDictionary *declared = &schema->dictionaries.items[i];
        if (!reader->is_wanted[declared->column]) continue;
        TRY(reader->dictionaries[i].arena = arena_child(arena, NULL, err));
        reader->dictionaries[i].first_message =
            find_last_replacement(source, declared->id, reader->next.message);
    }
    for (uint32_t i = 0; i < source->dictionary_messages.count; i++) {
        uint32_t number = source->dictionary_messages.items[i];
        if (number < reader->next.message) TRY(apply_dictionary_message(reader, number, err));
    }
    return true;
}

// ---- Rows

static bool load_arrays(PartReader *reader, const IpcMessage *message, Error *err) {
    const IpcSource *source = reader->source;
    const IpcSchema *schema = &source->contents.schema;
    IpcMetadata metadata;
    IpcBody body;
    arena_reset(reader->window_arena);
    if (!ipc_read_metadata(source->file, message->offset, reader->window_arena, &metadata, err) ||
        !ipc_body_open(source->file, &metadata, reader->window_arena, &body, err))
        return fail_in_column(reader, reader->window_message,
                              source->columns[reader->positions[0]].array, err);
    for (uint32_t i = 0; i < schema->field_count; i++) {
        bool is_sound = reader->is_wanted[i]
                            ? ipc_body_load(&body, &schema->fields[i], reader->next.row,
                                            reader->window_rows, &reader->arrays[i])
                            : ipc_body_skip(&body, &schema->fields[i]);
        if (!is_sound) return fail_in_column(reader, reader->window_message, i, err);
    }
    return true;
}

// Goes on to the next rows, or over one message that has none.
static bool advance(PartReader *reader, Error *err) {
    Place *next = &reader->next;
    const IpcMessage *message = &reader->source->contents.messages.items[next->message];
    if (message->is_dictionary) return apply_dictionary_message(reader, next->message++, err);

    int64_t rows =
        (next->message == reader->end.message ? reader->end.row : message->rows) - next->row;
    reader->window_rows = is_divisible(reader->source, message) ? MIN(rows, WINDOW_ROWS) : rows;
    reader->window_message = next->message;
    reader->rows_given = 0;
    if (reader->column_count > 0 && rows > 0) TRY(load_arrays(reader, message, err));
    next->row += reader->window_rows;
    if (next->row == message->rows) *next = (Place){.message = next->message + 1};
    return true;
}

static bool read_rows(void *context, uint32_t max_rows, Arena *scratch, Batch *out, Error *err) {
    PartReader *reader = context;
    while (reader->rows_given == reader->window_rows &&
           (reader->next.message < reader->end.message || reader->next.row < reader->end.row))
        TRY(advance(reader, err));
    uint32_t rows = (uint32_t)MIN(reader->window_rows - reader->rows_given, max_rows);
    TRY(batch_alloc(reader->column_count, rows, scratch, out, err));
    for (uint32_t i = 0; rows > 0 && i < reader->column_count; i++) {
        const IpcColumn *column = &reader->source->columns[reader->positions[i]];
        if (!arrow_import(&column->field, &reader->arrays[column->array], reader->rows_given, rows,
                          reader->entries, scratch, &out->columns[i], err))
            return fail_in_column(reader, reader->window_message, column->array, err);
    }
    reader->rows_given += rows;
    return true;
}

static bool open_part(const void *context, uint32_t part, const uint32_t *positions, uint32_t count,
                      Arena *arena, void **out, Error *err) {
    const IpcSource *source = context;
    uint32_t field_count = source->contents.schema.field_count;
    PartReader *reader = *out = arena_alloc(arena, sizeof *reader, err);
    TRY(reader && file_open(source->file, arena, err));
    *reader = (PartReader){.source = source,
                           .column_count = count,
                           .next = source->starts.items[part],
                           .end = source->starts.items[part + 1]};
    TRY(reader->positions = arena_copy(arena, positions, count * sizeof *positions, err));
    TRY(reader->is_wanted = arena_array(arena, field_count, sizeof(bool), err));
    TRY(reader->arrays = arena_array(arena, field_count, sizeof(ArrowArray), err));
    TRY(reader->window_arena = arena_child(arena, NULL, err));
    for (uint32_t i = 0; i < count; i++)
        reader->is_wanted[source->columns[positions[i]].array] = true;
    return open_dictionaries(reader, arena, err);
}

static const RowwiseOps rowwise_ops = {.open_part = open_part, .read = read_rows};

// ---- Opening

static bool cut_parts(IpcSource *source, Arena *arena, Error *err) {
    int64_t part_rows = PART_ROWS, rows_so_far = 0, entries = 0;
    TRY(ARRAY_PUSH(arena, &source->starts, (Place){0}, err));
    for (uint32_t i = 0; i < source->contents.messages.count; i++) {
        const IpcMessage *message = &source->contents.messages.items[i];
        if (message->is_dictionary) {
            entries = message->rows + (message->is_delta ? entries : 0);
            part_rows = MAX(part_rows, entries * PART_ROWS_PER_ENTRY);
            TRY(ARRAY_PUSH(arena, &source->dictionary_messages, i, err));
            continue;
        }
        source->rowwise.row_count += (uint64_t)message->rows;
        for (Place place = {i, 0}; place.row < message->rows;) {
            if (rows_so_far >= part_rows) {
                TRY(ARRAY_PUSH(arena, &source->starts, place, err));
                rows_so_far = 0;
            }
            int64_t rows = is_divisible(source, message) ? MIN(message->rows - place.row, part_rows)
                                                         : message->rows;
            place.row += rows;
            rows_so_far += rows;
        }
    }
    source->rowwise.part_count = source->starts.count;
    return ARRAY_PUSH(arena, &source->starts, (Place){.message = source->contents.messages.count},
                      err);
}

// A column whose type SQL lacks is an error only for a query that names it.
static bool describe_column(ArrowField *field, Arena *arena, TableColumn *out, Error *err) {
    *out = (TableColumn){.name = field->name, .type = type_of(TYPE_TEXT)};
    if (!arrow_choose_type(field, arena, err)) {
        TRY(error_is(err, SQLSTATE_FEATURE_NOT_SUPPORTED));
        return (out->unsupported = arena_format(arena, err, "%s", err->message)) != NULL;
    }
    out->type = field->type;
    return true;
}

// Appends the twin of a column that holds nanoseconds.
static bool add_twin(IpcSource *source, uint32_t position, TableColumn *columns, uint32_t *count,
                     Arena *arena, Error *err) {
    TableColumn *column = &columns[position];
    if (column->unsupported) return true;
    IpcColumn twin = {.array = position};
    Origin origin;
    TRY(nanoseconds_describe(&source->columns[position].field, arena, &origin, &twin.field, err));
    if (!origin_has_twin(column->type, &origin)) return true;
    TRY(column->origin = arena_copy(arena, &origin, sizeof origin, err));
    const char *name = arena_format(arena, err, TWIN_PREFIX "%s", column->name);
    TRY(name && arrow_choose_type(&twin.field, arena, err));
    source->columns[*count] = twin;
    columns[(*count)++] = (TableColumn){
        .name = name, .type = twin.field.type, .origin = column->origin, .is_twin = true};
    return true;
}

static bool open_file(File *file, const atomic_bool *cancelled, Arena *arena, Arena *scratch,
                      FileSource *out, Error *err) {
    IpcSource *source = arena_alloc(arena, sizeof *source, err);
    TRY(source);
    *source = (IpcSource){.file = file, .rowwise = {.ops = &rowwise_ops, .source = source}};
    TRY(ipc_read_contents(file, cancelled, arena, scratch, &source->contents, err));
    const IpcSchema *schema = &source->contents.schema;
    uint32_t count = schema->field_count;
    TableColumn *columns = arena_array(arena, count, 2 * sizeof *columns, err); // Room for twins.
    TRY(columns && (source->columns = arena_array(arena, count, 2 * sizeof(IpcColumn), err)));
    for (uint32_t i = 0; i < schema->field_count; i++) {
        TRY(describe_column(&schema->fields[i], arena, &columns[i], err));
        source->columns[i] = (IpcColumn){schema->fields[i], i};
        TRY(add_twin(source, i, columns, &count, arena, err));
    }
    *out = (FileSource){.columns = columns, .column_count = count, .rowwise = &source->rowwise};
    return cut_parts(source, arena, err);
}

static bool open_files(const ReadRequest *request, Arena *arena, FileSource *out, Error *err) {
    Arena *scratch = arena_child(arena, NULL, err);
    TRY(scratch && options_check_used(request->options, "read_arrow"));
    for (uint32_t i = 0; i < request->file_count; i++) {
        File *file = request->files[i];
        TRY(workers_check(&request->workers, err) && file_open(file, scratch, err));
        if (!open_file(file, request->workers.cancelled, arena, scratch, &out[i], err)) {
            if (!error_is(err, SQLSTATE_QUERY_CANCELED))
                error_context(err, "file \"%s\"", file_path(file));
            return false;
        }
        arena_release(scratch);
    }
    return true;
}

const FileReader arrow_reader = {.function = "read_arrow", .open = open_files};
