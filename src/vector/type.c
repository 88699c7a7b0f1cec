#include "vector/type.h"

#include <stdio.h>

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
    [TYPE_LIST] = {"array", STORAGE_STRING},
    [TYPE_STRUCT] = {"record", STORAGE_STRING},
    [TYPE_MAP] = {"map", STORAGE_STRING},
};

bool type_struct(const Field *fields, size_t count, Arena *arena, Type *out, Error *err) {
    if (count > UINT16_MAX)
        return FAIL(err, SQLSTATE_TOO_MANY_COLUMNS, "a struct can have at most %d fields",
                    UINT16_MAX);
    const Field *children = arena_copy(arena, fields, count * sizeof *fields, err);
    *out = (Type){.id = TYPE_STRUCT, .child_count = (uint16_t)count, .children = children};
    return children != NULL;
}

bool type_list(Type element, Arena *arena, Type *out, Error *err) {
    TRY(type_struct(&(Field){"element", element}, 1, arena, out, err));
    out->id = TYPE_LIST;
    return true;
}

bool type_map(Type key, Type value, Arena *arena, Type *out, Error *err) {
    Type entry;
    TRY(type_struct((Field[]){{"key", key}, {"value", value}}, 2, arena, &entry, err));
    TRY(type_list(entry, arena, out, err));
    out->id = TYPE_MAP;
    return true;
}

Storage type_storage(Type type) {
    if (type.id == TYPE_NUMERIC && type.precision <= NUMERIC_MAX_DIGITS_64) return STORAGE_I64;
    return types[type.id].storage;
}

bool type_equal(Type a, Type b) {
    if (a.id != b.id || a.precision != b.precision || a.scale != b.scale) return false;
    if (type_is_text(a)) return a.length == b.length;
    if (a.child_count != b.child_count) return false;
    for (size_t i = 0; i < a.child_count; i++) {
        if (!type_equal(a.children[i].type, b.children[i].type)) return false;
        if (a.id == TYPE_STRUCT && strcmp(a.children[i].name, b.children[i].name) != 0)
            return false;
    }
    return true;
}

const char *type_id_name(TypeId id) {
    return types[id].name;
}

TypeName type_name(Type type) {
    TypeName name;
    if (type.id == TYPE_NUMERIC)
        (void)snprintf(name.text, sizeof name.text, "numeric(%d,%d)", type.precision, type.scale);
    else if (type.id == TYPE_LIST)
        (void)snprintf(name.text, sizeof name.text, "%.90s[]", type_name(type.children->type).text);
    else
        (void)snprintf(name.text, sizeof name.text, "%s", type_id_name(type.id));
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
