// COPY FROM. CSV and PostgreSQL's text format are read as a stream, in the table's types. The other
// formats have types of their own, and go through their readers.
#include "engine/write/modify.h"
#include "plan/bind/assign.h"
#include "text/copy_stream.h"
#include "text/input.h"

// Each stretch of a stream ends with a short row group, and with idle workers.
#define STRETCH_BYTES_PER_WORKER (32 * MIB)
enum { STRETCHES_IN_BUDGET = 12 };

typedef enum CopyKind {
    COPY_TEXT,
    COPY_CSV,
    COPY_TSV,
    COPY_PARQUET,
    COPY_JSON,
    COPY_ARROW,
    COPY_BINARY
} CopyKind;

static const char *const kind_names[] = {"text", "csv",   "tsv",    "parquet",
                                         "json", "arrow", "binary", NULL};

static const char *const readers[] = {
    [COPY_PARQUET] = "read_parquet", [COPY_JSON] = "read_json", [COPY_ARROW] = "read_arrow"};

static bool has_ending(const char *path, const char *ending) {
    const char *name = strrchr(path, '/');
    const char *found = strcasestr(name ? name : path, ending);
    return found && (found[strlen(ending)] == '\0' || found[strlen(ending)] == '.');
}

// Without FORMAT, an ending that names a format decides. PostgreSQL's default is text.
static bool choose_kind(const char *path, FileOptions *options, CopyKind *out) {
    int kind = has_ending(path, ".csv") ? COPY_CSV : COPY_TEXT;
    for (int i = COPY_PARQUET; i <= COPY_ARROW; i++)
        if (format_of_path(path) == format_of_function(readers[i])) kind = i;
    TRY(option_choice(options, "format", kind_names, &kind));
    *out = (CopyKind)kind;
    return kind != COPY_BINARY || FAIL(options->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                                       "COPY FROM does not support FORMAT binary");
}

static bool load_with_reader(Modification *modification, CopyKind kind, FileOptions *options,
                             Error *err) {
    Statement *statement = modification->job.statement;
    Arena *arena = statement->arena;
    FileRequest request = {.format = format_of_function(readers[kind]),
                           .options = {.arena = arena, .err = err},
                           .zone = statement->session.zone};
    TRY(options_check_used(options, "COPY"));
    TRY(ARRAY_PUSH(arena, &request.patterns, statement->ast->path, err));
    modification->subject.input_is_by_name = kind == COPY_JSON;
    TRY(catalog_open_files(&statement->catalog, &request, arena, &modification->subject.input,
                           err));
    return modification_plan(modification, err) &&
           job_run(&modification->job, &modification->target, modification_finish, err);
}

// ---- Text

static bool load_stretch(Job *job, Error *err) {
    Modification *modification = (Modification *)job;
    bool is_last;
    return copy_stream_load(modification->stream, &is_last, err) &&
           job_run(job, &modification->target, is_last ? modification_finish : load_stretch, err);
}

// Text that a column may cut short, or take its scale from, is converted by the plan.
static Type type_to_read(const TargetColumn *column) {
    bool is_limited = type_is_text(column->type) && column->type.length > 0;
    return is_limited || target_takes_scale(column) ? type_of(TYPE_TEXT) : column->type;
}

// Binding reports the names that are wrong.
static bool list_columns(const Modification *modification, CopyFormat *out, Error *err) {
    const Statement *statement = modification->job.statement;
    const ChangeSubject *subject = &modification->subject;
    AstNameList names = statement->ast->names;
    out->column_count = names.count > 0 ? names.count : subject->column_count;
    Field *fields = arena_array(statement->arena, out->column_count, sizeof *fields, err);
    TRY(out->columns = fields);
    for (uint32_t i = 0; i < out->column_count; i++) {
        uint32_t at = names.count > 0 ? target_find_column(subject, &names.items[i]) : i;
        fields[i] = at < subject->column_count
                        ? (Field){subject->columns[at].name, type_to_read(&subject->columns[at])}
                        : (Field){names.items[i].text, type_of(TYPE_TEXT)};
    }
    return true;
}

static bool load_stream(Modification *modification, const CopyFormat *format, CopySource source,
                        Error *err) {
    const Statement *statement = modification->job.statement;
    size_t budget = pool_stats(statement->arena->account->pool).budget_bytes;
    source.stretch_bytes = MIN(statement->catalog.workers.count * STRETCH_BYTES_PER_WORKER,
                               budget / STRETCHES_IN_BUDGET);
    TRY(modification->stream =
            copy_stream_new(format, source, statement->session.zone, statement->arena, err));
    modification->subject.input = copy_stream_table(modification->stream);
    return modification_plan(modification, err) && load_stretch(&modification->job, err);
}

typedef struct FileText {
    Input *input;
    uint64_t offset;
} FileText;

static bool read_file_text(void *context, char *out, size_t bytes, size_t *length, Error *err) {
    FileText *text = context;
    TRY(input_read(text->input, text->offset, bytes, out, length, err));
    text->offset += *length;
    return true;
}

static bool open_file_text(const Statement *statement, InputOptions options, CopySource *out,
                           Error *err) {
    Arena *arena = statement->arena;
    const char *path = statement->ast->path;
    FileText *text = arena_alloc(arena, sizeof *text, err);
    File *file;
    TRY(text && catalog_find_file(&statement->catalog, path, arena, &file, err));
    TRY(text->input = input_create(file, options, &statement->catalog.workers, arena, err));
    TRY(input_open(text->input, arena, err));
    TextEncoding encoding = input_encoding(text->input);
    *out = (CopySource){.read = read_file_text,
                        .context = text,
                        .label = path,
                        .encoding = encoding == ENCODING_AUTO ? ENCODING_UTF8 : encoding};
    return true;
}

bool start_copy_from(Statement *statement, FileOptions *options, Error *err) {
    Modification *modification;
    CopyKind kind;
    TRY(modification_open(statement, &modification, err));
    TRY(choose_kind(statement->ast->path, options, &kind));
    if (kind >= COPY_PARQUET) return load_with_reader(modification, kind, options, err);

    CopyFormat format = {
        .dialect = {.is_csv = kind != COPY_TEXT, .delimiter = kind == COPY_CSV ? ',' : '\t'}};
    InputOptions input;
    CopySource source;
    TRY(list_columns(modification, &format, err) && copy_format_read(options, &format));
    TRY(input_options(options, &input) && options_check_used(options, "COPY"));
    return open_file_text(statement, input, &source, err) &&
           load_stream(modification, &format, source, err);
}
