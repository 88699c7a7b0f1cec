#include "engine/explain.h"

#include "engine/change.h"
#include "engine/text_result.h"
#include "plan/explain.h"

static bool read_explain_option(const AstOption *option, bool *analyze, Error *err) {
    const char *name = option->name.text;
    int32_t position = option->name.position;
    if (strcmp(name, "format") == 0) {
        if (option->value && strcmp(option->value, "text") == 0) return true;
        return FAIL_AT(err, position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "EXPLAIN supports only FORMAT text");
    }
    bool enabled = true;
    if (option->value && !boolean_parse(option->value, &enabled))
        return FAIL_AT(err, position, SQLSTATE_SYNTAX_ERROR, "%s requires a Boolean value", name);
    if (strcmp(name, "analyze") == 0) {
        *analyze = enabled;
        return true;
    }
    // The plan always shows all that it has.
    static const char *const details[] = {"buffers", "costs", "summary", "timing", "verbose"};
    for (size_t i = 0; i < COUNT_OF(details); i++)
        if (strcmp(name, details[i]) == 0) return true;
    return FAIL_AT(err, position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "EXPLAIN option \"%s\" is not supported", name);
}

static bool describe_plan(Statement *statement, const QueryProfile *profile, Error *err) {
    ExplainLines lines = {0};
    TRY(plan_explain(statement->plan, profile, statement->arena, &lines, err));
    return set_text_rows(statement, lines.items, lines.count, err);
}

bool declare_explain_columns(Statement *statement, Error *err) {
    return declare_text_columns(statement, (const char *[]){"QUERY PLAN"}, 1, err);
}

bool start_explain(Statement *statement, Error *err) {
    statement->command = "EXPLAIN";
    const AstOptionList *options = &statement->ast->options;
    bool analyze = false;
    for (uint32_t i = 0; i < options->count; i++)
        TRY(read_explain_option(&options->items[i], &analyze, err));
    TRY(statement_plan(statement, NULL, err));
    TRY(declare_explain_columns(statement, err));
    return analyze ? statement_run_profiled(statement, err) : describe_plan(statement, NULL, err);
}

bool advance_analyze(Statement *statement, uint32_t wait_ms, Error *err) {
    Batch dropped;
    QueryStep step;
    TRY(admitted_query_next(statement->query, wait_ms, &dropped, &step, err));
    if (step != QUERY_END) return true;
    TRY(describe_plan(statement, admitted_query_profile(statement->query), err));
    statement->query = NULL;
    return true;
}
