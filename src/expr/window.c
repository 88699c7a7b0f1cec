#include "expr/window.h"

#include "expr/build/overload.h"
#include "expr/parameters.h"

enum { MAX_ARGUMENTS = 3 };

const WindowFunction window_functions[] = {
    {.name = "row_number",
     .signature = "() -> bigint",
     .kind = WINDOW_ROW_NUMBER,
     .doc = "The row's number in its partition, from 1.",
     .example = "row_number() OVER ()",
     .result = "1"},
    {.name = "rank",
     .signature = "() -> bigint",
     .kind = WINDOW_RANK,
     .doc = "The row number of the row's first peer, so ties leave gaps.",
     .example = "rank() OVER ()",
     .result = "1"},
    {.name = "dense_rank",
     .signature = "() -> bigint",
     .kind = WINDOW_DENSE_RANK,
     .doc = "The number of the row's group of peers, so ties leave no gaps.",
     .example = "dense_rank() OVER ()",
     .result = "1"},
    {.name = "percent_rank",
     .signature = "() -> double",
     .kind = WINDOW_PERCENT_RANK,
     .doc = "The share of the partition's other rows that come before the row's peers.",
     .example = "percent_rank() OVER ()",
     .result = "0"},
    {.name = "cume_dist",
     .signature = "() -> double",
     .kind = WINDOW_CUME_DIST,
     .doc = "The share of the partition's rows up to the row's last peer.",
     .example = "cume_dist() OVER ()",
     .result = "1"},
    {.name = "ntile",
     .signature = "(buckets integer) -> integer",
     .kind = WINDOW_NTILE,
     .min_args = 1,
     .max_args = 1,
     .doc = "The row's bucket, from 1, when the partition is split as evenly as it can be.",
     .example = "ntile(4) OVER ()",
     .result = "1"},
    {.name = "lag",
     .signature = "(value any [, offset bigint [, default any]]) -> any",
     .kind = WINDOW_LAG,
     .min_args = 1,
     .max_args = 3,
     .doc = "`value` at `offset` rows (or one) earlier in the partition, or else `default`.",
     .example = "lag(5, 1, -1) OVER ()",
     .result = "-1"},
    {.name = "lead",
     .signature = "(value any [, offset bigint [, default any]]) -> any",
     .kind = WINDOW_LEAD,
     .min_args = 1,
     .max_args = 3,
     .doc = "`value` at `offset` rows (or one) later in the partition, or else `default`.",
     .example = "lead(5, 0) OVER ()",
     .result = "5"},
    {.name = "first_value",
     .signature = "(value any) -> any",
     .kind = WINDOW_FIRST_VALUE,
     .min_args = 1,
     .max_args = 1,
     .doc = "`value` at the frame's first row.",
     .example = "first_value('a'::text) OVER ()",
     .result = "a"},
    {.name = "last_value",
     .signature = "(value any) -> any",
     .kind = WINDOW_LAST_VALUE,
     .min_args = 1,
     .max_args = 1,
     .doc = "`value` at the frame's last row.",
     .example = "last_value('a'::text) OVER ()",
     .result = "a"},
    {.name = "nth_value",
     .signature = "(value any, n bigint) -> any",
     .kind = WINDOW_NTH_VALUE,
     .min_args = 2,
     .max_args = 2,
     .doc = "`value` at row `n` of the frame, counted from 1.",
     .example = "nth_value(7, 1) OVER ()",
     .result = "7"},
    {0},
};

static const WindowFunction *find_function(const char *name) {
    for (const WindowFunction *function = window_functions; function->name; function++)
        if (strcmp(function->name, name) == 0) return function;
    return NULL;
}

bool window_function_exists(const char *name) {
    return find_function(name) != NULL;
}

static bool is_whole_number(Type type) {
    return type_is_integer(type) || type.id == TYPE_UNKNOWN;
}

// Which argument counts rows or buckets, if there are that many.
static uint32_t number_position(WindowKind kind) {
    return kind == WINDOW_NTILE ? 0 : 1;
}

// Gives the value and the default, if there is one, the same type.
static bool settle_values(const ExprBuilder *builder, const char *name, const Expr **args,
                          uint32_t count) {
    const Expr *values[] = {args[0], args[2]};
    TRY(build_common_type(builder, values, count == MAX_ARGUMENTS ? 2 : 1, name));
    args[0] = values[0];
    args[2] = values[1] ? values[1] : build_null(builder, args[0]->type);
    return args[2] != NULL;
}

bool build_window_function(const ExprBuilder *builder, const char *name, const Expr *const *args,
                           uint32_t count, WindowFunctionCall *out) {
    const WindowFunction *function = find_function(name);
    uint32_t number = function ? number_position(function->kind) : 0;
    if (!function || count < function->min_args || count > function->max_args ||
        (number < count && !is_whole_number(args[number]->type))) {
        overload_error(builder, name, args, count, false);
        return false;
    }
    WindowKind kind = function->kind;
    Type bigint = type_of(TYPE_INT64);
    bool is_share = kind == WINDOW_PERCENT_RANK || kind == WINDOW_CUME_DIST;
    *out = (WindowFunctionCall){
        .name = function->name, .kind = kind, .type = is_share ? type_of(TYPE_FLOAT64) : bigint};

    if (kind == WINDOW_NTILE) out->type = type_of(TYPE_INT32);

    if (number < count) TRY(placeholder_expect(builder, args[number], type_of(TYPE_INT32)));
    const Expr *cast[MAX_ARGUMENTS] = {0};
    for (uint32_t i = 0; i < count; i++)
        cast[i] = args[i];
    TRY(cast[number] = number < count ? build_cast(builder, args[number], bigint, CAST_EXPLICIT)
                                      : build_constant(builder, value_integer(bigint, 1)));
    if (count > 0 && kind != WINDOW_NTILE) {
        TRY(settle_values(builder, name, cast, count));
        out->type = cast[0]->type;
    }
    for (uint32_t i = 0; i < function->max_args; i++)
        TRY(ARRAY_PUSH(builder->arena, &out->args, cast[i], builder->err));
    return true;
}

static const Expr *build_row_offset(const ExprBuilder *builder, FrameUnit unit,
                                    const Expr *offset) {
    if (type_is_number(offset->type) || offset->type.id == TYPE_UNKNOWN)
        return build_cast(builder, offset, type_of(TYPE_INT64), CAST_EXPLICIT);
    error_set(builder->err, builder->position, SQLSTATE_DATATYPE_MISMATCH,
              "argument of %s must be type bigint, not type %s",
              unit == FRAME_ROWS ? "ROWS" : "GROUPS", type_id_name(offset->type.id));
    return NULL;
}

const Expr *build_frame_offset(const ExprBuilder *builder, FrameUnit unit, const Expr *offset,
                               Type key_type) {
    if (unit != FRAME_RANGE) return build_row_offset(builder, unit, offset);
    Type type = offset->type;
    bool is_literal = type.id == TYPE_UNKNOWN;
    if (type_is_integer(key_type) && !placeholder_expect(builder, offset, key_type)) return NULL;
    if (type_is_integer(key_type) && is_whole_number(type))
        return is_literal ? build_cast(builder, offset, type_of(TYPE_INT64), CAST_IMPLICIT)
                          : offset;
    if (key_type.id == TYPE_NUMERIC && (is_literal || type_is_exact(type)))
        return build_numeric_cast(builder, offset);
    if (type_is_float(key_type) && (is_literal || type_is_number(type)))
        return build_cast(builder, offset, type_of(TYPE_FLOAT64), CAST_IMPLICIT);
    bool is_temporal = key_type.id >= TYPE_DATE && key_type.id <= TYPE_INTERVAL;
    if (is_temporal && (is_literal || type.id == TYPE_INTERVAL))
        return build_cast(builder, offset, type_of(TYPE_INTERVAL), CAST_IMPLICIT);

    error_set(builder->err, builder->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
              "RANGE with an offset is not supported for column type %s and offset type %s",
              type_id_name(key_type.id), type_id_name(type.id));
    if (is_temporal || type_is_number(key_type))
        error_hint(builder->err, "Cast the offset to %s.",
                   is_temporal ? "an interval" : "the column's type");
    return NULL;
}
