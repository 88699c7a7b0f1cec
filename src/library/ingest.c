#include "library/ingest.h"

#include "library/run.h"
#include "sql/identifier.h"

#define INPUT_LABEL "Arrow data"

typedef struct Ingest {
    const IngestTarget *target;
    Runner runner;
    Arena arena;
    const MemoryRows *rows;
    const Table *table;
} Ingest;

// The database's name could be mistaken for a schema's, so it is left out if none follows.
void table_name_write(TableName name, Buffer *out) {
    bool has_schema = name.schema && *name.schema;
    const char *parts[] = {has_schema ? name.catalog : NULL, name.schema};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!parts[i] || !*parts[i]) continue;
        sql_quote_name(parts[i], out);
        buffer_append_char(out, '.');
    }
    sql_quote_name(name.table, out);
}

// A column of Arrow's null type is a bare NULL, which suits any column that it is appended to.
static void write_query(const MemoryRows *rows, Buffer *sql) {
    for (uint32_t i = 0; i < rows->column_count; i++) {
        buffer_append_text(sql, i == 0 ? " SELECT " : ", ");
        if (rows->columns[i].type.id == TYPE_UNKNOWN) buffer_append_text(sql, "NULL AS ");
        sql_quote_name(rows->columns[i].name, sql);
    }
    buffer_append_text(sql, " FROM '" INPUT_LABEL "'");
}

// Runs "VERB table LINK SELECT ... ENDING", in which the rows pass for a file that is open already.
static bool run_form(Ingest *ingest, const char *verb, const char *link, const char *ending,
                     Error *err) {
    TableName name = ingest->target->name;
    if (ingest->target->is_temporary) name = (TableName){.schema = "pg_temp", .table = name.table};
    Buffer sql = buffer_new(&ingest->arena);
    buffer_format(&sql, "%s ", verb);
    table_name_write(name, &sql);
    buffer_format(&sql, " %s", link);
    write_query(ingest->rows, &sql);
    buffer_append_text(&sql, ending);
    RunRequest request = {.sql = buffer_text(&sql, err), .leaves_open = true};
    OpenedFiles opened = {.is_complete = true};
    TRY(request.sql && ARRAY_PUSH(&ingest->arena, &opened.tables, ingest->table, err));

    Connection *connection = ingest->runner.caller.session->connection;
    connection->opened_files = &opened;
    bool ok = runner_run(&ingest->runner, &request, err);
    connection->opened_files = NULL;
    err->position = 0; // The caller has not seen this text.
    return ok;
}

static bool load(Ingest *ingest, Error *err) {
    IngestMode mode = ingest->target->mode;
    if (mode == INGEST_CREATE) return run_form(ingest, "CREATE TABLE", "AS", "", err);
    if (mode == INGEST_REPLACE) return run_form(ingest, "CREATE OR REPLACE TABLE", "AS", "", err);
    if (mode == INGEST_CREATE_APPEND)
        TRY(run_form(ingest, "CREATE TABLE IF NOT EXISTS", "AS", " WITH NO DATA", err));
    return run_form(ingest, "INSERT INTO", "BY NAME", "", err);
}

static bool load_and_commit(Session *session, void *context, Error *err) {
    Ingest *ingest = context;
    if (ingest->rows->column_count == 0)
        return FAIL(err, SQLSTATE_INVALID_TABLE_DEFINITION, "the Arrow data has no columns");
    TRY(memory_table(ingest->rows, INPUT_LABEL, &ingest->arena, &ingest->table, err));
    if (load(ingest, err)) return script_sync(session->connection, &ingest->runner.sink, err);
    script_note_failure(session->connection);
    return false;
}

bool ingest(uint64_t session_id, const IngestTarget *target, ArrowInput *input, int64_t *row_count,
            Error *err) {
    if (!target->name.table || !*target->name.table)
        return FAIL(err, SQLSTATE_INVALID_NAME, "the table's name is missing");
    Caller caller;
    TRY(caller_enter(session_id, &caller, err));
    Ingest job = {.target = target, .runner = runner_new(caller)};
    arena_init(&job.arena, &caller.session->account);
    bool ok = intake_read(caller, input, &job.arena, &job.rows, err) &&
              caller_run(caller, load_and_commit, &job, err);
    *row_count = job.runner.row_count;
    arena_release(&job.arena);
    caller_leave(caller);
    return ok;
}
