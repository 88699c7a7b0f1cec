#include "library/describe.h"

#include "library/run.h"

typedef struct Description {
    const char *sql;
    const ArrowSchema *parameters;
    bool (*answer)(struct Description *description, Error *err);
    ArrowSchema *out;
    TableName table;
    Caller caller;
    Arena arena;
} Description;

// As in a run, text takes the type that its context gives it.
static bool read_given_types(Description *description, Type **out, uint32_t *count, Error *err) {
    ArrowField row = {0};
    uint32_t dictionary_count;
    Arena *arena = &description->arena;
    if (description->parameters)
        TRY(schema_import(description->parameters, arena, &row, &dictionary_count, err));
    *count = row.child_count;
    TRY(*out = arena_array(arena, *count, sizeof(Type), err));
    for (uint32_t i = 0; i < *count; i++)
        if (row.children[i].type.id != TYPE_TEXT) (*out)[i] = row.children[i].type;
    return true;
}

static bool prepare_text(Description *description, const Prepared **out, Error *err) {
    Connection *connection = description->caller.session->connection;
    Type *types;
    uint32_t count;
    TRY(read_given_types(description, &types, &count, err));
    const char *sql = description->sql;
    bool ok = prepared_create(connection, "", sql, strlen(sql), types, count, out, err);
    if (connection->status == TRANSACTION_IDLE) script_note_failure(connection); // Ends it.
    return ok;
}

static bool give_columns(Description *description, const Field *columns, uint32_t count,
                         Error *err) {
    ArrowField row;
    return schema_field_of_columns(columns, count, &description->arena, &row, err) &&
           schema_export(&row, description->out, err);
}

static bool answer_syntax(Description *description, Error *err) {
    AstStatementList statements;
    return run_parse(description->caller.session->connection, description->sql, &description->arena,
                     &statements, err);
}

static bool answer_parameters(Description *description, Error *err) {
    const Prepared *prepared;
    TRY(prepare_text(description, &prepared, err));
    Arena *arena = &description->arena;
    Field *columns = arena_array(arena, prepared->parameter_count, sizeof *columns, err);
    TRY(columns);
    for (uint32_t i = 0; i < prepared->parameter_count; i++) {
        columns[i] = (Field){arena_format(arena, err, "$%u", i + 1), prepared->parameter_types[i]};
        TRY(columns[i].name);
    }
    return give_columns(description, columns, prepared->parameter_count, err);
}

static bool answer_result(Description *description, Error *err) {
    const Prepared *prepared;
    return prepare_text(description, &prepared, err) && check_describable(prepared, err) &&
           give_columns(description, prepared->columns, prepared->column_count, err);
}

static bool answer_table(Description *description, Error *err) {
    Buffer sql = buffer_new(&description->arena);
    buffer_append_text(&sql, "SELECT * FROM ");
    table_name_write(description->table, &sql);
    bool ok = (description->sql = buffer_text(&sql, err)) && answer_result(description, err);
    err->position = 0; // The caller has not seen this text.
    return ok;
}

static bool answer(Session *session, void *context, Error *err) {
    Description *description = context;
    arena_init(&description->arena, &session->account);
    bool ok = description->answer(description, err);
    arena_release(&description->arena);
    prepared_close(session->connection, "");
    return ok;
}

static bool describe(uint64_t session_id, Description description, Error *err) {
    TRY(caller_enter(session_id, &description.caller, err));
    bool ok = caller_run(description.caller, answer, &description, err);
    caller_leave(description.caller);
    return ok;
}

bool describe_check_syntax(uint64_t session_id, const char *sql, Error *err) {
    return describe(session_id, (Description){sql, NULL, answer_syntax}, err);
}

bool describe_parameters(uint64_t session_id, const char *sql, ArrowSchema *out, Error *err) {
    return describe(session_id, (Description){sql, NULL, answer_parameters, out}, err);
}

bool describe_result(uint64_t session_id, const char *sql, const ArrowSchema *parameters,
                     ArrowSchema *out, Error *err) {
    return describe(session_id, (Description){sql, parameters, answer_result, out}, err);
}

bool describe_table(uint64_t session_id, TableName name, ArrowSchema *out, Error *err) {
    return describe(session_id, (Description){NULL, NULL, answer_table, out, name}, err);
}
