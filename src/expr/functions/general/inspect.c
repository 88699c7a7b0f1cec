// Functions that tell something about their arguments, whatever type those have.
#include <ctype.h>

#include "expr/function.h"
#include "expr/functions/hooks.h"
#include "vector/opaque.h"
#include "vector/pg_type.h"

static void append_duckdb_name(Type type, Buffer *out) {
    static const char *const names[TYPE_COUNT] = {
        [TYPE_UNKNOWN] = "\"NULL\"",    [TYPE_NUMERIC] = "DECIMAL", [TYPE_FLOAT32] = "FLOAT",
        [TYPE_FLOAT64] = "DOUBLE",      [TYPE_TEXT] = "VARCHAR",    [TYPE_VARCHAR] = "VARCHAR",
        [TYPE_CHAR] = "VARCHAR",        [TYPE_BYTEA] = "BLOB",      [TYPE_TIME] = "TIME",
        [TYPE_TIMESTAMP] = "TIMESTAMP", [TYPE_JSONB] = "JSON",      [TYPE_STRUCT] = "STRUCT"};
    if (type.id == TYPE_LIST) {
        append_duckdb_name(type_element(type), out);
        buffer_append_text(out, "[]");
        return;
    }
    const char *name = names[type.id] ? names[type.id] : type_id_name(type.id);
    for (const char *at = type.system ? system_type_name(type.system) : name; *at; at++)
        buffer_append_char(out, (char)toupper((unsigned char)*at));
    if (type.id == TYPE_NUMERIC) buffer_format(out, "(%d,%d)", type.precision, type.scale);
    Type record = type.id == TYPE_MAP ? type_element(type) : type;
    for (uint32_t i = 0; i < record.child_count; i++) {
        buffer_append_text(out, i == 0 ? "(" : ", ");
        if (type.id == TYPE_STRUCT) buffer_format(out, "%s ", record.children[i].name);
        append_duckdb_name(record.children[i].type, out);
    }
    if (record.child_count > 0) buffer_append_char(out, ')');
}

// These two put the answer in place of the argument.
static bool bind_pg_typeof(BIND_PARAMETERS) {
    Type type = args[0]->type;
    TypeName name = type_label(type);
    Reg reg = {type.id == TYPE_UNKNOWN ? pg_type_named("unknown")->oid : pg_type_of(type).oid,
               {name.text, name.text + strlen(name.text)}};
    Value value = {.type = *result};
    TRY(reg_pack(reg, builder->arena, &value.as.string, builder->err));
    args[0] = build_constant(builder, value);
    return args[0] != NULL;
}

static bool bind_typeof(BIND_PARAMETERS) {
    Type type = args[0]->type;
    Buffer name = buffer_new(builder->arena);
    append_duckdb_name(type.id == TYPE_UNKNOWN && !expr_is_null_constant(args[0]) ? *result : type,
                       &name);
    TRY(buffer_check(&name, builder->err));
    args[0] = build_constant(builder, value_string(*result, name.data, name.length));
    return args[0] != NULL;
}

// The variant says whether to count the NULLs or the others.
static bool count_nulls(const Call *call) {
    memset(call->result->values, 0, call->rows * sizeof(int32_t));
    for (size_t arg = 0; arg < call->arg_count; arg++)
        for (size_t row = 0; row < call->rows; row++)
            CALL_RESULT(int32_t, call, row) +=
                call_arg_is_null(call, arg, row) == call_variant(call);
    return true;
}

static bool column_size_row(const Call *call, size_t row) {
    enum { LENGTH_BYTES = 4 };
    Type type = call->args[0].type;
    int32_t fixed = pg_type_of(type).length;
    size_t held = type_storage(type) == STORAGE_STRING ? CALL_ARG(String, call, 0, row).length
                                                       : type_width(type);
    CALL_RESULT(int32_t, call, row) = fixed > 0 ? fixed : (int32_t)held + LENGTH_BYTES;
    return true;
}
ROW_KERNEL(column_size)

static bool keep_arguments(BIND_PARAMETERS) {
    return true;
}

// clang-format off
const Function inspect_functions[] = {
    {.name = "pg_typeof", .signature = "(x any) -> regtype", .kernel = call_same_bytes,
     .bind = bind_pg_typeof,
     .doc = "The type of `x`, which is not evaluated.",
     .example = "pg_typeof(1.5)", .result = "numeric"},
    {.name = "typeof", .signature = "(x any) -> text", .kernel = call_same_bytes,
     .bind = bind_typeof,
     .doc = "Its name as DuckDB spells it, with digits and fields.",
     .example = "typeof(1.5)", .result = "DECIMAL(2,1)"},
    {.name = "pg_column_size", .signature = "(x any) -> integer", .kernel = column_size,
     .doc = "The bytes of `x` before compression, with 4 for the length if that varies.",
     .example = "pg_column_size('abc'::text)", .result = "7"},
    {.name = "num_nulls", .signature = "(x any...) -> integer", .kernel = count_nulls,
     .variant = true, .flags = FUNCTION_HANDLES_NULLS, .bind = keep_arguments,
     .doc = "How many arguments are NULL.", .example = "num_nulls(1, NULL, 'a')", .result = "1"},
    {.name = "num_nonnulls", .signature = "(x any...) -> integer", .kernel = count_nulls,
     .variant = false, .flags = FUNCTION_HANDLES_NULLS, .bind = keep_arguments,
     .doc = "How many arguments are not NULL.",
     .example = "num_nonnulls(1, NULL, 'a')", .result = "2"},
    {0},
};
// clang-format on
