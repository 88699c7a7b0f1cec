#include "sandbox.h"

#include <limits.h>

#include "base/utf8.h"
#include "engine/script.h"
#include "io/paths.h"
#include "vector/text/text_format.h"

#define MEMORY_BYTES (32 * MIB)

// A script is watched twenty times a second.
enum { MAX_WATCHES = 4, MAX_ROWS = 1000 };

#define GUEST_ID FIRST_USER_ID

static const char setup[] =
    "CREATE TABLE stored AS SELECT i AS id, nullif(i % 5, 0)::int2 AS small, i / 7.0::float8 AS "
    "ratio, (i * 1.25)::numeric(9, 2) AS price, repeat('é', i::int % 9) AS note, date "
    "'2024-02-20' + i::int AS day, i % 3 = 0 AS flag, [i, NULL] AS list, {'a': i} AS pair "
    "FROM range(40) AS t(i); GRANT SELECT ON stored TO PUBLIC";

static Sandbox the_sandbox;
static char folder[PATH_MAX];

// ---- Running

typedef struct Checker {
    ResultSink sink;
    Connection *connection;
    const Statement *statement;
    uint32_t watch_count, row_count;
} Checker;

static bool note_statement(ResultSink *sink, const Statement *statement, Error *err) {
    UNUSED(err);
    ((Checker *)sink)->statement = statement;
    return true;
}

static bool check_rows(ResultSink *sink, const Batch *batch, Error *err) {
    Checker *checker = (Checker *)sink;
    const Statement *statement = checker->statement;
    Buffer text = buffer_new(statement->arena);
    for (uint32_t row = 0; row < batch->row_count; row++) {
        if (++checker->row_count > MAX_ROWS)
            return FAIL(err, SQLSTATE_QUERY_CANCELED, "too many rows");
        for (uint32_t i = 0; i < statement->column_count; i++) {
            Type type = statement->columns[i].type;
            const void *cell = result_cell(&batch->columns[i], type_width(type), row);
            if (!cell) continue;
            text.length = 0;
            text_format(type, cell, &statement->session.style, &text);
            TRY(buffer_text(&text, err));
            REQUIRE(utf8_is_valid(text.data, text.length));
        }
    }
    return true;
}

static bool watch(ResultSink *sink, Error *err) {
    UNUSED(err);
    Checker *checker = (Checker *)sink;
    if (++checker->watch_count >= MAX_WATCHES) connection_cancel(checker->connection);
    return true;
}

// Gives whether all the scripts succeeded.
static bool run_scripts(Connection *connection, const char *at, const char *end, Error *err) {
    Checker checker = {.sink = {note_statement, check_rows, note_statement, watch},
                       .connection = connection};
    bool ok = true;
    while (at < end && checker.watch_count < MAX_WATCHES) {
        size_t length = strnlen(at, (size_t)(end - at));
        *err = (Error){0};
        if (!script_run(connection, at, length, &checker.sink, err)) {
            require_clear_error(err);
            ok = false;
        }
        at += MIN(length + 1, (size_t)(end - at));
    }
    return ok;
}

static bool visit(Visitor visitor, const char *scripts, size_t length, Error *err) {
    static const ConnectionOptions options[] = {
        [VISITOR_GUEST] = {"guest", "main", GUEST_ID, FILE_ACCESS_CONFINED},
        [VISITOR_OWNER] = {"owner", "main", PROCESS_USER_ID, FILE_ACCESS_UNRESTRICTED}};
    Database *database = the_sandbox.database;
    Account account;
    account_init(&account, database->pool, NULL);
    Arena arena;
    arena_init(&arena, &account);
    Connection *connection;
    require_success(connection_open(database, &options[visitor], &arena, &connection, err), err);
    bool ok = run_scripts(connection, scripts, scripts + length, err);
    arena_release(&arena);
    REQUIRE(account.used_bytes == 0);
    return ok;
}

void sandbox_run(Visitor visitor, const char *scripts, size_t length) {
    sandbox();
    Error err;
    visit(visitor, scripts, length, &err);
}

// ---- Opening

static void close_sandbox(void) {
    roster_destroy(&the_sandbox.roster);
    gate_close(the_sandbox.gate);
    database_close(the_sandbox.database);
    path_remove_tree(folder);
}

static bool open_database(Sandbox *box, Error *err) {
    const char *parent = getenv("TMPDIR");
    (void)snprintf(folder, sizeof folder, "%s/tarn-fuzz-XXXXXX", parent ? parent : "/tmp");
    REQUIRE(mkdtemp(folder));
    static const Datastore datastore = {.name = "main", .location = folder};
    DatabaseOptions options = {.memory_bytes = MEMORY_BYTES,
                               .workers = 1,
                               .datastores = &datastore,
                               .datastore_count = 1,
                               .spill_directory = folder,
                               .spill_limit_bytes = MEMORY_BYTES};
    TRY(database_open(&options, &box->database, err));
    // Otherwise each failed statement returns its pages to the system.
    pool_grow(box->database->pool, MEMORY_BYTES);
    return true;
}

static bool open_gate(Sandbox *box, Error *err) {
    static User users[] = {
        {GUEST_ID, "guest", USER_CONFIGURED, .can_login = true, .method = AUTH_TRUST},
        {GUEST_ID + 1, "member", USER_CONFIGURED, .can_login = true, .method = AUTH_SCRAM,
         .verifier = {.iterations = 1, .salt_bytes = 4, .salt = "salt"}}};
    Arena scratch;
    arena_init(&scratch, &box->database->account);
    require_success(verifier_set_password(&users[1].verifier, "secret", &scratch, err), err);
    arena_release(&scratch);
    box->config.access.users = (UserList){.items = users, .count = COUNT_OF(users)};
    box->config.bind.is_loopback = true;
    return gate_open(&box->config, box->database, &box->gate, err) &&
           roster_init(&box->roster, 1, err);
}

// On a busy machine the set-up may be cut short, and then leaves nothing behind.
static bool create_table(Error *err) {
    while (!visit(VISITOR_OWNER, setup, strlen(setup), err))
        TRY(error_is(err, SQLSTATE_QUERY_CANCELED));
    return true;
}

Sandbox *sandbox(void) {
    Sandbox *box = &the_sandbox;
    if (box->database) return box;
    Error err;
    require_success(open_database(box, &err) && open_gate(box, &err) && create_table(&err), &err);
    REQUIRE(atexit(close_sandbox) == 0);
    return box;
}
