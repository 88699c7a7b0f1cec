// A query that goes through admission. If it runs out of memory before it has given a row, it
// starts again: with more room if it ran among others, and otherwise in a way that needs less.
// Ownership and threads: as for Query.
#pragma once

#include "engine/admission/admission.h"
#include "exec/query.h"

typedef struct QueryRequest {
    const Plan *plan;
    QueryOptions options;
    size_t worker_bytes; // What each worker needs, however much the query spills.
    size_t writer_bytes; // The most that its target holds, if it has one.
    bool may_idle;       // It is a cursor's.
    Admission *admission;
    Ticket *ticket;
    AdmissionCheck *check;
    const void *context;
} QueryRequest;

typedef struct AdmittedQuery AdmittedQuery;

MUST_USE bool admitted_query_start(const QueryRequest *request, Arena *arena, AdmittedQuery **out,
                                   Error *err);
MUST_USE bool admitted_query_next(AdmittedQuery *query, uint32_t wait_ms, Batch *out,
                                  QueryStep *step, Error *err);
const QueryProfile *admitted_query_profile(const AdmittedQuery *query);
double admitted_query_progress(const AdmittedQuery *query);
