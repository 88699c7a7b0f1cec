#include "vector/type.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/utf8.h"
#include "vector/system_type.h"

// Types share their children, so a short query can describe a huge one.
enum { TYPE_MAX_PARTS = 200000 };

static const struct {
    const char *name;
    Storage storage;
} types[TYPE_COUNT] = {
    [TYPE_UNKNOWN] = {"unknown", STORAGE_STRING},
    [TYPE_BOOL] = {"boolean", STORAGE_U8},
    [TYPE_INT8] = {"tinyint", STORAGE_I8},
    [TYPE_INT16] = {"smallint", STORAGE_I16},
    [TYPE_INT32] = {"integer", STORAGE_I32},
    [TYPE_INT64] = {"bigint", STORAGE_I64},
    [TYPE_UINT8] = {"utinyint", STORAGE_U8},
    [TYPE_UINT16] = {"usmallint", STORAGE_U16},
    [TYPE_UINT32] = {"uinteger", STORAGE_U32},
    [TYPE_UINT64] = {"ubigint", STORAGE_U64},
    [TYPE_NUMERIC] = {"numeric", STORAGE_I128},
    [TYPE_FLOAT32] = {"real", STORAGE_F32},
    [TYPE_FLOAT64] = {"double precision", STORAGE_F64},
    [TYPE_TEXT] = {"text", STORAGE_STRING},
    [TYPE_VARCHAR] = {"character varying", STORAGE_STRING},
    [TYPE_CHAR] = {"character", STORAGE_STRING},
    [TYPE_BYTEA] = {"bytea", STORAGE_STRING},
    [TYPE_UUID] = {"uuid", STORAGE_I128},
    [TYPE_DATE] = {"date", STORAGE_I32},
    [TYPE_TIME] = {"time without time zone", STORAGE_I64},
    [TYPE_TIMESTAMP] = {"timestamp without time zone", STORAGE_I64},
    [TYPE_TIMESTAMPTZ] = {"timestamp with time zone", STORAGE_I64},
    [TYPE_INTERVAL] = {"interval", STORAGE_INTERVAL},
    [TYPE_JSON] = {"json", STORAGE_STRING},
    [TYPE_JSONB] = {"jsonb", STORAGE_STRING},
    [TYPE_OPAQUE] = {"opaque", STORAGE_STRING},
    [TYPE_LIST] = {"array", STORAGE_STRING},
    [TYPE_STRUCT] = {"record", STORAGE_STRING},
    [TYPE_MAP] = {"map", STORAGE_STRING},
};

static bool is_within_limits(Type type, uint32_t depth, uint32_t *parts) {
    TRY(depth <= TYPE_MAX_DEPTH && ++*parts <= TYPE_MAX_PARTS);
    for (uint32_t i = 0; i < type.child_count; i++)
        TRY(is_within_limits(type.children[i].type, depth + 1, parts));
    return true;
}

bool type_is_within_limits(Type type) {
    uint32_t parts = 0;
    return is_within_limits(type, 0, &parts);
}

bool type_struct(const Field *fields, size_t count, Arena *arena, Type *out, Error *err) {
    if (count > UINT16_MAX)
        return FAIL(err, SQLSTATE_TOO_MANY_COLUMNS, "a struct can have at most %d fields",
                    UINT16_MAX);
    const Field *children = arena_copy(arena, fields, count * sizeof *fields, err);
    *out = (Type){.id = TYPE_STRUCT, .child_count = (uint16_t)count, .children = children};
    TRY(children);
    return type_is_within_limits(*out) ||
           FAIL(err, SQLSTATE_STATEMENT_TOO_COMPLEX, "type is too large or too deeply nested");
}

bool type_keep(Type *type, Arena *arena, Error *err) {
    if (type->child_count == 0) return true;
    Field *children = arena_copy(arena, type->children, type->child_count * sizeof(Field), err);
    TRY(type->children = children);
    for (Field *child = children; child < children + type->child_count; child++)
        TRY(arena_keep_text(arena, &child->name, err) && type_keep(&child->type, arena, err));
    return true;
}

bool type_list(Type element, Arena *arena, Type *out, Error *err) {
    TRY(type_struct(&(Field){"element", element}, 1, arena, out, err));
    out->id = TYPE_LIST;
    return true;
}

bool type_lists(Type leaf, uint32_t depth, Arena *arena, Type *out, Error *err) {
    *out = leaf;
    for (uint32_t i = 0; i < depth; i++)
        TRY(type_list(*out, arena, out, err));
    return true;
}

Type type_leaf(Type type) {
    return type.id == TYPE_LIST ? type_leaf(type_element(type)) : type;
}

uint32_t type_list_depth(Type type) {
    return type.id == TYPE_LIST ? type_list_depth(type_element(type)) + 1 : 0;
}

bool type_map(Type key, Type value, Arena *arena, Type *out, Error *err) {
    Type entry;
    TRY(type_struct((Field[]){{"key", key}, {"value", value}}, 2, arena, &entry, err));
    TRY(type_list(entry, arena, out, err));
    out->id = TYPE_MAP;
    return true;
}

TypeCategory type_category(TypeId id) {
    if (type_is_number(type_of(id))) return CATEGORY_NUMBER;
    if (type_is_text(type_of(id))) return CATEGORY_STRING;
    switch (id) {
    case TYPE_UNKNOWN: return CATEGORY_ANY;
    case TYPE_BOOL: return CATEGORY_BOOLEAN;
    case TYPE_DATE:
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ: return CATEGORY_DATETIME;
    case TYPE_INTERVAL: return CATEGORY_TIMESPAN;
    case TYPE_LIST: return CATEGORY_ARRAY;
    case TYPE_STRUCT: return CATEGORY_RECORD;
    default: return CATEGORY_OTHER;
    }
}

Storage type_storage(Type type) {
    if (type.id == TYPE_NUMERIC && type.precision <= NUMERIC_MAX_DIGITS_64) return STORAGE_I64;
    return types[type.id].storage;
}

bool type_equal(Type a, Type b) {
    if (a.id != b.id || a.system != b.system) return false;
    if (a.precision != b.precision || a.scale != b.scale) return false;
    if (type_is_text(a)) return a.length == b.length;
    if (a.id == TYPE_JSONB) return a.is_variant == b.is_variant;
    if (a.child_count != b.child_count) return false;
    for (size_t i = 0; i < a.child_count; i++) {
        if (!type_equal(a.children[i].type, b.children[i].type)) return false;
        if (a.id == TYPE_STRUCT && strcmp(a.children[i].name, b.children[i].name) != 0)
            return false;
    }
    return true;
}

Type type_for_postgres(Type type) {
    enum { UINT64_DIGITS = 20 };
    if (type.system) return type;
    switch (type.id) {
    case TYPE_INT8:
    case TYPE_UINT8: return type_of(TYPE_INT16);
    case TYPE_UINT16: return type_of(TYPE_INT32);
    case TYPE_UINT32: return type_of(TYPE_INT64);
    case TYPE_UINT64: return type_numeric(UINT64_DIGITS, 0);
    default: return type;
    }
}

const char *type_id_name(TypeId id) {
    return types[id].name;
}

PRINTF_LIKE(2, 3) static void name_append(TypeName *name, const char *format, ...) {
    size_t length = strlen(name->text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(name->text + length, sizeof name->text - length, format, arguments);
    va_end(arguments);
    name->text[utf8_valid_prefix(name->text, strlen(name->text))] = '\0';
}

static void spell_type(Type type, bool in_full, TypeName *name) {
    if (type.system) {
        name_append(name, "%s", system_type_name(type.system));
        return;
    }
    if (type.id == TYPE_LIST) {
        Type element = type_element(type);
        if (!in_full) element = type_leaf(element); // PostgreSQL does not count dimensions.
        spell_type(element.id == TYPE_UNKNOWN ? type_of(TYPE_TEXT) : element, in_full, name);
        name_append(name, "[]");
        return;
    }
    if (type_is_variant(type)) {
        name_append(name, "variant");
        return;
    }
    name_append(name, "%s", in_full && type.id == TYPE_STRUCT ? "struct" : type_id_name(type.id));
    if (!in_full) return;
    if (type.id == TYPE_NUMERIC) name_append(name, "(%d,%d)", type.precision, type.scale);
    if (type_is_text(type) && type.length > 0) name_append(name, "(%u)", type.length);
    Type record = type.id == TYPE_MAP ? type_element(type) : type;
    for (uint32_t i = 0; i < record.child_count; i++) {
        name_append(name, i == 0 ? "(" : ", ");
        if (type.id == TYPE_STRUCT) name_append(name, "%s ", record.children[i].name);
        spell_type(record.children[i].type, in_full, name);
    }
    if (record.child_count > 0) name_append(name, ")");
}

TypeName type_name(Type type) {
    TypeName name = {""};
    spell_type(type, true, &name);
    return name;
}

TypeName type_label(Type type) {
    TypeName name = {""};
    spell_type(type, false, &name);
    return name;
}

Int128 power_of_ten(unsigned exponent) {
    static const uint64_t powers[] = {1ULL,
                                      10ULL,
                                      100ULL,
                                      1000ULL,
                                      10000ULL,
                                      100000ULL,
                                      1000000ULL,
                                      10000000ULL,
                                      100000000ULL,
                                      1000000000ULL,
                                      10000000000ULL,
                                      100000000000ULL,
                                      1000000000000ULL,
                                      10000000000000ULL,
                                      100000000000000ULL,
                                      1000000000000000ULL,
                                      10000000000000000ULL,
                                      100000000000000000ULL,
                                      1000000000000000000ULL,
                                      10000000000000000000ULL};
    assert(exponent <= NUMERIC_MAX_DIGITS);
    unsigned low = MIN(exponent, COUNT_OF(powers) - 1);
    return (Int128)powers[low] * powers[exponent - low];
}

bool type_has_open_numeric(Type type) {
    for (uint32_t i = 0; i < type.child_count; i++)
        if (type_has_open_numeric(type.children[i].type)) return true;
    return type.id == TYPE_NUMERIC && type.precision == 0;
}
