// Expressions as SQL text, for EXPLAIN.
#include <ctype.h>

#include "expr/function.h"
#include "vector/text/text_format.h"

enum { MAX_LISTED_ITEMS = 20 };

static bool is_operator_call(const Expr *expr) {
    return expr->kind == EXPR_CALL && !isalpha((unsigned char)expr->function->name[0]);
}

static bool needs_parentheses(const Expr *expr) {
    switch (expr->kind) {
    case EXPR_COMPARE:
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_NOT:
    case EXPR_IS_NULL:
    case EXPR_IN: return true;
    default: return is_operator_call(expr);
    }
}

static void format_operand(const Expr *expr, const ColumnInfo *columns, Buffer *out) {
    if (expr->written) expr = expr->written;
    if (needs_parentheses(expr)) buffer_append_char(out, '(');
    expr_format(expr, columns, out);
    if (needs_parentheses(expr)) buffer_append_char(out, ')');
}

static void format_text(const String *string, Buffer *out) {
    const char *text = string_text(string);
    for (size_t i = 0; i < string->length; i++) {
        if (text[i] == '\'') buffer_append_char(out, '\'');
        buffer_append_char(out, text[i]);
    }
}

static void format_constant(const Value *value, Buffer *out) {
    if (value->is_null) {
        buffer_append_text(out, "NULL");
    } else if (value->type.id == TYPE_BOOL) {
        buffer_append_text(out, value->as.boolean ? "true" : "false");
    } else if (type_is_number(value->type)) {
        text_format(value->type, &value->as, NULL, out);
    } else {
        buffer_append_char(out, '\'');
        if (type_is_text(value->type) || value->type.id == TYPE_UNKNOWN)
            format_text(&value->as.string, out);
        else
            text_format(value->type, &value->as, NULL, out);
        buffer_append_char(out, '\'');
    }
}

static void format_infix(const Expr *expr, const char *symbol, const ColumnInfo *columns,
                         Buffer *out) {
    if (expr->arg_count == 1) buffer_format(out, "%s ", symbol);
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        if (i > 0) buffer_format(out, " %s ", symbol);
        format_operand(expr->args[i], columns, out);
    }
}

static void format_list(const char *opening, const Expr *const *items, uint32_t count,
                        const ColumnInfo *columns, Buffer *out) {
    buffer_format(out, "%s(", opening);
    for (uint32_t i = 0; i < MIN(count, MAX_LISTED_ITEMS); i++) {
        if (i > 0) buffer_append_text(out, ", ");
        expr_format(items[i], columns, out);
    }
    if (count > MAX_LISTED_ITEMS) buffer_format(out, ", and %u more", count - MAX_LISTED_ITEMS);
    buffer_append_char(out, ')');
}

static void format_case(const Expr *expr, const ColumnInfo *columns, Buffer *out) {
    buffer_append_text(out, "CASE");
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        const char *keyword = i % 2 == 1 ? "THEN" : "WHEN";
        buffer_format(out, " %s ", i + 1 == expr->arg_count ? "ELSE" : keyword);
        expr_format(expr->args[i], columns, out);
    }
    buffer_append_text(out, " END");
}

static void format_column(ColumnId column, const ColumnInfo *columns, Buffer *out) {
    if (columns[column].name)
        buffer_append_text(out, columns[column].name);
    else
        buffer_format(out, "#%u", column);
}

void expr_format(const Expr *expr, const ColumnInfo *columns, Buffer *out) {
    if (expr->written) expr = expr->written;
    switch (expr->kind) {
    case EXPR_COLUMN: format_column(expr->column, columns, out); break;
    case EXPR_CONSTANT: format_constant(&expr->value, out); break;
    case EXPR_CALL:
        if (is_operator_call(expr))
            format_infix(expr, expr->function->name, columns, out);
        else
            format_list(expr->function->name, expr->args, expr->arg_count, columns, out);
        break;
    case EXPR_CAST:
        format_operand(expr->args[0], columns, out);
        buffer_format(out, "::%s", type_name(expr->type).text);
        break;
    case EXPR_COMPARE: format_infix(expr, compare_op_symbol(expr->op), columns, out); break;
    case EXPR_AND: format_infix(expr, "AND", columns, out); break;
    case EXPR_OR: format_infix(expr, "OR", columns, out); break;
    case EXPR_NOT: format_infix(expr, "NOT", columns, out); break;
    case EXPR_IS_NULL:
        format_operand(expr->args[0], columns, out);
        buffer_append_text(out, " IS NULL");
        break;
    case EXPR_IN:
        format_operand(expr->args[0], columns, out);
        format_list(" IN ", expr->args + 1, expr->arg_count - 1, columns, out);
        break;
    case EXPR_CASE: format_case(expr, columns, out); break;
    case EXPR_COALESCE: format_list("COALESCE", expr->args, expr->arg_count, columns, out); break;
    }
}
