#include "vector/pg_type.h"

#include <stdio.h>

// A modifier counts the four bytes of a length word too.
enum { MODIFIER_BASE = 4 };
enum { DEFAULT_COLLATION = 100, C_COLLATION = 950, UNKNOWN_OID = 705 };

const PgTypeEntry pg_type_entries[] = {
    {16, 1000, "bool", "bool", 1, 'B', 'c', 'p', TYPE_BOOL, .is_preferred = true},
    {17, 1001, "bytea", "bytea", -1, 'U', 'i', 'x', TYPE_BYTEA},
    {18, 1002, "char", "char", 1, 'Z', 'c', 'p', .system = SYSTEM_CHAR},
    {19, 1003, "name", "name", 64, 'S', 'c', 'p', .system = SYSTEM_NAME, .collation = C_COLLATION,
     .element_oid = 18},
    {20, 1016, "int8", "int8", 8, 'N', 'd', 'p', TYPE_INT64},
    {21, 1005, "int2", "int2", 2, 'N', 's', 'p', TYPE_INT16},
    {22, 1006, "int2vector", "int2vector", -1, 'A', 'i', 'p', .system = SYSTEM_INT2VECTOR,
     .element_oid = 21},
    {23, 1007, "int4", "int4", 4, 'N', 'i', 'p', TYPE_INT32},
    {24, 1008, "regproc", "regproc", 4, 'N', 'i', 'p', .system = SYSTEM_REGPROC},
    {25, 1009, "text", "text", -1, 'S', 'i', 'x', TYPE_TEXT, .is_preferred = true,
     .collation = DEFAULT_COLLATION},
    {26, 1028, "oid", "oid", 4, 'N', 'i', 'p', .system = SYSTEM_OID, .is_preferred = true},
    {28, 1011, "xid", "xid", 4, 'U', 'i', 'p', .system = SYSTEM_XID},
    {30, 1013, "oidvector", "oidvector", -1, 'A', 'i', 'p', .system = SYSTEM_OIDVECTOR,
     .element_oid = 26},
    {114, 199, "json", "json_", -1, 'U', 'i', 'x', TYPE_JSON},
    {194, 0, "pg_node_tree", "pg_node_tree_", -1, 'Z', 'i', 'x', .system = SYSTEM_NODE_TREE,
     .collation = DEFAULT_COLLATION},
    {700, 1021, "float4", "float4", 4, 'N', 'i', 'p', TYPE_FLOAT32},
    {701, 1022, "float8", "float8", 8, 'N', 'd', 'p', TYPE_FLOAT64, .is_preferred = true},
    {705, 0, "unknown", "unknown", -2, 'X', 'c', 'p', TYPE_UNKNOWN},
    {869, 1041, "inet", "inet_", -1, 'I', 'i', 'm', .system = SYSTEM_INET, .is_preferred = true},
    {1033, 1034, "aclitem", "aclitem", 12, 'U', 'i', 'p', .system = SYSTEM_ACLITEM,
     .lacks_binary_form = true},
    {1042, 1014, "bpchar", "bpchar", -1, 'S', 'i', 'x', TYPE_CHAR, .collation = DEFAULT_COLLATION},
    {1043, 1015, "varchar", "varchar", -1, 'S', 'i', 'x', TYPE_VARCHAR,
     .collation = DEFAULT_COLLATION},
    {1082, 1182, "date", "date_", 4, 'D', 'i', 'p', TYPE_DATE},
    {1083, 1183, "time", "time_", 8, 'D', 'd', 'p', TYPE_TIME},
    {1114, 1115, "timestamp", "timestamp_", 8, 'D', 'd', 'p', TYPE_TIMESTAMP},
    {1184, 1185, "timestamptz", "timestamptz_", 8, 'D', 'd', 'p', TYPE_TIMESTAMPTZ,
     .is_preferred = true},
    {1186, 1187, "interval", "interval_", 16, 'T', 'd', 'p', TYPE_INTERVAL, .is_preferred = true},
    {1266, 1270, "timetz", "timetz_", 12, 'D', 'd', 'p', .system = SYSTEM_TIMETZ},
    {1700, 1231, "numeric", "numeric_", -1, 'N', 'i', 'm', TYPE_NUMERIC},
    {2202, 2207, "regprocedure", "regprocedure", 4, 'N', 'i', 'p', .system = SYSTEM_REGPROCEDURE},
    {2205, 2210, "regclass", "regclass", 4, 'N', 'i', 'p', .system = SYSTEM_REGCLASS},
    {2206, 2211, "regtype", "regtype", 4, 'N', 'i', 'p', .system = SYSTEM_REGTYPE},
    {2249, 2287, "record", "record_", -1, 'P', 'd', 'x', TYPE_STRUCT},
    {2275, 1263, "cstring", "cstring_", -2, 'P', 'c', 'p', TYPE_UNKNOWN},
    {2276, 0, "any", "any_", 4, 'P', 'i', 'p', TYPE_UNKNOWN, .lacks_binary_form = true},
    {2277, 0, "anyarray", "anyarray_", -1, 'P', 'd', 'x', TYPE_UNKNOWN},
    {2278, 0, "void", "void_", 4, 'P', 'i', 'p', .system = SYSTEM_VOID},
    {2281, 0, "internal", "internal_", 8, 'P', 'd', 'p', TYPE_UNKNOWN, .lacks_binary_form = true},
    {2283, 0, "anyelement", "anyelement_", 4, 'P', 'i', 'p', TYPE_UNKNOWN,
     .lacks_binary_form = true},
    {2950, 2951, "uuid", "uuid_", 16, 'U', 'c', 'p', TYPE_UUID},
    {3802, 3807, "jsonb", "jsonb_", -1, 'U', 'i', 'x', TYPE_JSONB},
    {4089, 4090, "regnamespace", "regnamespace", 4, 'N', 'i', 'p', .system = SYSTEM_REGNAMESPACE},
    {4096, 4097, "regrole", "regrole", 4, 'N', 'i', 'p', .system = SYSTEM_REGROLE},
    {0},
};

const PgTypeEntry *pg_type_entry(uint32_t oid) {
    for (const PgTypeEntry *entry = pg_type_entries; entry->name && oid != 0; entry++)
        if (entry->oid == oid || entry->array_oid == oid) return entry;
    return NULL;
}

const PgTypeEntry *pg_type_named(const char *name) {
    for (const PgTypeEntry *entry = pg_type_entries; entry->name; entry++)
        if (strcmp(entry->name, name) == 0) return entry;
    return NULL;
}

static const PgTypeEntry *entry_of(Type type) {
    TypeId id = type.system ? TYPE_UNKNOWN : type_for_postgres(type).id;
    for (const PgTypeEntry *entry = pg_type_entries; entry->name; entry++)
        if (entry->system == type.system && entry->id == id && (id || type.system)) return entry;
    return entry_of(type_of(TYPE_TEXT));
}

static int32_t modifier_of(Type type) {
    if (type.id == TYPE_NUMERIC && type.precision > 0)
        return (type.precision << 16 | type.scale) + MODIFIER_BASE;
    return type_is_text(type) && type.length > 0 ? (int32_t)type.length + MODIFIER_BASE : -1;
}

PgType pg_type_of(Type type) {
    Type leaf = type;
    while (leaf.id == TYPE_LIST && !leaf.system)
        leaf = type_element(leaf);
    const PgTypeEntry *entry = entry_of(leaf);
    int32_t modifier = modifier_of(type_for_postgres(leaf));
    if (type.id != TYPE_LIST || type.system) return (PgType){entry->oid, entry->length, modifier};
    if (entry->array_oid == 0) entry = entry_of(type_of(TYPE_TEXT));
    return (PgType){entry->array_oid, -1, modifier};
}

static Type entry_type(const PgTypeEntry *entry, int32_t modifier) {
    if (entry->system) return system_type(entry->system);
    Type type = type_of(entry->id);
    if (modifier < MODIFIER_BASE) return type;
    uint32_t size = (uint32_t)(modifier - MODIFIER_BASE);
    if (type.id == TYPE_VARCHAR || type.id == TYPE_CHAR) type.length = size;
    unsigned precision = size >> 16;
    unsigned scale = size & UINT16_MAX;
    bool fits = precision <= NUMERIC_MAX_DIGITS && scale <= precision;
    return type.id == TYPE_NUMERIC && fits ? type_numeric(precision, scale) : type;
}

bool pg_type_to_type(uint32_t oid, int32_t modifier, Arena *arena, Type *out, Error *err) {
    *out = type_of(TYPE_UNKNOWN);
    if (oid == 0 || oid == UNKNOWN_OID) return true;
    const PgTypeEntry *entry = pg_type_entry(oid);
    if (!entry) return FAIL(err, SQLSTATE_UNDEFINED_OBJECT, "type with OID %u does not exist", oid);
    if (entry->category == 'P' && !entry->system)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot accept a value of type %s",
                    entry->name);
    *out = entry_type(entry, modifier);
    return oid == entry->oid || type_list(*out, arena, out, err);
}

static const char *sql_name(const PgTypeEntry *entry, const int32_t *modifier) {
    if (entry->system) return system_type_name(entry->system);
    // `character` alone would mean character(1).
    if (entry->id == TYPE_CHAR && modifier && *modifier < 0) return entry->name;
    if (strcmp(entry->name, "any") == 0) return "\"any\"";
    return entry->id == TYPE_UNKNOWN ? entry->name : type_id_name(entry->id);
}

static TypeName format_modifier(Type type, int32_t modifier) {
    TypeName out = {""};
    int32_t size = modifier - MODIFIER_BASE;
    if (type.id == TYPE_NUMERIC && size >= 0)
        (void)snprintf(out.text, sizeof out.text, "(%d,%d)", size >> 16, size & UINT16_MAX);
    else if ((type.id == TYPE_VARCHAR || type.id == TYPE_CHAR) && size > 0)
        (void)snprintf(out.text, sizeof out.text, "(%d)", size);
    else if (type_has_seconds(type) || type.system == SYSTEM_TIMETZ)
        (void)snprintf(out.text, sizeof out.text, "(%d)", modifier & UINT16_MAX);
    return out;
}

TypeName pg_type_format(uint32_t oid, const int32_t *modifier) {
    const PgTypeEntry *entry = pg_type_entry(oid);
    if (!entry) return oid == 0 ? (TypeName){"-"} : (TypeName){"???"};
    TypeName size = {""};
    if (modifier && *modifier >= 0) size = format_modifier(entry_type(entry, -1), *modifier);
    const char *name = sql_name(entry, modifier);
    const char *zone = strstr(name, " with");
    int head = (int)(zone ? (size_t)(zone - name) : strlen(name));
    TypeName out;
    (void)snprintf(out.text, sizeof out.text, "%.*s%.20s%s%s", head, name, size.text, name + head,
                   oid == entry->oid ? "" : "[]");
    return out;
}
