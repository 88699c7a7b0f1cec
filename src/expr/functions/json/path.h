// The everyday part of the SQL/JSON path language: members, elements, wildcards, filters, size()
// and type().
#pragma once

#include "base/array.h"
#include "vector/json/scan.h"

typedef enum PathKind {
    // A chain starts with one of these, or is one predicate.
    PATH_ROOT,
    PATH_CURRENT,
    PATH_VARIABLE, // `text` is its name.
    PATH_LITERAL,  // `text` is a jsonb.

    PATH_MEMBER, // `text` is the key.
    PATH_ALL_MEMBERS,
    PATH_ELEMENTS, // `ranges`
    PATH_ALL_ELEMENTS,
    PATH_FILTER, // `left` is the predicate.
    PATH_SIZE,
    PATH_TYPE,

    // Predicates, of `left` and perhaps `right`.
    PATH_AND,
    PATH_OR,
    PATH_NOT,
    PATH_IS_UNKNOWN,
    PATH_EXISTS,
    PATH_COMPARE, // `accepted`
    PATH_STARTS_WITH,
} PathKind;

enum { PATH_LESS = 1, PATH_EQUAL = 2, PATH_GREATER = 4 };

typedef struct PathIndex {
    bool from_last;
    int64_t offset;
} PathIndex;

typedef struct PathRange {
    PathIndex first, last;
} PathRange;

typedef struct PathNode {
    PathKind kind;
    TextCursor text;
    unsigned accepted; // The orders for which a comparison is true.
    ARRAY(PathRange) ranges;
    struct PathNode *left, *right;
    struct PathNode *next; // Applies to each item that this node gives.
} PathNode;

typedef struct JsonPath {
    bool is_strict;
    PathNode *start;
} JsonPath;

static inline bool path_is_predicate(const PathNode *node) {
    return node->kind >= PATH_AND;
}

// Fails with 42601, or with 0A000 for the rest of the language. The result borrows from `text`.
MUST_USE bool json_path_parse(TextCursor text, Arena *arena, JsonPath *out, Error *err);

typedef struct PathSearch {
    JsonPath path;
    TextCursor root, variables; // Both are jsonb, and the second is an object.
    ARRAY(TextCursor) found;
    Arena *arena;
    Error *err;
} PathSearch;

// Replaces `found` with the items that the path gives. After a failure, it holds those before it.
MUST_USE bool json_path_search(PathSearch *search);

// Whether a failure is one of strict mode's, which a predicate or a silent call passes over.
bool json_path_may_ignore(const Error *err);
