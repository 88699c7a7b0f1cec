// Binds the example of every row in the function tables, which must call that very row.
// tests/queries/test_functions.py checks the results.
#include "fixture.h"

#include "engine/statement.h"
#include "expr/function.h"
#include "sql/parser.h"

static const Expr *bind_example(Fixture *f, Connection *connection, const char *example) {
    const char *sql = arena_format(&f->arena, &f->err, "SELECT %s", example);
    AstStatementList statements;
    Statement *statement;
    CHECK_OK(f, sql && sql_parse(sql, strlen(sql), &f->arena, &statements, &f->err));
    if (!statement_start(connection, statements.items[0], false, &f->arena, &statement, &f->err)) {
        fail_msg("%s: %s", example, f->err.message);
        abort();
    }
    const PlanNode *node = statement->plan->root;
    while (node->inputs.items[0]->kind == PLAN_PROJECT)
        node = node->inputs.items[0];
    return node->project.exprs.items[0];
}

static bool calls(const Expr *expr, const Function *function) {
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (calls(expr->args[i], function)) return true;
    return expr->kind == EXPR_CALL && expr->function == function;
}

static void check_example(Fixture *f, Connection *connection, const Function *function) {
    const Expr *expr = bind_example(f, connection, function->example);
    if (!calls(expr, function))
        fail_msg("%s does not call %s%s", function->example, function->name, function->signature);
}

static void check_topic(Fixture *f, Connection *connection, const FunctionTopic *topic) {
    for (const Function *const *table = topic->tables; *table; table++) {
        for (const Function *function = *table; function->name; function++) {
            if (function->alias_of) continue;
            bool is_overload = function > *table && strcmp(function[-1].name, function->name) == 0;
            if (!function->doc && !is_overload) fail_msg("%s has no doc", function->name);
            if (!function->example && is_overload) continue;
            if (!(function->flags & FUNCTION_RETURNS_SET)) check_example(f, connection, function);
        }
    }
}

static void every_example_calls_its_row(void **state) {
    Fixture *f = *state;
    Datastore store = {.name = "default", .location = ".", .is_scratch = true};
    DatabaseOptions options = {.workers = 1, .datastores = &store, .datastore_count = 1};
    ConnectionOptions login = {.user = "tarn", .database_name = "tarn"};
    Database *database;
    Connection *connection;
    CHECK_OK(f, database_open(&options, &database, &f->err));
    CHECK_OK(f, connection_open(database, &login, &f->arena, &connection, &f->err));
    CHECK_OK(f, connection_set(connection, "rewrites", "off", false, &f->err));
    for (const FunctionTopic *const *topic = function_topics; *topic; topic++)
        check_topic(f, connection, *topic);
    arena_release(&f->arena);
    database_close(database);
}

int main(void) {
    const struct CMUnitTest tests[] = {FIXTURE_TEST(every_example_calls_its_row)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
