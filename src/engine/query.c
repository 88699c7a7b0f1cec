#include "engine/query.h"

#include "base/cancel_watch.h"
#include "engine/explain/recording.h"
#include "engine/result_columns.h"
#include "engine/stages/rehearsal.h"
#include "engine/stages/task.h"
#include "engine/write/job.h"
#include "expr/parameters.h"
#include "plan/annotate/brief.h"
#include "plan/annotate/memory_estimate.h"

// ---- How many workers

// Each worker has pages, a dictionary and batches of its own. Streaming one bigint column of a file
// with pyarrow's default page sizes failed with 16 MiB for two workers, and ran with 24 MiB.
#define MIN_BYTES_PER_WORKER (12 * MIB)

// One that writes also holds every column's pages and an encoder's scratch. Copying eight columns
// from Parquet to Parquet needed 32 MiB for one worker and 80 MiB for two.
#define MIN_BYTES_PER_WRITER (24 * MIB)
#define MIN_BYTES_PER_WRITTEN_COLUMN (3 * MIB)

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
    size_t affordable = MAX(pool_budget(database->pool) / bytes_each, 1);
    uint32_t limit = (uint32_t)MIN(scheduler_worker_count(database->scheduler), affordable);
    uint32_t own = settings_number(&connection->settings, SETTING_MAX_WORKERS);
    uint32_t extra =
        settings_number(&connection->settings, SETTING_MAX_PARALLEL_WORKERS_PER_GATHER);
    if (own > 0) limit = MIN(limit, own);
    return MIN(limit, extra + 1);
}

uint32_t connection_worker_count(const Connection *connection) {
    return worker_limit(connection, MIN_BYTES_PER_WORKER);
}

// ---- Running

// The files that such a query reads are being replaced, and so are not worth caching.
static bool is_rewriting(const Statement *statement) {
    return statement->job && statement->job->rewrite;
}

// The caller must soon be free to see to the client and the deadline.
static bool may_start_on_caller(const Statement *statement, const Plan *plan) {
    const AstStatement *ast = statement->ast;
    return (ast->kind == AST_STATEMENT_QUERY || ast_inserts_values(ast)) && !statement->recording &&
           !statement->task && plan_has_brief_steps(plan, statement->arena);
}

static bool check_wait(const void *context, uint32_t *wait_ms, Error *err) {
    const Statement *statement = context;
    return connection_watch_client(statement->connection, err) &&
           statement_check_wait(statement, wait_ms, err);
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
    // A task's share may go to another process next time.
    bool may_not_return = statement->task || connection->is_short_lived;
    QueryOptions options = {
        .scheduler = connection->database->scheduler,
        .cache = is_rewriting(statement) ? NULL : connection_cache(connection),
        .first_visit = may_not_return ? FIRST_VISIT_KEEPS_REMOTE : FIRST_VISIT_KEEPS_CHEAP,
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

// ---- Planning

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
        uint32_t wait_ms = STATEMENT_WAIT_MS;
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

Definer statement_definer(Statement *statement, Error *err) {
    return (Definer){.catalog = &statement->catalog,
                     .options = statement_plan_options(statement),
                     .arena = statement->arena,
                     .err = err};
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

bool statement_declare_results(Statement *statement, uint32_t count, Error *err) {
    const Plan *plan = statement->plan;
    TRY(statement->columns = result_columns_of(plan, count, statement->arena, err));
    statement->sources = plan->result_sources;
    statement->column_count = count;
    statement->returns_rows = true;
    return true;
}

bool start_query(Statement *statement, Error *err) {
    statement->command = "SELECT";
    statement->tag_has_count = true;
    TRY(statement_plan(statement, NULL, err));
    return statement_declare_results(statement, statement->plan->root->outputs.count, err);
}
