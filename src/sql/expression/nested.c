// Expressions that build arrays, structs and maps, and those that take them apart.
#include "sql/grammar.h"

// ---- Lambdas and list comprehensions

static bool wrap_in_lambda(Parser *p, AstNameList parameters, int32_t position, AstExpr **body) {
    TRY(parser_wrap(p, AST_LAMBDA, position, body));
    (*body)->names = parameters;
    return true;
}

bool parser_at_lambda(const Parser *p) {
    return at(p, "lambda") && token_is_name(peek(p, 1), WORD_COLUMN) &&
           (token_is(peek(p, 2), ":") || token_is(peek(p, 2), ","));
}

bool parse_lambda(Parser *p, AstExpr **out) {
    int32_t position = here(p);
    AstNameList parameters = {0};
    advance(p);
    TRY(parse_names(p, WORD_COLUMN, &parameters) && expect(p, ":") && parse_expr(p, out));
    return wrap_in_lambda(p, parameters, position, out);
}

// Replaces `*list` with function(list, lambda parameters: body).
static bool apply_to_list(Parser *p, const char *function, AstNameList parameters, AstExpr *body,
                          int32_t position, AstExpr **list) {
    TRY(wrap_in_lambda(p, parameters, body->position, &body));
    return parser_wrap_in_call(p, function, position, list) && parser_add_argument(p, *list, body);
}

// What follows `[element FOR`.
static bool parse_comprehension(Parser *p, AstExpr *element, int32_t position, AstExpr **out) {
    AstNameList parameters = {0};
    TRY(parse_names(p, WORD_COLUMN, &parameters) && expect(p, "in") && parse_expr(p, out));
    if (at(p, "if") && parameters.count > 1)
        return unsupported(p, "IF in a list comprehension with an index");
    if (take(p, "if")) {
        AstExpr *condition;
        TRY(parse_expr(p, &condition));
        TRY(apply_to_list(p, "list_filter", parameters, condition, position, out));
    }
    return apply_to_list(p, "list_transform", parameters, element, position, out) && expect(p, "]");
}

// ---- Constructors

static bool parse_elements(Parser *p, bool bare, int32_t position, AstExpr **out) {
    TRY(expect(p, "[") && parser_new_expr(p, AST_ARRAY, position, out));
    AstExpr *array = *out;
    array->bare_brackets = bare;
    if (take(p, "]")) return true;
    TRY(parse_arguments(p, array));
    if (bare && array->args.count == 1 && take(p, "for"))
        return parse_comprehension(p, array->args.items[0], position, out);
    return expect(p, "]");
}

// The brackets within ARRAY[[1], [2]] are PostgreSQL's too.
static void claim_inner_brackets(AstExpr *array) {
    for (uint32_t i = 0; i < array->args.count; i++) {
        AstExpr *element = array->args.items[i];
        if (!element->bare_brackets) continue;
        element->bare_brackets = false;
        claim_inner_brackets(element);
    }
}

static bool parse_array(Parser *p, AstExpr **out) {
    int32_t position = here(p);
    advance(p);
    if (at(p, "(")) {
        AstQuery *query;
        TRY(parser_new_expr(p, AST_ARRAY_QUERY, position, out));
        return parse_parenthesised_query(p, &query) && parser_attach_query(p, *out, query);
    }
    TRY(parse_elements(p, false, position, out));
    claim_inner_brackets(*out);
    return true;
}

static bool parse_field_name(Parser *p, AstNameList *names) {
    if (!at_kind(p, TOKEN_STRING)) return parse_name_onto(p, WORD_RESERVED, names);
    AstName name = take_string_as_name(p);
    return ARRAY_PUSH(p->arena, names, name, p->err);
}

static bool parse_braces(Parser *p, AstExpr **out) {
    bool is_map = at(p, "map");
    TRY(parser_new_expr(p, is_map ? AST_MAP : AST_STRUCT, here(p), out));
    take(p, "map");
    TRY(expect(p, "{"));
    if (is_map && take(p, "}")) return true;
    do {
        TRY(is_map ? parse_argument(p, *out) : parse_field_name(p, &(*out)->names));
        TRY(expect(p, ":") && parse_argument(p, *out));
    } while (take_comma(p));
    return expect(p, "}");
}

bool parser_at_constructor(const Parser *p) {
    return at(p, "array") || at(p, "[") || at(p, "{") || at_both(p, "map", "{");
}

bool parse_constructor(Parser *p, AstExpr **out) {
    if (at(p, "array")) return parse_array(p, out);
    return at(p, "[") ? parse_elements(p, true, here(p), out) : parse_braces(p, out);
}

// ---- Subscripts and fields

static bool parse_subscript(Parser *p, AstExpr **expr) {
    TRY(parser_wrap(p, AST_SUBSCRIPT, (*expr)->position, expr));
    AstExpr *subscript = *expr;
    bool has_low = !at(p, ":");
    if (has_low) TRY(parse_argument(p, subscript));
    if (take(p, ":")) {
        subscript->kind = AST_SLICE;
        subscript->has_low = has_low;
        subscript->has_high = !at(p, "]");
        if (subscript->has_high) TRY(parse_argument(p, subscript));
        if (at(p, ":")) return unsupported(p, "a slice with a step");
    }
    return expect(p, "]");
}

bool parse_chained_call(Parser *p, AstName name, AstExpr **expr) {
    AstExpr *first = *expr;
    TRY(parse_call(p, &(AstNameList){.items = &name, .count = 1}, false, expr));
    AstExprList *args = &(*expr)->args;
    TRY(parser_add_argument(p, *expr, first));
    memmove((void *)(args->items + 1), (void *)args->items, (args->count - 1) * sizeof(AstExpr *));
    args->items[0] = first;
    (*expr)->call->star = false; // As count() has it.
    return true;
}

bool parse_indirection(Parser *p, AstExpr **expr) {
    while ((*expr)->kind != AST_STAR) {
        if (take(p, "[")) {
            TRY(parse_subscript(p, expr));
        } else if (take_both(p, ".", "*")) {
            return parser_wrap(p, AST_ALL_FIELDS, (*expr)->position, expr);
        } else if (token_is(peek(p, 2), "(") && take(p, ".")) {
            AstName name;
            TRY(parse_name(p, WORD_RESERVED, &name) && parse_chained_call(p, name, expr));
        } else if (take(p, ".")) {
            TRY(parser_wrap(p, AST_FIELD, (*expr)->position, expr));
            TRY(parse_name_onto(p, WORD_RESERVED, &(*expr)->names));
        } else {
            break;
        }
    }
    return true;
}
