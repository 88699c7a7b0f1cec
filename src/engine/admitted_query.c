#include "engine/admitted_query.h"

#include <math.h>

#include "base/counters.h"
#include "base/logger.h"
#include "plan/memory_estimate.h"

// Each try asks for GROWTH times more room, up to the whole budget. Even then a newcomer whose
// estimate is too low can get in the way, so a query may have the budget more than once.
enum { GROWTH = 4, FIRST_RETRY_SHARE = 16, MAX_TRIES_WITH_ALL = 4 };

struct AdmittedQuery {
    QueryRequest request;
    Arena *arena; // Of the current try.
    Query *query;
    size_t wanted_bytes;
    uint32_t tries_with_all;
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
    TRY(admission_enter(request->admission, request->ticket, query->wanted_bytes, request->check,
                        request->context, err));
    query->is_admitted = true;
    query->tries_with_all += query->wanted_bytes == request->admission->budget_bytes;
    return query_start(request->plan, &request->options, query->arena, &query->query, err);
}

static bool may_try_again(const AdmittedQuery *query, const Error *err) {
    const QueryRequest *request = &query->request;
    return error_is(err, SQLSTATE_OUT_OF_MEMORY) && query->is_admitted && !query->has_given_rows &&
           !request->options.target && query->tries_with_all < MAX_TRIES_WITH_ALL &&
           admission_was_crowded(request->admission, request->ticket);
}

// Fails with the error in `err` unless another try starts.
static bool recover(AdmittedQuery *query, Error *err) {
    while (may_try_again(query, err)) {
        size_t budget_bytes = query->request.admission->budget_bytes;
        size_t had_bytes = MAX(query->wanted_bytes, query->request.ticket->account->peak_bytes);
        query->wanted_bytes =
            MIN(MAX(had_bytes * GROWTH, budget_bytes / FIRST_RETRY_SHARE), budget_bytes);
        log_event(LOG_DEBUG, "admission", "out of memory among other queries; trying again",
                  LOG_NUMBER("wanted_bytes", query->wanted_bytes));
        end_try(query);
        if (start_try(query, err)) return true;
    }
    return false;
}

bool admitted_query_start(const QueryRequest *request, Arena *arena, AdmittedQuery **out,
                          Error *err) {
    AdmittedQuery *query = arena_alloc(arena, sizeof *query, err);
    TRY(query);
    double bytes = plan_estimate_bytes(request->plan, request->options.max_workers) +
                   fmin(plan_estimate_result_bytes(request->plan), (double)request->writer_bytes);
    *query = (AdmittedQuery){.request = *request,
                             .arena = arena_child(arena, NULL, err),
                             .wanted_bytes =
                                 (size_t)fmin(bytes, (double)request->admission->budget_bytes)};
    TRY(query->arena && arena_defer(arena, end_try, query, err));
    TRY(start_try(query, err) || recover(query, err));
    *out = query;
    return true;
}

bool admitted_query_next(AdmittedQuery *query, uint32_t wait_ms, Batch *out, QueryStep *step,
                         Error *err) {
    atomic_store_explicit(&query->request.ticket->alive_ns, clock_now_ns(), memory_order_relaxed);
    if (!query_next(query->query, wait_ms, out, step, err)) {
        *step = QUERY_PENDING;
        return recover(query, err);
    }
    query->has_given_rows |= *step == QUERY_BATCH;
    return true;
}

const QueryProfile *admitted_query_profile(const AdmittedQuery *query) {
    return query_profile(query->query);
}
