#include "vector/packed.h"

#include "base/long_bytes.h"

enum { LIST_HEADER_BYTES = sizeof(uint32_t), LIST_MAX_ELEMENTS = INT32_MAX };

static void clear_bit(char *bits, size_t index) {
    ((uint8_t *)bits)[index / 8] &= (uint8_t) ~(1U << (index % 8));
}

// Sets `count` bits and clears the rest of their last byte. Gives the end.
static char *set_bits(char *bits, size_t count) {
    size_t bytes = divide_up(count, 8);
    memset(bits, 0xFF, bytes);
    if (count % 8 != 0) bits[bytes - 1] = (char)((1U << (count % 8)) - 1);
    return bits + bytes;
}

bool packed_check_size(UInt128 bytes, Error *err) {
    return bytes <= STRING_MAX_BYTES ||
           FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                "array or struct size exceeds the maximum allowed (%zu)", (size_t)STRING_MAX_BYTES);
}

// Where to write a value of `bytes`, which finish_value then completes.
static char *begin_value(size_t bytes, Arena *arena, String *out, Error *err) {
    if (!packed_check_size(bytes, err)) return NULL;
    *out = (String){.words = {0, 0}};
    out->length = (uint32_t)bytes;
    if (string_is_inline(out)) return out->inline_text;
    char *room = arena_bytes(arena, bytes, err);
    out->pointer = room;
    return room;
}

static void finish_value(String *value) {
    if (!string_is_inline(value)) memcpy(value->prefix, value->pointer, STRING_PREFIX_BYTES);
}

static bool set_null(Vector *vector, size_t position, Arena *scratch, Error *err) {
    TRY(vector_add_validity(vector, scratch, err));
    bitmap_clear(vector->validity, position);
    return true;
}

// ---- Lists

// Writes the header, marks every element valid, and gives where the slots begin.
static char *begin_list(size_t count, bool has_nulls, size_t body_bytes, Arena *arena, String *out,
                        Error *err) {
    size_t bytes = LIST_HEADER_BYTES + (has_nulls ? divide_up(count, 8) : 0) + body_bytes;
    char *at = begin_value(bytes, arena, out, err);
    if (!at) return NULL;
    store_u32(at, count * 2 + has_nulls);
    at += LIST_HEADER_BYTES;
    return has_nulls ? set_bits(at, count) : at;
}

bool packed_list_read(const PackedList *list, uint32_t first, uint32_t count, Arena *scratch,
                      Vector *out, uint32_t at, Error *err) {
    size_t width = list->width;
    if (width > 0)
        memcpy((char *)out->values + at * width, list->slots + first * width, count * width);
    for (uint32_t i = 0; width == 0 && i < count; i++)
        ((String *)out->values)[at + i] = packed_list_string(list, first + i);
    for (uint32_t i = 0; list->validity && i < count; i++)
        if (packed_list_is_null(list, first + i)) TRY(set_null(out, at + i, scratch, err));
    return true;
}

ListBuilder list_builder_new(Type element, Arena *scratch) {
    return (ListBuilder){.width = packed_width(element),
                         .slots = buffer_new(scratch),
                         .tail = buffer_new(scratch),
                         .nulls = buffer_new(scratch)};
}

static void append_u32(Buffer *buffer, size_t number) {
    uint32_t narrow = (uint32_t)number;
    buffer_append(buffer, &narrow, sizeof narrow);
}

void list_builder_add(ListBuilder *builder, const void *datum) {
    static const Datum zeros;
    if (!datum) {
        append_u32(&builder->nulls, builder->count);
        datum = &zeros;
    }
    builder->count++;
    if (builder->width > 0) {
        buffer_append(&builder->slots, datum, builder->width);
        return;
    }
    const String *string = datum;
    buffer_append(&builder->tail, string_text(string), string->length);
    append_u32(&builder->slots, builder->tail.length);
}

void list_builder_add_range(ListBuilder *builder, const PackedList *list, uint32_t first,
                            uint32_t count) {
    size_t width = list->width;
    if (width > 0 && !list->validity) {
        buffer_append(&builder->slots, list->slots + first * width, count * width);
        builder->count += count;
        return;
    }
    for (uint32_t i = first; i < first + count; i++) {
        Datum element;
        list_builder_add(builder, packed_list_get(list, i, &element) ? &element : NULL);
    }
}

void list_builder_add_values(ListBuilder *builder, const Vector *values, uint32_t first,
                             uint32_t count) {
    size_t width = builder->width > 0 ? builder->width : sizeof(String);
    const char *datum = (const char *)values->values + first * width;
    if (builder->width > 0 && !values->validity) {
        buffer_append(&builder->slots, datum, count * width);
        builder->count += count;
        return;
    }
    for (uint32_t i = first; i < first + count; i++, datum += width)
        list_builder_add(builder, validity_get(values->validity, i) ? datum : NULL);
}

bool list_builder_finish(ListBuilder *builder, Arena *arena, String *out, Error *err) {
    Buffer *slots = &builder->slots;
    Buffer *tail = &builder->tail;
    Buffer *nulls = &builder->nulls;
    TRY(buffer_check(slots, err) && buffer_check(tail, err) && buffer_check(nulls, err));
    char *body = begin_list(builder->count, nulls->length > 0, slots->length + tail->length, arena,
                            out, err);
    TRY(body);
    for (size_t at = 0; at < nulls->length; at += sizeof(uint32_t))
        clear_bit(body - divide_up(builder->count, 8), load_u32(nulls->data + at));
    TRY(long_bytes_copy(body, slots->data, slots->length, err));
    TRY(long_bytes_copy(body + slots->length, tail->data, tail->length, err));
    finish_value(out);
    builder->count = slots->length = tail->length = nulls->length = 0;
    return true;
}

bool packed_lists_unpack(const Vector *lists, Arena *scratch, uint32_t **offsets, Vector *elements,
                         Error *err) {
    const String *values = lists->values;
    uint32_t *ends = arena_buffer(scratch, (size_t)lists->value_count + 1, sizeof *ends, err);
    TRY(*offsets = ends);
    uint64_t total = ends[0] = 0;
    for (uint32_t i = 0; i < lists->value_count; i++) {
        if (validity_get(lists->validity, i)) total += packed_list_count(&values[i]);
        ends[i + 1] = (uint32_t)total;
    }
    if (total > LIST_MAX_ELEMENTS)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "too many array elements in one batch");

    Type element = type_element(lists->type);
    uint32_t width = packed_width(element);
    TRY(vector_alloc(element, (uint32_t)total, scratch, elements, err));
    for (uint32_t i = 0; i < lists->value_count; i++) {
        if (ends[i] == ends[i + 1]) continue;
        PackedList list = packed_list(&values[i], width);
        TRY(packed_list_read(&list, 0, list.count, scratch, elements, ends[i], err));
    }
    return true;
}

// ---- Structs

// The place of the field after `field`, whose type is `next`.
static PackedField next_field(PackedField field, Type next) {
    if (field.width == 0) field.previous_slot = field.slot;
    field.slot += (uint32_t)packed_slot_bytes(field.width);
    field.index++;
    field.width = packed_width(next);
    return field;
}

static uint32_t tail_offset(Type record) {
    size_t offset = divide_up(record.child_count, 8);
    for (uint32_t i = 0; i < record.child_count; i++)
        offset += packed_slot_bytes(packed_width(record.children[i].type));
    return (uint32_t)offset;
}

PackedField packed_field(Type record, uint32_t index) {
    PackedField field = {.width = packed_width(record.children[0].type),
                         .slot = (uint32_t)divide_up(record.child_count, 8),
                         .tail = tail_offset(record)};
    while (field.index < index)
        field = next_field(field, record.children[field.index + 1].type);
    return field;
}

// Writes the next field of a struct at `*slot`. `datum` is NULL for a NULL.
static inline void write_field(uint32_t width, const void *datum, char **slot, char *tail,
                               size_t *tail_bytes) {
    if (width == 0 && datum) {
        const String *string = datum;
        memcpy(tail + *tail_bytes, string_text(string), string->length);
        *tail_bytes += string->length;
    }
    if (width == 0)
        store_u32(*slot, *tail_bytes);
    else if (datum)
        memcpy(*slot, datum, width);
    else
        memset(*slot, 0, width);
    *slot += packed_slot_bytes(width);
}

bool packed_struct_make(Type record, const void *const *fields, Arena *arena, String *out,
                        Error *err) {
    size_t tail = tail_offset(record);
    size_t bytes = tail;
    for (uint32_t i = 0; i < record.child_count; i++)
        if (fields[i] && packed_width(record.children[i].type) == 0)
            bytes += ((const String *)fields[i])->length;
    char *start = begin_value(bytes, arena, out, err);
    TRY(start);
    char *slot = set_bits(start, record.child_count);
    size_t tail_bytes = 0;
    for (uint32_t i = 0; i < record.child_count; i++) {
        if (!fields[i]) clear_bit(start, i);
        write_field(packed_width(record.children[i].type), fields[i], &slot, start + tail,
                    &tail_bytes);
    }
    finish_value(out);
    return true;
}

bool packed_structs_unpack(const Vector *records, uint32_t field, Arena *scratch, Vector *out,
                           Error *err) {
    Vector source = *records;
    PackedField place = packed_field(source.type, field);
    TRY(vector_alloc(source.type.children[field].type, source.value_count, scratch, out, err));
    size_t width = type_width(out->type);
    for (uint32_t i = 0; i < source.value_count; i++) {
        Datum datum = {.i128 = 0};
        bool is_valid = validity_get(source.validity, i) &&
                        packed_field_get(&place, (const String *)source.values + i, &datum);
        // The buffer's slack takes what overhangs the last value.
        memcpy((char *)out->values + i * width, &datum, sizeof datum);
        if (!is_valid) TRY(set_null(out, i, scratch, err));
    }
    return true;
}
