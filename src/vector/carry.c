#include "vector/carry.h"

#include "vector/packed.h"
#include "vector/system_type.h"

// ---- Types

bool crate_field_item(Crate *crate, void *item) {
    Field *field = item;
    return crate_text_or_null(crate, &field->name) && crate_type(crate, &field->type);
}

static bool has_sound_children(Type type) {
    if (type.child_count > 0 && !type.children) return false;
    for (uint32_t i = 0; type.id == TYPE_STRUCT && i < type.child_count; i++)
        TRY(type.children[i].name);
    if (type.id != TYPE_STRUCT && type.child_count != 1) return false;
    if (type.id == TYPE_MAP)
        TRY(type_element(type).id == TYPE_STRUCT && type_element(type).child_count == 2);
    return type_is_within_limits(type);
}

static bool carry_modifiers(Crate *crate, Type *type) {
    if (type_is_nested(*type))
        return CRATE_NUMBER(crate, type->child_count) &&
               CRATE_SHARED(crate, type->children, type->child_count, crate_field_item) &&
               CRATE_CHECK(crate, !crate_is_reading(crate) || has_sound_children(*type),
                           "a nested type");
    switch (type->id) {
    case TYPE_NUMERIC:
        return CRATE_UP_TO(crate, type->precision, NUMERIC_MAX_DIGITS) &&
               CRATE_UP_TO(crate, type->scale, NUMERIC_MAX_DIGITS) &&
               CRATE_NUMBER(crate, type->optional_digits);
    case TYPE_VARCHAR:
    case TYPE_CHAR: return CRATE_NUMBER(crate, type->length);
    case TYPE_JSONB: return crate_bool(crate, &type->is_variant);
    default: return true;
    }
}

static bool suits_its_tag(Type type) {
    if (type.system == SYSTEM_NONE) return type.id != TYPE_OPAQUE;
    Type tagged = system_type(type.system);
    return type.id == tagged.id &&
           (type.id != TYPE_LIST || type_element(type).id == type_element(tagged).id);
}

// The id and the tag share a number, which is one byte for a type without a tag.
bool crate_type(Crate *crate, Type *type) {
    ALL_FIELDS(Type, type->id, type->system, type->precision, type->scale, type->child_count,
               {type->children});
    uint32_t kind = crate_is_reading(crate) ? 0 : type->system * TYPE_COUNT + type->id;
    TRY(CRATE_BELOW(crate, kind, (UInt128)SYSTEM_TYPE_COUNT * TYPE_COUNT));
    if (crate_is_reading(crate))
        *type = (Type){.id = kind % TYPE_COUNT, .system = (uint16_t)(kind / TYPE_COUNT)};
    return carry_modifiers(crate, type) && CRATE_CHECK(crate, suits_its_tag(*type), "a type");
}

// ---- The layout of nested values

static bool is_well_packed(Type type, const char *bytes, size_t length);

// The slots and the tail of a list or a struct, while they are being checked.
typedef struct Packing {
    const char *slot, *tail;
    size_t tail_bytes;
    uint32_t taken; // Of the tail.
} Packing;

static bool check_member(Packing *packing, Type type, bool is_null) {
    const char *slot = packing->slot;
    uint32_t width = packed_width(type);
    packing->slot += packed_slot_bytes(width);
    if (width > 0) return type.id != TYPE_BOOL || (uint8_t)*slot <= 1;
    uint32_t start = packing->taken, end = load_u32(slot);
    TRY(start <= end && end <= packing->tail_bytes);
    packing->taken = end;
    return (is_null && start == end) || is_well_packed(type, packing->tail + start, end - start);
}

static bool is_well_packed(Type type, const char *bytes, size_t length) {
    if (!type_is_nested(type)) return true;
    bool is_struct = type.id == TYPE_STRUCT;
    if (!is_struct && length < sizeof(uint32_t)) return length == 0;
    size_t count = is_struct ? type.child_count : load_u32(bytes) >> 1;
    bool has_bits = is_struct || (load_u32(bytes) & 1);
    size_t bits = is_struct ? 0 : sizeof(uint32_t);
    size_t slots = bits + (has_bits ? divide_up(count, 8) : 0);
    size_t tail = slots;
    if (!is_struct) tail += count * packed_slot_bytes(packed_width(type_element(type)));
    for (size_t i = 0; is_struct && i < count; i++)
        tail += packed_slot_bytes(packed_width(type.children[i].type));
    TRY(tail <= length);

    Packing packing = {bytes + slots, bytes + tail, length - tail};
    for (size_t i = 0; i < count; i++) {
        bool is_null = has_bits && !packed_bit((const uint8_t *)bytes + bits, i);
        TRY(check_member(&packing, type.children[is_struct ? i : 0].type, is_null));
    }
    return true;
}

// ---- Values

bool crate_string(Crate *crate, String *string) {
    const char *bytes = crate_is_reading(crate) ? NULL : string_text(string);
    size_t length = crate_is_reading(crate) ? 0 : string->length;
    TRY(crate_bytes(crate, &bytes, &length));
    TRY(CRATE_CHECK(crate, length <= STRING_MAX_BYTES, "a length"));
    if (crate_is_reading(crate)) *string = string_make(bytes, length);
    return true;
}

static bool carry_datum(Crate *crate, Type type, Datum *datum) {
    Storage storage = type_storage(type);
    if (type.id == TYPE_BOOL) return crate_bool(crate, &datum->boolean);
    if (storage_is_integer(storage)) return crate_signed(crate, datum, storage_width(storage));
    if (storage != STORAGE_STRING) return crate_raw(crate, datum, storage_width(storage));
    TRY(crate_string(crate, &datum->string));
    return !crate_is_reading(crate) ||
           CRATE_CHECK(crate,
                       is_well_packed(type, string_text(&datum->string), datum->string.length),
                       "a nested value");
}

bool crate_value_of(Crate *crate, Type type, Value *value) {
    if (crate_is_reading(crate)) *value = value_null(type);
    return crate_bool(crate, &value->is_null) &&
           (value->is_null || carry_datum(crate, type, &value->as));
}

bool crate_value(Crate *crate, Value *value) {
    return crate_type(crate, &value->type) && crate_value_of(crate, value->type, value);
}

bool crate_value_item(Crate *crate, void *item) {
    return crate_value(crate, item);
}

bool crate_bounds(Crate *crate, Bounds *bounds) {
    ALL_FIELDS(Bounds, bounds->may_be_null, bounds->has_range, bounds->min, bounds->max);
    return crate_bool(crate, &bounds->may_be_null) && crate_bool(crate, &bounds->has_range) &&
           CRATE_SIGNED(crate, bounds->min) && CRATE_SIGNED(crate, bounds->max);
}

bool crate_zone(Crate *crate, const TimeZone **zone) {
    const char *name = crate_is_reading(crate) ? NULL : time_zone_name(*zone);
    return crate_text(crate, &name) &&
           (!crate_is_reading(crate) || time_zone_find(cursor_over(name), zone, crate->err));
}
