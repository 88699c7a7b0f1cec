#include "engine/prepare/describe.h"

#include "engine/copy/copy.h"
#include "engine/explain/explain.h"
#include "engine/portal/fetch.h"
#include "engine/prepare/statements.h"
#include "engine/query.h"
#include "engine/settings/commands.h"
#include "engine/write/insert_buffer.h"
#include "engine/write/modify.h"

static bool describe_kind(Statement *statement, Error *err);

// Its columns are its own, but its parameters are those of what it explains.
static bool describe_explain(Statement *statement, Error *err) {
    const AstStatement *body = statement->ast->body;
    TRY(explain_declare_result(statement, err));
    if (body->executed.text && body->parameter_count == 0) return true;
    Statement *inner;
    TRY(explain_check_subject(body, err));
    TRY(statement_new_within(statement, body, statement->arena, &inner, err));
    inner->is_described = true;
    return describe_kind(inner, err);
}

static bool describe_kind(Statement *statement, Error *err) {
    const AstStatement *ast = statement->ast;
    if (ast->executed.text) TRY(describe_execution(statement, err));
    if (ast_changes_rows(ast)) return describe_change(statement, err);
    if (ast->kind == AST_STATEMENT_FETCH) describe_fetch(statement);
    if (ast->kind == AST_STATEMENT_SHOW) return run_show(statement, err);
    if (ast->kind == AST_STATEMENT_EXPLAIN) return describe_explain(statement, err);
    TRY(copy_bind_path(statement, &(const char *){NULL}, err));
    if (ast->query && ast_takes_parameters(ast)) TRY(statement_plan(statement, NULL, err));
    return ast->kind != AST_STATEMENT_QUERY ||
           statement_declare_results(statement, statement->plan->root->outputs.count, err);
}

static bool describe_once(Connection *connection, const AstStatement *ast, Parameters *parameters,
                          Arena *arena, Statement **out, Error *err) {
    TRY(statement_new(connection, ast, parameters, arena, out, err));
    (*out)->is_described = true;
    if (ast->holds_query) TRY(insert_buffer_write(connection, err)); // A PIVOT reads rows.
    return describe_kind(*out, err);
}

static bool has_untyped_parameter(const Parameters *parameters) {
    for (uint32_t i = 0; i < parameters->count; i++)
        if (parameters->slots[i].type.id == TYPE_UNKNOWN) return true;
    return false;
}

static bool has_computed_column(const Statement *statement) {
    for (uint32_t i = 0; i < statement->column_count; i++)
        if (!statement->sources || statement->sources[i].relation_oid == 0) return true;
    return false;
}

// The digits of a computed numeric may follow from a parameter's value.
static bool open_computed_numerics(Statement *statement, Error *err) {
    uint32_t count = statement->column_count;
    Field *columns = arena_copy(statement->arena, statement->columns, count * sizeof(Field), err);
    TRY(statement->columns = columns);
    for (uint32_t i = 0; i < count; i++) {
        Type *type = &columns[i].type;
        bool is_computed = !statement->sources || statement->sources[i].relation_oid == 0;
        if (is_computed && type_leaf(*type).id == TYPE_NUMERIC)
            TRY(parameter_type_for(*type, statement->arena, type, err));
    }
    return true;
}

bool statement_describe(Connection *connection, const AstStatement *ast, Parameters *parameters,
                        Arena *arena, Statement **out, Error *err) {
    bool infers = has_untyped_parameter(parameters);
    if (!describe_once(connection, ast, parameters, arena, out, err))
        return parameters->lacks_value;
    TRY(parameters_check_typed(parameters, err));
    if (!parameters->has_placeholder || !has_computed_column(*out)) return true;
    // A run has the types from the start, so only binding with them gives just its columns.
    if (infers) TRY(describe_once(connection, ast, parameters, arena, out, err));
    return open_computed_numerics(*out, err);
}
