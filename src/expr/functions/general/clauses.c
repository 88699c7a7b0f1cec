#include "expr/functions/general/clauses.h"

#include "base/hash.h"
#include "base/utf8.h"

// Unlike a cast, an assignment may cut off only spaces.
static bool check_length_row(const Call *call, size_t row) {
    const String *string = &CALL_ARG(String, call, 0, row);
    const char *text = string_text(string);
    size_t length = string->length;
    while (length > 0 && text[length - 1] == ' ')
        length--;
    Type type = call->args[1].type;
    CALL_RESULT(String, call, row) = *string;
    if (length <= type.length || utf8_count_characters(text, length) <= type.length) return true;
    return FAIL(call->err, SQLSTATE_STRING_DATA_RIGHT_TRUNCATION, "value too long for type %s",
                type_name(type).text);
}
ROW_KERNEL(check_length)

const Function check_length_function = {.name = "check_length",
                                        .signature = "(s text, model any) -> text",
                                        .kernel = check_length,
                                        .flags = FUNCTION_CAN_FAIL};

// One round leaves a pattern in the draws of neighbouring rows.
static bool seeded_draw_row(const Call *call, size_t row) {
    uint64_t place = CALL_ARG(uint64_t, call, 0, row), seed = CALL_ARG(uint64_t, call, 1, row);
    uint64_t bits = hash_word(hash_word(hash_word(place) ^ seed));
    CALL_RESULT(double, call, row) = (double)(bits >> 11) * 0x1p-53;
    return true;
}
ROW_KERNEL(seeded_draw)

const Function seeded_draw_function = {
    .name = "draw", .signature = "(place bigint, seed bigint) -> double", .kernel = seeded_draw};

static bool has_one_row_row(const Call *call, size_t row) {
    int64_t count = CALL_ARG(int64_t, call, 0, row);
    CALL_RESULT(uint8_t, call, row) = count == 1;
    if (count <= 1) return true;
    return FAIL_AT(call->err, call->expr->position, SQLSTATE_CARDINALITY_VIOLATION,
                   "more than one row returned by a subquery used as an expression");
}
ROW_KERNEL(has_one_row)

// The check is part of the expression, so only a row that uses the subquery can fail it.
const Function has_one_row_function = {.name = "has_one_row",
                                       .signature = "(count bigint) -> boolean",
                                       .kernel = has_one_row,
                                       .flags = FUNCTION_CAN_FAIL};

const char *const row_count_clauses[] = {"OFFSET", "LIMIT"};

bool row_count_check(RowCountKind kind, int64_t count, Error *err) {
    if (count >= 0) return true;
    return FAIL(err,
                kind == ROW_COUNT_LIMIT ? SQLSTATE_INVALID_ROW_COUNT_IN_LIMIT
                                        : SQLSTATE_INVALID_ROW_COUNT_IN_OFFSET,
                "%s must not be negative", row_count_clauses[kind]);
}

static bool checked_count_row(const Call *call, size_t row) {
    int64_t count = CALL_RESULT(int64_t, call, row) = CALL_ARG(int64_t, call, 0, row);
    return row_count_check((RowCountKind)call_variant(call), count, call->err);
}
ROW_KERNEL(checked_count)

const Function checked_count_functions[] = {
    {"offset_count", "(n bigint) -> bigint", checked_count, FUNCTION_CAN_FAIL, ROW_COUNT_OFFSET},
    {"limit_count", "(n bigint) -> bigint", checked_count, FUNCTION_CAN_FAIL, ROW_COUNT_LIMIT},
};
