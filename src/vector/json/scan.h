// Finds the parts of a json or jsonb value without building a tree. A value is a TextCursor over
// its text, with no space around it. The text is trusted to be JSON; if it is not, the answers mean
// nothing, but no read goes past its end.
#pragma once

#include "base/buffer.h"
#include "kernel/string_view.h"
#include "vector/text/text_cursor.h"

// In the order of jsonb.
typedef enum JsonKind {
    JSON_NULL,
    JSON_STRING,
    JSON_NUMBER,
    JSON_BOOLEAN,
    JSON_ARRAY,
    JSON_OBJECT,
} JsonKind;

static inline TextCursor json_value(const String *json) {
    return cursor_trim(string_cursor(json));
}

static inline JsonKind json_kind(TextCursor value) {
    switch (cursor_peek(&value, 0)) {
    case '{': return JSON_OBJECT;
    case '[': return JSON_ARRAY;
    case '"': return JSON_STRING;
    case 't':
    case 'f': return JSON_BOOLEAN;
    case 'n': return JSON_NULL;
    default: return JSON_NUMBER;
    }
}

static inline bool json_is_scalar(TextCursor value) {
    return json_kind(value) < JSON_ARRAY;
}

// What lies between a string's quotes or a container's brackets.
static inline TextCursor json_contents(TextCursor value) {
    if (cursor_left(&value) < 2) return (TextCursor){value.at, value.at};
    return (TextCursor){value.at + 1, value.end - 1};
}

const char *json_kind_name(JsonKind kind);

// ---- Strings

// The first quote, backslash or control character, or `end`. Tests eight bytes at a time: a borrow
// can flag a byte wrongly only above one that is flagged rightly.
static inline ALWAYS_INLINE const char *json_find_special(const char *at, const char *end) {
    const uint64_t ones = 0x0101010101010101;
    for (; end - at >= 8; at += 8) {
        uint64_t word = load_u64(at);
        uint64_t borrows =
            ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones) | (word - ones * ' ');
        uint64_t flags = borrows & ~word & ones * 0x80;
        if (flags) return at + __builtin_ctzll(flags) / 8;
    }
    while (at < end && *at != '"' && *at != '\\' && (uint8_t)*at >= ' ')
        at++;
    return at;
}

enum { JSON_NOT_AN_ESCAPE = -1 };

// Reads the escape at a backslash, joining a pair of surrogates, and gives its code point.
int32_t json_take_escape(TextCursor *text);

// Fails for the code points that text cannot hold: 0 and a lone surrogate.
MUST_USE bool json_check_code_point(int32_t code_point, Error *err);

// The text that a string stands for, which may borrow from it.
MUST_USE bool json_unquote(TextCursor string, Arena *arena, TextCursor *out, Error *err);

// Whether the value is a string that stands for `text`.
bool json_is_text(TextCursor value, TextCursor text);

// Appends `text` as a string, or as a part of one, with the escapes that PostgreSQL uses.
void json_quote(TextCursor text, Buffer *out);
void json_escape(TextCursor text, Buffer *out);

// ---- Arrays and objects

// Appends a value without spaces or needless escapes. If `strip_nulls`, it leaves out the members
// of objects that are null.
MUST_USE bool json_compact(TextCursor value, bool strip_nulls, Buffer *out, Error *err);

typedef struct JsonItems {
    TextCursor key; // A string. Only an object's items have one.
    TextCursor value;
    TextCursor rest;
    bool has_keys;
} JsonItems;

// A scalar has no items.
JsonItems json_items(TextCursor container);
bool json_next(JsonItems *items);

uint32_t json_count(TextCursor container);

// These are false if there is no such item, or the container is of another kind.
// A negative index counts from the end.
bool json_element(TextCursor array, int64_t index, TextCursor *out);
// Of equal keys the last counts, unless `first_wins`, which saves time where keys are unique.
bool json_member(TextCursor object, TextCursor key, bool first_wins, TextCursor *out);

// ---- Numbers of a jsonb

typedef struct JsonbNumber {
    int sign;
    TextCursor whole, fraction; // Without leading zeros, and without trailing ones.
} JsonbNumber;

JsonbNumber jsonb_number(TextCursor number);
int jsonb_compare_numbers(TextCursor a, TextCursor b);
