// A formula runs wholly in one type, its lane, because converting between steps costs as much as a
// step does.
#include "expr/simplify/narrow.h"

#include "expr/functions/number/unchecked.h"
#include "expr/simplify/formula.h"

// Larger expressions stay as they are: a part that is no formula is read again for each part that
// encloses it, and narrowing adds nodes.
enum { MAX_NARROWED_HEIGHT = 32, MAX_NARROWED_DESCENDANTS = 1000 };

static bool rewrite_node(void *context, const Expr *node, const Expr **out, Error *err);

static bool is_small(const Expr *expr) {
    return expr->height <= MAX_NARROWED_HEIGHT && expr->descendants <= MAX_NARROWED_DESCENDANTS;
}

static const Expr *rewrite(const Narrower *narrower, const Expr *expr) {
    const ExprBuilder *builder = &narrower->builder;
    bool ok =
        expr_rewrite(expr, rewrite_node, (void *)narrower, builder->arena, &expr, builder->err);
    return ok ? expr : NULL;
}

static unsigned lane_width(const Narrower *narrower, const Formula *formula) {
    if (narrower->reuses_inputs) return formula->width;
    return MAX(formula->width, MIN(formula->input_width, sizeof(int64_t)));
}

static Type lane_of_width(unsigned width) {
    if (width == sizeof(int16_t)) return type_of(TYPE_INT16);
    return type_of(width == sizeof(int32_t) ? TYPE_INT32 : TYPE_INT64);
}

static const Expr *resize(const Narrower *narrower, const Expr *expr, Type type) {
    if (!expr || type_equal(expr->type, type)) return expr;
    return build_bound_call(&narrower->builder, &resize_function, type, &expr, 1);
}

static bool fits_half(const Formula *formula) {
    return formula->min >= INT32_MIN && formula->max <= INT32_MAX;
}

// NULL if the step is left to SQL's own operator for the lane.
static const Function *unchecked_function(const Formula *step, Type lane) {
    const Formula *a = step->args[0];
    const Formula *b = step->args[1];
    bool may_be_zero = b->min <= 0 && b->max >= 0;
    bool has_halves = lane.id == TYPE_INT64 && fits_half(a) && fits_half(b);
    switch (step->kind) {
    case FORMULA_ADD: return &unchecked_functions[UNCHECKED_ADD];
    case FORMULA_SUBTRACT: return &unchecked_functions[UNCHECKED_SUBTRACT];
    case FORMULA_MULTIPLY:
        return &unchecked_functions[has_halves ? UNCHECKED_MULTIPLY_HALVES : UNCHECKED_MULTIPLY];
    case FORMULA_ABS: return &unchecked_functions[UNCHECKED_ABS];
    case FORMULA_DIVIDE: return may_be_zero ? NULL : &unchecked_divide_function;
    case FORMULA_MODULO: return may_be_zero ? NULL : &unchecked_modulo_function;
    default: return NULL;
    }
}

static const Expr *in_lane(const Narrower *narrower, const Formula *formula, Type lane);

static const Expr *step_in_lane(const Narrower *narrower, const Formula *step, Type lane) {
    const Expr *args[2];
    uint32_t count = step->kind == FORMULA_ABS ? 1 : 2;
    for (uint32_t i = 0; i < count; i++) {
        args[i] = in_lane(narrower, step->args[i], lane);
        if (!args[i]) return NULL;
    }
    const Function *function = unchecked_function(step, lane);
    if (function) return build_bound_call(&narrower->builder, function, lane, args, count);
    return build_call(&narrower->builder, step->expr->function->name, args, count);
}

// `node` over its formulas in the lane. An argument without a formula keeps its type.
static const Expr *node_in_lane(const Narrower *narrower, Expr node, const Formula *const *formulas,
                                Type lane) {
    const ExprBuilder *builder = &narrower->builder;
    const Expr **args = arena_array(builder->arena, node.arg_count, sizeof(Expr *), builder->err);
    if (!args) return NULL;
    for (uint32_t i = 0; i < node.arg_count; i++) {
        args[i] =
            formulas[i] ? in_lane(narrower, formulas[i], lane) : rewrite(narrower, node.args[i]);
        if (!args[i]) return NULL;
    }
    return build_node(builder, node, args, node.arg_count);
}

static const Expr *in_lane(const Narrower *narrower, const Formula *formula, Type lane) {
    if (formula->kind == FORMULA_INPUT)
        return resize(narrower, rewrite(narrower, formula->expr), lane);
    if (formula->kind == FORMULA_CONSTANT) {
        bool is_null = !formula_is_number(formula);
        return build_constant(&narrower->builder,
                              is_null ? value_null(lane) : value_integer(lane, formula->min));
    }
    if (formula->kind != FORMULA_CHOICE) return step_in_lane(narrower, formula, lane);
    Expr choice = *formula->expr;
    choice.type = lane;
    return node_in_lane(narrower, choice, formula->args, lane);
}

static bool is_remainder_test(const Expr *test, const Formula *const *sides) {
    if (test->kind != EXPR_COMPARE || (test->op != COMPARE_EQUAL && test->op != COMPARE_NOT_EQUAL))
        return false;
    if (sides[0]->kind != FORMULA_MODULO || !formula_is_number(sides[1])) return false;
    const Formula *divisor = sides[0]->args[1];
    Int128 remainder = sides[1]->min;
    return formula_is_number(divisor) &&
           MAX(remainder, -remainder) < MAX(divisor->min, -divisor->min);
}

static const Expr *test_remainder(const Narrower *narrower, const Expr *test,
                                  const Formula *const *sides, Type lane) {
    const Expr *args[] = {in_lane(narrower, sides[0]->args[0], lane),
                          in_lane(narrower, sides[0]->args[1], lane),
                          in_lane(narrower, sides[1], lane)};
    if (!args[0] || !args[1] || !args[2]) return NULL;
    const Function *function =
        test->op == COMPARE_EQUAL ? &remainder_is_function : &remainder_is_not_function;
    return build_bound_call(&narrower->builder, function, test->type, args, COUNT_OF(args));
}

// Whether the node does the same with its arguments' stored integers as with the arguments.
static bool takes_any_lane(const Expr *node) {
    if (node->arg_count == 0 || !type_is_exact(node->args[0]->type)) return false;
    if (node->kind == EXPR_CAST) return type_is_float(node->type) && node->args[0]->type.scale == 0;
    return node->kind == EXPR_COMPARE || node->kind == EXPR_IN;
}

static bool narrow_arguments(const Narrower *narrower, const Expr *node, const Expr **out) {
    const ExprBuilder *builder = &narrower->builder;
    const Formula **args =
        arena_array(builder->arena, node->arg_count, sizeof(Formula *), builder->err);
    TRY(args);
    unsigned width = 0;
    bool pays = narrower->reuses_inputs;
    for (uint32_t i = 0; i < node->arg_count; i++) {
        TRY(args[i] = formula_read(builder, node->args[i], narrower->columns));
        if (!formula_fits(args[i])) return true;
        width = MAX(width, lane_width(narrower, args[i]));
        pays |= args[i]->does_work;
    }
    if (!pays) return true;
    Type lane = lane_of_width(width);
    *out = is_remainder_test(node, args) ? test_remainder(narrower, node, args, lane)
                                         : node_in_lane(narrower, *node, args, lane);
    return *out != NULL;
}

// Whether the formula says more than that `node` is its own input.
static bool has_steps(const Formula *formula) {
    return formula->does_work && formula->kind != FORMULA_INPUT && formula_fits(formula);
}

// Widening the inputs is no dearer than widening the result, and other formulas may share them.
static const Expr *as_type(const Narrower *narrower, const Formula *formula, Type type) {
    Type lane = lane_of_width(MAX(lane_width(narrower, formula), type_width(type)));
    return resize(narrower, in_lane(narrower, formula, lane), type);
}

static bool note_written(const Narrower *narrower, const Expr *written, const Expr **expr) {
    Expr *copy = arena_copy(narrower->builder.arena, *expr, sizeof **expr, narrower->builder.err);
    TRY(*expr = copy);
    copy->written = written;
    return true;
}

static bool rewrite_node(void *context, const Expr *node, const Expr **out, Error *err) {
    UNUSED(err);
    const Narrower *narrower = context;
    if (node->arg_count == 0 || !is_small(node)) return true;
    if (takes_any_lane(node)) {
        TRY(narrow_arguments(narrower, node, out));
    } else if (type_is_exact(node->type)) {
        const Formula *formula = formula_read(&narrower->builder, node, narrower->columns);
        TRY(formula);
        if (has_steps(formula)) TRY(*out = as_type(narrower, formula, node->type));
    }
    return !*out || note_written(narrower, node, out);
}

bool narrow_expr(const Narrower *narrower, const Expr **expr) {
    // Narrowing a part can make it a few times higher, which must not break the limits.
    if ((*expr)->height > EXPR_MAX_HEIGHT / 2 || (*expr)->descendants > EXPR_MAX_DESCENDANTS / 8)
        return true;
    *expr = rewrite(narrower, *expr);
    return *expr != NULL;
}

bool narrow_aggregate(const Narrower *narrower, AggregateCall *call) {
    if (call->arg_count == 0) return true;
    const ExprBuilder *builder = &narrower->builder;
    const Expr *written = call->args[0];
    const Expr **args =
        arena_copy(builder->arena, call->args, call->arg_count * sizeof(Expr *), builder->err);
    TRY(call->args = args);
    bool adds = strcmp(call->name, "sum") == 0 || strcmp(call->name, "avg") == 0;
    Type type = type_numeric(NUMERIC_MAX_DIGITS_64, written->type.scale);
    if (adds && type_storage(written->type) == STORAGE_I128 && type.scale <= type.precision &&
        is_small(written)) {
        const Formula *formula = formula_read(builder, written, narrower->columns);
        TRY(formula);
        if (has_steps(formula) && MAX(-formula->min, formula->max) <= bounds_of_type(type).max) {
            call->arg_type = type;
            TRY(args[0] = as_type(narrower, formula, type));
            return note_written(narrower, written, &args[0]);
        }
    }
    for (uint32_t i = 0; i < call->arg_count; i++)
        TRY(narrow_expr(narrower, &args[i]));
    return true;
}
