// Binds casts and typed literals: from a type's name and modifiers to a Type.
#include "plan/bind/binder.h"
#include "plan/bind/interval_literal.h"

enum {
    MAX_DECLARED_PRECISION = 1000, // PostgreSQL's limit. Beyond it, a precision is invalid.
    MICROSECOND_DIGITS = 6,
};

// The parser has already turned the grammar's own spellings, such as `bigint`, into these.
static const struct {
    const char *name;
    TypeId id;
} type_names[] = {
    {"bool", TYPE_BOOL},         {"tinyint", TYPE_INT8},        {"int2", TYPE_INT16},
    {"int4", TYPE_INT32},        {"int8", TYPE_INT64},          {"utinyint", TYPE_UINT8},
    {"usmallint", TYPE_UINT16},  {"uinteger", TYPE_UINT32},     {"ubigint", TYPE_UINT64},
    {"numeric", TYPE_NUMERIC},   {"hugeint", TYPE_NUMERIC},     {"float4", TYPE_FLOAT32},
    {"float8", TYPE_FLOAT64},    {"double", TYPE_FLOAT64},      {"text", TYPE_TEXT},
    {"varchar", TYPE_TEXT},      {"string", TYPE_TEXT},         {"bytea", TYPE_BYTEA},
    {"blob", TYPE_BYTEA},        {"uuid", TYPE_UUID},           {"date", TYPE_DATE},
    {"time", TYPE_TIME},         {"timestamp", TYPE_TIMESTAMP}, {"timestamptz", TYPE_TIMESTAMPTZ},
    {"interval", TYPE_INTERVAL},
};

static const char *const unsupported_types[] = {
    "bit",    "bpchar",  "char",     "cidr",   "inet",     "json",         "jsonb",   "macaddr",
    "money",  "name",    "oid",      "point",  "regclass", "regnamespace", "regproc", "regtype",
    "timetz", "tsquery", "tsvector", "varbit", "variant",  "xml",
};

static bool find_type(const AstType *ast, TypeId *out, Error *err) {
    for (size_t i = 0; i < COUNT_OF(type_names); i++) {
        *out = type_names[i].id;
        if (strcmp(type_names[i].name, ast->name) == 0) return true;
    }
    for (size_t i = 0; i < COUNT_OF(unsupported_types); i++)
        if (strcmp(unsupported_types[i], ast->name) == 0)
            return FAIL_AT(err, ast->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                           "type \"%s\" is not supported yet", ast->name);
    return FAIL_AT(err, ast->position, SQLSTATE_UNDEFINED_OBJECT, "type \"%s\" does not exist",
                   ast->name);
}

static bool resolve_numeric(const AstType *ast, Type *out, Error *err) {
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
    *out = type_numeric((unsigned)precision, (unsigned)scale);
    return true;
}

static bool has_fractional_seconds(TypeId id) {
    return id == TYPE_TIME || id == TYPE_TIMESTAMP || id == TYPE_TIMESTAMPTZ || id == TYPE_INTERVAL;
}

// A bare `numeric` comes back with no precision.
static bool resolve_type(const Binder *binder, const AstType *ast, Type *out) {
    TypeId id = TYPE_UNKNOWN;
    TRY(find_type(ast, &id, binder->err));
    *out = strcmp(ast->name, "hugeint") == 0 ? type_numeric(NUMERIC_MAX_DIGITS, 0) : type_of(id);
    if (ast->modifier_count == 0) return true;

    if (strcmp(ast->name, "numeric") == 0) return resolve_numeric(ast, out, binder->err);
    if (strcmp(ast->name, "varchar") == 0)
        return fail_unsupported(binder, ast->position, "varchar with a length");
    if (has_fractional_seconds(id))
        return ast->modifiers[0] >= MICROSECOND_DIGITS ||
               fail_unsupported(binder, ast->position, "a precision of seconds below 6");
    return FAIL_AT(binder->err, ast->position, SQLSTATE_SYNTAX_ERROR,
                   "type modifier is not allowed for type \"%s\"", ast->name);
}

static bool bind_qualified_interval(const Binder *binder, const AstExpr *ast, const Expr **out) {
    const AstExpr *literal = ast->args.items[0];
    ExprBuilder builder = builder_at(binder, literal->position);
    Value value = value_null(type_of(TYPE_INTERVAL));
    if (literal->kind == AST_STRING) {
        value.is_null = false;
        if (!interval_literal_parse(literal->text, ast->type, builder.arena, &value.as.interval,
                                    builder.err)) {
            builder.err->position = literal->position;
            return false;
        }
    } else if (literal->kind != AST_NULL) {
        return fail_unsupported(binder, ast->type->position,
                                "casting an expression to an interval with fields");
    }
    *out = build_constant(&builder, value);
    return *out != NULL;
}

bool bind_cast(const Clause *clause, const AstExpr *ast, const Expr **out) {
    const Binder *binder = clause->binder;
    Type type;
    TRY(resolve_type(binder, ast->type, &type));
    if (ast->type->last_field != AST_FIELD_NONE) return bind_qualified_interval(binder, ast, out);

    const Expr *arg = NULL;
    TRY(bind_expr(clause, ast->args.items[0], &arg));
    // A literal that does not parse is to blame itself; otherwise the cast is.
    bool is_literal = arg->type.id == TYPE_UNKNOWN;
    ExprBuilder builder = builder_at(binder, is_literal ? arg->position : ast->position);
    bool is_bare_numeric = type.id == TYPE_NUMERIC && type.precision == 0;
    *out = is_bare_numeric ? build_numeric_cast(&builder, arg)
                           : build_cast(&builder, arg, type, CAST_EXPLICIT);
    return *out != NULL;
}
