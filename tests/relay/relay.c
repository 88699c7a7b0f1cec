// Passes fragments between processes through files, for tests/stages/test_fragments.py.
//
//     relay write CONFIG FOLDER COUNT SQL   Writes FOLDER/0, FOLDER/1 and so on: the query's plan
//                                           once for each share of the first table that it scans.
//     relay run FILE...                     Prints each fragment's first column, and then a blank
//                                           line. It has no configuration and no datastore.
#include <stdio.h>
#include <stdlib.h>

#include "engine/config/config.h"
#include "engine/script.h"
#include "engine/settings/fragment_settings.h"
#include "engine/stages/task.h"
#include "sql/parser.h"
#include "vector/text/text_format.h"

static PlanNode *first_scan(PlanNode *node) {
    PlanNode *found = node->kind == PLAN_SCAN && node->inputs.count == 0 ? node : NULL;
    for (uint32_t i = 0; !found && i < node->inputs.count; i++)
        found = first_scan(node->inputs.items[i]);
    return found;
}

// A fetch has the same table as the scan that gives it row ids.
static void replace_table(PlanNode *node, const Table *old, const Table *share) {
    if (node->kind == PLAN_SCAN && node->scan.table == old) node->scan.table = share;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        replace_table(node->inputs.items[i], old, share);
}

static bool save(const Buffer *bytes, const char *path, Error *err) {
    FILE *file = fopen(path, "wbe");
    bool is_saved = file && fwrite(bytes->data, 1, bytes->length, file) == bytes->length;
    if (file) is_saved &= fclose(file) == 0;
    return is_saved || FAIL(err, SQLSTATE_IO_ERROR, "could not write \"%s\"", path);
}

// The query comes last, after any number of SET statements.
static bool plan(Connection *connection, const char *sql, Arena *arena, Statement **out,
                 Error *err) {
    AstStatementList list;
    TRY(sql_parse(sql, strlen(sql), arena, &list, err));
    for (uint32_t i = 0; i < list.count; i++)
        TRY(statement_start(connection, list.items[i], true, arena, out, err));
    return (list.count > 0 && (*out)->plan) || FAIL(err, SQLSTATE_SYNTAX_ERROR, "no query");
}

static bool write_shares(Connection *connection, char **arguments, Arena *arena, Error *err) {
    Statement *statement;
    TRY(plan(connection, arguments[2], arena, &statement, err));
    Fragment fragment = {statement->plan};
    TRY(fragment_take_settings(&fragment, &connection->settings, arena, err));
    PlanNode *scan = first_scan(statement->plan->root);
    TableShares shares = {0};
    if (scan && !fragment_obstacle(scan))
        TRY(fragment_split_scan(scan, (uint32_t)strtoul(arguments[1], NULL, 10), false, arena,
                                &shares, err));
    for (uint32_t i = 0; i < MAX(shares.count, 1); i++) {
        if (shares.count > 0)
            replace_table(statement->plan->root, scan->scan.table, shares.items[i]);
        Buffer bytes = buffer_new(arena);
        const char *path = arena_format(arena, err, "%s/%u", arguments[0], i);
        TRY(path && fragment_write(&fragment, &statement->catalog, &bytes, err));
        TRY(save(&bytes, path, err));
    }
    return true;
}

static bool print_rows(void *context, const Batch *batch, Error *err) {
    const Statement *statement = context;
    Type type = statement->columns[0].type;
    Buffer text = buffer_new(statement->arena);
    for (uint32_t row = 0; row < batch->row_count; row++) {
        const void *cell = result_cell(&batch->columns[0], type_width(type), row);
        if (cell) text_format(type, cell, &statement->session.style, &text);
        buffer_append_text(&text, cell ? "\n" : "NULL\n");
    }
    TRY(buffer_text(&text, err));
    (void)fputs(text.data, stdout);
    return true;
}

static bool carry_on(ResultSink *sink, Error *err) {
    UNUSED(sink), UNUSED(err);
    return true;
}

static bool run_fragment(Connection *connection, void *path, Arena *arena, Error *err) {
    File *file;
    TRY(file_find(NULL, path, arena, &file, err) && file_open(file, arena, err));
    char *bytes = arena_alloc(arena, file_size(file), err);
    TRY(bytes && file_read(file, 0, file_size(file), bytes, err));
    Statement *task;
    TRY(task_start(connection, &(TaskRequest){bytes, file_size(file)}, arena, &task, err));
    TRY(statement_drain(task, print_rows, task, err));
    (void)putchar('\n');
    return true;
}

static bool act(Database *database, bool writes, char **arguments, Arena *arena, Error *err) {
    static const ConnectionOptions options = {"relay", "main", PROCESS_USER_ID,
                                              FILE_ACCESS_UNRESTRICTED};
    Connection *connection;
    TRY(connection_open(database, &options, arena, &connection, err));
    if (writes) return write_shares(connection, arguments + 1, arena, err);
    for (; *arguments; arguments++)
        TRY(script_run_task(connection, run_fragment, *arguments, &(ResultSink){.watch = carry_on},
                            err));
    return true;
}

int main(int count, char **arguments) {
    bool writes = count == 6 && strcmp(arguments[1], "write") == 0;
    if (!writes && (count < 2 || strcmp(arguments[1], "run") != 0)) return 2;
    Error err = {0};
    Config *config = NULL;
    Database *database;
    DatabaseOptions own = {.workers = 2,
                           .datastores = &(Datastore){.name = "main", .location = "none"},
                           .datastore_count = 1};
    bool ok = (!writes || config_load(arguments[2], &config, &err)) &&
              database_open(config ? &config->database : &own, &database, &err);
    if (ok) {
        Arena arena;
        arena_init(&arena, &database->account);
        ok = act(database, writes, arguments + 2, &arena, &err);
        arena_release(&arena);
        database_close(database);
    }
    if (config) config_free(config);
    if (!ok) (void)fprintf(stderr, "%s: %s\n%s\n", err.sqlstate, err.message, err.hint);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
