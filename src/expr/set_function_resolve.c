// Finds the set function for a call.
#include "expr/overload.h"
#include "expr/set_function.h"

bool set_function_exists(const char *name) {
    return strcmp(name, "generate_series") == 0;
}

bool set_function_resolve(const ExprBuilder *builder, const char *name, const Expr *const *args,
                          uint32_t count, SetFunctionCall *out) {
    *out = (SetFunctionCall){.function = &generate_series_function, .type = type_of(TYPE_INT32)};
    if (count < 2 || count > 3) {
        overload_error(builder, name, args, count, false);
        return false;
    }
    for (uint32_t i = 0; i < count; i++)
        if (args[i]->type.id == TYPE_INT64) out->type = args[i]->type;
    for (uint32_t i = 0; i < 3; i++) {
        const Expr *arg = i < count ? build_cast(builder, args[i], out->type, CAST_IMPLICIT)
                                    : build_constant(builder, value_integer(out->type, 1));
        TRY(arg && ARRAY_PUSH(builder->arena, &out->args, arg, builder->err));
    }
    return true;
}
