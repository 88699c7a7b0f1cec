// The functions that parse a pattern, a format or a zone's name must give valid text or a clear
// error for any arguments. The first byte picks the call, and NULs separate the arguments after it.
#include "base/utf8.h"
#include "expr/build/build.h"
#include "expr/simplify/simplify.h"
#include "target.h"

enum { MAX_ARGS = 4 };

typedef struct Subject {
    const char *function;
    TypeId args[MAX_ARGS]; // TYPE_UNKNOWN follows the last.
} Subject;

static const Subject subjects[] = {
    {"regexp_replace", {TYPE_TEXT, TYPE_TEXT, TYPE_TEXT, TYPE_TEXT}},
    {"regexp_match", {TYPE_TEXT, TYPE_TEXT}},
    {"regexp_split_to_array", {TYPE_TEXT, TYPE_TEXT}},
    {"regexp_extract", {TYPE_TEXT, TYPE_TEXT}},
    {"substring", {TYPE_TEXT, TYPE_TEXT, TYPE_TEXT}},
    {"to_char", {TYPE_NUMERIC, TYPE_TEXT}},
    {"to_char", {TYPE_FLOAT64, TYPE_TEXT}},
    {"to_char", {TYPE_TIMESTAMPTZ, TYPE_TEXT}},
    {"to_char", {TYPE_INTERVAL, TYPE_TEXT}},
    {"to_number", {TYPE_TEXT, TYPE_TEXT}},
    {"to_timestamp", {TYPE_TEXT, TYPE_TEXT}},
    {"strftime", {TYPE_TIMESTAMP, TYPE_TEXT}},
    {"strptime", {TYPE_TEXT, TYPE_TEXT}},
    {"timezone", {TYPE_TEXT, TYPE_TIMESTAMP}},
    {"format", {TYPE_TEXT, TYPE_TEXT, TYPE_INT32, TYPE_FLOAT64}},
    {"printf", {TYPE_TEXT, TYPE_TEXT, TYPE_INT32, TYPE_FLOAT64}},
    {"unistr", {TYPE_TEXT}},
};

static bool evaluate(const Subject *subject, const char *at, const char *end,
                     const ExprBuilder *builder, Value *out) {
    const Expr *args[MAX_ARGS];
    uint32_t count = 0;
    for (; count < MAX_ARGS && subject->args[count] != TYPE_UNKNOWN; count++) {
        size_t length = strnlen(at, (size_t)(end - at));
        const Expr *literal =
            build_constant(builder, value_string(type_of(TYPE_UNKNOWN), at, length));
        TRY(literal &&
            (args[count] = build_literal_like(builder, literal, type_of(subject->args[count]))));
        at += MIN(length + 1, (size_t)(end - at));
    }
    const Expr *call = build_call(builder, subject->function, args, count);
    return call && expr_evaluate_constant(call, builder->arena, out, builder->err);
}

FUZZ_TARGET(calls) {
    if (bytes == 0) return;
    const char *text = (const char *)data + 1;
    const char *end = text + bytes - 1;
    for (const char *at = text; at < end; at++) {
        size_t length = strnlen(at, (size_t)(end - at));
        if (!utf8_is_valid(at, length)) return;
        at += MIN(length, (size_t)(end - at) - 1);
    }
    Error err = {0};
    ExprBuilder builder = {.arena = arena, .err = &err};
    Value result;
    if (!evaluate(&subjects[data[0] % COUNT_OF(subjects)], text, end, &builder, &result))
        require_clear_error(&err);
    else if (!result.is_null && result.type.id == TYPE_TEXT)
        REQUIRE(utf8_is_valid(string_text(&result.as.string), result.as.string.length));
}
