// Packs whole vectors into lists and structs. Values lie back to back in a block with room to
// spare, so a short copy may take a fixed size and overshoot into what has yet to be written.
#include "vector/packed.h"

enum { OVERSHOOT_BYTES = 32 };

static inline bool is_valid_at(const Vector *vector, size_t row) {
    return validity_get(vector->validity, vector->encoding == ENCODING_CONSTANT ? 0 : row);
}

static inline char *append_string(char *to, const String *string) {
    if (string_is_inline(string))
        memcpy(to, string->inline_text, STRING_INLINE_BYTES);
    else
        long_text_copy(to, string->pointer, string->length);
    return to + string->length;
}

// The same without overshooting. Two copies that overlap cover a range of lengths.
static inline void copy_exactly(char *to, const String *string) {
    size_t length = string->length;
    const char *from = string->inline_text;
    if (length > STRING_INLINE_BYTES) {
        long_text_copy(to, string->pointer, length);
    } else if (length >= 4) {
        memcpy(to, from, 4);
        memcpy(to + length / 2 - 2, from + length / 2 - 2, 4);
        memcpy(to + length - 4, from + length - 4, 4);
    } else {
        for (size_t i = 0; i < length; i++)
            to[i] = from[i];
    }
}

// As string_make, for bytes that have room to overshoot.
static inline String finish_value(const char *bytes, size_t length) {
    String value = {.words = {length | (uint64_t)load_u32(bytes) << 32, (uintptr_t)bytes}};
    if (length > STRING_INLINE_BYTES) return value;
    UInt128 whole = (UInt128)load_u64(bytes + STRING_PREFIX_BYTES) << 64 | value.words[0];
    whole &= ~(UInt128)0 >> 8 * (STRING_INLINE_BYTES - length);
    return (String){.words = {(uint64_t)whole, (uint64_t)(whole >> 64)}};
}

// ---- Lists

// The validity of up to 64 elements, as the low bits.
static inline uint64_t validity_word(const uint64_t *validity, size_t first, size_t count) {
    size_t shift = first % 64;
    uint64_t word = validity[first / 64] >> shift;
    if (shift + count > 64) word |= validity[first / 64 + 1] << (64 - shift);
    return word & UINT64_MAX >> (64 - count);
}

// Copies the elements' validity, and tells whether any is NULL.
static inline bool copy_validity(const uint64_t *validity, size_t first, size_t count, char *to) {
    size_t valid_count = 0;
    for (size_t done = 0; done < count; done += 64) {
        uint64_t word = validity_word(validity, first + done, MIN(count - done, 64));
        memcpy(to + done / 8, &word, sizeof word);
        valid_count += (size_t)__builtin_popcountll(word);
    }
    return valid_count < count;
}

static inline char *write_strings(const String *strings, const uint8_t *validity, size_t count,
                                  char *slots) {
    char *tail = slots + count * sizeof(uint32_t);
    char *end = tail;
    for (size_t i = 0; i < count; i++) {
        if (!validity || packed_bit(validity, i)) end = append_string(end, &strings[i]);
        store_u32(slots + i * sizeof(uint32_t), (size_t)(end - tail));
    }
    return end;
}

// `values_left` counts the bytes that may be read from `values`.
static inline char *write_fixed(const char *values, size_t values_left, size_t width,
                                const uint8_t *validity, size_t count, char *slots) {
    size_t bytes = count * width;
    if (bytes <= OVERSHOOT_BYTES && values_left >= OVERSHOOT_BYTES)
        memcpy(slots, values, OVERSHOOT_BYTES);
    else if (bytes > 0)
        memcpy(slots, values, bytes);
    for (size_t i = 0; validity && i < count; i++)
        if (!packed_bit(validity, i)) memset(slots + i * width, 0, width);
    return slots + bytes;
}

// Enough for the lists, even if each has a NULL.
static size_t most_list_bytes(const Vector *elements, const uint32_t *offsets, size_t count) {
    uint32_t width = packed_width(elements->type);
    size_t element_count = offsets[count] - offsets[0];
    size_t bytes = count * sizeof(uint32_t) + element_count * packed_slot_bytes(width);
    if (elements->validity) bytes += count + element_count / 8;
    const String *strings = elements->values;
    for (size_t i = offsets[0]; width == 0 && i < offsets[count]; i++)
        bytes += validity_get(elements->validity, i) ? strings[i].length : 0;
    return bytes;
}

bool packed_lists_pack(const Vector *elements, const uint32_t *offsets, uint32_t count,
                       Arena *arena, String *out, Error *err) {
    if (count == 0) return true;
    size_t width = packed_width(elements->type);
    char *start =
        arena_bytes(arena, most_list_bytes(elements, offsets, count) + OVERSHOOT_BYTES, err);
    TRY(start);
    const char *values = elements->values;
    for (size_t list = 0; list < count; list++) {
        size_t first = offsets[list];
        size_t length = offsets[list + 1] - first;
        char *end = start + sizeof(uint32_t);
        bool has_nulls =
            elements->validity && copy_validity(elements->validity, first, length, end);
        const uint8_t *validity = has_nulls ? (const uint8_t *)end : NULL;
        store_u32(start, length * 2 + has_nulls);
        if (has_nulls) end += divide_up(length, 8);
        if (width == 0)
            end = write_strings((const String *)values + first, validity, length, end);
        else
            end = write_fixed(values + first * width, (offsets[count] - first) * width, width,
                              validity, length, end);
        size_t bytes = (size_t)(end - start);
        if (UNLIKELY(bytes > STRING_MAX_BYTES)) return packed_check_size(bytes, err);
        out[list] = finish_value(start, bytes);
        start = end;
    }
    return true;
}

// ---- Structs

// Structs are packed a field at a time, in groups that stay in L1 meanwhile.
enum { GROUP_ROWS = 128 };

typedef struct StructGroup {
    Type record;
    const Vector *fields;
    size_t first, count;
    size_t tail; // Where it begins in each struct.
    char *starts[GROUP_ROWS];
    size_t tail_bytes[GROUP_ROWS]; // So far.
} StructGroup;

// How far apart the values of consecutive rows are.
static size_t stride_of(const Vector *field, size_t width) {
    return field->encoding == ENCODING_CONSTANT ? 0 : width;
}

static bool place_structs(StructGroup *group, Arena *arena, Error *err) {
    memset(group->tail_bytes, 0, group->count * sizeof *group->tail_bytes);
    for (uint32_t i = 0; i < group->record.child_count; i++) {
        if (packed_width(group->record.children[i].type) > 0) continue;
        const Vector *field = &group->fields[i];
        size_t stride = stride_of(field, 1);
        const String *strings = (const String *)field->values + group->first * stride;
        for (size_t row = 0; row < group->count; row++)
            if (is_valid_at(field, group->first + row))
                group->tail_bytes[row] += strings[row * stride].length;
    }
    size_t total = 0;
    for (size_t row = 0; row < group->count; row++) {
        size_t bytes = group->tail + group->tail_bytes[row];
        if (UNLIKELY(bytes > STRING_MAX_BYTES)) return packed_check_size(bytes, err);
        total += bytes;
    }
    char *start = arena_bytes(arena, total + OVERSHOOT_BYTES, err);
    TRY(start);
    for (size_t row = 0; row < group->count; row++) {
        group->starts[row] = start;
        start += group->tail + group->tail_bytes[row];
        group->tail_bytes[row] = 0;
    }
    return true;
}

static void write_string_field(StructGroup *group, const Vector *field, size_t slot) {
    size_t stride = stride_of(field, 1);
    const String *strings = (const String *)field->values + group->first * stride;
    for (size_t row = 0; row < group->count; row++) {
        char *start = group->starts[row];
        const String *string = &strings[row * stride];
        if (is_valid_at(field, group->first + row)) {
            copy_exactly(start + group->tail + group->tail_bytes[row], string);
            group->tail_bytes[row] += string->length;
        }
        store_u32(start + slot, group->tail_bytes[row]);
    }
}

static inline ALWAYS_INLINE void write_slots(const StructGroup *group, const Vector *field,
                                             size_t slot, size_t width) {
    size_t stride = stride_of(field, width);
    const char *values = (const char *)field->values + group->first * stride;
    for (size_t row = 0; row < group->count; row++)
        memcpy(group->starts[row] + slot, values + row * stride, width);
}

static void write_fixed_field(const StructGroup *group, const Vector *field, size_t slot,
                              size_t width) {
    switch (width) {
    case 1: write_slots(group, field, slot, 1); break;
    case 2: write_slots(group, field, slot, 2); break;
    case 4: write_slots(group, field, slot, 4); break;
    case 8: write_slots(group, field, slot, 8); break;
    default: write_slots(group, field, slot, 16); break;
    }
}

static void mark_fields_valid(const StructGroup *group) {
    for (size_t done = 0; done < group->record.child_count; done += 8) {
        uint8_t bits = 0xFF >> (8 - MIN(group->record.child_count - done, 8));
        for (size_t row = 0; row < group->count; row++)
            group->starts[row][done / 8] = (char)bits;
    }
}

static void mark_nulls(const StructGroup *group, uint32_t index, size_t slot, size_t width) {
    const Vector *field = &group->fields[index];
    for (size_t done = 0; done < group->count; done += 64) {
        size_t count = MIN(group->count - done, 64);
        uint64_t valid = field->encoding == ENCODING_CONSTANT
                             ? -(uint64_t)bitmap_get(field->validity, 0)
                             : validity_word(field->validity, group->first + done, count);
        for (uint64_t nulls = ~valid & UINT64_MAX >> (64 - count); nulls; nulls &= nulls - 1) {
            uint8_t *start = (uint8_t *)group->starts[done + (size_t)__builtin_ctzll(nulls)];
            start[index / 8] &= (uint8_t) ~(1U << index % 8);
            memset(start + slot, 0, width);
        }
    }
}

static void write_structs(StructGroup *group, String *out) {
    mark_fields_valid(group);
    size_t slot = divide_up(group->record.child_count, 8);
    for (uint32_t i = 0; i < group->record.child_count; i++) {
        const Vector *field = &group->fields[i];
        uint32_t width = packed_width(group->record.children[i].type);
        if (width == 0)
            write_string_field(group, field, slot);
        else
            write_fixed_field(group, field, slot, width);
        if (field->validity) mark_nulls(group, i, slot, width);
        slot += packed_slot_bytes(width);
    }
    for (size_t row = 0; row < group->count; row++)
        out[row] = finish_value(group->starts[row], group->tail + group->tail_bytes[row]);
}

bool packed_structs_pack(Type record, const Vector *fields, uint32_t count, Arena *arena,
                         String *out, Error *err) {
    StructGroup group;
    group.record = record;
    group.fields = fields;
    group.tail = record.child_count > 0 ? packed_field(record, 0).tail : 0;
    for (group.first = 0; group.first < count; group.first += GROUP_ROWS) {
        group.count = MIN(count - group.first, GROUP_ROWS);
        TRY(place_structs(&group, arena, err));
        write_structs(&group, out + group.first);
    }
    return true;
}
