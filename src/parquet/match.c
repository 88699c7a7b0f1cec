#include "parquet/match.h"

#include <stdlib.h>
#include <strings.h>

typedef int NameOrder(const char *a, const char *b);

typedef struct Candidate {
    const ParquetColumn *column;
    NameOrder *order;
    bool is_taken;
} Candidate;

// Columns of one name keep the file's order.
static int compare_candidates(const void *left, const void *right) {
    const Candidate *a = left;
    const Candidate *b = right;
    int order = a->order(a->column->name, b->column->name);
    return order != 0 ? order : (a->column > b->column) - (a->column < b->column);
}

static void sort_candidates(Candidate *candidates, size_t count, NameOrder *order) {
    for (size_t i = 0; i < count; i++)
        candidates[i].order = order;
    qsort(candidates, count, sizeof *candidates, compare_candidates);
}

// Takes the first free candidate of this name. Those already taken precede it.
static const ParquetColumn *take_candidate(Candidate *candidates, size_t count, const char *name,
                                           NameOrder *order) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        int side = order(candidates[middle].column->name, name);
        if (side < 0 || (side == 0 && candidates[middle].is_taken))
            low = middle + 1;
        else
            high = middle;
    }
    if (low == count || order(candidates[low].column->name, name) != 0) return NULL;
    candidates[low].is_taken = true;
    return candidates[low].column;
}

// Fills in the matches that `order` finds, and returns how many candidates are left.
static size_t match_by(NameOrder *order, const ParquetSchema *wanted, Candidate *candidates,
                       size_t count, const ParquetColumn **matches) {
    sort_candidates(candidates, count, order);
    for (uint32_t i = 0; i < wanted->column_count; i++)
        if (!matches[i])
            matches[i] = take_candidate(candidates, count, wanted->columns[i].name, order);
    size_t left = 0;
    for (size_t i = 0; i < count; i++)
        if (!candidates[i].is_taken) candidates[left++] = candidates[i];
    return left;
}

bool parquet_match_columns(const ParquetSchema *wanted, const ParquetSchema *found, Arena *arena,
                           const ParquetColumn ***out, Error *err) {
    const ParquetColumn **matches =
        (const ParquetColumn **)arena_array(arena, wanted->column_count, sizeof(void *), err);
    TRY(matches);
    *out = matches;

    // Most files list the same columns in the same order.
    uint32_t same = 0;
    for (; same < MIN(wanted->column_count, found->column_count); same++) {
        if (strcmp(wanted->columns[same].name, found->columns[same].name) != 0) break;
        matches[same] = &found->columns[same];
    }
    size_t count = found->column_count - same;
    Candidate *candidates = arena_array(arena, count, sizeof *candidates, err);
    TRY(candidates);
    for (size_t i = 0; i < count; i++)
        candidates[i].column = &found->columns[same + i];
    count = match_by(strcmp, wanted, candidates, count, matches);
    match_by(strcasecmp, wanted, candidates, count, matches);
    return true;
}
