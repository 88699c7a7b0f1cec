// A row with NULLs is unknown if its other fields match some row of the list, and false otherwise.
// So each field is looked up alone, which gives the unknowns, and then each combination of fields
// is, unless one of them is NULL.
#include "plan/bind/expression/row_set.h"

#include "expr/cast/functions.h"
#include "expr/functions/nested/build.h"
#include "vector/order_key.h"
#include "vector/packed.h"

// A shorter list is tested row by row, and so is a wider one, which has too many combinations.
enum { MIN_ROWS = 64, MAX_FIELDS = 4 };

// Whether the cells get the same type from IN as each would from its own comparison with the field.
static bool is_uniform(const Expr *field, const Expr *const *cells, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const Expr *cell = cells[i];
        if (cell->kind != EXPR_CONSTANT || cell->value.is_null) return false;
        bool is_quoted = cell->type.id == TYPE_UNKNOWN;
        if (is_quoted != (cells[0]->type.id == TYPE_UNKNOWN)) return false;
        if (!is_quoted && cell->type.id != field->type.id &&
            !(type_is_exact(cell->type) && type_is_exact(field->type)))
            return false;
    }
    return field->kind != EXPR_CONSTANT && !expr_is_volatile(field);
}

// Gives an EXPR_IN with a constant for each row, or leaves `*out` NULL.
static bool look_up_field(const ExprBuilder *builder, ExprList fields, ExprList cells,
                          uint32_t field, const Expr **out) {
    uint32_t row_count = cells.count / fields.count;
    const Expr **column = arena_buffer(builder->arena, row_count, sizeof(Expr *), builder->err);
    TRY(column);
    for (uint32_t row = 0; row < row_count; row++)
        column[row] = cells.items[row * fields.count + field];
    if (!is_uniform(fields.items[field], column, row_count)) return true;
    const Expr *lookup = build_in(builder, fields.items[field], column, row_count);
    TRY(lookup);
    if (lookup->kind == EXPR_IN && lookup->arg_count == row_count + 1) *out = lookup;
    return true;
}

// The order keys of the list's rows, as values of type `record`. `parts` look up its fields.
static bool make_keys(const ExprBuilder *builder, Type record, const Expr *const *parts,
                      uint32_t count, Vector *out) {
    uint32_t row_count = parts[0]->arg_count - 1;
    String *packed = arena_buffer(builder->arena, row_count, sizeof *packed, builder->err);
    TRY(packed);
    for (uint32_t row = 0; row < row_count; row++) {
        const void *values[MAX_FIELDS];
        for (uint32_t i = 0; i < count; i++)
            values[i] = &parts[i]->args[row + 1]->value.as;
        TRY(packed_struct_make(record, values, builder->arena, &packed[row], builder->err));
    }
    Vector rows = {
        .type = record, .encoding = ENCODING_FLAT, .values = packed, .value_count = row_count};
    return order_keys(&rows, row_count, builder->arena, out, builder->err);
}

static bool look_up_together(const ExprBuilder *builder, const Expr *const *parts, uint32_t count,
                             const Expr **out) {
    const Expr *operands[MAX_FIELDS], *ways[MAX_FIELDS + 1];
    for (uint32_t i = 0; i < count; i++) {
        operands[i] = parts[i]->args[0];
        TRY(ways[i] = build_is_null(builder, operands[i]));
    }
    const Expr *record = build_struct(builder, NULL, operands, count);
    Vector keys;
    TRY(record && make_keys(builder, record->type, parts, count, &keys));
    uint32_t arg_count = parts[0]->arg_count;
    const Expr **args = arena_buffer(builder->arena, arg_count, sizeof(Expr *), builder->err);
    TRY(args && (args[0] = build_order_key(builder, record)));
    for (uint32_t i = 1; i < arg_count; i++) {
        Value key = {.type = keys.type, .as.string = ((const String *)keys.values)[i - 1]};
        TRY(args[i] = build_constant(builder, key));
    }
    Expr lookup = {.kind = EXPR_IN, .type = type_of(TYPE_BOOL)};
    TRY(ways[count] = build_node(builder, lookup, args, arg_count));
    return (*out = build_junction(builder, EXPR_OR, ways, count + 1)) != NULL;
}

bool build_row_set(const ExprBuilder *builder, ExprList fields, ExprList cells, const Expr **out) {
    *out = NULL;
    if (fields.count == 0 || fields.count > MAX_FIELDS || cells.count / fields.count < MIN_ROWS)
        return true;
    const Expr *terms[1 << MAX_FIELDS] = {0};
    for (uint32_t field = 0; field < fields.count; field++) {
        TRY(look_up_field(builder, fields, cells, field, &terms[field]));
        if (!terms[field]) return true;
    }
    uint32_t term_count = fields.count;
    for (uint32_t chosen = (1U << fields.count) - 1; chosen > 0; chosen--) {
        const Expr *parts[MAX_FIELDS];
        uint32_t count = 0;
        for (uint32_t field = 0; field < fields.count; field++)
            if (chosen >> field & 1) parts[count++] = terms[field];
        if (count > 1) TRY(look_up_together(builder, parts, count, &terms[term_count++]));
    }
    return (*out = build_junction(builder, EXPR_AND, terms, term_count)) != NULL;
}
