#include "expr/simplify/invert.h"

#include "expr/function.h"

// Each item costs two searches.
enum { MAX_INVERTED_ITEMS = 64 };

// The column under a chain of casts and strict calls whose other arguments are constant, or NULL.
static const Expr *chained_column(const Expr *expr) {
    if (expr->kind == EXPR_COLUMN) return expr;
    bool is_strict_call = expr->kind == EXPR_CALL && !expr->function->body &&
                          !(expr->function->flags & (FUNCTION_HANDLES_NULLS | FUNCTION_VOLATILE));
    if (expr->kind != EXPR_CAST && !is_strict_call) return NULL;
    const Expr *varying = NULL;
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        if (expr->args[i]->kind == EXPR_CONSTANT) continue;
        if (varying) return NULL;
        varying = expr->args[i];
    }
    return varying ? chained_column(varying) : NULL;
}

static bool renumber_column(void *arena, const Expr *node, const Expr **out, Error *err) {
    if (node->kind != EXPR_COLUMN) return true;
    *out = build_column(&(ExprBuilder){.arena = arena, .err = err}, 0, node->type);
    return *out != NULL;
}

static bool is_short_integer(Type type) {
    return type.id != TYPE_BOOL && bounds_of_type(type).has_range &&
           type_width(type) <= sizeof(int64_t);
}

bool conversion_find(const Expr *expr, const ColumnInfo *columns, Arena *arena, Conversion *out,
                     Error *err) {
    *out = (Conversion){0};
    const Expr *column = chained_column(expr);
    if (!column || column == expr || !is_short_integer(column->type) ||
        !is_short_integer(expr->type) || expr_can_fail_within(expr, columns))
        return true;
    Conversion found = {.column = column, .domain = columns[column->column].bounds};
    if (!found.domain.has_range) return true;
    TRY(expr_rewrite(expr, renumber_column, arena, arena, &found.formula, err));
    if (!conversion_image(&found, found.domain.min, found.domain.max).may_be_null) *out = found;
    return true;
}

Bounds conversion_image(const Conversion *conversion, Int128 low, Int128 high) {
    ColumnInfo column = {.type = conversion->column->type,
                         .bounds = {.has_range = true, .min = low, .max = high}};
    return expr_bounds(conversion->formula, &column);
}

// Finds where the domain divides into values that become less than `target` and, from `*out` on,
// values that do not. Returns false if it cannot be shown to divide so.
static bool find_divide(const Conversion *conversion, Int128 target, Int128 *out) {
    Bounds domain = conversion->domain;
    Int128 low = domain.min, high = domain.max + 1;
    while (low < high) {
        Int128 middle = low + (high - low) / 2;
        if (conversion_image(conversion, middle, domain.max).min >= target)
            high = middle;
        else
            low = middle + 1;
    }
    *out = high;
    return high == domain.min || conversion_image(conversion, domain.min, high - 1).max < target;
}

// The values from `first` up to `end` become the constant. Those before become less, and the rest
// more.
typedef struct Preimage {
    Int128 first, end;
} Preimage;

static bool find_preimage(const Conversion *conversion, const Value *constant, Preimage *out) {
    return !constant->is_null && find_divide(conversion, value_as_integer(constant), &out->first) &&
           find_divide(conversion, value_as_integer(constant) + 1, &out->end);
}

static const Expr *compare_column(const ExprBuilder *builder, const Conversion *conversion,
                                  CompareOp op, Int128 number) {
    const Expr *constant = build_constant(builder, value_integer(conversion->column->type, number));
    return constant ? build_compare(builder, op, conversion->column, constant) : NULL;
}

// A divide may lie just beyond the type, so these two name the value before it.
static const Expr *before(const ExprBuilder *builder, const Conversion *conversion, Int128 divide) {
    return divide == conversion->domain.min
               ? compare_column(builder, conversion, COMPARE_LESS, divide)
               : compare_column(builder, conversion, COMPARE_LESS_EQUAL, divide - 1);
}

static const Expr *from(const ExprBuilder *builder, const Conversion *conversion, Int128 divide) {
    return divide == conversion->domain.min
               ? compare_column(builder, conversion, COMPARE_GREATER_EQUAL, divide)
               : compare_column(builder, conversion, COMPARE_GREATER, divide - 1);
}

static const Expr *within(const ExprBuilder *builder, const Conversion *conversion, Preimage span) {
    if (span.end == span.first) return before(builder, conversion, conversion->domain.min);
    if (span.end == span.first + 1)
        return compare_column(builder, conversion, COMPARE_EQUAL, span.first);
    const Expr *ends[] = {from(builder, conversion, span.first),
                          before(builder, conversion, span.end)};
    return ends[0] && ends[1] ? build_junction(builder, EXPR_AND, ends, 2) : NULL;
}

bool conversion_invert(const ExprBuilder *builder, const Conversion *conversion, CompareOp op,
                       const Value *constant, const Expr **out) {
    *out = NULL;
    Preimage span;
    if (!find_preimage(conversion, constant, &span)) return true;
    switch (op) {
    case COMPARE_LESS: *out = before(builder, conversion, span.first); break;
    case COMPARE_LESS_EQUAL: *out = before(builder, conversion, span.end); break;
    case COMPARE_GREATER: *out = from(builder, conversion, span.end); break;
    case COMPARE_GREATER_EQUAL: *out = from(builder, conversion, span.first); break;
    case COMPARE_EQUAL: *out = within(builder, conversion, span); break;
    case COMPARE_NOT_EQUAL:
        if (span.end != span.first + 1) return true;
        *out = compare_column(builder, conversion, op, span.first);
        break;
    default: return true;
    }
    return *out != NULL;
}

// Only where no item stands for several of the column's values.
static bool invert_list(const ExprBuilder *builder, const Conversion *conversion, const Expr *list,
                        const Expr **out) {
    const Expr *items[MAX_INVERTED_ITEMS];
    if (list->arg_count - 1 > MAX_INVERTED_ITEMS) return true;
    uint32_t count = 0;
    for (uint32_t i = 1; i < list->arg_count; i++) {
        Preimage span;
        if (!find_preimage(conversion, &list->args[i]->value, &span) || span.end > span.first + 1)
            return true;
        if (span.end == span.first) continue;
        Value value = value_integer(conversion->column->type, span.first);
        TRY(items[count++] = build_constant(builder, value));
    }
    *out = count > 0 ? build_in(builder, conversion->column, items, count)
                     : before(builder, conversion, conversion->domain.min);
    return *out != NULL;
}

typedef struct Inverter {
    const ExprBuilder *builder;
    const ColumnInfo *columns;
} Inverter;

static bool invert_node(void *context, const Expr *node, const Expr **out, Error *err) {
    const Inverter *inverter = context;
    const ExprBuilder *builder = inverter->builder;
    bool compares = node->kind == EXPR_COMPARE && node->args[1]->kind == EXPR_CONSTANT;
    if (!compares && node->kind != EXPR_IN) return true;
    Conversion conversion;
    TRY(conversion_find(node->args[0], inverter->columns, builder->arena, &conversion, err));
    if (!conversion.column) return true;
    return compares ? conversion_invert(builder, &conversion, node->op, &node->args[1]->value, out)
                    : invert_list(builder, &conversion, node, out);
}

bool invert_comparisons(const ExprBuilder *builder, const ColumnInfo *columns,
                        const Expr **condition) {
    Inverter inverter = {.builder = builder, .columns = columns};
    return expr_rewrite(*condition, invert_node, &inverter, builder->arena, condition,
                        builder->err);
}
