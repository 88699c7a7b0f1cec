// Binds the example of every row in the function tables, which must call that very row.
// tests/test_functions.py checks the results, since some need a connection.
#include "fixture.h"

#include "expr/function.h"
#include "plan/planner.h"
#include "sql/parser.h"

static const Expr *bind_example(Fixture *f, const char *example) {
    const char *sql = arena_format(&f->arena, &f->err, "SELECT %s", example);
    AstStatementList statements;
    const Plan *plan;
    CHECK_OK(f, sql && sql_parse(sql, strlen(sql), &f->arena, &statements, &f->err));
    static const ExprSession session = {0};
    PlanOptions options = {
        .user = "tarn", .version = "", .session = &session, .skip_rewrites = true};
    if (!plan_query(statements.items[0]->query, &(CatalogSession){.database = "tarn"}, &options,
                    &f->arena, &plan, &f->err)) {
        fail_msg("%s: %s", example, f->err.message);
        abort();
    }
    const PlanNode *node = plan->root;
    while (node->inputs.items[0]->kind == PLAN_PROJECT)
        node = node->inputs.items[0];
    return node->project.exprs.items[0];
}

static bool calls(const Expr *expr, const Function *function) {
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (calls(expr->args[i], function)) return true;
    return expr->kind == EXPR_CALL && expr->function == function;
}

static void check_example(Fixture *f, const Function *function) {
    const Expr *expr = bind_example(f, function->example);
    if (!calls(expr, function))
        fail_msg("%s does not call %s%s", function->example, function->name, function->signature);
}

static void check_topic(void **state, const FunctionTopic *topic) {
    for (const Function *const *table = topic->tables; *table; table++) {
        for (const Function *function = *table; function->name; function++) {
            if (function->alias_of) continue;
            bool is_overload = function > *table && strcmp(function[-1].name, function->name) == 0;
            if (!function->doc && !is_overload) fail_msg("%s has no doc", function->name);
            if (!function->example && is_overload) continue;
            if (!(function->flags & FUNCTION_RETURNS_SET)) check_example(*state, function);
        }
    }
}

static void every_example_calls_its_row(void **state) {
    for (const FunctionTopic *const *topic = function_topics; *topic; topic++)
        check_topic(state, *topic);
}

int main(void) {
    const struct CMUnitTest tests[] = {FIXTURE_TEST(every_example_calls_its_row)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
