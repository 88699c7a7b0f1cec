// Follows a path through a jsonb. In lax mode, an array stands for its elements where an object is
// wanted, any other value stands for an array of one, and what is missing gives nothing.
#include "expr/functions/json/path.h"

#define SQLSTATE_INVALID_JSON_SUBSCRIPT "22033"
#define SQLSTATE_JSON_ARRAY_NOT_FOUND "22039"
#define SQLSTATE_JSON_MEMBER_NOT_FOUND "2203A"
#define SQLSTATE_JSON_OBJECT_NOT_FOUND "2203C"

// In this order, AND gives the lesser of its operands and OR the greater.
typedef enum Truth { TRUTH_FALSE, TRUTH_UNKNOWN, TRUTH_TRUE } Truth;

// One evaluation of a chain, whose items go to the end of `found`.
typedef struct Walk {
    PathSearch *search;
    TextCursor current; // @
    bool unwraps_result;
} Walk;

static bool follow(const Walk *walk, const PathNode *node, TextCursor value);
static bool test(PathSearch *search, const PathNode *node, TextCursor current, Truth *out);

bool json_path_may_ignore(const Error *err) {
    return strncmp(err->sqlstate, "2203", 4) == 0;
}

static bool is_lax(const Walk *walk) {
    return !walk->search->path.is_strict;
}

static bool fail_if_strict(const Walk *walk, const char *sqlstate, const char *message) {
    return is_lax(walk) || FAIL(walk->search->err, sqlstate, "%s", message);
}

// ---- Steps

static bool follow_each(const Walk *walk, const PathNode *node, TextCursor container) {
    for (JsonItems items = json_items(container); json_next(&items);)
        TRY(follow(walk, node, items.value));
    return true;
}

// The steps for which lax mode unwraps an array, and the end of the chain.
static bool follow_unwrapped(const Walk *walk, const PathNode *node, TextCursor value) {
    PathSearch *search = walk->search;
    if (!node) return ARRAY_PUSH(search->arena, &search->found, value, search->err);
    if (node->kind == PATH_FILTER) {
        Truth truth;
        TRY(test(search, node->left, value, &truth));
        return truth != TRUTH_TRUE || follow(walk, node->next, value);
    }
    if (node->kind == PATH_ALL_MEMBERS) {
        if (json_kind(value) == JSON_OBJECT) return follow_each(walk, node->next, value);
        return fail_if_strict(walk, SQLSTATE_JSON_OBJECT_NOT_FOUND,
                              "jsonpath wildcard member accessor can only be applied to an object");
    }
    if (json_member(value, node->text, true, &value)) return follow(walk, node->next, value);
    return is_lax(walk) || FAIL(search->err, SQLSTATE_JSON_MEMBER_NOT_FOUND,
                                "JSON value does not contain key \"%.*s\"", QUOTED(node->text));
}

static bool follow_unwrapping(const Walk *walk, const PathNode *node, TextCursor value) {
    bool unwraps = is_lax(walk) && json_kind(value) == JSON_ARRAY && (node || walk->unwraps_result);
    if (!unwraps) return follow_unwrapped(walk, node, value);
    for (JsonItems items = json_items(value); json_next(&items);)
        TRY(follow_unwrapped(walk, node, items.value));
    return true;
}

static bool follow_range(const Walk *walk, const PathNode *next, PathRange range, TextCursor value,
                         int64_t size) {
    int64_t first = range.first.offset + (range.first.from_last ? size - 1 : 0);
    int64_t last = range.last.offset + (range.last.from_last ? size - 1 : 0);
    if (first < 0 || first > last || last >= size)
        TRY(fail_if_strict(walk, SQLSTATE_INVALID_JSON_SUBSCRIPT,
                           "jsonpath array subscript is out of bounds"));
    if (json_kind(value) != JSON_ARRAY) return first > 0 || last < 0 || follow(walk, next, value);
    JsonItems items = json_items(value);
    for (int64_t index = 0; index <= last && json_next(&items); index++)
        if (index >= first) TRY(follow(walk, next, items.value));
    return true;
}

static bool follow_size(const Walk *walk, const PathNode *next, uint32_t size) {
    char *text = arena_format(walk->search->arena, walk->search->err, "%u", size);
    return text && follow(walk, next, cursor_over(text));
}

static bool follow_array_step(const Walk *walk, const PathNode *node, TextCursor value) {
    bool is_array = json_kind(value) == JSON_ARRAY;
    if (!is_array)
        TRY(fail_if_strict(walk, SQLSTATE_JSON_ARRAY_NOT_FOUND,
                           "jsonpath array accessor or size() can only be applied to an array"));
    if (node->kind == PATH_ALL_ELEMENTS)
        return is_array ? follow_each(walk, node->next, value) : follow(walk, node->next, value);
    uint32_t size = is_array ? json_count(value) : 1;
    if (node->kind == PATH_SIZE) return follow_size(walk, node->next, size);
    for (uint32_t i = 0; i < node->ranges.count; i++)
        TRY(follow_range(walk, node->next, node->ranges.items[i], value, size));
    return true;
}

static bool follow_type(const Walk *walk, const PathNode *next, TextCursor value) {
    char *text = arena_format(walk->search->arena, walk->search->err, "\"%s\"",
                              json_kind_name(json_kind(value)));
    return text && follow(walk, next, cursor_over(text));
}

static bool follow_variable(const Walk *walk, const PathNode *node) {
    TextCursor value;
    if (json_member(walk->search->variables, node->text, true, &value))
        return follow(walk, node->next, value);
    return FAIL(walk->search->err, SQLSTATE_UNDEFINED_OBJECT,
                "could not find jsonpath variable \"%.*s\"", QUOTED(node->text));
}

static bool follow(const Walk *walk, const PathNode *node, TextCursor value) {
    if (!node) return follow_unwrapping(walk, NULL, value);
    switch (node->kind) {
    case PATH_ROOT: return follow(walk, node->next, walk->search->root);
    case PATH_CURRENT: return follow(walk, node->next, walk->current);
    case PATH_LITERAL: return follow(walk, node->next, node->text);
    case PATH_VARIABLE: return follow_variable(walk, node);
    case PATH_TYPE: return follow_type(walk, node->next, value);
    case PATH_ELEMENTS:
    case PATH_ALL_ELEMENTS:
    case PATH_SIZE: return follow_array_step(walk, node, value);
    default: return follow_unwrapping(walk, node, value);
    }
}

// ---- Predicates

static Truth truth_of(bool holds) {
    return holds ? TRUTH_TRUE : TRUTH_FALSE;
}

static bool compare_strings(PathSearch *search, bool is_prefix, TextCursor a, TextCursor b,
                            int *out) {
    TRY(json_unquote(a, search->arena, &a, search->err));
    TRY(json_unquote(b, search->arena, &b, search->err));
    if (is_prefix) a.end = a.at + MIN(cursor_left(&a), cursor_left(&b));
    String left = cursor_string(a), right = cursor_string(b);
    *out = string_compare(&left, &right);
    return true;
}

static bool compare_items(PathSearch *search, const PathNode *node, TextCursor a, TextCursor b,
                          Truth *out) {
    JsonKind kind = json_kind(a), other = json_kind(b);
    bool is_prefix = node->kind == PATH_STARTS_WITH;
    *out = TRUTH_UNKNOWN;
    if (!is_prefix && (kind == JSON_NULL) != (other == JSON_NULL))
        *out = truth_of(node->accepted == (PATH_LESS | PATH_GREATER));
    if (kind != other || !json_is_scalar(a) || (is_prefix && kind != JSON_STRING)) return true;

    int order = kind == JSON_NUMBER ? jsonb_compare_numbers(a, b) : *a.at - *b.at;
    if (kind == JSON_STRING) TRY(compare_strings(search, is_prefix, a, b, &order));
    unsigned outcome = order < 0 ? PATH_LESS : PATH_GREATER;
    *out = truth_of(node->accepted & (order == 0 ? PATH_EQUAL : outcome));
    return true;
}

// True if it is for any pair of items. In strict mode, a pair that cannot be compared outweighs it.
static bool compare_operands(PathSearch *search, const PathNode *node, TextCursor current,
                             Truth *out) {
    uint32_t first = search->found.count;
    TRY(follow(&(Walk){search, current, true}, node->left, current));
    uint32_t middle = search->found.count;
    TRY(follow(&(Walk){search, current, node->kind == PATH_COMPARE}, node->right, current));
    Truth decisive = search->path.is_strict ? TRUTH_UNKNOWN : TRUTH_TRUE;
    const TextCursor *items = search->found.items;
    *out = TRUTH_FALSE;
    for (uint32_t i = first; i < middle; i++) {
        for (uint32_t j = middle; j < search->found.count && *out != decisive; j++) {
            Truth truth;
            TRY(compare_items(search, node, items[i], items[j], &truth));
            if (truth != TRUTH_FALSE) *out = truth;
        }
    }
    return true;
}

// The operands' items lie at the end of `found` for as long as the test takes.
static bool test_items(PathSearch *search, const PathNode *node, TextCursor current, Truth *out) {
    uint32_t count = search->found.count;
    bool succeeded;
    if (node->kind == PATH_EXISTS) {
        succeeded = follow(&(Walk){search, current}, node->left, current);
        *out = truth_of(search->found.count > count);
    } else {
        succeeded = compare_operands(search, node, current, out);
    }
    search->found.count = count;
    if (!succeeded) *out = TRUTH_UNKNOWN;
    return succeeded || json_path_may_ignore(search->err);
}

static bool test(PathSearch *search, const PathNode *node, TextCursor current, Truth *out) {
    if (node->kind >= PATH_EXISTS) return test_items(search, node, current, out);
    TRY(test(search, node->left, current, out));
    if (node->kind == PATH_NOT) {
        *out = TRUTH_TRUE - *out;
    } else if (node->kind == PATH_IS_UNKNOWN) {
        *out = truth_of(*out == TRUTH_UNKNOWN);
    } else if (*out != truth_of(node->kind == PATH_OR)) {
        Truth right;
        TRY(test(search, node->right, current, &right));
        *out = node->kind == PATH_OR ? MAX(*out, right) : MIN(*out, right);
    }
    return true;
}

bool json_path_search(PathSearch *search) {
    static const char *const answers[] = {"false", "null", "true"};
    const PathNode *start = search->path.start;
    Walk walk = {search, search->root};
    search->found.count = 0;
    if (!path_is_predicate(start)) return follow(&walk, start, search->root);
    Truth truth;
    return test(search, start, search->root, &truth) &&
           follow(&walk, NULL, cursor_over(answers[truth]));
}
