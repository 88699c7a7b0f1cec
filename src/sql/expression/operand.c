// What operators apply to: literals, names, CASE, CAST, and whatever is in parentheses.
#include <stdlib.h>

#include "sql/ast_statement.h"
#include "sql/grammar.h"

static bool parse_keyword_constant(Parser *p, AstExpr **out) {
    TRY(parser_new_expr(p, at(p, "null") ? AST_NULL : AST_BOOLEAN, here(p), out));
    (*out)->boolean = at(p, "true");
    advance(p);
    return true;
}

static bool parse_parameter(Parser *p, AstExpr **out) {
    const char *digits = peek(p, 0)->text;
    unsigned long long number = strtoull(digits, NULL, 10);
    if (number > INT32_MAX)
        return FAIL_AT(p->err, here(p), SQLSTATE_UNDEFINED_PARAMETER, "there is no parameter $%s",
                       digits);
    TRY(parser_new_expr(p, AST_PARAMETER, here(p), out));
    (*out)->parameter = (uint32_t)number;
    if (p->statement)
        p->statement->parameter_count = MAX(p->statement->parameter_count, (uint32_t)number);
    advance(p);
    return true;
}

static bool parse_case(Parser *p, AstExpr **out) {
    TRY(parser_new_expr(p, AST_CASE, here(p), out));
    AstExpr *choice = *out, *otherwise;
    advance(p);
    choice->has_operand = !at(p, "when");
    if (choice->has_operand) TRY(parse_argument(p, choice));
    do {
        TRY(expect(p, "when") && parse_argument(p, choice));
        TRY(expect(p, "then") && parse_argument(p, choice));
    } while (at(p, "when"));
    TRY(take(p, "else") ? parse_expr(p, &otherwise)
                        : parser_new_expr(p, AST_NULL, here(p), &otherwise));
    TRY(parser_add_argument(p, choice, otherwise));
    return expect(p, "end");
}

static bool parse_cast(Parser *p, AstExpr **out) {
    int32_t position = here(p);
    bool try_cast = at(p, "try_cast");
    AstType *type;
    advance(p);
    TRY(expect(p, "(") && parse_expr(p, out));
    TRY(expect(p, "as") && parse_type_name(p, &type) && expect(p, ")"));
    TRY(parser_wrap_in_cast(p, type, position, out));
    (*out)->try_cast = try_cast;
    return true;
}

static bool parse_exists(Parser *p, AstExpr **out) {
    TRY(parser_new_expr(p, AST_EXISTS, here(p), out));
    advance(p);
    AstQuery *query;
    TRY(parse_parenthesised_query(p, &query));
    return parser_attach_query(p, *out, query);
}

static bool parse_explicit_row(Parser *p, AstExpr **out) {
    TRY(parser_new_expr(p, AST_ROW, here(p), out));
    TRY(expect(p, "row") && expect(p, "("));
    if (!at(p, ")")) TRY(parse_arguments(p, *out));
    return expect(p, ")");
}

bool parse_query_or_list(Parser *p, AstExpr *parent) {
    TRY(expect(p, "("));
    AstQuery *query;
    if (parser_at_query(p)) {
        TRY(parse_query(p, &query));
    } else {
        AstExpr *first;
        TRY(parse_expr(p, &first));
        if (first->kind != AST_SUBQUERY || !(at(p, ")") || parser_at_query_tail(p))) {
            TRY(parser_add_argument(p, parent, first));
            // (1,) is not the value 1, but IN (1,) is a list.
            bool has_more = parent->kind == AST_IN_LIST ? take_comma(p) : take(p, ",");
            if (has_more) TRY(parse_arguments(p, parent));
            return expect(p, ")");
        }
        query = first->query;
        TRY(parse_query_tail(p, &query));
    }
    TRY(parser_attach_query(p, parent, query));
    return expect(p, ")");
}

static bool parse_parenthesised(Parser *p, AstExpr **out) {
    TRY(parser_new_expr(p, AST_ROW, here(p), out));
    AstExpr *contents = *out;
    TRY(parse_query_or_list(p, contents));
    if (contents->query) contents->kind = AST_SUBQUERY;
    if (contents->args.count == 1) *out = contents->args.items[0];
    (*out)->parenthesised = true;
    return true;
}

// Whether a.b.f() is a call on the column a.b, rather than one in the database a.
static bool names_column_and_function(AstNameList names) {
    if (names.count < 3) return false;
    const char *schema = names.items[names.count - 2].text;
    return strcmp(schema, "pg_catalog") != 0 && strcmp(schema, "public") != 0 &&
           strcmp(schema, "main") != 0;
}

// A column, `table.*`, a call, or a literal after its type's name.
static bool parse_named(Parser *p, AstExpr **out) {
    int32_t position = here(p);
    bool is_function = token_is_name(peek(p, 0), WORD_FUNCTION);
    bool is_column = token_is_name(peek(p, 0), WORD_COLUMN);
    AstNameList names = {0};
    TRY(is_column ? parse_qualified_name(p, WORD_COLUMN, &names)
                  : parse_name_onto(p, WORD_FUNCTION, &names));
    if (at(p, "(") && names_column_and_function(names)) {
        AstName function = names.items[--names.count];
        TRY(parser_new_expr(p, AST_COLUMN, position, out));
        (*out)->names = names;
        return parse_chained_call(p, function, out);
    }
    if (is_function || names.count > 1) {
        if (at_kind(p, TOKEN_STRING)) return parse_named_literal(p, &names, &(AstExprList){0}, out);
        if (at(p, "(")) {
            TRY(parse_call(p, &names, false, out));
            AstExprList modifiers = (*out)->args;
            if (!at_kind(p, TOKEN_STRING) || modifiers.count == 0) return true;
            return parse_named_literal(p, &names, &modifiers, out);
        }
    }
    if (!is_column) return syntax_error(p);
    TRY(parser_new_expr(p, take_both(p, ".", "*") ? AST_STAR : AST_COLUMN, position, out));
    (*out)->names = names;
    return true;
}

static bool parse_all_columns(Parser *p, AstExpr **out) {
    int32_t position = here(p);
    TRY(expect(p, "columns") && expect(p, "(") && parser_enter(p) && parse_star(p, out));
    parser_leave(p);
    return expect(p, ")") && parser_wrap_in_call(p, "columns", position, out);
}

static bool parse_word(Parser *p, AstExpr **out) {
    if (at(p, "null") || at(p, "true") || at(p, "false")) return parse_keyword_constant(p, out);
    if (at(p, "case")) return parse_case(p, out);
    if (at(p, "cast") || at_both(p, "try_cast", "(")) return parse_cast(p, out);
    if (at_both(p, "exists", "(")) return parse_exists(p, out);
    if (at_both(p, "row", "(")) return parse_explicit_row(p, out);
    if (at_both(p, "columns", "(") && token_is(peek(p, 2), "*")) return parse_all_columns(p, out);
    if (at(p, "default"))
        return FAIL_AT(p->err, here(p), SQLSTATE_SYNTAX_ERROR,
                       "DEFAULT is not allowed in this context");
    if (parser_at_special_call(p)) return parse_special_call(p, out);
    if (parser_at_interval_multiple(p)) return parse_interval_multiple(p, out);
    if (parser_at_keyword_literal(p)) return parse_keyword_literal(p, out);
    return parse_named(p, out);
}

// *COLUMNS(...), as a call of that name.
static bool parse_unpacked_columns(Parser *p, AstExpr **out) {
    if (!token_is(peek(p, 2), "(")) return syntax_error(p);
    TRY(expect(p, "*") && parse_word(p, out));
    if ((*out)->kind != AST_CALL) return syntax_error(p);
    (*out)->call->name.text = "*columns";
    return true;
}

static bool parse_plain_operand(Parser *p, AstExpr **out) {
    if (parser_at_constructor(p)) return parse_constructor(p, out);
    switch (peek(p, 0)->kind) {
    case TOKEN_INTEGER: return parse_literal(p, AST_INTEGER, out);
    case TOKEN_DECIMAL: return parse_literal(p, AST_DECIMAL, out);
    case TOKEN_STRING: return parse_literal(p, AST_STRING, out);
    case TOKEN_BIT_STRING: return unsupported(p, "a bit string");
    case TOKEN_PARAMETER: return parse_parameter(p, out);
    case TOKEN_QUOTED_NAME: return parse_named(p, out);
    case TOKEN_WORD: return parse_word(p, out);
    default: break;
    }
    if (at_both(p, "*", "columns")) return parse_unpacked_columns(p, out);
    return at(p, "(") ? parse_parenthesised(p, out) : syntax_error(p);
}

static bool add_period(Parser *p, const AstExpr *period, const char *side, AstExpr *call) {
    if (period->kind != AST_ROW || period->args.count != 2)
        return FAIL_AT(p->err, period->position, SQLSTATE_SYNTAX_ERROR,
                       "wrong number of parameters on %s side of OVERLAPS expression", side);
    return parser_add_argument(p, call, period->args.items[0]) &&
           parser_add_argument(p, call, period->args.items[1]);
}

static bool parse_overlaps(Parser *p, AstExpr **expr) {
    AstExpr *left = *expr, *right;
    TRY(parser_new_call(p, "overlaps", here(p), expr));
    advance(p);
    TRY(at(p, "row") ? parse_explicit_row(p, &right) : parse_parenthesised(p, &right));
    return add_period(p, left, "left", *expr) && add_period(p, right, "right", *expr);
}

bool parse_operand(Parser *p, AstExpr **out) {
    TRY(parse_plain_operand(p, out));
    if ((*out)->kind == AST_ROW && at(p, "overlaps")) return parse_overlaps(p, out);
    TRY(parse_indirection(p, out));
    return !at(p, "glob") || peek(p, 1)->kind != TOKEN_STRING || unsupported(p, "GLOB");
}
