#include "table/files/names.h"

#include <strings.h>

#include "base/stable_sort.h"

typedef int NameOrder(const char *a, const char *b);

typedef struct Candidate {
    const char *name;
    NameOrder *order;
    uint32_t place;
    bool is_taken;
} Candidate;

// Equal names keep their order.
static int compare_candidates(const void *left, const void *right) {
    const Candidate *a = left;
    const Candidate *b = right;
    int order = a->order(a->name, b->name);
    return order != 0 ? order : (a->place > b->place) - (a->place < b->place);
}

// Takes the first free candidate of this name. Those already taken precede it.
static uint32_t take_candidate(Candidate *candidates, size_t count, const char *name,
                               NameOrder *order) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        int side = order(candidates[middle].name, name);
        if (side < 0 || (side == 0 && candidates[middle].is_taken))
            low = middle + 1;
        else
            high = middle;
    }
    if (low == count || order(candidates[low].name, name) != 0) return NO_MATCH;
    candidates[low].is_taken = true;
    return candidates[low].place;
}

// Fills in the matches that `order` finds, and returns how many candidates are left.
static size_t match_by(NameOrder *order, NameList wanted, Candidate *candidates, size_t count,
                       uint32_t *places) {
    for (size_t i = 0; i < count; i++)
        candidates[i].order = order;
    stable_sort(candidates, count, sizeof *candidates, compare_candidates);
    for (uint32_t i = 0; i < wanted.count; i++)
        if (places[i] == NO_MATCH)
            places[i] = take_candidate(candidates, count, wanted.items[i], order);
    size_t left = 0;
    for (size_t i = 0; i < count; i++)
        if (!candidates[i].is_taken) candidates[left++] = candidates[i];
    return left;
}

bool names_match(NameList wanted, NameList found, Arena *arena, uint32_t **out, Error *err) {
    uint32_t *places = *out = arena_array(arena, wanted.count, sizeof *places, err);
    TRY(places);
    // Most files list the same names in the same order.
    uint32_t same = 0;
    while (same < MIN(wanted.count, found.count) &&
           strcmp(wanted.items[same], found.items[same]) == 0)
        same++;
    for (uint32_t i = 0; i < wanted.count; i++)
        places[i] = i < same ? i : NO_MATCH;

    size_t count = found.count - same;
    Candidate *candidates = arena_array(arena, count, sizeof *candidates, err);
    TRY(candidates);
    for (uint32_t i = same; i < found.count; i++)
        candidates[i - same] = (Candidate){.name = found.items[i], .place = i};
    count = match_by(strcmp, wanted, candidates, count, places);
    match_by(strcasecmp, wanted, candidates, count, places);
    return true;
}

bool names_unite(NameList *all, NameList found, Arena *arena, Error *err) {
    uint32_t *places;
    TRY(names_match(found, *all, arena, &places, err));
    for (uint32_t i = 0; i < found.count; i++)
        if (places[i] == NO_MATCH) TRY(ARRAY_PUSH(arena, all, found.items[i], err));
    return true;
}

bool names_of_fields(Type record, Arena *arena, NameList *out, Error *err) {
    *out = (NameList){0};
    for (uint32_t i = 0; i < record.child_count; i++)
        TRY(ARRAY_PUSH(arena, out, record.children[i].name, err));
    return true;
}
