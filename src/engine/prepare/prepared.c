#include "engine/prepare/prepared.h"

#include "base/utf8.h"
#include "engine/prepare/describe.h"
#include "engine/prepare/set.h"
#include "engine/prepare/statements.h"
#include "engine/result_columns.h"

// ---- Preparing

static bool new_slots(const PrepareRequest *request, const AstStatement *ast, Arena *arena,
                      Parameters *out, Error *err) {
    uint32_t used = ast && ast_takes_parameters(ast) ? ast->parameter_count : 0;
    *out = (Parameters){.count = MAX(used, request->type_count)};
    if (out->count > PREPARED_MAX_PARAMETERS)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                    "a statement can have at most %d parameters", PREPARED_MAX_PARAMETERS);
    TRY(out->slots = arena_array(arena, out->count, sizeof(ParameterSlot), err));
    for (uint32_t i = 0; i < request->type_count; i++)
        if (request->types[i].id != TYPE_UNKNOWN)
            TRY(parameter_type_for(request->types[i], arena, &out->slots[i].type, err));
    return true;
}

static bool keep_parameters(PreparedEntry *entry, const Parameters *parameters, Error *err) {
    Arena *arena = &entry->arena;
    Type *types = arena_array(arena, parameters->count, sizeof *types, err);
    bool *is_untyped = arena_array(arena, parameters->count, sizeof *is_untyped, err);
    TRY(types && is_untyped);
    for (uint32_t i = 0; i < parameters->count; i++) {
        is_untyped[i] = parameters->slots[i].type.id == TYPE_UNKNOWN;
        types[i] = is_untyped[i] ? type_of(TYPE_TEXT) : parameters->slots[i].type;
        TRY(type_keep(&types[i], arena, err));
    }
    entry->prepared.parameter_types = types;
    entry->prepared.parameter_count = parameters->count;
    entry->prepared.columns_need_values = parameters->lacks_value;
    entry->is_untyped = is_untyped;
    return true;
}

static bool keep_columns(PreparedEntry *entry, const Statement *described, Error *err) {
    Prepared *prepared = &entry->prepared;
    Arena *arena = &entry->arena;
    uint32_t count = prepared->column_count = described->column_count;
    prepared->returns_rows = described->returns_rows;
    if (count == 0) return true;
    TRY(prepared->columns = result_columns_keep(described->columns, count, arena, err));
    if (described->sources)
        TRY(prepared->sources =
                arena_copy(arena, described->sources, count * sizeof(ColumnSource), err));
    return true;
}

static bool describe(Connection *connection, const PrepareRequest *request, PreparedEntry *entry,
                     Arena *scratch, Error *err) {
    const AstStatement *ast = entry->prepared.ast;
    Parameters parameters;
    TRY(new_slots(request, ast, scratch, &parameters, err));
    if (!ast) return keep_parameters(entry, &parameters, err);
    Statement *described;
    return statement_describe(connection, ast, &parameters, scratch, &described, err) &&
           keep_parameters(entry, &parameters, err) && keep_columns(entry, described, err);
}

static bool parse(Connection *connection, const PrepareRequest *request, PreparedEntry *entry,
                  Error *err) {
    Prepared *prepared = &entry->prepared;
    Arena *arena = &entry->arena;
    prepared->name = request->name;
    TRY(arena_keep_text(arena, &prepared->name, err));
    TRY(prepared->text = arena_text(arena, request->sql, request->length, err));
    AstStatementList statements;
    TRY(connection_parse(connection, request->sql, request->length, arena, &statements, err));
    if (statements.count > 1)
        return FAIL(err, SQLSTATE_SYNTAX_ERROR,
                    "cannot insert multiple commands into a prepared statement");
    if (statements.count == 1)
        prepared->ast = request->is_from_sql ? statements.items[0]->body : statements.items[0];
    return true;
}

bool prepare(Connection *connection, const PrepareRequest *request, const Prepared **out,
             Error *err) {
    PreparedEntry *entry;
    TRY(prepared_entry_new(connection->account, &entry, err));
    entry->is_from_sql = request->is_from_sql;
    entry->prepare_time = instant_now();
    Arena scratch;
    arena_init(&scratch, connection->account);
    bool is_added = parse(connection, request, entry, err) &&
                    describe(connection, request, entry, &scratch, err) &&
                    prepared_set_add(connection->prepared, entry, err);
    arena_release(&scratch);
    if (is_added)
        *out = &entry->prepared;
    else
        prepared_entry_release(entry);
    return is_added;
}

bool prepared_create(Connection *connection, const char *name, const char *sql, size_t length,
                     const Type *types, uint32_t type_count, const Prepared **out, Error *err) {
    if (!name[0]) prepared_close(connection, name);
    PrepareRequest request = {
        .name = name, .sql = sql, .length = length, .types = types, .type_count = type_count};
    return prepare(connection, &request, out, err);
}

// ---- Running

bool prepared_read_text(Connection *connection, const Prepared *prepared, uint32_t index,
                        const char *text, size_t length, Arena *arena, Value *out, Error *err) {
    TRY(utf8_check_text(text, length, err));
    ExprSession session = statement_session(connection);
    ExprBuilder builder = {.arena = arena, .session = &session, .err = err};
    return parameter_read(&builder, prepared->parameter_types[index], text, length, out);
}

bool prepared_begin_run(const Prepared *prepared, const Value *values, Arena *arena,
                        Parameters **out, Error *err) {
    PreparedEntry *entry = prepared_entry(prepared);
    uint32_t count = prepared->parameter_count;
    entry->run_count++;
    TRY(prepared_hold(prepared, arena, err) && (*out = arena_alloc(arena, sizeof **out, err)));
    **out = (Parameters){.count = count, .values = values};
    if (!prepared->columns_need_values) return true;
    Value *literals = arena_copy(arena, values, count * sizeof *values, err);
    TRY((*out)->values = literals);
    for (uint32_t i = 0; i < count; i++)
        if (entry->is_untyped[i]) literals[i].type = type_of(TYPE_UNKNOWN);
    return true;
}

static bool has_same_column(const Prepared *prepared, const Statement *statement, uint32_t index) {
    const Field *described = &prepared->columns[index], *found = &statement->columns[index];
    return strcmp(described->name, found->name) == 0 && described->type.id == found->type.id &&
           type_leaf(described->type).id == type_leaf(found->type).id;
}

bool prepared_check_columns(const Prepared *prepared, const Statement *statement, Error *err) {
    const AstStatement *ast = prepared->ast;
    bool is_fixed = ast->kind == AST_STATEMENT_QUERY || ast_changes_rows(ast);
    if (!is_fixed || prepared->columns_need_values) return true;
    bool is_same = prepared->column_count == statement->column_count;
    for (uint32_t i = 0; is_same && i < prepared->column_count; i++)
        is_same = has_same_column(prepared, statement, i);
    return is_same || FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, PREPARED_STALE_MESSAGE);
}

bool prepared_start(Connection *connection, const Prepared *prepared, const Value *values,
                    bool in_script, Arena *arena, Statement **out, Error *err) {
    Parameters *parameters;
    return prepared_begin_run(prepared, values, arena, &parameters, err) &&
           statement_start_with(connection, prepared->ast, parameters, in_script, arena, out,
                                err) &&
           prepared_check_columns(prepared, *out, err);
}
