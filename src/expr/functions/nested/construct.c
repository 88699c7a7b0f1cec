// Makes lists, structs and maps from their parts.
#include "expr/functions/hooks.h"
#include "expr/functions/nested/build.h"
#include "expr/functions/nested/list_call.h"

static bool make_list_list(const Call *call, size_t row, ListBuilder *out) {
    for (size_t arg = 0; arg < call->arg_count; arg++)
        list_builder_add(out, call_datum(call, arg, row));
    return true;
}
LIST_KERNEL(make_list)

static bool bind_list(BIND_PARAMETERS) {
    if (count > 0) TRY(build_common_type(builder, args, count, "ARRAY"));
    Type element = count > 0 ? args[0]->type : type_of(TYPE_UNKNOWN);
    return type_list(element, builder->arena, result, builder->err);
}

static bool make_struct(const Call *call) {
    return packed_structs_pack(call->result->type, call->args, call->rows, call->scratch,
                               call->result->values, call->err);
}

static bool settle_struct(const ExprBuilder *builder, const char *const *names, const Expr **args,
                          uint32_t count, Type *result) {
    Field *fields = arena_array(builder->arena, count, sizeof *fields, builder->err);
    TRY(fields);
    for (uint32_t i = 0; i < count; i++) {
        if (args[i]->type.id == TYPE_UNKNOWN)
            TRY(args[i] = build_cast(builder, args[i], type_of(TYPE_TEXT), CAST_IMPLICIT));
        fields[i].type = args[i]->type;
        fields[i].name =
            names ? names[i] : arena_format(builder->arena, builder->err, "f%u", i + 1);
        TRY(fields[i].name);
    }
    return type_struct(fields, count, builder->arena, result, builder->err);
}

static bool bind_row(BIND_PARAMETERS) {
    return settle_struct(builder, NULL, args, count, result);
}

enum { ROW_LIST_VALUE, ROW_ROW };

// clang-format off
const Function constructor_functions[] = {
    [ROW_LIST_VALUE] =
    {.name = "list_value", .signature = "(x any...) -> array", .kernel = make_list,
     .flags = FUNCTION_HANDLES_NULLS, .bind = bind_list,
     .doc = "The list of the arguments, as `ARRAY[...]` and `[...]` give.",
     .example = "list_value(1, NULL, 3)", .result = "{1,NULL,3}"},
    [ROW_ROW] =
    {.name = "row", .signature = "(x any...) -> record", .kernel = make_struct,
     .flags = FUNCTION_HANDLES_NULLS, .bind = bind_row,
     .doc = "A struct whose fields are named `f1`, `f2` and so on.",
     .example = "row(1, 'a')", .result = "(1,a)"},
    {.name = "list_value", .signature = "() -> array", .kernel = make_list,
     .flags = FUNCTION_HANDLES_NULLS, .bind = bind_list,
     .doc = "The empty list.", .example = "list_value()", .result = "{}"},
    {0},
};
// clang-format on

const Expr *build_list(const ExprBuilder *builder, const Expr *const *items, uint32_t count) {
    const Function *function = &constructor_functions[ROW_LIST_VALUE];
    const Expr **args = arena_copy(builder->arena, items, count * sizeof(Expr *), builder->err);
    Type type;
    if (!args || !bind_list(builder, function, args, count, &type)) return NULL;
    return build_bound_call(builder, function, type, args, count);
}

const Expr *build_struct(const ExprBuilder *builder, const char *const *names,
                         const Expr *const *fields, uint32_t count) {
    const Expr **args = arena_copy(builder->arena, fields, count * sizeof(Expr *), builder->err);
    Type type;
    if (!args || !settle_struct(builder, names, args, count, &type)) return NULL;
    return build_bound_call(builder, &constructor_functions[ROW_ROW], type, args, count);
}

const Expr *build_map(const ExprBuilder *builder, const Expr *const *keys,
                      const Expr *const *values, uint32_t count) {
    const Expr *lists[2];
    if (!(lists[0] = build_list(builder, keys, count))) return NULL;
    if (!(lists[1] = build_list(builder, values, count))) return NULL;
    return build_call(builder, "map", lists, 2);
}
