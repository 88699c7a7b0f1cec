#include "engine/explain.h"

#include <strings.h>

#include "base/counters.h"
#include "engine/change.h"
#include "engine/text_result.h"
#include "engine/write/modify.h"
#include "plan/explain/explain.h"

// ---- Options

static bool read_format(const AstOption *option, ExplainFormat *out, Error *err) {
    static const char *const names[] = {
        [EXPLAIN_TEXT] = "text", [EXPLAIN_JSON] = "json", [EXPLAIN_HTML] = "html"};
    for (*out = 0; option->value && *out < COUNT_OF(names); (*out)++)
        if (strcasecmp(option->value, names[*out]) == 0) return true;
    return FAIL_AT(err, option->name.position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "EXPLAIN supports only FORMAT text, json and html");
}

static bool read_option(const AstOption *option, ExplainFormat *format, bool *analyze, Error *err) {
    const char *name = option->name.text;
    int32_t position = option->name.position;
    if (strcmp(name, "format") == 0) return read_format(option, format, err);
    bool enabled = true;
    if (option->value && !boolean_parse(option->value, &enabled))
        return FAIL_AT(err, position, SQLSTATE_SYNTAX_ERROR, "%s requires a Boolean value", name);
    if (strcmp(name, "analyze") == 0) {
        *analyze = enabled;
        return true;
    }
    // The plan always shows all that it has.
    static const char *const details[] = {"buffers", "costs",   "settings", "summary",
                                          "timing",  "verbose", "wal"};
    for (size_t i = 0; i < COUNT_OF(details); i++)
        if (strcmp(name, details[i]) == 0) return true;
    return FAIL_AT(err, position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "EXPLAIN option \"%s\" is not supported", name);
}

// Reads the options, on which the result's type depends.
static bool declare_result(Statement *statement, bool *analyze, Error *err) {
    static const char name[] = "QUERY PLAN";
    const AstStatement *ast = statement->ast;
    ExplainRequest *request = arena_alloc(statement->arena, sizeof *request, err);
    TRY(statement->explain = request);
    request->sql = ast->text;
    *analyze = false;
    for (uint32_t i = 0; i < ast->options.count; i++)
        TRY(read_option(&ast->options.items[i], &request->format, analyze, err));
    statement->is_document = request->format != EXPLAIN_TEXT;
    TRY(declare_text_columns(statement, (const char *[]){name}, 1, err));
    if (request->format != EXPLAIN_JSON) return true;
    Field column = {.name = name, .type = type_of(TYPE_JSON)};
    statement->columns = arena_copy(statement->arena, &column, sizeof column, err);
    return statement->columns != NULL;
}

// ---- The plan

static const char *change_name(AstStatementKind kind) {
    switch (kind) {
    case AST_STATEMENT_INSERT: return "Insert";
    case AST_STATEMENT_UPDATE: return "Update";
    case AST_STATEMENT_DELETE: return "Delete";
    default: return "Merge";
    }
}

// The statement stands in for the change while it is planned, and then has no job to run.
static bool plan_change(Statement *statement, Error *err) {
    const AstStatement *outer = statement->ast;
    Modification *modification;
    statement->ast = outer->body;
    bool is_planned = modification_open(statement, &modification, err) &&
                      statement_plan(statement, outer->body, err);
    statement->ast = outer;
    statement->job = NULL;
    TRY(is_planned);
    statement->explain->change = change_name(outer->body->kind);
    statement->explain->changed_table = modification->subject.name;
    return true;
}

static bool plan_subject(Statement *statement, Error *err) {
    uint64_t start_ns = clock_now_ns();
    TRY(statement->ast->body ? plan_change(statement, err) : statement_plan(statement, NULL, err));
    statement->explain->plan = statement->plan;
    statement->explain->planning_ns = clock_now_ns() - start_ns;
    return true;
}

static bool show_plan(Statement *statement, Error *err) {
    ExplainRows rows = {0};
    TRY(plan_explain(statement->explain, statement->arena, &rows, err));
    return set_text_rows(statement, rows.items, rows.count, err);
}

bool describe_explain(Statement *statement, Error *err) {
    bool analyze;
    TRY(declare_result(statement, &analyze, err));
    return statement->ast->executed.text || plan_subject(statement, err);
}

bool start_explain(Statement *statement, Error *err) {
    statement->command = "EXPLAIN";
    bool analyze;
    TRY(declare_result(statement, &analyze, err));
    if (analyze && statement->ast->body) {
        error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED,
                  "EXPLAIN ANALYZE cannot run a statement that changes rows");
        error_hint(err, "Leave out ANALYZE to see its plan, or profile a SELECT of the same rows.");
        return false;
    }
    TRY(plan_subject(statement, err));
    return analyze ? statement_run_profiled(statement, err) : show_plan(statement, err);
}

bool advance_analyze(Statement *statement, uint32_t wait_ms, Error *err) {
    Batch dropped;
    QueryStep step;
    TRY(admitted_query_next(statement->query, wait_ms, &dropped, &step, err));
    if (step != QUERY_END) return true;
    statement->explain->profile = admitted_query_profile(statement->query);
    statement->query = NULL;
    return show_plan(statement, err);
}
