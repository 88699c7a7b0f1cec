// What the kernels of functions on lists share.
#pragma once

#include "expr/functions/arguments.h"
#include "vector/packed.h"

// A list or a map. It must not be NULL.
static inline PackedList call_list(const Call *call, size_t arg, size_t row) {
    return packed_list(call_string(call, arg, row),
                       packed_width(type_element(call->args[arg].type)));
}

// The kernel that pairs up the elements of its arguments, as the result's structs.
MUST_USE bool list_zip(const Call *call);

// Adds the elements of the result at `row` to `out`, or makes that result NULL.
typedef bool ListStep(const Call *call, void *context, size_t row, ListBuilder *out);

// The body of a kernel that gives a list or a map: runs `step` on each row that is not NULL.
MUST_USE static inline ALWAYS_INLINE bool call_each_list(const Call *call, ListStep *step,
                                                         void *context) {
    ListBuilder builder = list_builder_new(type_element(call->result->type), call->scratch);
    for (size_t row = 0; row < call->rows; row++) {
        if (!call_is_null(call, row)) TRY(step(call, context, row, &builder));
        if (builder.count > BATCH_MAX_ROWS) TRY(call_check_cancelled(call));
        TRY(list_builder_finish(&builder, call->scratch, &CALL_RESULT(String, call, row),
                                call->err));
    }
    return true;
}

// Defines the kernel `name` from `static bool name_list(const Call *, size_t row, ListBuilder *)`.
#define LIST_KERNEL(name)                                                                          \
    static bool name##_step(const Call *call, void *context, size_t row, ListBuilder *out) {       \
        UNUSED(context);                                                                           \
        return name##_list(call, row, out);                                                        \
    }                                                                                              \
    static bool name(const Call *call) {                                                           \
        return call_each_list(call, name##_step, NULL);                                            \
    }

static inline bool add_no_elements(const Call *call, void *context, size_t row, ListBuilder *out) {
    UNUSED(call), UNUSED(context), UNUSED(row), UNUSED(out);
    return true;
}

// The kernel of a function whose every result is an empty list or map.
MUST_USE static inline bool call_empty_lists(const Call *call) {
    return call_each_list(call, add_no_elements, NULL);
}
