#include "parquet/write/variant.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/stable_sort.h"
#include "parquet/variant_format.h"
#include "vector/json/scan.h"
#include "vector/packed.h"
#include "vector/text/number_text.h"

enum { MAX_SHORT_STRING = 63, MAX_SMALL_COUNT = 255, DECIMAL4_MAX_DIGITS = 9 };

typedef struct Encoder {
    ARRAY(String) keys; // Of every object in the value. Once sorted, a key's id is its place.
    Buffer out;
    Arena *arena;
    Error *err;
} Encoder;

typedef struct Item {
    uint32_t key, offset;
} Item;

static int compare_keys(const void *a, const void *b) {
    return string_compare(a, b);
}

static int compare_items(const void *a, const void *b) {
    uint32_t left = ((const Item *)a)->key;
    uint32_t right = ((const Item *)b)->key;
    return (left > right) - (left < right);
}

static bool unquote(Encoder *encoder, TextCursor quoted, String *out) {
    TextCursor text;
    TRY(json_unquote(quoted, encoder->arena, &text, encoder->err));
    *out = cursor_string(text);
    return true;
}

static bool collect_keys(Encoder *encoder, TextCursor value) {
    for (JsonItems items = json_items(value); json_next(&items);) {
        String key;
        if (items.has_keys)
            TRY(unquote(encoder, items.key, &key) &&
                ARRAY_PUSH(encoder->arena, &encoder->keys, key, encoder->err));
        TRY(collect_keys(encoder, items.value));
    }
    return true;
}

static uint32_t bytes_for(uint64_t number) {
    return (uint32_t)divide_up(bit_width(number | 1), 8);
}

static void put_number(Buffer *out, Int128 number, size_t bytes) {
    buffer_append(out, &number, bytes);
}

static void put_header(Buffer *out, uint32_t basic, uint32_t details) {
    put_number(out, details << 2 | basic, 1);
}

static void put_metadata(Encoder *encoder) {
    String *keys = encoder->keys.items;
    stable_sort(keys, encoder->keys.count, sizeof *keys, compare_keys);
    uint32_t count = 0;
    size_t total = 0;
    for (uint32_t i = 0; i < encoder->keys.count; i++) {
        if (count > 0 && string_equal(&keys[i], &keys[count - 1])) continue;
        total += keys[i].length;
        keys[count++] = keys[i];
    }
    encoder->keys.count = count;

    Buffer *out = &encoder->out;
    uint32_t width = bytes_for(MAX(total, count));
    put_number(out, METADATA_VERSION | METADATA_IS_SORTED | (width - 1) << 6, 1);
    put_number(out, count, width);
    size_t offset = 0;
    put_number(out, offset, width);
    for (uint32_t i = 0; i < count; i++) {
        offset += keys[i].length;
        put_number(out, offset, width);
    }
    for (uint32_t i = 0; i < count; i++)
        buffer_append(out, string_text(&keys[i]), keys[i].length);
}

static void put_integer(Buffer *out, int64_t number) {
    uint32_t size = log2_up(bytes_for((uint64_t)(number < 0 ? ~number : number) << 1));
    put_header(out, BASIC_PRIMITIVE, PRIMITIVE_INT8 + size);
    put_number(out, number, (size_t)1 << size);
}

// A number is exact if a decimal can hold it.
static bool put_json_number(Encoder *encoder, TextCursor text) {
    Buffer *out = &encoder->out;
    const char *point = memchr(text.at, '.', cursor_left(&text));
    size_t scale = point ? (size_t)(text.end - point - 1) : 0;
    JsonbNumber parts = jsonb_number(text);
    size_t digits = cursor_left(&parts.whole) + scale;
    if (digits > NUMERIC_MAX_DIGITS) {
        double number;
        TRY(float_parse(TYPE_FLOAT64, text, encoder->arena, &number, encoder->err));
        put_header(out, BASIC_PRIMITIVE, PRIMITIVE_DOUBLE);
        buffer_append(out, &number, sizeof number);
        return true;
    }
    Int128 number;
    TRY(numeric_parse(type_numeric(NUMERIC_MAX_DIGITS, (unsigned)scale), text, &number,
                      encoder->err));
    if (scale == 0 && number == (int64_t)number) {
        put_integer(out, (int64_t)number);
        return true;
    }
    uint32_t size = (digits > DECIMAL4_MAX_DIGITS) + (digits > NUMERIC_MAX_DIGITS_64);
    put_header(out, BASIC_PRIMITIVE, PRIMITIVE_DECIMAL4 + size);
    put_number(out, scale, 1);
    put_number(out, number, sizeof(int32_t) << size);
    return true;
}

static bool put_string(Encoder *encoder, TextCursor quoted) {
    String text;
    TRY(unquote(encoder, quoted, &text));
    if (text.length <= MAX_SHORT_STRING) {
        put_header(&encoder->out, BASIC_SHORT_STRING, text.length);
    } else {
        put_header(&encoder->out, BASIC_PRIMITIVE, PRIMITIVE_STRING);
        put_number(&encoder->out, text.length, sizeof(uint32_t));
    }
    buffer_append(&encoder->out, string_text(&text), text.length);
    return true;
}

// Everything of an array or an object that comes before its items' `bytes`.
static void put_directory(const Encoder *encoder, bool is_object, Item *items, uint32_t count,
                          size_t bytes, Buffer *out) {
    uint32_t is_large = count > MAX_SMALL_COUNT;
    uint32_t offset_width = bytes_for(bytes);
    uint32_t key_width = bytes_for(encoder->keys.count);
    if (is_object)
        put_header(out, BASIC_OBJECT, is_large << 4 | (key_width - 1) << 2 | (offset_width - 1));
    else
        put_header(out, BASIC_ARRAY, is_large << 2 | (offset_width - 1));
    put_number(out, count, is_large ? sizeof(uint32_t) : 1);
    if (is_object) stable_sort(items, count, sizeof *items, compare_items);
    for (uint32_t i = 0; is_object && i < count; i++)
        put_number(out, items[i].key, key_width);
    for (uint32_t i = 0; i < count; i++)
        put_number(out, items[i].offset, offset_width);
    put_number(out, bytes, offset_width);
}

static bool put_value(Encoder *encoder, TextCursor value);

// The directory depends on the items' size, so they are written first and then moved behind it.
static bool put_container(Encoder *encoder, TextCursor container) {
    Buffer *out = &encoder->out;
    uint32_t count = json_count(container);
    Item *items = arena_array(encoder->arena, count, sizeof *items, encoder->err);
    TRY(items);
    size_t start = out->length;
    JsonItems members = json_items(container);
    for (Item *item = items; json_next(&members); item++) {
        item->offset = (uint32_t)(out->length - start);
        TRY(put_value(encoder, members.value));
        if (!members.has_keys) continue;
        String key;
        TRY(unquote(encoder, members.key, &key));
        const String *keys = encoder->keys.items;
        const String *found = bsearch(&key, keys, encoder->keys.count, sizeof key, compare_keys);
        item->key = (uint32_t)(found - keys);
    }
    size_t bytes = out->length - start;
    Buffer directory = buffer_new(encoder->arena);
    put_directory(encoder, members.has_keys, items, count, bytes, &directory);
    buffer_append(out, directory.data, directory.length);
    TRY(buffer_check(&directory, encoder->err) && buffer_check(out, encoder->err));
    memmove(out->data + start + directory.length, out->data + start, bytes);
    memcpy(out->data + start, directory.data, directory.length);
    return true;
}

static bool put_value(Encoder *encoder, TextCursor value) {
    switch (json_kind(value)) {
    case JSON_NULL: put_header(&encoder->out, BASIC_PRIMITIVE, PRIMITIVE_NULL); return true;
    case JSON_BOOLEAN:
        put_header(&encoder->out, BASIC_PRIMITIVE,
                   *value.at == 't' ? PRIMITIVE_TRUE : PRIMITIVE_FALSE);
        return true;
    case JSON_NUMBER: return put_json_number(encoder, value);
    case JSON_STRING: return put_string(encoder, value);
    default: return put_container(encoder, value);
    }
}

bool variant_encode_all(Vector *values, Arena *arena, Error *err) {
    static const Field halves[] = {{"metadata", {TYPE_BYTEA}}, {"value", {TYPE_BYTEA}}};
    Type type = {.id = TYPE_STRUCT, .child_count = COUNT_OF(halves), .children = halves};
    const String *documents = values->values;
    Arena *scratch = arena_child(arena, NULL, err);
    TRY(scratch && vector_alloc(type, values->value_count, arena, values, err));
    for (uint32_t i = 0; i < values->value_count; i++) {
        Encoder encoder = {.out = buffer_new(scratch), .arena = scratch, .err = err};
        TextCursor document = json_value(&documents[i]);
        TRY(collect_keys(&encoder, document));
        put_metadata(&encoder);
        size_t split = encoder.out.length;
        TRY(put_value(&encoder, document) && buffer_check(&encoder.out, err));
        TRY(packed_check_size(encoder.out.length, err));
        String metadata = string_make(encoder.out.data, split);
        String value = string_make(encoder.out.data + split, encoder.out.length - split);
        const void *fields[] = {&metadata, &value};
        TRY(packed_struct_make(type, fields, arena, (String *)values->values + i, err));
        arena_reset(scratch);
    }
    return true;
}
