// Finds the results of a query that are a table's columns unchanged, so that COPY can store them as
// they were stored (table/origin.h).
#pragma once

#include "plan/node.h"
#include "table/file_options.h"
#include "table/origin.h"

typedef struct OriginSearch {
    TextList kept_names;    // The results that must keep their SQL types.
    bool wants_int96;       // Whether a twin may hold such times.
    const Origin **origins; // The answer: one for each result, or NULL.
} OriginSearch;

// Works on a plan that has just been bound. Where it can, it puts a result's twin in its place.
MUST_USE bool trace_origins(const Planner *planner, OriginSearch *search);
