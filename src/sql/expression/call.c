// Function calls, and the forms that SQL spells with keywords, which become calls here.
#include "sql/grammar.h"

// ---- Ordinary calls

static bool at_argument_name(const Parser *p, bool in_from) {
    const Token *mark = peek(p, 1);
    if (in_from && token_is(mark, "=")) return token_is_name(peek(p, 0), WORD_COLUMN);
    return token_is_name(peek(p, 0), WORD_RESERVED) &&
           (token_is(mark, "=>") || token_is(mark, ":="));
}

static bool parse_call_argument(Parser *p, bool in_from, AstExpr *expr) {
    AstNameList *names = &expr->call->argument_names;
    expr->call->variadic = take(p, "variadic");
    int32_t position = here(p);
    bool named = at_argument_name(p, in_from);
    if (named) {
        TRY(parse_name_onto(p, WORD_RESERVED, names));
        advance(p);
    }
    AstExpr *argument;
    TRY(parser_at_lambda(p) ? parse_lambda(p, &argument) : parse_expr(p, &argument));
    TRY(parser_add_argument(p, expr, argument));
    if (named || names->count == 0) return true;
    return FAIL_AT(p->err, position, SQLSTATE_SYNTAX_ERROR,
                   "positional argument cannot follow named argument");
}

static void take_null_treatment(Parser *p, AstCall *call) {
    if (call->ignore_nulls || call->respect_nulls) return;
    call->ignore_nulls = take_both(p, "ignore", "nulls");
    call->respect_nulls = !call->ignore_nulls && take_both(p, "respect", "nulls");
}

static bool parse_call_arguments(Parser *p, bool in_from, AstExpr *expr) {
    AstCall *call = expr->call;
    call->star = (!at_both(p, "*", "columns") && take(p, "*")) ||
                 (at(p, ")") && strcmp(call->name.text, "count") == 0);
    if (call->star || at(p, ")")) return true;
    call->distinct = !take(p, "all") && take(p, "distinct");
    do {
        TRY(parse_call_argument(p, in_from, expr));
    } while (!call->variadic && take_comma(p));
    TRY(parse_order_by(p, &call->order_by, &expr->height));
    take_null_treatment(p, call);
    return true;
}

static bool parse_within_group(Parser *p, AstExpr *expr) {
    AstCall *call = expr->call;
    const char *conflict = NULL;
    if (call->variadic) conflict = "VARIADIC";
    if (call->distinct) conflict = "DISTINCT";
    if (call->order_by.count > 0) conflict = "multiple ORDER BY clauses";
    if (conflict)
        return FAIL_AT(p->err, here(p), SQLSTATE_SYNTAX_ERROR, "cannot use %s with WITHIN GROUP",
                       conflict);
    call->within_group = true;
    TRY(expect(p, "within") && expect(p, "group") && expect(p, "("));
    if (!at(p, "order")) return syntax_error(p);
    return parse_order_by(p, &call->order_by, &expr->height) && expect(p, ")");
}

static bool parse_aggregate_clauses(Parser *p, AstExpr *expr) {
    if (at(p, "within")) TRY(parse_within_group(p, expr));
    if (take(p, "filter")) {
        TRY(expect(p, "("));
        take(p, "where"); // DuckDB does without it.
        TRY(parse_expr_under(p, &expr->height, &expr->call->filter) && expect(p, ")"));
    }
    take_null_treatment(p, expr->call);
    return !take(p, "over") || parse_over(p, expr);
}

bool parse_call(Parser *p, const AstNameList *name, bool in_from, AstExpr **out) {
    int32_t position = name->items[0].position;
    if (name->count > 2)
        return FAIL_AT(p->err, position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "a database name before a function is not supported yet");
    TRY(parser_new_call(p, NULL, position, out));
    AstExpr *expr = *out;
    expr->call->name = name->items[name->count - 1];
    if (name->count == 2) expr->call->schema = name->items[0];
    TRY(expect(p, "(") && parse_call_arguments(p, in_from, expr) && expect(p, ")"));
    return in_from || parse_aggregate_clauses(p, expr);
}

// ---- Forms with their own syntax. Each rule reads what is between the parentheses.

static bool parse_nullif(Parser *p, AstExpr *call) {
    return parse_argument(p, call) && expect(p, ",") && parse_argument(p, call);
}

static bool parse_extract(Parser *p, AstExpr *call) {
    if (!at_kind(p, TOKEN_STRING) && !token_is_name(peek(p, 0), WORD_PLAIN)) return syntax_error(p);
    AstExpr *field;
    TRY(parse_literal(p, AST_STRING, &field) && parser_add_argument(p, call, field));
    return expect(p, "from") && parse_argument(p, call);
}

static bool parse_position(Parser *p, AstExpr *call) {
    AstExpr *needle, *haystack;
    TRY(parse_restricted_expr(p, &needle) && expect(p, "in"));
    TRY(parse_restricted_expr(p, &haystack));
    return parser_add_argument(p, call, haystack) && parser_add_argument(p, call, needle);
}

static bool parse_substring(Parser *p, AstExpr *call) {
    TRY(parse_argument(p, call));
    if (take(p, ",")) return parse_arguments(p, call);
    if (take(p, "similar"))
        return parse_argument(p, call) && expect(p, "escape") && parse_argument(p, call);
    if (take(p, "from"))
        return parse_argument(p, call) && (!take(p, "for") || parse_argument(p, call));
    if (!take(p, "for")) return true;

    AstExpr *start, *length;
    TRY(parse_expr(p, &length));
    if (take(p, "from")) {
        TRY(parse_expr(p, &start));
    } else {
        // Without the cast, a length in quotes would choose the form that takes a pattern.
        AstType *integer;
        TRY(parser_new_type(p, "int4", length->position, &integer));
        TRY(parser_wrap_in_cast(p, integer, length->position, &length));
        TRY(parser_new_literal(p, AST_INTEGER, call->position, "1", &start));
    }
    return parser_add_argument(p, call, start) && parser_add_argument(p, call, length);
}

static bool parse_overlay(Parser *p, AstExpr *call) {
    TRY(parse_argument(p, call));
    if (take(p, ",")) return parse_arguments(p, call);
    if (!take(p, "placing")) return true;
    TRY(parse_argument(p, call) && expect(p, "from") && parse_argument(p, call));
    return !take(p, "for") || parse_argument(p, call);
}

static bool parse_trim(Parser *p, AstExpr *call) {
    const char *name = "btrim";
    if (take(p, "leading")) {
        name = "ltrim";
    } else if (take(p, "trailing")) {
        name = "rtrim";
    } else {
        take(p, "both");
    }
    call->call->name.text = call->call->name.spelling = name;
    if (take(p, "from")) return parse_arguments(p, call);

    AstExpr *first;
    TRY(parse_expr(p, &first));
    if (take(p, "from")) return parse_arguments(p, call) && parser_add_argument(p, call, first);
    TRY(parser_add_argument(p, call, first));
    return !take(p, ",") || parse_arguments(p, call);
}

static bool parse_grouping(Parser *p, AstExpr *call) {
    call->kind = AST_GROUPING;
    call->call = NULL;
    return parse_arguments(p, call);
}

static const char *normal_form(const Parser *p) {
    if (at(p, "nfc")) return "NFC";
    if (at(p, "nfd")) return "NFD";
    if (at(p, "nfkc")) return "NFKC";
    return at(p, "nfkd") ? "NFKD" : NULL;
}

bool parser_at_normal_form(const Parser *p) {
    return normal_form(p) != NULL;
}

bool parse_normal_form(Parser *p, AstExpr *call) {
    if (!parser_at_normal_form(p)) return syntax_error(p);
    AstExpr *form;
    TRY(parser_new_literal(p, AST_STRING, here(p), normal_form(p), &form));
    advance(p);
    return parser_add_argument(p, call, form);
}

static bool parse_normalize(Parser *p, AstExpr *call) {
    return parse_argument(p, call) && (!take(p, ",") || parse_normal_form(p, call));
}

static bool parse_precision(Parser *p, AstExpr *call) {
    if (!at_kind(p, TOKEN_INTEGER)) return syntax_error(p);
    AstExpr *digits;
    return parse_literal(p, AST_INTEGER, &digits) && parser_add_argument(p, call, digits);
}

static bool parse_no_arguments(Parser *p, AstExpr *call) {
    UNUSED(call);
    return at(p, ")") || syntax_error(p);
}

typedef struct SpecialCall {
    const char *keyword;
    bool (*parse)(Parser *p, AstExpr *call); // NULL if it takes no parentheses.
    bool stands_alone;                       // It is a call even without them.
    const char *unsupported;                 // The name of the feature.
} SpecialCall;

static const SpecialCall special_calls[] = {
    {"coalesce", parse_arguments},
    {"greatest", parse_arguments},
    {"least", parse_arguments},
    {"nullif", parse_nullif},
    {"extract", parse_extract},
    {"position", parse_position},
    {"substring", parse_substring},
    {"overlay", parse_overlay},
    {"trim", parse_trim},
    {"current_time", parse_precision, .stands_alone = true},
    {"current_timestamp", parse_precision, .stands_alone = true},
    {"localtime", parse_precision, .stands_alone = true},
    {"localtimestamp", parse_precision, .stands_alone = true},
    {"current_schema", parse_no_arguments, .stands_alone = true},
    {"current_catalog", .stands_alone = true},
    {"current_date", parse_no_arguments, .stands_alone = true},
    {"current_role", .stands_alone = true},
    {"current_user", .stands_alone = true},
    {"session_user", .stands_alone = true},
    {"user", .stands_alone = true},
    {"grouping", parse_grouping},
    {"normalize", parse_normalize},
    {"treat", .unsupported = "TREAT"},
    {"xmlconcat", .unsupported = "XML"},
    {"xmlelement", .unsupported = "XML"},
    {"xmlexists", .unsupported = "XML"},
    {"xmlforest", .unsupported = "XML"},
    {"xmlparse", .unsupported = "XML"},
    {"xmlpi", .unsupported = "XML"},
    {"xmlroot", .unsupported = "XML"},
    {"xmlserialize", .unsupported = "XML"},
    {"xmltable", .unsupported = "XML"},
};

static const SpecialCall *find_special_call(const Parser *p) {
    if (peek(p, 0)->word_class == WORD_PLAIN) return NULL;
    for (size_t i = 0; i < COUNT_OF(special_calls); i++) {
        const SpecialCall *form = &special_calls[i];
        if (at(p, form->keyword) && (form->stands_alone || token_is(peek(p, 1), "("))) return form;
    }
    return NULL;
}

bool parser_at_special_call(const Parser *p) {
    return find_special_call(p) || at_both(p, "collation", "for");
}

bool parse_special_call(Parser *p, AstExpr **out) {
    const SpecialCall *form = find_special_call(p);
    if (!form) return unsupported(p, "COLLATION FOR");
    if (form->unsupported) return unsupported(p, form->unsupported);
    TRY(parser_new_call(p, form->keyword, here(p), out));
    advance(p);
    if (!form->parse || !take(p, "(")) return true;
    return form->parse(p, *out) && expect(p, ")");
}
