// Samples, as PostgreSQL writes them and as DuckDB does:
//
//     method (size) [REPEATABLE (seed)]
//     size [(method [, seed])]
//
// A size may have a unit: %, PERCENT or ROWS. Without one, BERNOULLI and SYSTEM take a percentage.
#include "sql/grammar.h"

typedef enum Method { METHOD_NONE, METHOD_BERNOULLI, METHOD_SYSTEM, METHOD_RESERVOIR } Method;
typedef enum Unit { UNIT_NONE, UNIT_PERCENT, UNIT_ROWS } Unit;

typedef struct Sample {
    AstSample *ast;
    Method method;
    Unit unit;
} Sample;

static bool at_number(const Parser *p) {
    return at_kind(p, TOKEN_INTEGER) || at_kind(p, TOKEN_DECIMAL);
}

static bool parse_method(Parser *p, Sample *sample) {
    AstName name;
    TRY(parse_name(p, WORD_FUNCTION, &name));
    if (strcmp(name.text, "bernoulli") == 0)
        sample->method = METHOD_BERNOULLI;
    else if (strcmp(name.text, "system") == 0)
        sample->method = METHOD_SYSTEM;
    else if (strcmp(name.text, "reservoir") == 0)
        sample->method = METHOD_RESERVOIR;
    else
        return FAIL_AT(p->err, name.position, SQLSTATE_UNDEFINED_OBJECT,
                       "tablesample method %s does not exist", name.text);
    return true;
}

static void take_unit(Parser *p, Sample *sample) {
    if (take(p, "%") || take(p, "percent"))
        sample->unit = UNIT_PERCENT;
    else if (take(p, "rows"))
        sample->unit = UNIT_ROWS;
}

// Not as an expression, in which % would be an operator.
static bool parse_number(Parser *p, AstExpr **out) {
    return parse_literal(p, at_kind(p, TOKEN_INTEGER) ? AST_INTEGER : AST_DECIMAL, out);
}

static bool parse_size_first(Parser *p, uint16_t *height, Sample *sample) {
    TRY(parse_number(p, &sample->ast->size));
    take_unit(p, sample);
    if (!take(p, "(")) return true;
    TRY(parse_method(p, sample));
    if (take(p, ",")) TRY(parse_expr_under(p, height, &sample->ast->seed));
    return expect(p, ")");
}

static bool parse_method_first(Parser *p, uint16_t *height, Sample *sample) {
    int32_t position = here(p);
    if (!at(p, "(")) TRY(parse_method(p, sample));
    TRY(expect(p, "("));
    bool has_sign = at_number(p) && token_is(peek(p, 1), "%") && token_is(peek(p, 2), ")");
    TRY(has_sign ? parse_number(p, &sample->ast->size)
                 : parse_expr_under(p, height, &sample->ast->size));
    take_unit(p, sample);
    if (at(p, ","))
        return FAIL_AT(p->err, position, SQLSTATE_INVALID_TABLESAMPLE_ARGUMENT,
                       "a tablesample method requires 1 argument");
    return expect(p, ")");
}

bool parse_sample(Parser *p, uint16_t *height, AstSample **out) {
    Sample sample = {.ast = arena_alloc(p->arena, sizeof(AstSample), p->err)};
    TRY(*out = sample.ast);
    int32_t position = here(p);
    TRY(at_number(p) ? parse_size_first(p, height, &sample)
                     : parse_method_first(p, height, &sample));
    if (!sample.ast->seed && take(p, "repeatable"))
        TRY(expect(p, "(") && parse_expr_under(p, height, &sample.ast->seed) && expect(p, ")"));

    bool takes_share = sample.method == METHOD_BERNOULLI || sample.method == METHOD_SYSTEM;
    if (takes_share && sample.unit == UNIT_ROWS)
        return FAIL_AT(p->err, position, SQLSTATE_INVALID_TABLESAMPLE_ARGUMENT,
                       "only a reservoir sample can have a number of rows");
    if (sample.method == METHOD_RESERVOIR && sample.unit == UNIT_PERCENT)
        return FAIL_AT(p->err, position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "a reservoir sample of a percentage is not supported yet");
    sample.ast->counts_rows = !takes_share && sample.unit != UNIT_PERCENT;
    sample.ast->by_blocks = !sample.ast->counts_rows && sample.method != METHOD_BERNOULLI;
    return true;
}
