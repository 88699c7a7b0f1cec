#include "engine/admission/admitted_query.h"

#include <math.h>

#include "base/clock.h"
#include "base/logger.h"
#include "exec/memory_share.h"
#include "exec/progress.h"
#include "plan/annotate/memory_estimate.h"

// Each try asks for GROWTH times more room, up to the whole budget. Even then a newcomer whose
// estimate is too low can get in the way, so a query may have the budget more than once.
enum { GROWTH = 4, FIRST_RETRY_SHARE = 16, MAX_TRIES_WITH_ALL = 4 };

// A frugal try has one worker, a wider margin, and batches this many times shorter.
enum { SHORTENING = 32, MAX_FRUGAL_TRIES = 2 };

// Batches that are too wide fail at once. Tiny ones would only prolong any other failure.
#define BRIEF_NS ((uint64_t)1000 * NS_PER_MS)

#define MARGIN_BYTES_PER_WORKER (4 * MIB)

struct AdmittedQuery {
    QueryRequest request;
    Demand demand;
    MemoryShare share;
    CursorClaim claim; // Counts what it holds, if it may idle.
    Arena *arena;      // Of the current try.
    Query *query;
    uint64_t start_ns;
    uint32_t tries_with_all, frugal_tries;
    bool is_admitted, has_given_rows;
};

static void end_try(void *context) {
    AdmittedQuery *query = context;
    arena_release(query->arena);
    if (query->is_admitted) admission_leave(query->request.admission, query->request.ticket);
    query->is_admitted = false;
}

static bool start_try(AdmittedQuery *query, Error *err) {
    const QueryRequest *request = &query->request;
    TRY(admission_enter(request->admission, request->ticket, query->demand, request->check,
                        request->context, err));
    query->is_admitted = true;
    query->start_ns = clock_now_ns();
    query->tries_with_all += query->demand.least_bytes == query->share.budget_bytes;
    return query_start(request->plan, &request->options, query->arena, &query->query, err);
}

static bool ask_for_more_room(AdmittedQuery *query) {
    const QueryRequest *request = &query->request;
    TRY(query->tries_with_all < MAX_TRIES_WITH_ALL &&
        admission_was_crowded(request->admission, request->ticket));
    size_t budget_bytes = query->share.budget_bytes;
    size_t had_bytes = MAX(query->demand.wanted_bytes, request->ticket->account->peak_bytes);
    size_t bytes = MIN(MAX(had_bytes * GROWTH, budget_bytes / FIRST_RETRY_SHARE), budget_bytes);
    query->demand = (Demand){.wanted_bytes = bytes, .least_bytes = bytes};
    log_event(LOG_DEBUG, "admission", "out of memory among other queries; trying again",
              LOG_NUMBER("wanted_bytes", bytes));
    return true;
}

static bool become_frugal(AdmittedQuery *query) {
    QueryOptions *options = &query->request.options;
    bool was_brief = clock_now_ns() < query->start_ns + BRIEF_NS;
    TRY(query->frugal_tries < (was_brief ? MAX_FRUGAL_TRIES : 1));
    arena_release(query->arena); // The workers read the share until they have stopped.
    query->frugal_tries++;
    query->share.margin_bytes = query->share.budget_bytes;
    options->max_workers = 1;
    options->batch_rows = (uint32_t)divide_up(options->batch_rows, SHORTENING);
    log_event(LOG_DEBUG, "admission", "out of memory; trying again with shorter batches",
              LOG_NUMBER("batch_rows", options->batch_rows));
    return true;
}

// Fails with the error in `err` unless another try starts.
static bool recover(AdmittedQuery *query, Error *err) {
    TRY(!query->has_given_rows && !query->request.options.target);
    while (error_is(err, SQLSTATE_OUT_OF_MEMORY) && query->is_admitted &&
           (ask_for_more_room(query) || become_frugal(query))) {
        end_try(query);
        if (start_try(query, err)) return true;
    }
    return false;
}

// Two queries that spill fit side by side, with room to spare for light ones.
static Demand first_demand(const QueryRequest *request) {
    size_t budget_bytes = request->admission->budget_bytes;
    uint32_t workers = request->options.max_workers;
    double bytes = plan_estimate_bytes(request->plan, workers) +
                   fmin(plan_estimate_result_bytes(request->plan), (double)request->writer_bytes);
    size_t wanted_bytes = (size_t)fmin(bytes, (double)budget_bytes);
    size_t spilling_bytes = MAX(budget_bytes / 8 * 3, request->worker_bytes * workers);
    return (Demand){.wanted_bytes = wanted_bytes, .least_bytes = MIN(wanted_bytes, spilling_bytes)};
}

static MemoryShare first_share(const QueryRequest *request) {
    const Admission *admission = request->admission;
    size_t margin_bytes = request->options.max_workers * MARGIN_BYTES_PER_WORKER;
    // A writer takes its memory only once a blocking operator below it has filled its own.
    if (request->options.target) margin_bytes += request->writer_bytes;
    return (MemoryShare){.granted_bytes = &request->ticket->granted_bytes,
                         .limit_bytes = admission->budget_bytes,
                         .budget_bytes = admission->budget_bytes,
                         .everyone = admission->everyone,
                         .cache = admission->cache,
                         .margin_bytes = margin_bytes,
                         .keeper_count = plan_memory_shape(request->plan).keeper_count};
}

static void renew_cursor_limit(AdmittedQuery *query) {
    query->share.limit_bytes = admission_cursor_room(query->request.admission, &query->claim);
}

static void drop_claim(void *context) {
    AdmittedQuery *query = context;
    admission_remove_cursor(query->request.admission, &query->claim);
}

static bool claim_as_cursor(AdmittedQuery *query, Arena *arena, Error *err) {
    account_init(&query->claim.account, arena->account->pool, arena->account);
    TRY(admission_add_cursor(query->request.admission, &query->claim, err));
    renew_cursor_limit(query);
    return arena_defer(arena, drop_claim, query, err);
}

bool admitted_query_start(const QueryRequest *request, Arena *arena, AdmittedQuery **out,
                          Error *err) {
    AdmittedQuery *query = arena_alloc(arena, sizeof *query, err);
    TRY(query);
    *query = (AdmittedQuery){
        .request = *request, .demand = first_demand(request), .share = first_share(request)};
    query->request.options.share = &query->share;
    if (request->may_idle) TRY(claim_as_cursor(query, arena, err));
    query->arena = arena_child(arena, request->may_idle ? &query->claim.account : NULL, err);
    TRY(query->arena && arena_defer(arena, end_try, query, err));
    TRY(start_try(query, err) || recover(query, err));
    *out = query;
    return true;
}

bool admitted_query_next(AdmittedQuery *query, uint32_t wait_ms, Batch *out, QueryStep *step,
                         Error *err) {
    admission_note_alive(query->request.admission, query->request.ticket);
    if (!query_next(query->query, wait_ms, out, step, err)) {
        *step = QUERY_PENDING;
        return recover(query, err);
    }
    if (query->request.may_idle && *step == QUERY_PENDING) renew_cursor_limit(query);
    query->has_given_rows |= *step == QUERY_BATCH;
    return true;
}

const QueryProfile *admitted_query_profile(const AdmittedQuery *query) {
    return query_profile(query->query);
}

double admitted_query_progress(const AdmittedQuery *query) {
    return query_progress(query->query);
}
