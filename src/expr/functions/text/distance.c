// How alike two texts are, by their characters.
#include "expr/functions/text/characters.h"
#include "expr/functions/text_result.h"

// Bounds the time that one row can take, since a kernel cannot be cancelled.
#define MAX_CHARACTER_PAIRS ((size_t)1 << 26)

enum { JARO, JARO_WINKLER };

typedef struct Characters {
    uint32_t *points;
    uint32_t *work; // As many as `points` and one more, for the measure's own use.
    size_t count;
} Characters;

typedef bool Measure(const Call *call, size_t row, Characters a, Characters b);

static bool measure_rows(const Call *call, Measure *measure) {
    Characters sides[2];
    for (size_t arg = 0; arg < 2; arg++) {
        size_t longest = 0;
        for (size_t row = 0; row < call->rows; row++)
            longest = MAX(longest, CALL_ARG(String, call, arg, row).length);
        sides[arg].points = arena_buffer(call->scratch, longest, sizeof(uint32_t), call->err);
        sides[arg].work = arena_buffer(call->scratch, longest + 1, sizeof(uint32_t), call->err);
        TRY(sides[arg].points && sides[arg].work);
    }
    for (size_t row = 0; row < call->rows; row++) {
        for (size_t arg = 0; arg < 2; arg++) {
            const String *string = &CALL_ARG(String, call, arg, row);
            const char *at = string_text(string);
            const char *end = call_is_null(call, row) ? at : text_end(string);
            for (sides[arg].count = 0; at < end;)
                sides[arg].points[sides[arg].count++] = read_character(&at, end);
        }
        if (sides[0].count * sides[1].count > MAX_CHARACTER_PAIRS)
            return FAIL(call->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                        "the arguments of %s are too long", call->expr->function->name);
        TRY(measure(call, row, sides[0], sides[1]));
    }
    return true;
}

static bool count_edits(const Call *call, size_t row, Characters a, Characters b) {
    uint32_t *edits = b.work; // To turn the part of `a` so far into each beginning of `b`.
    for (uint32_t j = 0; j <= b.count; j++)
        edits[j] = j;
    for (size_t i = 0; i < a.count; i++) {
        uint32_t diagonal = edits[0]++;
        for (size_t j = 0; j < b.count; j++) {
            uint32_t replaced = diagonal + (a.points[i] != b.points[j]);
            diagonal = edits[j + 1];
            edits[j + 1] = MIN(replaced, MIN(diagonal, edits[j]) + 1);
        }
    }
    CALL_RESULT(int32_t, call, row) = (int32_t)edits[b.count];
    return true;
}

static bool levenshtein(const Call *call) {
    return measure_rows(call, count_edits);
}

static double jaro_similarity(Characters a, Characters b) {
    uint32_t *matched = a.work; // The characters of `a` that have a partner, in order.
    uint32_t *is_taken = b.work;
    memset(is_taken, 0, b.count * sizeof *is_taken);
    size_t reach = MAX(MAX(a.count, b.count) / 2, 1) - 1;
    size_t matches = 0;
    for (size_t i = 0; i < a.count; i++) {
        for (size_t j = i - MIN(i, reach); j < MIN(i + reach + 1, b.count); j++) {
            if (is_taken[j] || a.points[i] != b.points[j]) continue;
            is_taken[j] = true;
            matched[matches++] = a.points[i];
            break;
        }
    }
    if (matches == 0) return 0;
    size_t out_of_order = 0;
    for (size_t j = 0, next = 0; j < b.count && next < matches; j++)
        if (is_taken[j]) out_of_order += b.points[j] != matched[next++];
    size_t in_order = matches - out_of_order / 2;
    double share = (double)matches;
    return (share / (double)a.count + share / (double)b.count + (double)in_order / share) / 3;
}

// Winkler's rule rewards a common beginning of up to four characters in texts that are alike.
static bool score_likeness(const Call *call, size_t row, Characters a, Characters b) {
    double score = jaro_similarity(a, b);
    size_t prefix = 0;
    while (prefix < MIN(4, MIN(a.count, b.count)) && a.points[prefix] == b.points[prefix])
        prefix++;
    if (call_variant(call) == JARO_WINKLER && score > 0.7)
        score += (double)prefix * 0.1 * (1 - score);
    CALL_RESULT(double, call, row) = score;
    return true;
}

static bool jaro(const Call *call) {
    return measure_rows(call, score_likeness);
}

// clang-format off
const Function distance_functions[] = {
    {.name = "levenshtein", .signature = "(a text, b text) -> integer", .kernel = levenshtein,
     .flags = FUNCTION_CAN_FAIL,
     .doc = "How many characters must be added, dropped or replaced to turn `a` into `b`.",
     .example = "levenshtein('tarn', 'torrent')", .result = "4"},
    {.name = "editdist3", .alias_of = "levenshtein"},
    {.name = "jaro_similarity", .signature = "(a text, b text) -> double", .kernel = jaro,
     .flags = FUNCTION_CAN_FAIL, .doc = "The Jaro similarity, from 0 to 1.",
     .example = "jaro_similarity('tarn', 'torn')", .result = "0.8333333333333334"},
    {.name = "jaro_winkler_similarity", .signature = "(a text, b text) -> double", .kernel = jaro,
     .flags = FUNCTION_CAN_FAIL, .variant = JARO_WINKLER,
     .doc = "The Jaro similarity, raised for a common beginning.",
     .example = "round(jaro_winkler_similarity('tarn', 'torn'), 2)", .result = "0.85"},
    {0},
};
// clang-format on
