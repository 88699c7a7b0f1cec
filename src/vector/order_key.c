// Numbers are written with their most significant byte first. Each member of a nested value follows
// a mark, which puts a shorter list before a longer one and a NULL after any value.
#include "vector/order_key.h"

#include <math.h>

#include "vector/json/json.h"
#include "vector/packed.h"
#include "vector/text/fixed_text.h"

enum { MARK_END, MARK_VALUE, MARK_NULL };

bool type_is_comparable(Type type) {
    for (uint32_t i = 0; i < type.child_count; i++)
        TRY(type_is_comparable(type.children[i].type));
    return type.id != TYPE_JSON;
}

// The low `width` bytes of `bits`.
static void append_bits(Int128 bits, size_t width, Buffer *out) {
    UInt128 top = (UInt128)bits << (8 * (sizeof bits - width));
    uint64_t words[] = {__builtin_bswap64((uint64_t)(top >> 64)), __builtin_bswap64((uint64_t)top)};
    char *room = buffer_room(out, sizeof words);
    if (!room) return;
    memcpy(room, words, sizeof words);
    out->length += width;
}

static void append_signed(Int128 number, size_t width, Buffer *out) {
    append_bits((Int128)((UInt128)number ^ (UInt128)1 << (8 * width - 1)), width, out);
}

static void append_float(double number, Buffer *out) {
    int64_t bits = 0;
    if (isnan(number))
        bits = INT64_MAX;
    else if (number != 0)
        memcpy(&bits, &number, sizeof bits);
    append_signed(bits < 0 ? bits ^ INT64_MAX : bits, sizeof bits, out);
}

// Two zeros end the bytes, and a zero among them is followed by a one.
static void append_bytes(const String *string, Buffer *out) {
    const char *at = string_text(string);
    const char *end = at + string->length;
    for (const char *zero; (zero = memchr(at, 0, (size_t)(end - at))); at = zero + 1) {
        buffer_append(out, at, (size_t)(zero + 1 - at));
        buffer_append_char(out, 1);
    }
    buffer_append(out, at, (size_t)(end - at));
    buffer_append(out, "\0", 2);
}

static void append_member(Type type, bool is_valid, const Datum *datum, Buffer *out) {
    buffer_append_char(out, is_valid ? MARK_VALUE : MARK_NULL);
    if (is_valid) order_key_append(type, datum, out);
}

// The commonest list, written without a call for each element.
static inline ALWAYS_INLINE void append_integers(const PackedList *list, size_t width,
                                                 Buffer *out) {
    char *at = buffer_room(out, list->count * (1 + width) + sizeof(uint64_t));
    if (!at) return;
    for (size_t i = 0; i < list->count; i++, at += 1 + width) {
        uint64_t bits = 0;
        memcpy(&bits, list->slots + i * width, width);
        bits = __builtin_bswap64(bits << (64 - 8 * width) ^ (uint64_t)1 << 63);
        *at = MARK_VALUE;
        memcpy(at + 1, &bits, sizeof bits);
    }
    out->length += list->count * (1 + width);
}

static void append_list(Type element, const String *value, Buffer *out) {
    PackedList list = packed_list(value, packed_width(element));
    Storage storage = type_storage(element);
    if (!list.validity && storage == STORAGE_I32) {
        append_integers(&list, sizeof(int32_t), out);
    } else if (!list.validity && storage == STORAGE_I64) {
        append_integers(&list, sizeof(int64_t), out);
    } else {
        Datum datum;
        for (uint32_t i = 0; i < list.count; i++)
            append_member(element, packed_list_get(&list, i, &datum), &datum, out);
    }
    buffer_append_char(out, MARK_END);
}

static void append_struct(Type type, const String *value, Buffer *out) {
    Datum datum;
    for (uint32_t i = 0; i < type.child_count; i++) {
        PackedField field = packed_field(type, i);
        append_member(type.children[i].type, packed_field_get(&field, value, &datum), &datum, out);
    }
}

static void append_string(Type type, const String *value, Buffer *out) {
    switch (type.id) {
    case TYPE_LIST:
    case TYPE_MAP: append_list(type_element(type), value, out); break;
    case TYPE_STRUCT: append_struct(type, value, out); break;
    case TYPE_JSONB: jsonb_order_key_append(value, out); break;
    case TYPE_CHAR: {
        String trimmed = text_without_padding(value);
        append_bytes(&trimmed, out);
        break;
    }
    default: append_bytes(value, out); break;
    }
}

void order_key_append(Type type, const void *datum, Buffer *out) {
    Storage storage = type_storage(type);
    size_t width = storage_width(storage);
    switch (storage) {
    case STORAGE_STRING: append_string(type, datum, out); break;
    case STORAGE_F32: append_float(*(const float *)datum, out); break;
    case STORAGE_F64: append_float(*(const double *)datum, out); break;
    case STORAGE_INTERVAL:
        append_signed(interval_span(*(const Interval *)datum), width, out);
        break;
    case STORAGE_U8:
    case STORAGE_U16:
    case STORAGE_U32:
    case STORAGE_U64: append_bits(storage_load_integer(storage, datum, 0), width, out); break;
    default: append_signed(storage_load_integer(storage, datum, 0), width, out); break;
    }
}

// `buffer` is scratch, in the arena that the key is to live in.
static bool make_key(Type type, const void *datum, Buffer *buffer, String *out, Error *err) {
    if (type.id == TYPE_CHAR) {
        *out = text_without_padding(datum);
        return true;
    }
    buffer->length = 0;
    order_key_append(type, datum, buffer);
    if (buffer->failed) return buffer_check(buffer, err);
    if (buffer->length > STRING_MAX_BYTES)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "value is too large to compare");
    *out = string_make(buffer->data, buffer->length);
    return string_keep(out, buffer->arena, err);
}

bool order_keys(const Vector *vector, uint32_t rows, Arena *scratch, Vector *out, Error *err) {
    Vector source = *vector;
    if (source.encoding == ENCODING_DICTIONARY && source.value_count > rows)
        TRY(vector_flatten(&source, rows, scratch, &source, err));
    if (source.encoding == ENCODING_FLAT) source.value_count = rows;
    String *keys = arena_buffer(scratch, source.value_count, sizeof *keys, err);
    TRY(keys);
    Buffer buffer = buffer_new(scratch);
    size_t width = type_width(source.type);
    for (uint32_t i = 0; i < source.value_count; i++) {
        keys[i] = (String){.words = {0, 0}};
        if (validity_get(source.validity, i))
            TRY(make_key(source.type, (const char *)source.values + i * width, &buffer, &keys[i],
                         err));
    }
    *out = source;
    out->type = type_of(TYPE_BYTEA);
    out->values = keys;
    out->dictionary_id = 0;
    return true;
}
