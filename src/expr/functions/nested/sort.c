// Sorts the elements of each list, by a stable merge sort of their positions.
#include <strings.h>

#include "base/cancel_watch.h"
#include "expr/functions/hooks.h"
#include "expr/functions/nested/elements.h"

enum { ARG_LIST, ARG_DESCENDING, ARG_NULLS_FIRST };
enum { INSERTION_RUN = 8 };

typedef struct Sorter {
    const Call *call;
    Elements elements;
    uint32_t *order, *spare;
    int direction; // 1 or -1.
} Sorter;

static inline ALWAYS_INLINE bool precedes(const Sorter *sorter, Storage storage, uint32_t a,
                                          uint32_t b) {
    const char *keys = sorter->elements.keys.values;
    size_t width = storage_width(storage);
    int order = storage_compare(storage, keys + a * width, keys + b * width);
    return sorter->direction > 0 ? order < 0 : order > 0;
}

// Gives whichever of the sorter's arrays holds the first `count` of `order`, sorted. NULL if
// the statement is cancelled.
static inline ALWAYS_INLINE const uint32_t *merge_sort(const Sorter *sorter, Storage storage,
                                                       size_t count) {
    uint32_t *from = sorter->order;
    uint32_t *to = sorter->spare;
    Error *err = sorter->call->err;
    for (size_t i = 1; i < count; i++) {
        if (!cancel_check_at(i, err)) return NULL;
        uint32_t item = from[i];
        size_t at = i;
        for (; at % INSERTION_RUN > 0 && precedes(sorter, storage, item, from[at - 1]); at--)
            from[at] = from[at - 1];
        from[at] = item;
    }
    for (size_t run = INSERTION_RUN; run < count; run *= 2) {
        for (size_t first = 0; first < count; first += 2 * run) {
            size_t middle = MIN(first + run, count);
            size_t end = MIN(middle + run, count);
            for (size_t at = first, left = first, right = middle; at < end; at++) {
                if (!cancel_check_at(at, err)) return NULL;
                bool takes_right =
                    left == middle ||
                    (right < end && precedes(sorter, storage, from[right], from[left]));
                to[at] = from[takes_right ? right++ : left++];
            }
        }
        uint32_t *merged = to;
        to = from;
        from = merged;
    }
    return from;
}

static const uint32_t *sort_positions(const Sorter *sorter, size_t count) {
    switch (sorter->elements.storage) {
    case STORAGE_I32: return merge_sort(sorter, STORAGE_I32, count);
    case STORAGE_I64: return merge_sort(sorter, STORAGE_I64, count);
    default: return merge_sort(sorter, sorter->elements.storage, count);
    }
}

// Reads a flag that is a boolean, or one of two phrases in any case.
static bool read_flag(const Call *call, size_t arg, size_t row, const char *no, const char *yes,
                      bool *out) {
    if (call->args[arg].type.id == TYPE_BOOL) {
        *out = CALL_ARG(uint8_t, call, arg, row);
        return true;
    }
    const String *text = call_string(call, arg, row);
    for (int flag = 0; flag < 2; flag++) {
        const char *phrase = flag ? yes : no;
        *out = flag;
        if (text->length == strlen(phrase) && !strncasecmp(string_text(text), phrase, text->length))
            return true;
    }
    return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE, "the order must be %s or %s", no, yes);
}

static bool sort_row(const Call *call, void *context, size_t row, ListBuilder *out) {
    Sorter *sorter = context;
    bool is_reversed = call_variant(call); // Then the arguments do not give the direction.
    size_t nulls_arg = ARG_NULLS_FIRST - is_reversed;
    bool descending = is_reversed;
    if (!is_reversed) TRY(read_flag(call, ARG_DESCENDING, row, "ASC", "DESC", &descending));
    bool nulls_first = descending;
    if (nulls_arg < call->arg_count)
        TRY(read_flag(call, nulls_arg, row, "NULLS LAST", "NULLS FIRST", &nulls_first));
    sorter->direction = descending ? -1 : 1;

    Span span = elements_span(&sorter->elements, row);
    uint32_t count = 0;
    for (uint32_t at = span.first; at < span.end; at++) {
        if (elements_key(&sorter->elements, at))
            sorter->order[count++] = at;
        else if (nulls_first)
            list_builder_add(out, NULL);
    }
    const uint32_t *sorted = sort_positions(sorter, count);
    TRY(sorted);
    for (uint32_t i = 0; i < count; i++) {
        TRY(cancel_check_at(i, call->err));
        elements_copy(&sorter->elements, sorted[i], out);
    }
    while (out->count < span.end - span.first)
        list_builder_add(out, NULL);
    return true;
}

static bool sort(const Call *call) {
    Sorter sorter = {.call = call};
    TRY(elements_of_arg(call, ARG_LIST, &sorter.elements));
    size_t longest = 0;
    for (size_t row = 0; row < call->rows; row++) {
        Span span = elements_span(&sorter.elements, row);
        longest = MAX(longest, span.end - span.first);
    }
    TRY(sorter.order = arena_buffer(call->scratch, 2 * longest, sizeof(uint32_t), call->err));
    sorter.spare = sorter.order + longest;
    return call_each_list(call, sort_row, &sorter);
}

static bool bind_sort(BIND_PARAMETERS) {
    return build_check_comparable(builder, *result = args[ARG_LIST]->type, true);
}

// clang-format off
const Function list_sort_functions[] = {
    {.name = "array_sort", .signature = "(list array, descending boolean = false) -> array",
     .kernel = sort, .bind = bind_sort,
     .doc = "The elements in order. Unless `nulls_first` is given, a NULL counts as the largest. "
            "With text for the order it is `list_sort`.",
     .example = "array_sort(ARRAY[2, NULL, 1], true)", .result = "{NULL,2,1}"},
    {.name = "array_sort",
     .signature = "(list array, descending boolean, nulls_first boolean) -> array",
     .kernel = sort, .bind = bind_sort,
     .example = "array_sort(ARRAY[2, NULL, 1], false, true)", .result = "{NULL,1,2}"},
    {.name = "array_sort",
     .signature = "(list array, direction text, nulls text = NULLS LAST) -> array",
     .kernel = sort, .flags = FUNCTION_CAN_FAIL, .bind = bind_sort,
     .example = "array_sort([2, NULL, 1], 'DESC')", .result = "{2,1,NULL}"},
    {.name = "list_sort",
     .signature = "(list array, direction text = ASC, nulls text = NULLS LAST) -> array",
     .kernel = sort, .flags = FUNCTION_CAN_FAIL, .bind = bind_sort,
     .doc = "The elements in order: `ASC` or `DESC`, and `NULLS FIRST` or `NULLS LAST`.",
     .example = "list_sort([2, NULL, 1], 'DESC', 'NULLS FIRST')", .result = "{NULL,2,1}"},
    {.name = "list_reverse_sort", .signature = "(list array, nulls text = NULLS LAST) -> array",
     .kernel = sort, .variant = true, .flags = FUNCTION_CAN_FAIL, .bind = bind_sort,
     .doc = "The elements from the largest down.",
     .example = "list_reverse_sort([1, NULL, 2])", .result = "{2,1,NULL}"},
    {0},
};
// clang-format on
