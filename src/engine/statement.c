#include "engine/statement.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/cancel_watch.h"
#include "base/counters.h"
#include "base/size.h"
#include "catalog/inventory/inventory.h"
#include "engine/access/access.h"
#include "engine/access/identity.h"
#include "engine/activity/server_control.h"
#include "engine/cache_control.h"
#include "engine/catalog_view.h"
#include "engine/change.h"
#include "engine/copy/copy.h"
#include "engine/define/define.h"
#include "engine/explain.h"
#include "engine/portal/cursor.h"
#include "engine/portal/fetch.h"
#include "engine/prepare/statements.h"
#include "engine/recording.h"
#include "engine/settings/commands.h"
#include "engine/settings/statement_settings.h"
#include "engine/stages/rehearsal.h"
#include "engine/text_result.h"
#include "engine/transaction.h"
#include "engine/vacuum.h"
#include "engine/write/compact.h"
#include "engine/write/insert_buffer.h"
#include "engine/write/job.h"
#include "plan/brief.h"
#include "plan/memory_estimate.h"
#include "plan/planner.h"
#include "plan/runner.h"

enum { WAIT_MS = 50 };

// ---- Queries

static ColumnCache *cache_in_use(const Connection *connection) {
    bool enabled = settings_number(&connection->settings, SETTING_COLUMN_CACHE);
    return enabled ? connection->database->cache : NULL;
}

// Each worker has pages, a dictionary and batches of its own. Streaming one bigint column of a file
// with pyarrow's default page sizes failed with 16 MiB for two workers, and ran with 24 MiB.
#define MIN_BYTES_PER_WORKER (12 * MIB)

// One that writes also holds every column's pages and an encoder's scratch. Copying eight columns
// from Parquet to Parquet needed 32 MiB for one worker and 80 MiB for two.
#define MIN_BYTES_PER_WRITER (24 * MIB)
#define MIN_BYTES_PER_WRITTEN_COLUMN (3 * MIB)

// The files that such a query reads are being replaced, and so are not worth caching.
static bool is_rewriting(const Statement *statement) {
    return statement->job && statement->job->rewrite;
}

static size_t bytes_per_worker(const Statement *statement, const Plan *plan) {
    if (plan != statement->plan || !statement->target || plan->exchange.kind != EXCHANGE_NONE) {
        MemoryShape shape = plan_memory_shape(plan);
        size_t bytes = MAX(MIN_BYTES_PER_WORKER, shape.scan_bytes);
        return shape.keeper_count > 0 ? 2 * bytes : bytes; // As much again for keeping rows.
    }
    size_t bytes = MIN_BYTES_PER_WRITER + plan->root->outputs.count * MIN_BYTES_PER_WRITTEN_COLUMN;
    // Updating eight columns in 128 MiB failed on two workers, and ran on one.
    return statement->job ? 2 * bytes : bytes;
}

static uint32_t worker_limit(const Connection *connection, size_t bytes_each) {
    const Database *database = connection->database;
    size_t affordable = MAX(pool_stats(database->pool).budget_bytes / bytes_each, 1);
    uint32_t limit = (uint32_t)MIN(scheduler_worker_count(database->scheduler), affordable);
    uint32_t own = settings_number(&connection->settings, SETTING_MAX_WORKERS);
    uint32_t extra =
        settings_number(&connection->settings, SETTING_MAX_PARALLEL_WORKERS_PER_GATHER);
    if (own > 0) limit = MIN(limit, own);
    return MIN(limit, extra + 1);
}

static bool watch_client(const Statement *statement, Error *err) {
    ClientWatch watch = statement->connection->watch;
    return !watch.check || watch.check(watch.context, err);
}

bool statement_check_wait(const Statement *statement, uint32_t *wait_ms, Error *err) {
    if (statement->connection->is_past_commit) return true;
    TRY(cancel_check(&statement->connection->cancelled, err));
    if (statement->deadline_ns == 0) return true;
    uint64_t now_ns = clock_now_ns();
    if (now_ns >= statement->deadline_ns) return cancel_fail_as_timeout(err);
    *wait_ms = (uint32_t)MIN(*wait_ms, divide_up(statement->deadline_ns - now_ns, NS_PER_MS));
    return true;
}

// The caller must soon be free to see to the client and the deadline.
static bool may_start_on_caller(const Statement *statement, const Plan *plan) {
    const AstStatement *ast = statement->ast;
    return (ast->kind == AST_STATEMENT_QUERY || ast_inserts_values(ast)) && !statement->recording &&
           !statement->task && plan_has_brief_steps(plan, statement->arena);
}

static bool check_wait(const void *statement, uint32_t *wait_ms, Error *err) {
    return watch_client(statement, err) && statement_check_wait(statement, wait_ms, err);
}

uint64_t statement_hash_seed(const Statement *statement) {
    if (statement->task) return statement->task->hash_seed;
    uint64_t fixed = settings_number(&statement->connection->settings, SETTING_HASH_SEED);
    return fixed ? hash_word(fixed) : hash_new_seed();
}

static bool start_plan(const Statement *statement, const Plan *plan, Arena *arena,
                       AdmittedQuery **out, Error *err) {
    Connection *connection = statement->connection;
    const Settings *settings = &connection->settings;
    size_t worker_bytes = bytes_per_worker(statement, plan);
    QueryOptions options = {
        .scheduler = connection->database->scheduler,
        .cache = is_rewriting(statement) ? NULL : cache_in_use(connection),
        // A task's share may go to another process next time.
        .first_visit = statement->task ? FIRST_VISIT_KEEPS_REMOTE : FIRST_VISIT_KEEPS_CHEAP,
        .cancelled = statement->session.cancelled,
        .max_workers = worker_limit(connection, worker_bytes),
        .batch_rows = settings_number(settings, SETTING_BATCH_ROWS),
        .morsel_rows = settings_number(settings, SETTING_MORSEL_ROWS),
        .operator_memory_bytes = KIB * settings_number(settings, SETTING_OPERATOR_MEMORY),
        .spill_space = &connection->spill_space,
        .aggregate_strategy = settings_number(settings, SETTING_AGGREGATE_STRATEGY),
        .join_prefetch = settings_number(settings, SETTING_JOIN_PREFETCH),
        .hash_seed = statement_hash_seed(statement),
        .skip_pruning = !settings_number(settings, SETTING_PRUNING),
        .starts_on_caller = may_start_on_caller(statement, plan),
        .profile = plan == statement->plan && statement->recording,
        .counts_rows = statement->task != NULL,
        .inputs = statement->task ? statement->task->inputs : NULL,
        .target = plan == statement->plan ? statement->target : NULL,
        .packing = statement->packing};
    QueryRequest request = {.plan = plan,
                            .options = options,
                            .worker_bytes = worker_bytes,
                            .writer_bytes = options.target ? worker_bytes * options.max_workers : 0,
                            .may_idle = statement->may_idle,
                            .admission = &connection->database->admission,
                            .ticket = &connection->activity.ticket,
                            .check = check_wait,
                            .context = statement};
    return admitted_query_start(&request, arena, out, err);
}

static bool run_for_planner(void *engine, const Plan *plan, BatchVisitor *visit, void *context,
                            Error *err) {
    const Statement *statement = engine;
    Parameters *parameters = statement->session.parameters;
    if (parameters && parameters->has_placeholder)
        return parameters_fail_without_value(parameters, 0, err);
    Arena *arena = arena_child(statement->arena, NULL, err);
    AdmittedQuery *query;
    TRY(arena && start_plan(statement, plan, arena, &query, err));
    for (QueryStep step = QUERY_PENDING; step != QUERY_END;) {
        Batch batch;
        uint32_t wait_ms = WAIT_MS;
        TRY(check_wait(statement, &wait_ms, err));
        TRY(admitted_query_next(query, wait_ms, &batch, &step, err));
        if (step == QUERY_BATCH) TRY(visit(context, &batch, err));
    }
    arena_release(arena);
    return true;
}

PlanOptions statement_plan_options(Statement *statement) {
    const Connection *connection = statement->connection;
    statement->runner = (PlanRunner){.run = run_for_planner, .engine = statement};
    return (PlanOptions){.user = statement->catalog.user,
                         .session_user = statement->session_user->name,
                         .version = "PostgreSQL " POSTGRES_VERSION " (tarn " TARN_VERSION ")",
                         .session = &statement->session,
                         .runner = &statement->runner,
                         .subject = statement->job ? statement->job->subject : NULL,
                         .rewrite = statement->job ? statement->job->rewrite : NULL,
                         .origins = statement->origins,
                         .skip_pruning = !settings_number(&connection->settings, SETTING_PRUNING),
                         .skip_rewrites =
                             !settings_number(&connection->settings, SETTING_REWRITES)};
}

bool statement_plan(Statement *statement, const AstStatement *change, Error *err) {
    PlanOptions options = statement_plan_options(statement);
    options.change = change;
    CancelWatch outer = cancel_watch_begin((CancelWatch){
        .cancelled = &statement->connection->cancelled, .deadline_ns = statement->deadline_ns});
    bool ok = (statement->is_described ? plan_describe : plan_query)(
        statement->ast->query, &statement->catalog, &options, statement->arena, &statement->plan,
        err);
    return cancel_watch_end(outer, ok, err);
}

bool statement_run_in(Statement *statement, Arena *arena, Error *err) {
    uint32_t partitions = settings_number(&statement->connection->settings, SETTING_PARTITIONS);
    if (statement->recording)
        recording_begin_query(statement->recording);
    else if (partitions > 0 && statement->ast->kind == AST_STATEMENT_QUERY && !statement->task)
        TRY(rehearse_stages(statement, partitions, arena, err));
    return start_plan(statement, statement->plan, arena, &statement->query, err);
}

bool statement_run(Statement *statement, Error *err) {
    return statement_run_in(statement, statement->arena, err);
}

bool statement_query_next(Statement *statement, uint32_t wait_ms, Batch *out, QueryStep *step,
                          Error *err) {
    TRY(admitted_query_next(statement->query, wait_ms, out, step, err));
    return *step != QUERY_END || !statement->recording ||
           recording_end_query(statement->recording, statement->plan,
                               admitted_query_profile(statement->query), err);
}

bool statement_declare_results(Statement *statement, uint32_t count, Error *err) {
    const Plan *plan = statement->plan;
    const ColumnId *outputs = plan->root->outputs.items;
    Field *columns = arena_array(statement->arena, count, sizeof *columns, err);
    TRY(columns);
    for (uint32_t i = 0; i < count; i++)
        columns[i] = (Field){plan->result_names[i], plan->columns.items[outputs[i]].type};
    statement->columns = columns;
    statement->sources = plan->result_sources;
    statement->column_count = count;
    statement->returns_rows = true;
    return true;
}

static bool start_query(Statement *statement, Error *err) {
    statement->command = "SELECT";
    statement->tag_has_count = true;
    TRY(statement_plan(statement, NULL, err));
    return statement_declare_results(statement, statement->plan->root->outputs.count, err);
}

// ---- Notices

bool statement_warn(Statement *statement, const char *sqlstate, const char *message, Error *err) {
    const Settings *settings = &statement->connection->settings;
    if (settings_number(settings, SETTING_CLIENT_MIN_MESSAGES) >= MESSAGE_LEVEL_ERROR) return true;
    Notice warning = {.is_warning = true};
    error_set(&warning.report, 0, sqlstate, "%s", message);
    return ARRAY_PUSH(statement->arena, &statement->notices, warning, err);
}

bool statement_notify(Statement *statement, const Error *notice, Error *err) {
    const Settings *settings = &statement->connection->settings;
    return settings_number(settings, SETTING_CLIENT_MIN_MESSAGES) >= MESSAGE_LEVEL_WARNING ||
           ARRAY_PUSH(statement->arena, &statement->notices, (Notice){.report = *notice}, err);
}

bool statement_take_notices(Statement *statement, Statement *from, Error *err) {
    for (uint32_t i = 0; i < from->notices.count; i++)
        TRY(ARRAY_PUSH(statement->arena, &statement->notices, from->notices.items[i], err));
    from->notices.count = 0;
    return true;
}

static bool send_notice(void *statement, const Error *notice, Error *err) {
    if (error_is(notice, SQLSTATE_WARNING))
        return statement_warn(statement, notice->sqlstate, notice->message, err);
    return statement_notify(statement, notice, err);
}

// ---- Any statement

// For the time before a query starts, as while a CSV file's types are worked out.
static bool hear_progress(const void *context, double fraction, Error *err) {
    const Statement *statement = context;
    if (statement->connection->progress) *statement->connection->progress = fraction;
    return watch_client(statement, err);
}

ExprSession statement_session(Connection *connection) {
    const Settings *settings = &connection->settings;
    int64_t now = instant_now();
    if (connection->transaction_start == 0) {
        connection->transaction_start = now;
        connection->transaction_id = ++connection->database->activity.last_transaction_id;
    }
    return (ExprSession){.cancelled = &connection->cancelled,
                         .zone = settings_zone(settings),
                         .transaction_start = connection->transaction_start,
                         .statement_start = now,
                         .fractional_division =
                             !settings_number(settings, SETTING_INTEGER_DIVISION)};
}

bool statement_new(Connection *connection, const AstStatement *ast, Parameters *parameters,
                   Arena *arena, Statement **out, Error *err) {
    Statement *statement = arena_alloc(arena, sizeof *statement, err);
    TRY(statement);
    *statement = (Statement){.connection = connection,
                             .arena = arena,
                             .ast = ast,
                             .session = statement_session(connection)};
    if (ast_takes_parameters(ast)) statement->session.parameters = parameters;
    statement->catalog =
        (CatalogSession){.catalog = connection->database->catalog,
                         .io = &connection->io,
                         .cache = cache_in_use(connection),
                         .workers = {.scheduler = connection->database->scheduler,
                                     .count = worker_limit(connection, MIN_BYTES_PER_WORKER),
                                     .cancelled = &connection->cancelled,
                                     .onlooker = {hear_progress, statement}},
                         .spill_space = &connection->spill_space,
                         .notifier = {send_notice, statement},
                         .file_access = connection->options.file_access,
                         .database = connection->options.database_name,
                         .transactions = connection->transactions,
                         .search_path = settings_text(&connection->settings, SETTING_SEARCH_PATH),
                         .opened_files = connection->opened_files,
                         .connection = connection,
                         .named = &statement->named};
    TRY(statement_hold_settings(statement, err) && statement_hold_temp(statement, err));
    TRY(statement_identify(statement, err));
    TRY(inventory_attach(&statement->catalog, arena, err));
    TRY(statement_offer_cache(statement, err) && statement_offer_catalog(statement, err));
    TRY(statement_offer_server(statement, err));
    uint64_t timeout_ms = settings_number(&connection->settings, SETTING_STATEMENT_TIMEOUT);
    if (timeout_ms > 0) statement->deadline_ns = clock_now_ns() + timeout_ms * NS_PER_MS;
    statement->catalog.workers.deadline_ns = statement->session.deadline_ns =
        statement->deadline_ns;
    *out = statement;
    return enter_transaction(statement, err);
}

bool statement_new_within(const Statement *outer, const AstStatement *ast, Arena *arena,
                          Statement **out, Error *err) {
    TRY(statement_new(outer->connection, ast, outer->session.parameters, arena, out, err));
    Statement *inner = *out;
    inner->deadline_ns = inner->session.deadline_ns = inner->catalog.workers.deadline_ns =
        outer->deadline_ns;
    inner->recording = outer->recording;
    return true;
}

static bool dispatch(Statement *statement, bool in_script, Error *err) {
    if (statement->ast->executed.text) return start_execution(statement, in_script, err);
    TRY(insert_buffer_prepare_for(statement->connection, statement->ast, err));
    if (statement->is_only_planned || statement->recording)
        TRY(explain_check_subject(statement->ast, err));
    switch (statement->ast->kind) {
    case AST_STATEMENT_QUERY: return start_query(statement, err);
    case AST_STATEMENT_EXPLAIN: return start_explain(statement, err);
    case AST_STATEMENT_SHOW: return run_show(statement, err);
    case AST_STATEMENT_SET:
    case AST_STATEMENT_RESET: return run_set(statement, in_script, err);
    case AST_STATEMENT_BEGIN:
    case AST_STATEMENT_SET_TRANSACTION:
    case AST_STATEMENT_COMMIT:
    case AST_STATEMENT_ROLLBACK:
    case AST_STATEMENT_SAVEPOINT:
    case AST_STATEMENT_RELEASE:
    case AST_STATEMENT_LOCK:
    case AST_STATEMENT_ROLLBACK_TO: return run_transaction_statement(statement, in_script, err);
    case AST_STATEMENT_PREPARE: return run_prepare(statement, err);
    case AST_STATEMENT_EXECUTE: break; // It has given way to the prepared statement.
    case AST_STATEMENT_DEALLOCATE: return run_deallocate(statement, err);
    case AST_STATEMENT_DISCARD: return run_discard(statement, in_script, err);
    case AST_STATEMENT_DECLARE: return run_declare(statement, in_script, err);
    case AST_STATEMENT_FETCH: return start_fetch(statement, err);
    case AST_STATEMENT_CLOSE: return run_close(statement, err);
    case AST_STATEMENT_CREATE_TABLE:
    case AST_STATEMENT_CREATE_VIEW:
    case AST_STATEMENT_CREATE_SCHEMA:
    case AST_STATEMENT_CREATE_INDEX:
    case AST_STATEMENT_ALTER:
    case AST_STATEMENT_COMMENT:
    case AST_STATEMENT_DROP:
    case AST_STATEMENT_TRUNCATE:
    case AST_STATEMENT_ANALYZE: return start_definition(statement, err);
    case AST_STATEMENT_USER: return run_user_change(statement, err);
    case AST_STATEMENT_GRANT: return run_grant(statement, err);
    case AST_STATEMENT_NO_OP: statement->command = statement->ast->value; return true;
    case AST_STATEMENT_VACUUM: return run_vacuum(statement, in_script, err);
    case AST_STATEMENT_COMPACT: return start_compact(statement, err);
    case AST_STATEMENT_INSERT:
    case AST_STATEMENT_UPDATE:
    case AST_STATEMENT_DELETE:
    case AST_STATEMENT_MERGE: return start_change(statement, err);
    case AST_STATEMENT_COPY_TO:
    case AST_STATEMENT_COPY_FROM: return start_copy(statement, err);
    }
    return FAIL(err, SQLSTATE_INTERNAL_ERROR, "unknown kind of statement");
}

bool statement_start_with(Connection *connection, const AstStatement *ast, Parameters *parameters,
                          bool in_script, Arena *arena, Statement **out, Error *err) {
    return statement_new(connection, ast, parameters, arena, out, err) &&
           statement_dispatch(*out, in_script, err);
}

// A cursor's workers outlast each fetch, so waits for the network have a deadline only meanwhile.
static uint64_t swap_io_deadline(Connection *connection, uint64_t deadline_ns) {
    return atomic_exchange(&connection->io_deadline_ns, deadline_ns);
}

bool statement_dispatch(Statement *statement, bool in_script, Error *err) {
    uint64_t outer_ns = swap_io_deadline(statement->connection, statement->deadline_ns);
    bool ok = dispatch(statement, in_script, err);
    swap_io_deadline(statement->connection, outer_ns);
    return ok;
}

bool statement_start(Connection *connection, const AstStatement *ast, bool in_script, Arena *arena,
                     Statement **out, Error *err) {
    return statement_start_with(connection, ast, NULL, in_script, arena, out, err);
}

static bool advance_copy(Statement *statement, uint32_t wait_ms, QueryStep *step, Error *err) {
    Batch none;
    TRY(statement_query_next(statement, wait_ms, &none, step, err));
    if (*step != QUERY_END) return true;
    const RowTarget *target = statement->target;
    TRY(statement_check_wait(statement, &wait_ms, err));
    return target->publish(target->context, &statement->row_count, err);
}

static bool advance(Statement *statement, uint32_t wait_ms, Batch *out, QueryStep *step,
                    Error *err) {
    TRY(statement_check_wait(statement, &wait_ms, err));
    *step = QUERY_PENDING;
    if (statement->job) return job_advance(statement->job, wait_ms, out, step, err);
    if (statement->target) return advance_copy(statement, wait_ms, step, err);
    return statement_query_next(statement, wait_ms, out, step, err);
}

// A change may run several queries, and starts from 0 for each.
static void note_progress(const Statement *statement, QueryStep step) {
    double *progress = statement->connection->progress;
    if (!progress) return;
    bool is_running = step != QUERY_END && (!statement->job || statement->job->next);
    *progress = is_running && statement->query ? admitted_query_progress(statement->query) : -1;
}

static bool next(Statement *statement, uint32_t wait_ms, Batch *out, QueryStep *step, Error *err) {
    TRY(watch_client(statement, err));
    if (statement->ast->kind == AST_STATEMENT_QUERY && statement->plan && !statement->query)
        TRY(statement_run(statement, err));
    if (statement->fetch) {
        uint32_t unused_ms = 0;
        TRY(statement_check_wait(statement, &unused_ms, err));
        TRY(fetch_next(statement->fetch, out, step, err));
    } else if (!statement->query) {
        *step = next_text_batch(statement, out);
    } else if (!advance(statement, wait_ms, out, step, err)) {
        if (statement_runs_unseen_text(statement)) err->position = 0;
        return false;
    }
    if (*step == QUERY_BATCH) statement->row_count += out->row_count;
    note_progress(statement, *step);
    atomic_store_explicit(&statement->connection->activity.rows, statement->row_count,
                          memory_order_relaxed);
    return statement_apply_settings(statement, err);
}

bool statement_next(Statement *statement, uint32_t wait_ms, Batch *out, QueryStep *step,
                    Error *err) {
    uint64_t outer_ns = swap_io_deadline(statement->connection, statement->deadline_ns);
    bool ok = next(statement, wait_ms, out, step, err);
    swap_io_deadline(statement->connection, outer_ns);
    return ok;
}

bool statement_drain(Statement *statement, BatchVisitor *visit, void *context, Error *err) {
    for (QueryStep step = QUERY_PENDING; step != QUERY_END;) {
        Batch batch;
        TRY(statement_next(statement, WAIT_MS, &batch, &step, err));
        if (step == QUERY_BATCH && visit) TRY(visit(context, &batch, err));
    }
    return true;
}

bool statement_summarize(const Statement *statement, Error *out) {
    if (statement->ast->kind != AST_STATEMENT_QUERY || !statement->query ||
        !settings_number(statement_settings(statement), SETTING_PIVOT_STATS))
        return false;
    const QueryProfile *profile = admitted_query_profile(statement->query);
    error_set(out, 0, SQLSTATE_SUCCESSFUL_COMPLETION,
              "rows=%" PRIu64 ", time=%.3f ms, workers=%" PRIu32 ", peak memory=%s",
              statement->row_count, (double)profile->elapsed_ns / NS_PER_MS, profile->workers,
              size_text(profile->peak_bytes).text);
    return true;
}

CommandTag statement_tag(const Statement *statement) {
    CommandTag tag;
    if (statement->tag_has_count)
        (void)snprintf(tag.text, sizeof tag.text, "%s %" PRIu64, statement->command,
                       statement->row_count);
    else
        (void)snprintf(tag.text, sizeof tag.text, "%s", statement->command);
    return tag;
}
