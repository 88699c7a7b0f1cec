// The parts that the grammar's rules are made of: errors, names, and nodes of bounded height.
#include "sql/grammar.h"

bool parser_start(Parser *p, const char *text, size_t length) {
    TRY(lexer_init(&p->lexer, text, length, p->arena, p->err));
    for (unsigned i = 0; i < LOOKAHEAD_TOKENS; i++)
        advance(p);
    return true;
}

bool token_is_any(const Token *token, const char *const *texts) {
    for (; *texts; texts++)
        if (token_is(token, *texts)) return true;
    return false;
}

bool token_ends_list(const Token *token) {
    static const char *const enders[] = {
        ")",     "]",     "}",      ";",      "select", "from",      "into",
        "where", "group", "having", "window", "union",  "intersect", "except",
        "order", "limit", "offset", "fetch",  "for",    "returning", NULL};
    return token->kind == TOKEN_END || token_is_any(token, enders);
}

void parser_report_syntax(Parser *p) {
    const Token *token = peek(p, 0);
    if (token->kind == TOKEN_ERROR) {
        *p->err = p->lexer.error;
    } else if (token->kind == TOKEN_END) {
        error_set(p->err, token->position, SQLSTATE_SYNTAX_ERROR, "syntax error at end of input");
    } else {
        error_set(p->err, token->position, SQLSTATE_SYNTAX_ERROR,
                  "syntax error at or near \"%.*s\"",
                  (int)MIN(token->end - token->start, QUOTED_IN_ERROR_BYTES), token->start);
    }
}

AstName take_string_as_name(Parser *p) {
    AstName name = {.quoted = true, .position = here(p)};
    name.text = name.spelling = take_text(p);
    return name;
}

bool parse_name(Parser *p, WordClass word_class, AstName *out) {
    const Token *token = peek(p, 0);
    if (!token_is_name(token, word_class)) return syntax_error(p);
    *out = (AstName){.text = token->text,
                     .spelling = token->spelling,
                     .quoted = token->kind == TOKEN_QUOTED_NAME,
                     .position = token->position};
    advance(p);
    return true;
}

bool parse_name_onto(Parser *p, WordClass word_class, AstNameList *list) {
    AstName name;
    TRY(parse_name(p, word_class, &name));
    return ARRAY_PUSH(p->arena, list, name, p->err);
}

bool parse_names(Parser *p, WordClass word_class, AstNameList *out) {
    do {
        TRY(parse_name_onto(p, word_class, out));
    } while (take(p, ","));
    return true;
}

bool parse_name_list(Parser *p, AstNameList *out) {
    TRY(expect(p, "("));
    do {
        TRY(parse_name_onto(p, WORD_COLUMN, out));
    } while (take_comma(p));
    return expect(p, ")");
}

// Leaves a `.*` for the caller.
bool parse_qualified_name(Parser *p, WordClass first_class, AstNameList *out) {
    TRY(parse_name_onto(p, first_class, out));
    while (!at_both(p, ".", "*") && take(p, "."))
        TRY(parse_name_onto(p, WORD_RESERVED, out));
    return true;
}

bool parser_join_names(Parser *p, const AstNameList *names, AstName *out) {
    *out = names->items[0];
    if (names->count == 1) return true;
    Buffer joined = buffer_new(p->arena);
    for (uint32_t i = 0; i < names->count; i++)
        buffer_format(&joined, "%s%s", i ? "." : "", names->items[i].text);
    out->text = out->spelling = buffer_text(&joined, p->err);
    return out->text != NULL;
}

bool parse_int32(Parser *p, int32_t *out) {
    if (!at_kind(p, TOKEN_INTEGER)) return syntax_error(p);
    int64_t value = 0;
    for (const char *digit = peek(p, 0)->text; *digit; digit++) {
        value = value * 10 + (*digit - '0');
        if (value > INT32_MAX) return syntax_error(p);
    }
    *out = (int32_t)value;
    advance(p);
    return true;
}

bool parse_signed_number(Parser *p, const char **out) {
    bool negative = !take(p, "+") && take(p, "-");
    if (!at_kind(p, TOKEN_INTEGER) && !at_kind(p, TOKEN_DECIMAL)) return syntax_error(p);
    *out = arena_format(p->arena, p->err, "%s%s", negative ? "-" : "", take_text(p));
    return *out != NULL;
}

static bool fail_too_deep(Parser *p) {
    error_set(p->err, here(p), SQLSTATE_STATEMENT_TOO_COMPLEX,
              "statement is nested more than %d levels deep", SQL_MAX_DEPTH);
    error_hint(p->err, "Each operator or join in a chain counts as a level.");
    return false;
}

bool parser_enter(Parser *p) {
    return ++p->depth <= SQL_MAX_DEPTH || fail_too_deep(p);
}

bool parser_raise(Parser *p, uint16_t *height, uint32_t child_height) {
    if (child_height >= SQL_MAX_DEPTH) return fail_too_deep(p);
    *height = (uint16_t)MAX(*height, child_height + 1);
    return true;
}

bool parser_new_expr(Parser *p, AstExprKind kind, int32_t position, AstExpr **out) {
    *out = arena_alloc(p->arena, sizeof **out, p->err);
    TRY(*out);
    (*out)->kind = kind;
    (*out)->position = position;
    (*out)->height = 1;
    return true;
}

bool parser_new_literal(Parser *p, AstExprKind kind, int32_t position, const char *text,
                        AstExpr **out) {
    TRY(parser_new_expr(p, kind, position, out));
    (*out)->text = text;
    return true;
}

bool parse_literal(Parser *p, AstExprKind kind, AstExpr **out) {
    int32_t position = here(p);
    return parser_new_literal(p, kind, position, take_text(p), out);
}

bool parser_new_column(Parser *p, AstName name, int32_t position, AstExpr **out) {
    TRY(parser_new_expr(p, AST_COLUMN, position, out));
    return ARRAY_PUSH(p->arena, &(*out)->names, name, p->err);
}

bool parser_new_call(Parser *p, const char *name, int32_t position, AstExpr **out) {
    AstCall *call = arena_alloc(p->arena, sizeof *call, p->err);
    TRY(call);
    call->name = fixed_name(name, position);
    TRY(parser_new_expr(p, AST_CALL, position, out));
    (*out)->call = call;
    return true;
}

bool parser_new_type(Parser *p, const char *name, int32_t position, AstType **out) {
    *out = arena_alloc(p->arena, sizeof **out, p->err);
    TRY(*out);
    **out = (AstType){.name = name, .position = position, .height = 1};
    return true;
}

bool parser_new_table(Parser *p, AstTableKind kind, int32_t position, AstTable **out) {
    *out = arena_alloc(p->arena, sizeof **out, p->err);
    TRY(*out);
    (*out)->kind = kind;
    (*out)->position = position;
    (*out)->height = 1;
    return true;
}

bool parser_add_argument(Parser *p, AstExpr *parent, AstExpr *argument) {
    TRY(parser_raise(p, &parent->height, argument->height));
    return ARRAY_PUSH(p->arena, &parent->args, argument, p->err);
}

bool parser_attach_query(Parser *p, AstExpr *parent, AstQuery *query) {
    parent->query = query;
    return parser_raise(p, &parent->height, query->height);
}

bool parser_wrap(Parser *p, AstExprKind kind, int32_t position, AstExpr **expr) {
    AstExpr *argument = *expr;
    TRY(parser_new_expr(p, kind, position, expr));
    return parser_add_argument(p, *expr, argument);
}

bool parser_wrap_in_call(Parser *p, const char *name, int32_t position, AstExpr **expr) {
    AstExpr *argument = *expr;
    TRY(parser_new_call(p, name, position, expr));
    return parser_add_argument(p, *expr, argument);
}

bool parser_wrap_in_cast(Parser *p, AstType *type, int32_t position, AstExpr **expr) {
    TRY(parser_wrap(p, AST_CAST, position, expr));
    (*expr)->type = type;
    return parser_raise(p, &(*expr)->height, type->height);
}
