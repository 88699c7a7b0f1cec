// Reading any fragment must give a plan or a clear error. A fragment names its files' times, so it
// cannot be a seed itself. The input is a query, a NUL, and then edits to that query's fragment,
// whose checksums are made right afterwards. The plan is not run, and no URL can be reached.
#include "engine/settings/fragment_settings.h"
#include "engine/statement.h"
#include "io/carry.h"
#include "sandbox.h"
#include "sql/parser.h"

// An input that starts with a low byte means one of these. The guest could not name the files.
static const char *const file_queries[] = {
    "SELECT * FROM iceberg_scan('" TEST_FILES "/iceberg/hand-made', allow_moved_paths = true)",
    "SELECT * FROM iceberg_scan('" TEST_FILES
    "/iceberg/sail-equalities', allow_moved_paths = true)",
    "SELECT * FROM iceberg_scan('" TEST_FILES "/iceberg/sail-vectors', allow_moved_paths = true)",
    "SELECT * FROM iceberg_scan('" TEST_FILES
    "/iceberg/clickhouse-positions', allow_moved_paths = true)",
    "SELECT * FROM delta_scan('" TEST_FILES "/delta/vectors')",
    "SELECT * FROM delta_scan('" TEST_FILES "/delta/mapped_by_id')",
    "SELECT * FROM read_parquet('" TEST_FILES "/delta/mapped_by_name/*=*/*.parquet', "
    "filename = true, file_row_number = true, union_by_name = true)",
    "SELECT * FROM read_json('" TEST_FILES "/delta/*/expected.json', maximum_depth = 2)",
    "SELECT * FROM read_csv('" TEST_FILES "/server/parameter_cases.txt', delim = '|', quote = '', "
    "ignore_errors = true, types = ['varchar(9)'], nullstr = 'x', buffer_size = 4000)",
};

// The first edit's kind also says whether they are to the outer crate.
enum { EDITS_OUTER = 0xF0 };

// Packs what is left of `opened` anew, with the edits.
static bool repack(const Crate *opened, const uint8_t *edits, size_t bytes, Buffer *out) {
    Crate crate = crate_begin(out, opened->arena, opened->err);
    buffer_append(out, opened->at, (size_t)(opened->end - opened->at));
    apply_edits(out, crate.start, edits, bytes);
    return crate_seal(&crate);
}

static bool edit_fragment(Buffer sound, const uint8_t *edits, size_t bytes, Buffer *out,
                          Error *err) {
    Arena *arena = out->arena;
    Crate outer, inner;
    TRY(crate_open(sound.data, sound.length, arena, &outer, err));
    if (edits[0] >= EDITS_OUTER) return repack(&outer, edits, bytes, out);

    const uint8_t *head = outer.at;
    TRY(crate_io(&outer, NULL, &(IoContext){0}));
    Crate fresh = crate_begin(out, arena, err);
    buffer_append(out, head, (size_t)(outer.at - head));
    const char *plan;
    size_t length;
    Buffer edited = buffer_new(arena);
    return crate_bytes(&outer, &plan, &length) && crate_open(plan, length, arena, &inner, err) &&
           repack(&inner, edits, bytes, &edited) &&
           crate_bytes(&fresh, (const char **)&edited.data, &edited.length) && crate_seal(&fresh);
}

static bool plan(const char *sql, size_t length, bool is_trusted, Arena *arena, Statement **out,
                 Error *err) {
    static const ConnectionOptions guest = {"guest", "main", FIRST_USER_ID, FILE_ACCESS_CONFINED};
    static const ConnectionOptions owner = {"owner", "main", PROCESS_USER_ID,
                                            FILE_ACCESS_UNRESTRICTED};
    Connection *connection;
    AstStatementList list;
    TRY(connection_open(sandbox()->database, is_trusted ? &owner : &guest, arena, &connection,
                        err));
    if (!is_trusted) TRY(connection_set_default(connection, "statement_timeout", "200", err));
    TRY(sql_parse(sql, length, arena, &list, err));
    if (list.count != 1 || list.items[0]->kind != AST_STATEMENT_QUERY)
        return FAIL(err, SQLSTATE_SYNTAX_ERROR, "not one query");
    return statement_start(connection, list.items[0], false, arena, out, err);
}

static void require_sound(bool ok, const Error *err) {
    if (!ok && !error_is(err, SQLSTATE_OUT_OF_MEMORY)) require_success(false, err);
}

static bool send(const char *sql, size_t length, const uint8_t *edits, size_t bytes, Arena *arena,
                 Error *err) {
    bool is_trusted = length > 0 && (uint8_t)sql[0] <= COUNT_OF(file_queries);
    if (is_trusted) sql = file_queries[sql[0] - 1];
    Statement *statement;
    bool is_planned =
        plan(sql, is_trusted ? strlen(sql) : length, is_trusted, arena, &statement, err);
    if (is_trusted) require_sound(is_planned, err);
    TRY(is_planned);
    Fragment fragment = {statement->plan};
    Buffer sound = buffer_new(arena), edited = buffer_new(arena);
    TRY(fragment_take_settings(&fragment, &statement->connection->settings, arena, err));
    TRY(fragment_write(&fragment, &statement->catalog, &sound, err));

    CatalogSession worker = statement->catalog;
    worker.io = NULL;
    if (!is_trusted)
        REQUIRE(!fragment_read(sound.data, sound.length, &worker, &statement->session, arena,
                               &fragment, err));
    worker.file_access = FILE_ACCESS_UNRESTRICTED;
    if (bytes >= EDIT_BYTES) TRY(edit_fragment(sound, edits, bytes, &edited, err));
    Buffer sent = bytes >= EDIT_BYTES ? edited : sound;
    bool was_read =
        fragment_read(sent.data, sent.length, &worker, &statement->session, arena, &fragment, err);
    if (bytes < EDIT_BYTES) require_sound(was_read, err);
    return was_read;
}

FUZZ_TARGET_WITH(fragment, MUTATE_IN_PLACE) {
    UNUSED(arena);
    if (bytes == 0) return;
    size_t length = strnlen((const char *)data, bytes), start = MIN(length + 1, bytes);
    Account account;
    account_init(&account, sandbox()->database->pool, NULL);
    Arena own;
    arena_init(&own, &account);
    Error err = {0};
    if (!send((const char *)data, length, data + start, bytes - start, &own, &err))
        require_clear_error(&err);
    arena_release(&own);
    REQUIRE(account.used_bytes == 0);
}
