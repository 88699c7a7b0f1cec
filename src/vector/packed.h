// A value of a list, map or struct type is one run of bytes with no pointers in it, held as a
// String. So whatever can move, store or cache text does the same for nested values. Numbers in it
// are not aligned, and the bytes under a NULL are zeros.
//
//     list     uint32 count * 2 + has_nulls; a validity bit for each element if has_nulls; a slot
//              for each element; the tail
//     struct   a validity bit for each field; a slot for each field; the tail
//     map      a list of structs of a key and a value
//
// Bits fill whole bytes. The slot of a fixed-width value is the value. That of a value held as a
// String is a uint32: where its bytes end in the tail.
//
// Equal values can differ in their bytes, as 0 and -0 do: see vector/order_key.h.
#pragma once

#include "base/buffer.h"
#include "vector/vector.h"

// ---- Reading

typedef struct PackedList {
    uint32_t count;
    uint32_t width;          // Of an element, or 0 if elements are held as Strings.
    const uint8_t *validity; // Absent when no element is NULL.
    const char *slots, *tail;
} PackedList;

// As type_width, but 0 for a type that is held as a String.
static inline uint32_t packed_width(Type type) {
    return type_storage(type) == STORAGE_STRING ? 0 : (uint32_t)type_width(type);
}

static inline size_t packed_slot_bytes(uint32_t width) {
    return width > 0 ? width : sizeof(uint32_t);
}

// An empty String, such as lies under a NULL, counts as an empty list.
static inline uint32_t packed_list_count(const String *list) {
    return load_u32(list->prefix) >> 1;
}

// `width` is the elements' packed_width. A short list lies within `*list`, which must stay put.
static inline PackedList packed_list(const String *list, uint32_t width) {
    uint32_t header = load_u32(list->prefix);
    PackedList view = {.count = header >> 1, .width = width};
    view.slots = string_text(list) + sizeof header;
    if (header & 1) {
        view.validity = (const uint8_t *)view.slots;
        view.slots += divide_up(view.count, 8);
    }
    view.tail = view.slots + view.count * packed_slot_bytes(width);
    return view;
}

static inline bool packed_bit(const uint8_t *bits, size_t index) {
    return bits[index / 8] >> (index % 8) & 1;
}

static inline bool packed_list_is_null(const PackedList *list, uint32_t index) {
    return list->validity && !packed_bit(list->validity, index);
}

static inline String packed_list_string(const PackedList *list, uint32_t index) {
    const char *slot = list->slots + index * sizeof(uint32_t);
    uint32_t start = index > 0 ? load_u32(slot - sizeof(uint32_t)) : 0;
    return string_make(list->tail + start, load_u32(slot) - start);
}

// The element, counted from 0, or false if it is NULL. Long text is borrowed from the list.
static inline bool packed_list_get(const PackedList *list, uint32_t index, Datum *out) {
    out->i128 = 0;
    if (list->width == 0)
        out->string = packed_list_string(list, index);
    else
        memcpy(out, list->slots + (size_t)index * list->width, list->width);
    return !packed_list_is_null(list, index);
}

// Writes `count` elements, from `first` on, to the flat vector `out` at `at`. If one is NULL, `out`
// gets a bitmap from `scratch`.
MUST_USE bool packed_list_read(const PackedList *list, uint32_t first, uint32_t count,
                               Arena *scratch, Vector *out, uint32_t at, Error *err);

// Where one field lies in every value of a struct type.
typedef struct PackedField {
    uint32_t index, width;
    uint32_t slot, tail;    // Offsets.
    uint32_t previous_slot; // Of the last field before it that is held as a String, or 0.
} PackedField;

// Takes time in proportion to the number of fields, so it belongs outside a loop over rows.
PackedField packed_field(Type record, uint32_t index);

// The field, or false if it is NULL. `record` is not NULL. Long text is borrowed from it.
static inline bool packed_field_get(const PackedField *field, const String *record, Datum *out) {
    const char *bytes = string_text(record);
    out->i128 = 0;
    if (field->width > 0) {
        memcpy(out, bytes + field->slot, field->width);
    } else {
        uint32_t start = field->previous_slot ? load_u32(bytes + field->previous_slot) : 0;
        out->string =
            string_make(bytes + field->tail + start, load_u32(bytes + field->slot) - start);
    }
    return packed_bit((const uint8_t *)bytes, field->index);
}

// ---- Writing one list at a time

// Fails with 54000 if a value of this many bytes is too long for a String.
MUST_USE bool packed_check_size(UInt128 bytes, Error *err);

// Gathers elements and packs them. It is reused for one list after another, and as with a Buffer,
// a lack of memory shows at the end.
typedef struct ListBuilder {
    uint32_t width;
    size_t count;
    Buffer slots, tail;
    Buffer nulls; // The index of each, as a uint32.
} ListBuilder;

ListBuilder list_builder_new(Type element, Arena *scratch);

// `datum` is laid out as one element of a vector. NULL adds a NULL.
void list_builder_add(ListBuilder *builder, const void *datum);

// Adds `count` elements of another list of the same type, from `first` on.
void list_builder_add_range(ListBuilder *builder, const PackedList *list, uint32_t first,
                            uint32_t count);

// Adds `count` values of a flat vector, from `first` on.
void list_builder_add_values(ListBuilder *builder, const Vector *values, uint32_t first,
                             uint32_t count);

// Packs the list into `arena` and starts the next. Fails with 54000 if it is too long for a String.
MUST_USE bool list_builder_finish(ListBuilder *builder, Arena *arena, String *out, Error *err);

// One struct from a pointer to each field's datum, which is NULL for a NULL.
MUST_USE bool packed_struct_make(Type record, const void *const *fields, Arena *arena, String *out,
                                 Error *err);

// ---- Whole vectors to and from columns
//
// A kernel on columns can so work on all the elements or fields of a batch at once. The vectors are
// flat unless said otherwise, and may be longer than a batch. Text is borrowed when unpacking.

// The elements of all `lists->value_count` lists, one list after another. List i has those from
// offsets[i] up to offsets[i + 1], and a NULL has none.
MUST_USE bool packed_lists_unpack(const Vector *lists, Arena *scratch, uint32_t **offsets,
                                  Vector *elements, Error *err);

// The reverse, for `count` lists. offsets[0] need not be 0.
MUST_USE bool packed_lists_pack(const Vector *elements, const uint32_t *offsets, uint32_t count,
                                Arena *arena, String *out, Error *err);

// One field of all `records->value_count` structs. It is NULL where the struct is.
MUST_USE bool packed_structs_unpack(const Vector *records, uint32_t field, Arena *scratch,
                                    Vector *out, Error *err);

// `count` structs from a vector for each field, which may be constant.
MUST_USE bool packed_structs_pack(Type record, const Vector *fields, uint32_t count, Arena *arena,
                                  String *out, Error *err);
