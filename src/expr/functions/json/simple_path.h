// DuckDB's paths into JSON: `$.a.b[0]`, with `.*` and `[*]` for every item; `/a/b/0`; or a key.
#pragma once

#include "expr/functions/hooks.h"
#include "expr/functions/json/json_call.h"

// A path is read to its end even after a step has found nothing, so that a bad one always fails.
typedef struct Search {
    const Call *call;
    TextCursor path, value;
    bool found;
    ListBuilder *matches; // Takes what wildcards lead to. NULL if there may be none.
    Error *err;
} Search;

MUST_USE bool simple_path_follow(Search *search);

// Adds what has been found, if anything, to the matches, as an element of the call's result.
MUST_USE bool simple_path_collect(const Search *search);

// A `bind` hook for a document and a path. With wildcards or several paths, the result is a list.
MUST_USE bool simple_path_bind(BIND_PARAMETERS);

// The kernel for such a result.
MUST_USE bool simple_path_list(const Call *call);
