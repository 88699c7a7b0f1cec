#include "expr/simplify/formula.h"

#include "expr/function.h"

// Each reader leaves `*out` NULL if the expression is no step of a formula.
typedef struct Reader {
    const ExprBuilder *builder;
    const ColumnInfo *columns;
} Reader;

static uint8_t width_of_range(Int128 min, Int128 max) {
    if (min >= INT16_MIN && max <= INT16_MAX) return sizeof(int16_t);
    if (min >= INT32_MIN && max <= INT32_MAX) return sizeof(int32_t);
    return min >= INT64_MIN && max <= INT64_MAX ? sizeof(int64_t) : sizeof(Int128);
}

// Completes `formula` from its arguments.
static bool keep(const Reader *reader, Formula formula, uint32_t arg_count, const Formula **out) {
    formula.width = width_of_range(formula.min, formula.max);
    for (uint32_t i = 0; i < arg_count; i++) {
        const Formula *arg = formula.args[i];
        if (!arg) continue;
        formula.width = MAX(formula.width, arg->width);
        formula.input_width = MAX(formula.input_width, arg->input_width);
        formula.does_work |= arg->does_work;
    }
    const ExprBuilder *builder = reader->builder;
    TRY(formula.args =
            arena_copy(builder->arena, formula.args, arg_count * sizeof(Formula *), builder->err));
    *out = arena_copy(builder->arena, &formula, sizeof formula, builder->err);
    return *out != NULL;
}

static bool constant(const Reader *reader, Int128 number, const Formula **out) {
    return keep(reader, (Formula){.kind = FORMULA_CONSTANT, .min = number, .max = number}, 0, out);
}

static Int128 magnitude(const Formula *formula) {
    return MAX(-formula->min, formula->max);
}

static void bound_by_corners(const Formula *a, const Formula *b, Formula *out) {
    for (unsigned corner = 0; corner < 4; corner++) {
        Int128 x = corner & 1 ? a->max : a->min;
        Int128 y = corner & 2 ? b->max : b->min;
        Int128 value = out->kind == FORMULA_MULTIPLY ? x * y : x / y;
        out->min = corner == 0 ? value : MIN(out->min, value);
        out->max = corner == 0 ? value : MAX(out->max, value);
    }
}

static void set_range(Formula *formula, Int128 min, Int128 max) {
    formula->min = min;
    formula->max = max;
}

static void bound_bitwise(const Formula *a, const Formula *b, Formula *out) {
    Int128 highest = MAX(MAX(a->max, b->max), ~MIN(a->min, b->min));
    Int128 ones = ((Int128)1 << bit_width((uint64_t)highest)) - 1;
    set_range(out, a->min < 0 || b->min < 0 ? ~ones : 0, ones);
}

// The operands fit 64 bits, so nothing here overflows.
static void bound_step(const Formula *a, const Formula *b, Formula *out) {
    Int128 below_divisor = MAX(magnitude(b) - 1, 0);
    switch (out->kind) {
    case FORMULA_ADD: set_range(out, a->min + b->min, a->max + b->max); break;
    case FORMULA_SUBTRACT: set_range(out, a->min - b->max, a->max - b->min); break;
    case FORMULA_ABS: set_range(out, 0, magnitude(a)); break;
    case FORMULA_BITWISE: bound_bitwise(a, b, out); break;
    case FORMULA_MODULO:
        set_range(out, MAX(MIN(a->min, 0), -below_divisor), MIN(MAX(a->max, 0), below_divisor));
        break;
    default:
        if (out->kind == FORMULA_DIVIDE && b->min <= 0 && b->max >= 0)
            set_range(out, -magnitude(a), magnitude(a));
        else
            bound_by_corners(a, b, out);
    }
}

// Either operand may be NULL, for a step that could not be read.
static bool step(const Reader *reader, FormulaKind kind, const Expr *expr, const Formula *a,
                 const Formula *b, const Formula **out) {
    *out = NULL;
    if (!a || !b || !formula_fits(a) || !formula_fits(b)) return true;
    const Formula *args[] = {a, b};
    Formula formula = {.kind = kind, .expr = expr, .args = args, .does_work = true};
    bound_step(a, b, &formula);
    return keep(reader, formula, COUNT_OF(args), out);
}

static bool read_at_scale(const Reader *reader, const Expr *expr, unsigned scale,
                          const Formula **out) {
    const Formula *formula = formula_read(reader->builder, expr, reader->columns);
    TRY(*out = formula);
    if (scale == expr->type.scale) return true;
    const Formula *factor;
    TRY(constant(reader, power_of_ten(scale - expr->type.scale), &factor));
    TRY(step(reader, FORMULA_MULTIPLY, expr, formula, factor, out));
    return !*out || !formula_is_number(formula) || constant(reader, (*out)->min, out);
}

static FormulaKind kind_of_call(const Expr *call) {
    static const struct {
        const char *name;
        FormulaKind kind;
    } kinds[] = {
        {"+", FORMULA_ADD},     {"-", FORMULA_SUBTRACT}, {"*", FORMULA_MULTIPLY},
        {"/", FORMULA_DIVIDE},  {"%", FORMULA_MODULO},   {"mod", FORMULA_MODULO},
        {"abs", FORMULA_ABS},   {"&", FORMULA_BITWISE},  {"|", FORMULA_BITWISE},
        {"#", FORMULA_BITWISE},
    };
    for (uint32_t i = 0; i < call->arg_count; i++)
        if (!type_is_exact(call->args[i]->type)) return FORMULA_INPUT;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(call->function->name, kinds[i].name) == 0) return kinds[i].kind;
    return FORMULA_INPUT;
}

static bool read_call(const Reader *reader, const Expr *call, const Formula **out) {
    FormulaKind kind = kind_of_call(call);
    if (kind == FORMULA_INPUT) return true;
    const Expr *left = call->args[0];
    const Expr *right = call->args[call->arg_count - 1];
    unsigned scale = call->type.scale;
    bool multiplies = kind == FORMULA_MULTIPLY;
    bool rounds = kind == FORMULA_DIVIDE
                      ? call->type.id == TYPE_NUMERIC
                      : multiplies && scale != left->type.scale + right->type.scale;
    if (rounds) return true;

    const Formula *a;
    const Formula *b;
    TRY(read_at_scale(reader, right, multiplies ? right->type.scale : scale, &b));
    if (kind == FORMULA_ABS)
        a = b;
    else if (call->arg_count == 1) // A sign.
        TRY(constant(reader, 0, &a));
    else
        TRY(read_at_scale(reader, left, multiplies ? left->type.scale : scale, &a));
    return step(reader, kind, call, a, b, out);
}

static bool read_cast(const Reader *reader, const Expr *cast, const Formula **out) {
    Type from = cast->args[0]->type;
    if (!type_is_exact(from) || from.scale > cast->type.scale) return true;
    TRY(read_at_scale(reader, cast->args[0], cast->type.scale, out));
    if (!*out || type_width(cast->type) <= sizeof(int64_t)) return true;
    // Not widening to 128 bits is a gain in itself.
    Formula *copy = arena_copy(reader->builder->arena, *out, sizeof **out, reader->builder->err);
    TRY(*out = copy);
    copy->does_work = true;
    return true;
}

static bool read_choice(const Reader *reader, const Expr *choice, const Formula **out) {
    const ExprBuilder *builder = reader->builder;
    Formula formula = {.kind = FORMULA_CHOICE, .expr = choice, .min = INT64_MAX, .max = INT64_MIN};
    TRY(formula.args =
            arena_array(builder->arena, choice->arg_count, sizeof(Formula *), builder->err));
    for (uint32_t i = 0; i < choice->arg_count; i++) {
        if (choice->kind == EXPR_CASE && i % 2 == 0 && i + 1 < choice->arg_count) continue;
        const Formula *arg = formula_read(builder, choice->args[i], reader->columns);
        TRY(formula.args[i] = arg);
        set_range(&formula, MIN(formula.min, arg->min), MAX(formula.max, arg->max));
    }
    return keep(reader, formula, choice->arg_count, out);
}

static bool read_step(const Reader *reader, const Expr *expr, const Formula **out) {
    switch (expr->kind) {
    case EXPR_CALL:
        if (expr->function == &align_scale_function) return read_cast(reader, expr, out);
        return read_call(reader, expr, out);
    case EXPR_CAST: return read_cast(reader, expr, out);
    case EXPR_CASE:
    case EXPR_COALESCE: return read_choice(reader, expr, out);
    default: return true;
    }
}

const Formula *formula_read(const ExprBuilder *builder, const Expr *expr,
                            const ColumnInfo *columns) {
    Reader reader = {builder, columns};
    const Formula *formula = NULL;
    if (!read_step(&reader, expr, &formula)) return NULL;
    Bounds type = bounds_of_type(expr->type);
    if (formula && formula_fits(formula) && formula->min >= type.min && formula->max <= type.max)
        return formula;

    Bounds bounds = expr_bounds(expr, columns);
    bool is_constant = expr->kind == EXPR_CONSTANT;
    Formula leaf = {.kind = is_constant ? FORMULA_CONSTANT : FORMULA_INPUT,
                    .expr = expr,
                    .min = bounds.min,
                    .max = bounds.max,
                    .input_width = is_constant ? 0 : (uint8_t)type_width(expr->type)};
    return keep(&reader, leaf, 0, &formula) ? formula : NULL;
}
