#include "expr/aggregates/recipe.h"

#include "expr/simplify/simplify.h"

// The arguments, and then the keys.
static const Expr *expr_at(const AggregateRequest *request, uint32_t index) {
    ExprList args = request->args;
    return index < args.count ? args.items[index] : request->keys.items[index - args.count];
}

static const Expr *stand_in(const ExprBuilder *builder, const AggregateRequest *request,
                            uint32_t index) {
    const Expr *expr = expr_at(request, index);
    if (expr->kind == EXPR_CONSTANT) return expr;
    uint32_t first_equal = 0;
    while (!expr_equal(expr_at(request, first_equal), expr))
        first_equal++;
    return build_column(builder, first_equal, expr->type);
}

static bool keep(const ExprBuilder *builder, AggregateRecipe recipe, AggregateCall *call) {
    call->recipe = arena_copy(builder->arena, &recipe, sizeof recipe, builder->err);
    return call->recipe != NULL;
}

bool recipe_note_request(const ExprBuilder *builder, const AggregateRequest *request,
                         AggregateCall *call) {
    Arena *arena = builder->arena;
    Error *err = builder->err;
    uint32_t arg_count = request->args.count, key_count = request->keys.count;
    const Expr **exprs =
        (const Expr **)arena_array(arena, arg_count + key_count, sizeof(Expr *), err);
    TRY(exprs);
    for (uint32_t i = 0; i < arg_count + key_count; i++)
        TRY(exprs[i] = stand_in(builder, request, i));
    if (call->parameter && arg_count > 0) { // The last argument may have been folded into it.
        const Expr *folded;
        TRY(expr_simplify(request->args.items[arg_count - 1], arena, &folded, err));
        if (folded->kind == EXPR_CONSTANT) exprs[arg_count - 1] = folded;
    }

    AggregateRequest kept = *request;
    kept.args = (ExprList){exprs, arg_count};
    kept.keys = (ExprList){exprs + arg_count, key_count};
    if (key_count > 0)
        TRY(kept.order = arena_copy(arena, request->order, key_count * sizeof *kept.order, err));
    return arena_keep_text(arena, &kept.name, err) &&
           keep(builder, (AggregateRecipe){RECIPE_REQUEST, kept}, call);
}

bool recipe_note_half(const ExprBuilder *builder, RecipeStep step, const AggregateCall *whole,
                      AggregateCall *half) {
    return keep(builder, (AggregateRecipe){step, .whole = whole->recipe, whole->arg_type}, half);
}

bool recipe_follow(const ExprBuilder *builder, const AggregateRecipe *recipe, AggregateCall *out) {
    if (recipe->step == RECIPE_REQUEST) return build_aggregate_call(builder, &recipe->request, out);
    AggregateCall whole;
    TRY(recipe_follow(builder, recipe->whole, &whole));
    whole.arg_type = recipe->whole_arg_type;
    TRY(build_partial_aggregate(builder, &whole, out));
    if (recipe->step == RECIPE_PARTIAL) return true;
    const Expr *partial = build_column(builder, 0, out->type);
    return partial && build_combining_aggregate(builder, &whole, partial, out);
}
