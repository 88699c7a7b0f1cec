#include "engine/statement.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/cancel.h"
#include "base/clock.h"
#include "base/size.h"
#include "catalog/inventory/inventory.h"
#include "engine/access/identity.h"
#include "engine/activity/server_control.h"
#include "engine/dispatch.h"
#include "engine/notices.h"
#include "engine/portal/fetch.h"
#include "engine/query.h"
#include "engine/session/cache_control.h"
#include "engine/session/catalog_view.h"
#include "engine/settings/statement_settings.h"
#include "engine/temporary.h"
#include "engine/text_result.h"
#include "engine/transaction.h"
#include "engine/write/job.h"
#include "expr/parameters.h"
#include "plan/runner.h"

bool statement_check_wait(const Statement *statement, uint32_t *wait_ms, Error *err) {
    if (statement->connection->is_past_commit) return true;
    TRY(cancel_check(&statement->connection->cancelled, err));
    if (statement->deadline_ns == 0) return true;
    uint64_t now_ns = clock_now_ns();
    if (now_ns >= statement->deadline_ns) return cancel_fail_as_timeout(err);
    *wait_ms = (uint32_t)MIN(*wait_ms, divide_up(statement->deadline_ns - now_ns, NS_PER_MS));
    return true;
}

// For the time before a query starts, as while a CSV file's types are worked out.
static bool hear_progress(const void *context, double fraction, Error *err) {
    const Statement *statement = context;
    if (statement->connection->progress) *statement->connection->progress = fraction;
    return connection_watch_client(statement->connection, err);
}

ExprSession statement_session(Connection *connection) {
    const Settings *settings = &connection->settings;
    int64_t now = instant_now();
    if (connection->transaction_start == 0) {
        connection->transaction_start = now;
        connection->transaction_id = ++connection->database->activity.last_transaction_id;
    }
    return (ExprSession){.cancelled = &connection->cancelled,
                         .style = settings_text_style(settings),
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
                         .cache = connection_cache(connection),
                         .workers = {.scheduler = connection->database->scheduler,
                                     .count = connection_worker_count(connection),
                                     .cancelled = &connection->cancelled,
                                     .onlooker = {hear_progress, statement}},
                         .spill_space = &connection->spill_space,
                         .notifier = {statement_hear_notice, statement},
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
    statement->deadline_ns = connection_deadline_ns(connection);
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
    bool ok = dispatch_by_kind(statement, in_script, err);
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
    TRY(connection_watch_client(statement->connection, err));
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
        Batch batch = {0};
        TRY(statement_next(statement, STATEMENT_WAIT_MS, &batch, &step, err));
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
