// How alike two texts are, by their characters.
#include <stdlib.h>

#include "base/stable_sort.h"
#include "expr/functions/text/characters.h"
#include "expr/functions/text_result.h"

// Bounds the time that one row can take, since a kernel cannot be cancelled.
#define MAX_CHARACTER_PAIRS ((size_t)1 << 26)

enum { JARO, JARO_WINKLER };
enum { WORK_ROWS = 3 };

typedef struct Characters {
    uint32_t *points;
    uint32_t *work; // WORK_ROWS rows of `count` + 1, for the measure's own use.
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
        sides[arg].work =
            arena_buffer(call->scratch, WORK_ROWS * (longest + 1), sizeof(uint32_t), call->err);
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

// Lowrance and Wagner's measure, with Zhao and Sahni's observation that a swap pays only if its two
// characters are neighbours on one side, so that a few rows of the table are enough.
static bool count_edits_with_swaps(const Call *call, size_t row, Characters a, Characters b) {
    enum { FAR = INT32_MAX / 2 };
    size_t width = b.count + 1;
    uint32_t *before = b.work; // Two rows up, until the present row overwrites it.
    uint32_t *above = before + width;
    uint32_t *swap_base =
        above + width; // Less the row at which this character of `b` last matched.
    for (uint32_t j = 0; j < width; j++) {
        before[j] = swap_base[j] = FAR;
        above[j] = j;
    }
    for (uint32_t i = 1; i <= a.count; i++) {
        uint32_t *edits = before;
        uint32_t row_base = FAR;     // Less the column at which this character of `a` last matched.
        uint32_t two_up = before[0]; // In the column to the left.
        edits[0] = i;
        for (uint32_t j = 1; j < width; j++) {
            bool is_same = a.points[i - 1] == b.points[j - 1];
            uint32_t least = MIN(above[j - 1] + !is_same, MIN(above[j], edits[j - 1]) + 1);
            if (j > 1 && a.points[i - 1] == b.points[j - 2]) least = MIN(least, swap_base[j] + i);
            if (i > 1 && a.points[i - 2] == b.points[j - 1]) least = MIN(least, row_base + j);
            if (is_same && j > 1) swap_base[j] = above[j - 2] - i;
            if (is_same) row_base = two_up - j;
            two_up = before[j];
            edits[j] = least;
        }
        before = above;
        above = edits;
    }
    CALL_RESULT(int32_t, call, row) = (int32_t)above[b.count];
    return true;
}

static bool damerau_levenshtein(const Call *call) {
    return measure_rows(call, count_edits_with_swaps);
}

static bool count_mismatches(const Call *call, size_t row, Characters a, Characters b) {
    if (a.count != b.count)
        return FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "the arguments of hamming must have the same length");
    int32_t mismatches = 0;
    for (size_t i = 0; i < a.count; i++)
        mismatches += a.points[i] != b.points[i];
    CALL_RESULT(int32_t, call, row) = mismatches;
    return true;
}

static bool hamming(const Call *call) {
    return measure_rows(call, count_mismatches);
}

static int compare_points(const void *a, const void *b) {
    return (int)*(const uint32_t *)a - (int)*(const uint32_t *)b;
}

static size_t keep_distinct(Characters text) {
    stable_sort(text.points, text.count, sizeof *text.points, compare_points);
    size_t kept = 0;
    for (size_t i = 0; i < text.count; i++)
        if (kept == 0 || text.points[i] != text.points[kept - 1])
            text.points[kept++] = text.points[i];
    return kept;
}

static bool score_overlap(const Call *call, size_t row, Characters a, Characters b) {
    a.count = keep_distinct(a);
    b.count = keep_distinct(b);
    size_t shared = 0;
    for (size_t i = 0; i < a.count; i++)
        shared +=
            bsearch(&a.points[i], b.points, b.count, sizeof *b.points, compare_points) != NULL;
    CALL_RESULT(double, call, row) = (double)shared / (double)MAX(a.count + b.count - shared, 1);
    return true;
}

static bool jaccard(const Call *call) {
    return measure_rows(call, score_overlap);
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
    {.name = "damerau_levenshtein", .signature = "(a text, b text) -> integer",
     .kernel = damerau_levenshtein, .flags = FUNCTION_CAN_FAIL,
     .doc = "The same, where swapping two neighbours is one edit too.",
     .example = "damerau_levenshtein('tarn', 'tran')", .result = "1"},
    {.name = "hamming", .signature = "(a text, b text) -> integer", .kernel = hamming,
     .flags = FUNCTION_CAN_FAIL, .doc = "In how many places two texts of one length differ.",
     .example = "hamming('tarn', 'tram')", .result = "3"},
    {.name = "mismatches", .alias_of = "hamming"},
    {.name = "jaccard", .signature = "(a text, b text) -> double", .kernel = jaccard,
     .flags = FUNCTION_CAN_FAIL, .doc = "The share of the different characters that are in both.",
     .example = "jaccard('tarn', 'tram')", .result = "0.6"},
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
