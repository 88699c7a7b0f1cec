#include "plan/bind/expression/type_name.h"

#include "base/spelling.h"
#include "sql/parser.h"
#include "vector/pg_type.h"

enum {
    // PostgreSQL's limits. Beyond them, a modifier is invalid.
    MAX_DECLARED_PRECISION = 1000,
    MAX_DECLARED_LENGTH = 10 * 1024 * 1024,
    MICROSECOND_DIGITS = 6,
};

// The parser turns the grammar's own spellings, such as `bigint`, into PostgreSQL's internal names.
// They are here too, to be suggested. Where DuckDB gives a name another meaning, PostgreSQL's
// holds.
static const struct {
    const char *names[8];
    Type type;
} named_types[] = {
    {{"boolean", "bool", "logical"}, {.id = TYPE_BOOL}},
    {{"tinyint", "int1"}, {.id = TYPE_INT8}},
    {{"smallint", "int2", "short", "int16"}, {.id = TYPE_INT16}},
    {{"integer", "int4", "signed", "int32"}, {.id = TYPE_INT32}},
    {{"bigint", "int8", "long", "int64"}, {.id = TYPE_INT64}},
    {{"utinyint", "uint8"}, {.id = TYPE_UINT8}},
    {{"usmallint", "uint16"}, {.id = TYPE_UINT16}},
    {{"uinteger", "uint32"}, {.id = TYPE_UINT32}},
    {{"ubigint", "uint64"}, {.id = TYPE_UINT64}},
    {{"numeric", "decimal"}, {.id = TYPE_NUMERIC}},
    {{"hugeint", "int128"}, {.id = TYPE_NUMERIC, .precision = NUMERIC_MAX_DIGITS}},
    {{"real", "float4"}, {.id = TYPE_FLOAT32}},
    {{"double", "float8"}, {.id = TYPE_FLOAT64}},
    {{"text", "string", "jsonpath"}, {.id = TYPE_TEXT}},
    {{"varchar", "nvarchar"}, {.id = TYPE_VARCHAR}},
    {{"bpchar"}, {.id = TYPE_CHAR}},
    {{"bytea", "blob", "binary", "varbinary"}, {.id = TYPE_BYTEA}},
    {{"uuid", "guid"}, {.id = TYPE_UUID}},
    {{"date"}, {.id = TYPE_DATE}},
    {{"time"}, {.id = TYPE_TIME}},
    {{"timestamp", "datetime", "timestamp_us"}, {.id = TYPE_TIMESTAMP}},
    {{"timestamptz"}, {.id = TYPE_TIMESTAMPTZ}},
    {{"interval"}, {.id = TYPE_INTERVAL}},
    {{"json"}, {.id = TYPE_JSON}},
    {{"jsonb"}, {.id = TYPE_JSONB}},
    {{"variant"}, {.id = TYPE_JSONB, .is_variant = true}},
};

// clang-format off
static const char *const unsupported_types[] = {
    "bignum", "bit", "bitstring", "box", "cidr", "circle", "datemultirange", "daterange", "enum",
    "geometry", "int4multirange", "int4range", "int8multirange", "int8range", "line", "lseg",
    "macaddr", "macaddr8", "money", "nummultirange", "numrange", "path", "pg_lsn", "point",
    "polygon", "record", "regconfig", "regoper", "tid", "timestamp_ms", "timestamp_ns",
    "timestamp_s", "tsmultirange", "tsquery", "tsrange", "tstzmultirange", "tstzrange", "tsvector",
    "uhugeint", "union", "varbit", "varint", "xml",
};
// clang-format on

static bool find_type(const AstType *ast, Type *out, Error *err) {
    for (size_t i = 0; i < COUNT_OF(named_types); i++) {
        *out = named_types[i].type;
        for (const char *const *name = named_types[i].names; *name; name++)
            if (strcmp(*name, ast->name) == 0) return true;
    }
    const PgTypeEntry *entry = pg_type_named(ast->name);
    if (entry && entry->system) {
        *out = system_type(entry->system);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(unsupported_types); i++)
        if (strcmp(unsupported_types[i], ast->name) == 0)
            return FAIL_AT(err, ast->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                           "type \"%s\" is not supported", ast->name);

    error_set(err, ast->position, SQLSTATE_UNDEFINED_OBJECT, "type \"%s\" does not exist",
              ast->name);
    Spelling spelling = spelling_new(ast->name);
    for (size_t i = 0; i < COUNT_OF(named_types); i++)
        spelling_consider(&spelling, named_types[i].names[0]);
    if (spelling.best) error_hint(err, "Did you mean \"%s\"?", spelling.best);
    return false;
}

static bool set_digits(const AstType *ast, Type *type, Error *err) {
    int32_t precision = ast->modifiers[0];
    int32_t scale = ast->modifier_count > 1 ? ast->modifiers[1] : 0;
    if (precision < 1 || precision > MAX_DECLARED_PRECISION)
        return FAIL_AT(err, ast->position, SQLSTATE_INVALID_PARAMETER_VALUE,
                       "NUMERIC precision %d must be between 1 and %d", precision,
                       MAX_DECLARED_PRECISION);
    if (precision > NUMERIC_MAX_DIGITS)
        return FAIL_AT(err, ast->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "a NUMERIC precision above %d is not supported", NUMERIC_MAX_DIGITS);
    if (scale < 0 || scale > precision)
        return FAIL_AT(err, ast->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "a NUMERIC scale below 0 or above the precision is not supported");
    *type = type_numeric((unsigned)precision, (unsigned)scale);
    return true;
}

static bool set_length(const AstType *ast, Type *type, Error *err) {
    if (ast->modifiers[0] < 1 || ast->modifiers[0] > MAX_DECLARED_LENGTH || ast->modifier_count > 1)
        return FAIL_AT(err, ast->position, SQLSTATE_INVALID_PARAMETER_VALUE,
                       "length for type %s must be between 1 and %d", type_id_name(type->id),
                       MAX_DECLARED_LENGTH);
    type->length = (uint32_t)ast->modifiers[0];
    return true;
}

static bool apply_modifiers(const AstType *ast, Type *type, Error *err) {
    if (type->id == TYPE_NUMERIC && type->precision == 0) return set_digits(ast, type, err);
    if ((type->id == TYPE_VARCHAR || type->id == TYPE_CHAR) && type->length == 0)
        return set_length(ast, type, err);
    if (!type_has_seconds(*type) && type->system != SYSTEM_TIMETZ)
        return FAIL_AT(err, ast->position, SQLSTATE_SYNTAX_ERROR,
                       "type modifier is not allowed for type \"%s\"", ast->name);
    return (ast->modifiers[0] >= 0 && ast->modifier_count == 1) ||
           FAIL_AT(err, ast->position, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid type modifier");
}

static bool bind_member_type(const Binder *binder, const AstType *ast, Type *out) {
    TRY(bind_type(binder, ast, out));
    bool drops_digits = ast->last_field != AST_FIELD_NONE ||
                        (ast->modifier_count > 0 && ast->modifiers[0] < MICROSECOND_DIGITS);
    return !type_has_seconds(*out) || !drops_digits ||
           fail_unsupported(binder, ast->position, "a modifier on a time within a nested type");
}

static bool bind_nested_type(const Binder *binder, const AstType *ast, Type *out) {
    Arena *arena = binder->planner->arena;
    Field *fields = arena_array(arena, ast->members.count, sizeof *fields, binder->err);
    TRY(fields);
    for (uint32_t i = 0; i < ast->members.count; i++)
        TRY(bind_member_type(binder, ast->members.items[i], &fields[i].type));
    if (strcmp(ast->name, "[]") == 0) return type_list(fields[0].type, arena, out, binder->err);
    if (strcmp(ast->name, "map") == 0)
        return type_map(fields[0].type, fields[1].type, arena, out, binder->err);
    for (uint32_t i = 0; i < ast->members.count; i++)
        fields[i].name = ast->member_names.items[i].spelling;
    return type_struct(fields, ast->members.count, arena, out, binder->err);
}

bool bind_type(const Binder *binder, const AstType *ast, Type *out) {
    if (ast->members.count > 0) return bind_nested_type(binder, ast, out);
    const PgTypeEntry *element = ast->name[0] == '_' ? pg_type_named(ast->name + 1) : NULL;
    if (element && element->array_oid) { // PostgreSQL's own name for an array type.
        AstType named = *ast;
        named.name = element->name;
        return bind_member_type(binder, &named, out) &&
               type_list(*out, binder->planner->arena, out, binder->err);
    }
    TRY(find_type(ast, out, binder->err));
    return ast->modifier_count == 0 || apply_modifiers(ast, out, binder->err);
}

bool bind_type_text(const char *text, Arena *arena, Type *out, Error *err) {
    AstType *ast;
    Binder binder = {.planner = &(Planner){.arena = arena, .err = err}, .err = err};
    return sql_parse_type(text, arena, &ast, err) && bind_type(&binder, ast, out);
}
