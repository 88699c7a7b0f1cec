// What the kernels of JSON functions share.
#pragma once

#include "expr/functions/hooks.h"
#include "expr/functions/nested/list_call.h"
#include "vector/json/scan.h"

static inline TextCursor call_json(const Call *call, size_t arg, size_t row) {
    return json_value(call_string(call, arg, row));
}

static inline bool call_has_jsonb(const Call *call) {
    return call->args[0].type.id == TYPE_JSONB;
}

// The text of an element of a text[], within the list itself.
static inline TextCursor list_text(const PackedList *list, uint32_t index) {
    const char *slot = list->slots + index * sizeof(uint32_t);
    uint32_t start = index > 0 ? load_u32(slot - sizeof(uint32_t)) : 0;
    return (TextCursor){list->tail + start, list->tail + load_u32(slot)};
}

// Reads a step of a path as an integer, if it is one.
bool json_path_index(TextCursor step, int64_t *out);

// A part of a JSON value as `type`: json, jsonb, or text, for which a string loses its quotes and a
// null is NULL. The result may borrow from the value.
MUST_USE bool json_part_as(const Call *call, TypeId type, TextCursor part, String *out,
                           bool *is_null);

// Sets the result at `row` in that way. No part is a NULL.
MUST_USE bool call_put_json(const Call *call, size_t row, const TextCursor *part);

// Sets the result at `row` to a copy of `text`. For a jsonb that may be any JSON, and is
// normalised.
MUST_USE bool call_put_written(const Call *call, size_t row, const Buffer *text);

// Appends the text of the result at `row` to `out`, or makes that result NULL.
typedef bool JsonStep(const Call *call, size_t row, Buffer *out);

// The body of a kernel that writes its results: runs `step` on each row that is not NULL.
MUST_USE bool call_each_json(const Call *call, JsonStep *step);

// Defines the kernel `name` from `static bool name_text(const Call *, size_t row, Buffer *)`.
#define JSON_KERNEL(name)                                                                          \
    static bool name(const Call *call) {                                                           \
        return call_each_json(call, name##_text);                                                  \
    }

// A `bind` hook that reads a first argument of text as json, as DuckDB does.
MUST_USE bool json_bind_document(BIND_PARAMETERS);
