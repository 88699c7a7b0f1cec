// DuckDB's INTERVAL 3 DAYS and INTERVAL (n + 1) HOUR, which become multiples of one unit.
#include "sql/grammar.h"

typedef struct IntervalUnit {
    const char *singular, *plural;
    const char *length;
    bool keeps_fraction; // Of the amount. DuckDB drops it for other units.
} IntervalUnit;

static const IntervalUnit units[] = {
    {"microsecond", "microseconds", "1 microsecond"},
    {"millisecond", "milliseconds", "1 millisecond", .keeps_fraction = true},
    {"second", "seconds", "1 second", .keeps_fraction = true},
    {"minute", "minutes", "1 minute"},
    {"hour", "hours", "1 hour"},
    {"day", "days", "1 day"},
    {"week", "weeks", "7 days"},
    {"month", "months", "1 month"},
    {"quarter", "quarters", "3 months"},
    {"year", "years", "1 year"},
    {"decade", "decades", "10 years"},
    {"century", "centuries", "100 years"},
    {"millennium", "millennia", "1000 years"},
};

static const IntervalUnit *find_unit(const Token *token) {
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (token_is(token, units[i].singular) || token_is(token, units[i].plural))
            return &units[i];
    return NULL;
}

static bool is_whole_number(const char *text) {
    const char *digits = text + (text[0] == '-');
    return digits[0] != '\0' && digits[strspn(digits, "0123456789")] == '\0';
}

// After INTERVAL '3', PostgreSQL reads DAY as a field, and DAYS as a label where one can stand.
static bool unit_follows_string(const Parser *p) {
    const Token *word = peek(p, 2), *next = peek(p, 3);
    if (!find_unit(word) || keyword_needs_as(word->text)) return false;
    return !p->label_may_follow || !token_ends_item(next);
}

bool parser_at_interval_multiple(const Parser *p) {
    if (!at(p, "interval")) return false;
    const Token *amount = peek(p, 1);
    if (amount->kind == TOKEN_INTEGER || amount->kind == TOKEN_DECIMAL) return true;
    if (amount->kind == TOKEN_PARAMETER) return true;
    if (amount->kind == TOKEN_STRING)
        return is_whole_number(amount->text) && unit_follows_string(p);
    bool is_precision = token_is(peek(p, 3), ")") && peek(p, 4)->kind == TOKEN_STRING;
    return token_is(amount, "(") && !is_precision;
}

static bool parse_amount(Parser *p, AstExpr **out) {
    if (at(p, "(") || at_kind(p, TOKEN_PARAMETER)) return parse_operand(p, out);
    return parse_literal(p, at_kind(p, TOKEN_DECIMAL) ? AST_DECIMAL : AST_INTEGER, out);
}

bool parse_interval_multiple(Parser *p, AstExpr **out) {
    int32_t position = here(p);
    advance(p);
    TRY(parse_amount(p, out));
    const IntervalUnit *unit = find_unit(peek(p, 0));
    if (!unit) return syntax_error(p);
    advance(p);
    if (!unit->keeps_fraction && (*out)->kind != AST_INTEGER)
        TRY(parser_wrap_in_call(p, "trunc", position, out));

    AstType *interval;
    AstExpr *length;
    TRY(parser_new_type(p, "interval", position, &interval));
    TRY(parser_new_literal(p, AST_STRING, position, unit->length, &length));
    TRY(parser_wrap_in_cast(p, interval, position, &length));
    TRY(parser_wrap(p, AST_OPERATOR, position, out));
    (*out)->text = "*";
    return parser_add_argument(p, *out, length);
}
