// Prefix, infix and postfix operators, by precedence climbing.
#include "sql/grammar.h"

// Loosest first.
typedef enum Level {
    LEVEL_NONE,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_IS,
    LEVEL_COMPARE,
    LEVEL_MATCH, // BETWEEN, IN, LIKE
    LEVEL_OTHER, // Every symbol without a level of its own.
    LEVEL_ADD,
    LEVEL_MULTIPLY,
    LEVEL_POWER,
    LEVEL_TIME_ZONE,
    LEVEL_COLLATE,
    LEVEL_SIGN,
    LEVEL_CAST,
} Level;

typedef enum Context { CONTEXT_ANY, CONTEXT_RESTRICTED, CONTEXT_SELECT_LIST } Context;

// An operator that follows an operand.
typedef struct Infix {
    Level level;
    Context context; // For its right operand.
    int32_t position;
    bool negated;
} Infix;

static bool parse_above(Parser *p, Level floor, Context context, AstExpr **out);

// DuckDB's spellings of PostgreSQL's operators.
static const char *standard_symbol(const char *symbol) {
    if (!strcmp(symbol, "==")) return "=";
    return !strcmp(symbol, "**") ? "^" : symbol;
}

static Level symbol_level(const char *spelling) {
    const char *symbol = standard_symbol(spelling);
    if (!strcmp(symbol, "//")) return LEVEL_MULTIPLY;
    if (symbol[1] != '\0') {
        bool compares = !strcmp(symbol, "<=") || !strcmp(symbol, ">=") || !strcmp(symbol, "<>");
        return compares ? LEVEL_COMPARE : LEVEL_OTHER;
    }
    if (strchr("<>=", symbol[0])) return LEVEL_COMPARE;
    if (strchr("+-", symbol[0])) return LEVEL_ADD;
    if (strchr("*/%", symbol[0])) return LEVEL_MULTIPLY;
    return symbol[0] == '^' ? LEVEL_POWER : LEVEL_OTHER;
}

static Level keyword_level(const Parser *p) {
    static const char *const matchers[] = {"between", "in", "like", "ilike", "similar", NULL};
    if (at(p, "or")) return LEVEL_OR;
    if (at(p, "and")) return LEVEL_AND;
    if (at(p, "is") || at(p, "isnull") || at(p, "notnull")) return LEVEL_IS;
    if (at(p, "similar") && !token_is(peek(p, 1), "to")) return LEVEL_NONE; // In SUBSTRING.
    if (token_is_any(peek(p, at(p, "not") ? 1 : 0), matchers)) return LEVEL_MATCH;
    if (at(p, "at")) return LEVEL_TIME_ZONE;
    return at(p, "collate") ? LEVEL_COLLATE : LEVEL_NONE;
}

// The level of the operator at the cursor, if one stands there.
static Level infix_level(const Parser *p, Context context) {
    if (at_kind(p, TOKEN_OPERATOR)) return symbol_level(peek(p, 0)->text);
    if (at(p, "::")) return LEVEL_CAST;
    if (!at_kind(p, TOKEN_WORD)) return LEVEL_NONE;
    if (at_both(p, "operator", "(")) return LEVEL_OTHER;
    if (context == CONTEXT_RESTRICTED) return at(p, "is") ? LEVEL_IS : LEVEL_NONE;
    if (context == CONTEXT_SELECT_LIST && !keyword_needs_as(peek(p, 0)->text) &&
        token_ends_item(peek(p, 1)))
        return LEVEL_NONE;
    return keyword_level(p);
}

// Comparisons and their like do not chain: `a < b < c` is an error.
static bool refuse_chain(Parser *p, const Infix *infix) {
    bool chains = infix->level < LEVEL_IS || infix->level > LEVEL_MATCH;
    return chains || infix_level(p, infix->context) != infix->level || syntax_error(p);
}

static bool parse_right_operand(Parser *p, const Infix *infix, AstExpr *parent) {
    AstExpr *right;
    TRY(parse_above(p, infix->level, infix->context, &right));
    TRY(refuse_chain(p, infix));
    return parser_add_argument(p, parent, right);
}

// A symbol, or OPERATOR(pg_catalog.symbol).
static bool parse_symbol(Parser *p, const char **out) {
    bool spelt_out = take_both(p, "operator", "(");
    if (spelt_out && !take_both(p, "pg_catalog", ".") && token_is(peek(p, 1), "."))
        return unsupported(p, "an operator outside pg_catalog");
    if (!at_kind(p, TOKEN_OPERATOR)) return syntax_error(p);
    *out = standard_symbol(take_text(p));
    return !spelt_out || expect(p, ")");
}

static bool at_quantifier(const Parser *p, const Infix *infix) {
    return infix->context != CONTEXT_RESTRICTED && (at(p, "any") || at(p, "some") || at(p, "all"));
}

// Turns an operator that has its left operand into `left operator ANY (query or array)`.
static bool parse_quantified(Parser *p, AstExpr *comparison) {
    bool all = at(p, "all");
    advance(p);
    TRY(parse_query_or_list(p, comparison));
    if (comparison->query) {
        comparison->kind = all ? AST_ALL : AST_ANY;
        return true;
    }
    comparison->kind = all ? AST_ALL_ELEMENTS : AST_ANY_ELEMENT;
    if (comparison->args.count == 2) return true;
    return FAIL_AT(p->err, comparison->args.items[2]->position, SQLSTATE_SYNTAX_ERROR,
                   "ANY and ALL take one array or one query, not a list");
}

static bool parse_binary(Parser *p, const Infix *infix, AstExpr **expr) {
    TRY(parser_wrap(p, AST_OPERATOR, infix->position, expr));
    TRY(parse_symbol(p, &(*expr)->text));
    if (at_quantifier(p, infix)) return parse_quantified(p, *expr);
    return parse_right_operand(p, infix, *expr);
}

static bool parse_connective(Parser *p, const Infix *infix, AstExpr **expr) {
    AstExprKind kind = infix->level == LEVEL_AND ? AST_AND : AST_OR;
    advance(p);
    if ((*expr)->kind != kind) TRY(parser_wrap(p, kind, infix->position, expr));
    return parse_right_operand(p, infix, *expr);
}

static bool parse_is_test(Parser *p, const Infix *infix, AstExprKind *kind) {
    if (take(p, "distinct")) {
        *kind = AST_IS_DISTINCT;
        return expect(p, "from");
    }
    if (at(p, "document")) return unsupported(p, "IS DOCUMENT");
    if (infix->context == CONTEXT_RESTRICTED) return syntax_error(p);
    if (take(p, "true")) {
        *kind = AST_IS_TRUE;
    } else if (take(p, "false")) {
        *kind = AST_IS_FALSE;
    } else if (take(p, "unknown")) {
        *kind = AST_IS_UNKNOWN;
    } else {
        return expect(p, "null");
    }
    return true;
}

static bool parse_is_normalized(Parser *p, const Infix *infix, AstExpr **expr) {
    TRY(parser_wrap_in_call(p, "is_normalized", infix->position, expr));
    if (parser_at_normal_form(p)) TRY(parse_normal_form(p, *expr));
    TRY(expect(p, "normalized"));
    return !infix->negated || parser_wrap(p, AST_NOT, infix->position, expr);
}

static bool parse_is(Parser *p, Infix *infix, AstExpr **expr) {
    bool is_one_word = !at(p, "is");
    infix->negated = at(p, "notnull") || at_both(p, "is", "not");
    if (!take_both(p, "is", "not")) advance(p);
    if (!is_one_word && (at(p, "normalized") || parser_at_normal_form(p)))
        return parse_is_normalized(p, infix, expr);

    TRY(parser_wrap(p, AST_IS_NULL, infix->position, expr));
    AstExpr *test = *expr;
    test->negated = infix->negated;
    if (is_one_word) return true;
    TRY(parse_is_test(p, infix, &test->kind));
    return test->kind != AST_IS_DISTINCT || parse_right_operand(p, infix, test);
}

static bool parse_between(Parser *p, const Infix *infix, AstExpr **expr) {
    TRY(parser_wrap(p, AST_BETWEEN, infix->position, expr));
    AstExpr *between = *expr, *low;
    between->negated = infix->negated;
    between->symmetric = !take(p, "asymmetric") && take(p, "symmetric");
    TRY(parse_restricted_expr(p, &low));
    TRY(parser_add_argument(p, between, low));
    TRY(expect(p, "and"));
    return parse_right_operand(p, infix, between);
}

static bool parse_in(Parser *p, const Infix *infix, AstExpr **expr) {
    TRY(parser_wrap(p, AST_IN_LIST, infix->position, expr));
    AstExpr *in = *expr;
    if (at(p, "[") || at_kind(p, TOKEN_PARAMETER) || token_is_name(peek(p, 0), WORD_COLUMN)) {
        AstExpr *list;
        TRY(parse_operand(p, &list) && parser_add_argument(p, in, list));
        in->kind = AST_ANY_ELEMENT;
    } else {
        TRY(parse_query_or_list(p, in));
        if (!in->query) {
            in->negated = infix->negated;
            return true;
        }
        in->kind = AST_ANY;
    }
    in->text = "=";
    return !infix->negated || parser_wrap(p, AST_NOT, infix->position, expr);
}

static bool parse_pattern(Parser *p, const Infix *infix, AstExpr **out) {
    return parse_above(p, infix->level, infix->context, out) && refuse_chain(p, infix);
}

static bool parse_like(Parser *p, const Infix *infix, const char *symbol, AstExpr **expr) {
    TRY(parser_wrap(p, AST_OPERATOR, infix->position, expr));
    (*expr)->text = symbol;
    if (at_quantifier(p, infix)) return parse_quantified(p, *expr);
    AstExpr *pattern;
    TRY(parse_pattern(p, infix, &pattern));
    if (take(p, "escape")) {
        TRY(parser_wrap_in_call(p, "like_escape", infix->position, &pattern));
        TRY(parse_right_operand(p, infix, pattern));
    }
    return parser_add_argument(p, *expr, pattern);
}

static bool parse_similar(Parser *p, const Infix *infix, AstExpr **expr) {
    TRY(parser_wrap(p, AST_OPERATOR, infix->position, expr));
    (*expr)->text = infix->negated ? "!~" : "~";
    AstExpr *pattern;
    TRY(expect(p, "similar") && expect(p, "to") && parse_pattern(p, infix, &pattern));
    TRY(parser_wrap_in_call(p, "similar_to_escape", infix->position, &pattern));
    if (take(p, "escape")) TRY(parse_right_operand(p, infix, pattern));
    return parser_add_argument(p, *expr, pattern);
}

static bool parse_match(Parser *p, Infix *infix, AstExpr **expr) {
    infix->negated = take(p, "not");
    if (take(p, "between")) return parse_between(p, infix, expr);
    if (take(p, "in")) return parse_in(p, infix, expr);
    if (take(p, "like")) return parse_like(p, infix, infix->negated ? "!~~" : "~~", expr);
    if (take(p, "ilike")) return parse_like(p, infix, infix->negated ? "!~~*" : "~~*", expr);
    return parse_similar(p, infix, expr);
}

static bool parse_time_zone(Parser *p, const Infix *infix, AstExpr **expr) {
    AstExpr *moment = *expr;
    TRY(expect(p, "at") && expect(p, "time") && expect(p, "zone"));
    TRY(parser_new_call(p, "timezone", infix->position, expr));
    TRY(parse_right_operand(p, infix, *expr));
    return parser_add_argument(p, *expr, moment);
}

// Text always compares by bytes, so the collations that say so leave no node.
static bool parse_collate(Parser *p, const Infix *infix, AstExpr **expr) {
    advance(p);
    AstName name;
    TRY(parse_name(p, take_both(p, "pg_catalog", ".") ? WORD_RESERVED : WORD_COLUMN, &name));
    if (!strcmp(name.text, "C") || !strcmp(name.text, "POSIX") || !strcmp(name.text, "default"))
        return true;
    TRY(parser_wrap(p, AST_COLLATE, infix->position, expr));
    (*expr)->text = name.text;
    return true;
}

static bool parse_cast_suffix(Parser *p, const Infix *infix, AstExpr **expr) {
    advance(p);
    AstType *type;
    TRY(parse_type_name(p, &type));
    return parser_wrap_in_cast(p, type, infix->position, expr);
}

static bool parse_infix(Parser *p, Infix *infix, AstExpr **expr) {
    switch (infix->level) {
    case LEVEL_OR:
    case LEVEL_AND: return parse_connective(p, infix, expr);
    case LEVEL_IS: return parse_is(p, infix, expr);
    case LEVEL_MATCH: return parse_match(p, infix, expr);
    case LEVEL_TIME_ZONE: return parse_time_zone(p, infix, expr);
    case LEVEL_COLLATE: return parse_collate(p, infix, expr);
    case LEVEL_CAST: return parse_cast_suffix(p, infix, expr);
    default: return parse_binary(p, infix, expr);
    }
}

// The sign joins the literal, so that -2147483648 is an integer although 2147483648 is not.
static bool negate_literal(Parser *p, int32_t position, AstExpr *literal) {
    const char *text = literal->text;
    literal->position = position;
    literal->text = text[0] == '-' ? text + 1 : arena_format(p->arena, p->err, "-%s", text);
    return literal->text != NULL;
}

static bool parse_prefixed(Parser *p, Context context, AstExpr **out) {
    int32_t position = here(p);
    if (context != CONTEXT_RESTRICTED && take(p, "not")) {
        TRY(parse_above(p, LEVEL_NOT, context, out));
        return parser_wrap(p, AST_NOT, position, out);
    }
    Level level = infix_level(p, CONTEXT_RESTRICTED);
    if (level != LEVEL_ADD && level != LEVEL_OTHER) return parse_operand(p, out);

    const char *symbol;
    bool is_minus = at(p, "-");
    TRY(parse_symbol(p, &symbol));
    TRY(parse_above(p, level == LEVEL_ADD ? LEVEL_SIGN : LEVEL_OTHER, context, out));
    if (is_minus && ((*out)->kind == AST_INTEGER || (*out)->kind == AST_DECIMAL))
        return negate_literal(p, position, *out);
    TRY(parser_wrap(p, AST_OPERATOR, position, out));
    (*out)->text = symbol;
    return true;
}

// Reads an expression whose operators all bind more tightly than `floor`.
static bool parse_above(Parser *p, Level floor, Context context, AstExpr **out) {
    Context inner = context == CONTEXT_SELECT_LIST ? CONTEXT_ANY : context;
    TRY(parser_enter(p));
    TRY(parse_prefixed(p, inner, out));
    for (;;) {
        Infix infix = {.level = infix_level(p, context), .context = inner, .position = here(p)};
        if (infix.level <= floor) break;
        TRY(parse_infix(p, &infix, out));
    }
    parser_leave(p);
    return true;
}

static bool parse_whole(Parser *p, Context context, AstExpr **out) {
    bool outer = p->label_may_follow;
    p->label_may_follow = context == CONTEXT_SELECT_LIST;
    TRY(parse_above(p, LEVEL_NONE, context, out));
    p->label_may_follow = outer;
    return true;
}

bool parse_expr(Parser *p, AstExpr **out) {
    return parse_whole(p, CONTEXT_ANY, out);
}

bool parse_select_expr(Parser *p, AstExpr **out) {
    return parse_whole(p, CONTEXT_SELECT_LIST, out);
}

bool parse_restricted_expr(Parser *p, AstExpr **out) {
    return parse_whole(p, CONTEXT_RESTRICTED, out);
}

bool parse_argument(Parser *p, AstExpr *parent) {
    AstExpr *argument;
    TRY(parse_expr(p, &argument));
    return parser_add_argument(p, parent, argument);
}

bool parse_arguments(Parser *p, AstExpr *parent) {
    return parse_exprs_under(p, &parent->height, &parent->args);
}

bool parse_expr_under(Parser *p, uint16_t *height, AstExpr **out) {
    return parse_expr(p, out) && parser_raise(p, height, (*out)->height);
}

bool parse_exprs_under(Parser *p, uint16_t *height, AstExprList *out) {
    do {
        AstExpr *expr;
        TRY(parse_expr_under(p, height, &expr) && ARRAY_PUSH(p->arena, out, expr, p->err));
    } while (take_comma(p));
    return true;
}
