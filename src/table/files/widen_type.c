// The type that several files' types widen to. The order of the files does not affect it, except
// for the order and spelling of a struct's fields.
#include "table/files/names.h"
#include "table/files/widen.h"

enum { FLOAT32_EXACT_DIGITS = 6 };

// Types of one family widen to one type.
static TypeId family_of(Type type) {
    if (type_is_number(type)) return TYPE_NUMERIC;
    if (type_is_text(type) || type.id == TYPE_JSON) return TYPE_TEXT;
    return type.id == TYPE_DATE ? TYPE_TIMESTAMP : type.id;
}

static bool is_unsigned(Type type) {
    return type.id >= TYPE_UINT8 && type.id <= TYPE_UINT64;
}

static unsigned whole_digits(Type type) {
    static const uint8_t digits[] = {
        [TYPE_INT8] = 3,  [TYPE_INT16] = 5,  [TYPE_INT32] = 10,  [TYPE_INT64] = 19,
        [TYPE_UINT8] = 3, [TYPE_UINT16] = 5, [TYPE_UINT32] = 10, [TYPE_UINT64] = 20};
    return type_is_integer(type) ? digits[type.id] : (unsigned)(type.precision - type.scale);
}

// What the numbers of some types need.
typedef struct NumberNeeds {
    size_t signed_bytes, unsigned_bytes, float_bytes;
    unsigned whole_digits, scale;
    bool has_numeric;
} NumberNeeds;

static void add_needs(NumberNeeds *needs, Type type) {
    if (type_is_float(type)) {
        needs->float_bytes = MAX(needs->float_bytes, type_width(type));
        return;
    }
    needs->whole_digits = MAX(needs->whole_digits, whole_digits(type));
    needs->scale = MAX(needs->scale, type.scale);
    if (type.id == TYPE_NUMERIC)
        needs->has_numeric = true;
    else if (is_unsigned(type))
        needs->unsigned_bytes = MAX(needs->unsigned_bytes, type_width(type));
    else
        needs->signed_bytes = MAX(needs->signed_bytes, type_width(type));
}

static Type widen_numbers(const Type *types, uint32_t count) {
    NumberNeeds needs = {0};
    for (uint32_t i = 0; i < count; i++)
        if (types[i].id != TYPE_UNKNOWN) add_needs(&needs, types[i]);
    unsigned digits = needs.whole_digits + needs.scale;
    if (needs.float_bytes > 0) {
        bool fits_real = needs.float_bytes == sizeof(float) && digits <= FLOAT32_EXACT_DIGITS;
        return type_of(fits_real ? TYPE_FLOAT32 : TYPE_FLOAT64);
    }
    if (!needs.has_numeric && needs.signed_bytes == 0)
        return type_of(TYPE_UINT8 + log2_up(needs.unsigned_bytes));
    size_t bytes = MAX(needs.signed_bytes, 2 * needs.unsigned_bytes);
    if (!needs.has_numeric && bytes <= sizeof(int64_t)) return type_of(TYPE_INT8 + log2_up(bytes));
    return type_numeric(MIN(digits, NUMERIC_MAX_DIGITS), needs.scale);
}

// Fills a row of `count` types for each field, with TYPE_UNKNOWN where a struct lacks it.
static bool gather_fields(const Type *types, uint32_t count, Arena *arena, NameList *all,
                          Type **rows, Error *err) {
    NameList *names = arena_array(arena, count, sizeof *names, err);
    TRY(names);
    for (uint32_t i = 0; i < count; i++)
        TRY(names_of_fields(types[i], arena, &names[i], err) &&
            names_unite(all, names[i], arena, err));
    TRY(*rows = arena_array(arena, (size_t)all->count * count, sizeof **rows, err));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *places;
        TRY(names_match(*all, names[i], arena, &places, err));
        for (size_t field = 0; field < all->count; field++)
            if (places[field] != NO_MATCH)
                (*rows)[field * count + i] = types[i].children[places[field]].type;
    }
    return true;
}

static bool widen_structs(const Type *types, uint32_t count, WideningRule rule, Arena *arena,
                          Widening *out, Error *err) {
    NameList names = {0};
    Type *rows;
    TRY(gather_fields(types, count, arena, &names, &rows, err));
    Field *fields = arena_array(arena, names.count, sizeof *fields, err);
    TRY(fields);
    for (size_t field = 0; field < names.count; field++) {
        TRY(widen_types(rows + field * count, count, rule, arena, out, err));
        if (out->has_conflict) return true;
        fields[field] = (Field){names.items[field], out->type};
    }
    return type_struct(fields, names.count, arena, &out->type, err);
}

// For lists and maps. `model` is one of the types.
static bool widen_elements(const Type *types, uint32_t count, Type model, WideningRule rule,
                           Arena *arena, Widening *out, Error *err) {
    Type *elements = arena_array(arena, count, sizeof *elements, err);
    TRY(elements);
    for (uint32_t i = 0; i < count; i++)
        if (types[i].id != TYPE_UNKNOWN) elements[i] = type_element(types[i]);
    TRY(widen_types(elements, count, rule, arena, out, err));
    if (out->has_conflict) return true;
    Type element = out->type;
    if (model.id == TYPE_LIST) return type_list(element, arena, &out->type, err);
    return type_map(element.children[0].type, element.children[1].type, arena, &out->type, err);
}

static bool gives_way(Type type, TypeId target) {
    if (type.id == TYPE_UNKNOWN || family_of(type) == target) return true;
    if (target == TYPE_TEXT) return type_storage(type) != STORAGE_STRING;
    return family_of(type) == (target == TYPE_BYTEA ? TYPE_TEXT : TYPE_TIMESTAMP);
}

// Finds a kind that some file has, and that all the other types give way to.
static bool widen_across_kinds(const Type *types, uint32_t count, Type *out) {
    static const TypeId targets[] = {TYPE_TIMESTAMPTZ, TYPE_TEXT, TYPE_BYTEA};
    for (size_t target = 0; target < COUNT_OF(targets); target++) {
        bool is_present = false;
        bool holds_all = true;
        for (uint32_t i = 0; i < count; i++) {
            is_present |= family_of(types[i]) == targets[target];
            holds_all &= gives_way(types[i], targets[target]);
        }
        *out = type_of(targets[target]);
        if (is_present && holds_all) return true;
    }
    return false;
}

bool widen_types(const Type *types, uint32_t count, WideningRule rule, Arena *arena, Widening *out,
                 Error *err) {
    *out = (Widening){.type = type_of(TYPE_TEXT)};
    uint32_t first = 0;
    while (first < count && types[first].id == TYPE_UNKNOWN)
        first++;
    if (first == count) return true;

    Type model = types[first];
    bool are_equal = true;
    for (uint32_t i = first + 1; i < count; i++) {
        if (types[i].id == TYPE_UNKNOWN) continue;
        if (family_of(types[i]) != family_of(model)) {
            if (rule == WIDEN_ACROSS_KINDS && widen_across_kinds(types, count, &out->type))
                return true;
            *out = (Widening){.has_conflict = true, .first = first, .second = i};
            return true;
        }
        are_equal = are_equal && type_equal(types[i], model);
    }
    if (model.id == TYPE_STRUCT) return widen_structs(types, count, rule, arena, out, err);
    if (type_is_nested(model)) return widen_elements(types, count, model, rule, arena, out, err);
    if (are_equal)
        out->type = model;
    else
        out->type = type_is_number(model) ? widen_numbers(types, count) : type_of(family_of(model));
    return true;
}
