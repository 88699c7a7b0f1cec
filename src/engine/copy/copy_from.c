// COPY FROM. CSV and PostgreSQL's own formats are read as a stream, in the table's types. The other
// formats have types of their own, and go through their readers.
#include "engine/copy/channel.h"
#include "engine/query.h"
#include "engine/write/modify.h"
#include "expr/cast/cast.h"
#include "io/remote/url.h"
#include "plan/bind/change/assign.h"
#include "table/files/file_table.h"
#include "text/copy/stream.h"
#include "text/input/input.h"

// Each stretch of a stream ends with a short row group, and with idle workers.
#define STRETCH_BYTES_PER_WORKER (32 * MIB)
enum { STRETCHES_IN_BUDGET = 12 };

typedef enum CopyKind {
    COPY_TEXT,
    COPY_CSV,
    COPY_TSV,
    COPY_BINARY,
    COPY_PARQUET,
    COPY_JSON,
    COPY_ARROW,
    COPY_XLSX
} CopyKind;

static const char *const kind_names[] = {"text", "csv",   "tsv",  "binary", "parquet",
                                         "json", "arrow", "xlsx", NULL};

static const char *const readers[] = {[COPY_PARQUET] = "read_parquet",
                                      [COPY_JSON] = "read_json",
                                      [COPY_ARROW] = "read_arrow",
                                      [COPY_XLSX] = "read_xlsx"};

static bool has_ending(const char *path, const char *ending) {
    const char *name = strrchr(path, '/');
    const char *found = strcasestr(name ? name : path, ending);
    return found && (found[strlen(ending)] == '\0' || found[strlen(ending)] == '.');
}

// Without FORMAT, an ending that names a format decides. PostgreSQL's default is text.
static bool choose_kind(const char *path, FileOptions *options, CopyKind *out) {
    int kind = path && has_ending(path, ".csv") ? COPY_CSV : COPY_TEXT;
    for (int i = COPY_PARQUET; path && i <= COPY_XLSX; i++)
        if (format_of_path(path) == format_of_function(readers[i])) kind = i;
    TRY(option_choice(options, "format", kind_names, &kind));
    *out = (CopyKind)kind;
    return true;
}

static bool check_options_used(const FileOptions *options) {
    if (options_check_used(options, "COPY")) return true;
    if (error_is(options->err, SQLSTATE_SYNTAX_ERROR) && !options->err->hint[0])
        error_hint(options->err, "For the options of read_csv and its like, write INSERT INTO ... "
                                 "FROM read_csv(...).");
    return false;
}

static uint32_t count_columns(const Modification *modification) {
    AstNameList names = modification->job.statement->ast->names;
    return names.count > 0 ? names.count : modification->subject.column_count;
}

// ---- STDIN

typedef struct ClientInput {
    const Statement *statement;
    CopyLayout layout;
    bool has_begun, has_ended;
} ClientInput;

// The client is asked for data only when it is needed, and so after most errors have been found.
static bool read_client(void *context, char *out, size_t bytes, size_t *length, Error *err) {
    ClientInput *input = context;
    const Connection *connection = input->statement->connection;
    CopyChannel *channel = connection->copy_channel;
    if (!input->has_begun) TRY(channel->begin(channel, input->layout, err));
    input->has_begun = true;
    for (*length = 0; *length == 0 && !input->has_ended;) {
        TRY(channel->read(channel, out, bytes, STATEMENT_WAIT_MS, length, &input->has_ended, err));
        TRY(connection_watch_client(connection, err));
        TRY(workers_check(&input->statement->catalog.workers, err));
    }
    return true;
}

static bool open_client(const Modification *modification, CopyKind kind, ByteStream *out,
                        Error *err) {
    const Statement *statement = modification->job.statement;
    ClientInput input = {.statement = statement,
                         .layout = {.direction = COPY_IN,
                                    .is_binary = kind >= COPY_BINARY && kind != COPY_JSON,
                                    .column_count = count_columns(modification)}};
    *out = (ByteStream){read_client, arena_copy(statement->arena, &input, sizeof input, err)};
    return out->context != NULL;
}

// ---- Formats with readers

// Readers go back and forth in their input, so the client's data is put in a spill file.
static bool read_from_client(Modification *modification, CopyKind kind, const FileRequest *request,
                             Error *err) {
    const Statement *statement = modification->job.statement;
    Arena *arena = statement->arena;
    ByteStream bytes;
    File **file = (File **)arena_alloc(arena, sizeof(File *), err);
    TRY(file && open_client(modification, kind, &bytes, err));
    TRY(file_from_stream(bytes, "stdin", statement->catalog.spill_space, arena, file, err));
    ReadRequest read = {.files = file,
                        .file_count = 1,
                        .options = arena_copy(arena, &request->options, sizeof(FileOptions), err),
                        .zone = request->zone,
                        .workers = statement->catalog.workers,
                        .notifier = statement->catalog.notifier};
    return read.options && file_table_open(request->format->reader, &read, "stdin", 0, arena,
                                           &modification->subject.input, err);
}

static bool open_with_reader(Modification *modification, CopyKind kind, FileOptions *options,
                             Error *err) {
    Statement *statement = modification->job.statement;
    Arena *arena = statement->arena;
    FileRequest request = {.format = format_of_function(readers[kind]),
                           .options = {.arena = arena, .err = err},
                           .zone = statement->session.style.zone};
    TRY(check_options_used(options));
    modification->subject.input_is_by_name = kind == COPY_JSON;
    if (!statement->ast->path) return read_from_client(modification, kind, &request, err);
    return ARRAY_PUSH(arena, &request.patterns, statement->ast->path, err) &&
           catalog_open_files(&statement->catalog, &request, arena, &modification->subject.input,
                              err);
}

// ---- Streams

static bool load_stretch(Job *job, Error *err) {
    Modification *modification = (Modification *)job;
    bool is_last;
    return copy_stream_load(modification->stream, &is_last, err) &&
           job_run(job, &modification->target, is_last ? modification_finish : load_stretch, err);
}

// Text that a column may cut short, or take its scale from, is converted by the plan. A binary
// numeric gets the digits that a cast from text would give it.
static Type type_to_read(const TargetColumn *column, bool is_binary) {
    if (target_takes_scale(column))
        return is_binary ? cast_numeric_type(type_of(TYPE_TEXT)) : type_of(TYPE_TEXT);
    bool is_limited = type_is_text(column->type) && column->type.length > 0;
    return is_limited ? type_of(TYPE_TEXT) : column->type;
}

// Binding reports the names that are wrong.
static bool list_columns(const Modification *modification, CopyFormat *out, Error *err) {
    const Statement *statement = modification->job.statement;
    const ChangeSubject *subject = &modification->subject;
    AstNameList names = statement->ast->names;
    out->column_count = count_columns(modification);
    Field *fields = arena_array(statement->arena, out->column_count, sizeof *fields, err);
    TRY(out->columns = fields);
    HashIndex index;
    TRY(target_index_names(subject, statement->arena, &index, err));
    for (uint32_t i = 0; i < out->column_count; i++) {
        uint32_t at = names.count > 0 ? target_find_column(subject, &index, &names.items[i]) : i;
        fields[i] = at < subject->column_count
                        ? (Field){subject->columns[at].name,
                                  type_to_read(&subject->columns[at], out->is_binary)}
                        : (Field){names.items[i].text, type_of(TYPE_TEXT)};
    }
    return true;
}

static bool attach_stream(Modification *modification, const CopyFormat *format, CopySource source,
                          Error *err) {
    const Statement *statement = modification->job.statement;
    size_t budget = pool_budget(statement->arena->account->pool);
    source.stretch_bytes = MIN(statement->catalog.workers.count * STRETCH_BYTES_PER_WORKER,
                               budget / STRETCHES_IN_BUDGET);
    TRY(modification->stream =
            copy_stream_new(format, source, statement->session.style, statement->arena, err));
    modification->subject.input = copy_stream_table(modification->stream);
    return true;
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

static bool open_file_text(const Statement *statement, CopyKind kind, FileOptions *given,
                           CopySource *out, Error *err) {
    InputOptions options;
    TRY(input_options(given, &options) && check_options_used(given));
    if (kind == COPY_BINARY) options.encoding = ENCODING_UTF8; // Which leaves the bytes alone.
    Arena *arena = statement->arena;
    const char *path = statement->ast->path;
    FileText *text = arena_alloc(arena, sizeof *text, err);
    File *file;
    TRY(text && catalog_find_file(&statement->catalog, path, arena, &file, err));
    TRY(text->input = input_create(file, options, &statement->catalog.workers, arena, err));
    TRY(input_open(text->input, arena, err));
    TextEncoding encoding = input_encoding(text->input);
    *out = (CopySource){.bytes = {read_file_text, text},
                        .label = file_path(file),
                        .encoding = encoding == ENCODING_AUTO ? ENCODING_UTF8 : encoding};
    return true;
}

static bool open_client_text(const Modification *modification, CopyKind kind, FileOptions *options,
                             CopySource *out, Error *err) {
    *out = (CopySource){.label = "stdin"};
    TRY(input_option_encoding(options, &out->encoding) && check_options_used(options));
    if (out->encoding >= ENCODING_UTF16)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "COPY FROM STDIN cannot read UTF-16");
    if (out->encoding == ENCODING_AUTO) out->encoding = ENCODING_UTF8;
    return open_client(modification, kind, &out->bytes, err);
}

static bool open_stream(Modification *modification, CopyKind kind, FileOptions *options,
                        Error *err) {
    const Statement *statement = modification->job.statement;
    CopyFormat format = {
        .is_binary = kind == COPY_BINARY,
        .dialect = {.is_csv = kind != COPY_TEXT, .delimiter = kind == COPY_CSV ? ',' : '\t'}};
    // COPY TO gives such a file a header. PostgreSQL would not have read it as CSV at all.
    const FileOption *named_format;
    TRY(option_find(options, "format", &named_format));
    if (format.dialect.is_csv && !named_format) format.header = COPY_HEADER_IF_NAMES;
    CopySource source;
    TRY(list_columns(modification, &format, err) && copy_format_read(options, &format));
    TRY(statement->ast->path ? open_file_text(statement, kind, options, &source, err)
                             : open_client_text(modification, kind, options, &source, err));
    return attach_stream(modification, &format, source, err);
}

// ---- Either

bool start_copy_from(Statement *statement, FileOptions *options, Error *err) {
    Modification *modification;
    CopyKind kind;
    TRY(modification_open(statement, &modification, err));
    const char *name = statement->ast->path;
    if (name) TRY(name = url_shown(name, statement->arena, err));
    TRY(choose_kind(name, options, &kind));
    TRY((kind >= COPY_PARQUET ? open_with_reader : open_stream)(modification, kind, options, err));
    if (statement->is_only_planned) return statement_plan(statement, statement->ast, err);
    TRY(modification_plan(modification, err));
    if (modification->stream) return load_stretch(&modification->job, err);
    return job_run(&modification->job, &modification->target, modification_finish, err);
}
