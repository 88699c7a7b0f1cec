// What the files of the parser share. The parser descends recursively, looks a few tokens ahead
// and never backs up, so its time is linear in the text. Rules name keywords (in lower case) and
// symbols by their text: `at` tests for one, `take` consumes it if it is there, and `expect`
// insists.
#pragma once

#include "sql/ast.h"
#include "sql/lexer/lexer.h"

enum { LOOKAHEAD_TOKENS = 8 };

typedef struct Parser {
    Lexer lexer;
    Token tokens[LOOKAHEAD_TOKENS]; // A ring that starts at `current`.
    unsigned current;
    const char *taken_end;          // Of the token before it, in the text.
    unsigned depth;                 // Of the rules that are running.
    bool label_may_follow;          // The innermost expression is a whole item of a select list.
    struct AstStatement *statement; // The one in hand.
    Arena *arena;
    Error *err;
} Parser;

// ---- Tokens (grammar.c)

MUST_USE bool parser_start(Parser *p, const char *text, size_t length);

// The result is valid until the parser advances.
static inline const Token *peek(const Parser *p, unsigned ahead) {
    return &p->tokens[(p->current + ahead) % LOOKAHEAD_TOKENS];
}

static inline void advance(Parser *p) {
    p->taken_end = peek(p, 0)->end;
    p->tokens[p->current] = lexer_next(&p->lexer);
    p->current = (p->current + 1) % LOOKAHEAD_TOKENS;
}

static inline int32_t here(const Parser *p) {
    return peek(p, 0)->position;
}

static inline bool token_is(const Token *token, const char *text) {
    bool is_syntax = token->kind == TOKEN_WORD || token->kind == TOKEN_PUNCTUATION ||
                     token->kind == TOKEN_OPERATOR;
    return is_syntax && token->text[0] == text[0] && strcmp(token->text, text) == 0;
}

// `texts` ends with NULL.
bool token_is_any(const Token *token, const char *const *texts);

// Whether the token can name what words of that class can.
static inline bool token_is_name(const Token *token, WordClass word_class) {
    if (token->kind != TOKEN_WORD) return token->kind == TOKEN_QUOTED_NAME;
    return word_class == WORD_RESERVED || token->word_class == WORD_PLAIN ||
           token->word_class == word_class;
}

static inline bool at(const Parser *p, const char *text) {
    return token_is(peek(p, 0), text);
}

static inline bool at_kind(const Parser *p, TokenKind kind) {
    return peek(p, 0)->kind == kind;
}

static inline bool at_both(const Parser *p, const char *first, const char *second) {
    return at(p, first) && token_is(peek(p, 1), second);
}

static inline bool take(Parser *p, const char *text) {
    if (!at(p, text)) return false;
    advance(p);
    return true;
}

static inline bool take_both(Parser *p, const char *first, const char *second) {
    return at_both(p, first, second) && take(p, first) && take(p, second);
}

static inline const char *take_text(Parser *p) {
    const char *text = peek(p, 0)->text;
    advance(p);
    return text;
}

// Whether the token closes a bracket or starts a clause.
bool token_ends_list(const Token *token);

static inline bool token_ends_item(const Token *token) {
    return token_is(token, ",") || token_ends_list(token);
}

static inline bool token_ends_statement(const Token *token) {
    return token->kind == TOKEN_END || token_is(token, ";");
}

static inline bool token_is_comma_or_close(const Token *token) {
    return token_is(token, ",") || token_is(token, ")");
}

// Takes a comma, and says whether an item follows. As in DuckDB, a list may end with a comma.
static inline bool take_comma(Parser *p) {
    return take(p, ",") && !token_ends_list(peek(p, 0));
}

void parser_report_syntax(Parser *p);

// These two fail at the current token.
static inline bool syntax_error(Parser *p) {
    parser_report_syntax(p);
    return false;
}

static inline bool unsupported(Parser *p, const char *feature) {
    return FAIL_AT(p->err, here(p), SQLSTATE_FEATURE_NOT_SUPPORTED, "%s is not supported yet",
                   feature);
}

MUST_USE static inline bool expect(Parser *p, const char *text) {
    return take(p, text) || syntax_error(p);
}

// ---- Names and numbers (grammar.c)

// A name that the grammar supplies.
static inline AstName fixed_name(const char *text, int32_t position) {
    return (AstName){.text = text, .spelling = text, .position = position};
}

// The current token, which is a string.
AstName take_string_as_name(Parser *p);
MUST_USE bool parse_name(Parser *p, WordClass word_class, AstName *out);
MUST_USE bool parse_name_onto(Parser *p, WordClass word_class, AstNameList *list);
MUST_USE bool parse_names(Parser *p, WordClass word_class, AstNameList *out);           // a, b
MUST_USE bool parse_name_list(Parser *p, AstNameList *out);                             // (a, b)
MUST_USE bool parse_qualified_name(Parser *p, WordClass first_class, AstNameList *out); // a.b
MUST_USE bool parser_join_names(Parser *p, const AstNameList *names, AstName *out);
MUST_USE bool parse_int32(Parser *p, int32_t *out);
MUST_USE bool parse_signed_number(Parser *p, const char **out);

// ---- Nodes and their depth (grammar.c)

// Every cycle of rules passes through one that calls these.
MUST_USE bool parser_enter(Parser *p);
static inline void parser_leave(Parser *p) {
    p->depth--;
}

// Makes a node higher than one of its children.
MUST_USE bool parser_raise(Parser *p, uint16_t *height, uint32_t child_height);

MUST_USE bool parser_new_expr(Parser *p, AstExprKind kind, int32_t position, AstExpr **out);
MUST_USE bool parser_new_literal(Parser *p, AstExprKind kind, int32_t position, const char *text,
                                 AstExpr **out);
// The same, with the text and the position of the current token, which it takes.
MUST_USE bool parse_literal(Parser *p, AstExprKind kind, AstExpr **out);
MUST_USE bool parser_new_column(Parser *p, AstName name, int32_t position, AstExpr **out);
MUST_USE bool parser_new_call(Parser *p, const char *name, int32_t position, AstExpr **out);
MUST_USE bool parser_new_type(Parser *p, const char *name, int32_t position, AstType **out);
MUST_USE bool parser_new_table(Parser *p, AstTableKind kind, int32_t position, AstTable **out);
MUST_USE bool parser_add_argument(Parser *p, AstExpr *parent, AstExpr *argument);
MUST_USE bool parser_attach_query(Parser *p, AstExpr *parent, AstQuery *query);

// These replace `*expr` with a node that has it as the first argument.
MUST_USE bool parser_wrap(Parser *p, AstExprKind kind, int32_t position, AstExpr **expr);
MUST_USE bool parser_wrap_in_call(Parser *p, const char *name, int32_t position, AstExpr **expr);
MUST_USE bool parser_wrap_in_cast(Parser *p, AstType *type, int32_t position, AstExpr **expr);

// ---- Operators (expression/operator.c)

MUST_USE bool parse_expr(Parser *p, AstExpr **out);
MUST_USE bool parse_select_expr(Parser *p, AstExpr **out); // Stops at a keyword used as a label.
MUST_USE bool parse_restricted_expr(Parser *p, AstExpr **out); // Stops at AND, IN and their like.
MUST_USE bool parse_argument(Parser *p, AstExpr *parent);
MUST_USE bool parse_arguments(Parser *p, AstExpr *parent); // a, b

// These read one expression, or a list, for a node of that height.
MUST_USE bool parse_expr_under(Parser *p, uint16_t *height, AstExpr **out);
MUST_USE bool parse_exprs_under(Parser *p, uint16_t *height, AstExprList *out);

// ---- Operands (expression/operand.c)

MUST_USE bool parse_operand(Parser *p, AstExpr **out);

// Reads (query) into the parent's `query`, or (a, b) onto its arguments.
MUST_USE bool parse_query_or_list(Parser *p, AstExpr *parent);

// ---- Arrays, structs and maps (expression/nested.c)

bool parser_at_constructor(const Parser *p);
MUST_USE bool parse_constructor(Parser *p, AstExpr **out);
bool parser_at_lambda(const Parser *p);
MUST_USE bool parse_lambda(Parser *p, AstExpr **out);

// Reads the (y) of x.name(y), and puts name(x, y) in the place of `*expr`, which is x.
MUST_USE bool parse_chained_call(Parser *p, AstName name, AstExpr **expr);

// Wraps `*expr` in the subscripts and fields that follow it.
MUST_USE bool parse_indirection(Parser *p, AstExpr **expr);

// ---- Windows (expression/window.c). These read what follows the keyword.

MUST_USE bool parse_over(Parser *p, AstExpr *call);
MUST_USE bool parse_window_clause(Parser *p, AstQuery *query);

// ---- Calls (expression/call.c)

// Reads what follows a function's name.
MUST_USE bool parse_call(Parser *p, const AstNameList *name, bool in_from, AstExpr **out);
bool parser_at_special_call(const Parser *p);
MUST_USE bool parse_special_call(Parser *p, AstExpr **out);

// Adds NFC, NFD, NFKC or NFKD to the call's arguments, as a string.
bool parser_at_normal_form(const Parser *p);
MUST_USE bool parse_normal_form(Parser *p, AstExpr *call);

// ---- Types (expression/type.c, expression/interval.c)

MUST_USE bool parse_type_name(Parser *p, AstType **out);
bool parser_at_keyword_literal(const Parser *p); // TIMESTAMP '...', INTERVAL '...' and their like.
MUST_USE bool parse_keyword_literal(Parser *p, AstExpr **out);

bool parser_at_interval_multiple(const Parser *p);
MUST_USE bool parse_interval_multiple(Parser *p, AstExpr **out);

// Reads the string of `name '...'` or `name(modifiers) '...'`.
MUST_USE bool parse_named_literal(Parser *p, const AstNameList *name, const AstExprList *modifiers,
                                  AstExpr **out);

// ---- Queries (query/query.c, query/select.c, query/from.c)

// At a query that does not start with a parenthesis.
bool parser_at_query(const Parser *p);
MUST_USE bool parse_query(Parser *p, AstQuery **out);
MUST_USE bool parse_parenthesised_query(Parser *p, AstQuery **out);

// Only what follows `((query)` shows whether the outer parenthesis holds a query too. A rule that
// has read the inner one as an operand or a table finishes the outer one with these.
bool parser_at_query_tail(const Parser *p);
MUST_USE bool parse_query_tail(Parser *p, AstQuery **query);

// [ASC | DESC] [NULLS FIRST | NULLS LAST]
void take_sort_direction(Parser *p, AstSortKey *key);
// Reads ORDER BY, if it is there, for a node of that height.
MUST_USE bool parse_order_by(Parser *p, AstSortList *out, uint16_t *height);

MUST_USE bool parse_search_and_cycle(Parser *p, AstCte *cte);

MUST_USE bool parse_select(Parser *p, AstQuery *query);
MUST_USE bool parser_select_all_columns(Parser *p, AstQuery *query); // Adds `*` to its list.
// SELECT * FROM table: the first fills an empty query in, and the second makes one.
MUST_USE bool parser_select_table(Parser *p, AstTable *table, AstQuery *query);
MUST_USE bool parser_select_from(Parser *p, AstTable *table, AstQuery **out);
// These two are for a node of that height.
MUST_USE bool parse_select_items(Parser *p, uint16_t *height, AstSelectList *out);
MUST_USE bool parse_from_list(Parser *p, uint16_t *height, AstTableList *from);

MUST_USE bool parse_star(Parser *p, AstExpr **out); // `*`, with EXCLUDE and its like.

// DuckDB's `alias: ...`, if it is there.
MUST_USE bool parse_prefix_alias(Parser *p, AstName *out);

// QUALIFY is not reserved, so it is an alias unless a condition follows.
bool parser_at_qualify(const Parser *p);

// VALUES (...), (...) as a table. It leaves a comma that no row follows.
MUST_USE bool parse_values(Parser *p, AstQuery **out);

MUST_USE bool parse_table_reference(Parser *p, AstTable **out);
MUST_USE bool parse_table_name(Parser *p, AstTable **out);

// ---- PIVOT and UNPIVOT (query/pivot.c). Neither word is reserved, so what follows it decides.

bool parser_at_pivot_query(const Parser *p);
MUST_USE bool parse_pivot_query(Parser *p, AstQuery *query);

// The form that follows a table, and takes its place.
bool parser_at_pivot_clause(const Parser *p);
MUST_USE bool parse_pivot_clause(Parser *p, AstTable **table);

// ---- Samples (query/sample.c)

// Reads what follows TABLESAMPLE or USING SAMPLE, for a node of that height.
MUST_USE bool parse_sample(Parser *p, uint16_t *height, AstSample **out);
