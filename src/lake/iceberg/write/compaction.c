#include "lake/iceberg/write/compaction.h"
#include "lake/iceberg/file_stats.h"

#include "base/stable_sort.h"
#include "table/columnar/columnar.h"

// Bounds the work that one badly placed file can cause.
enum { MAX_RESORTED_FILES = 6 };

typedef struct Candidate {
    const DataFile *file;
    uint32_t age;   // Its place in the table's list.
    ChunkStats key; // Of the first sort column.
    bool has_range;
} Candidate;

typedef struct Chooser {
    const LakeVersion *version;
    CompactionRules rules;
    bool is_sorted;
    Arena *arena;
    FileGroups *out;
    Error *err;
} Chooser;

// By partition, then with those of unknown range first, then by lower bound, then by age.
static int compare_candidates(const void *a, const void *b) {
    const Candidate *left = a, *right = b;
    int order = data_file_compare_partitions(left->file, right->file);
    if (order == 0) order = left->has_range - right->has_range;
    if (order == 0 && left->has_range) order = value_compare(&left->key.min, &right->key.min);
    return order != 0 ? order : (left->age > right->age) - (left->age < right->age);
}

static bool is_small(const Chooser *chooser, uint64_t bytes) {
    return bytes < chooser->rules.file_bytes / 2;
}

static bool add_group(const Chooser *chooser, const Candidate *files, uint32_t count) {
    DataFiles group = {0};
    for (uint32_t i = 0; i < count; i++)
        TRY(ARRAY_PUSH(chooser->arena, &group, files[i].file, chooser->err));
    return ARRAY_PUSH(chooser->arena, chooser->out, group, chooser->err);
}

// How many files, from the first on, are linked by overlapping ranges. Ranges that only touch do
// not overlap. One that is unknown may overlap any.
static uint32_t count_overlapping(const Candidate *files, uint32_t count) {
    if (!files->has_range) return count;
    const Value *reach = &files->key.max;
    uint32_t linked = 1;
    for (; linked < count && value_compare(&files[linked].key.min, reach) < 0; linked++)
        if (value_compare(&files[linked].key.max, reach) > 0) reach = &files[linked].key.max;
    return linked;
}

// Only neighbours are merged, or the result would overlap the files between them.
static bool choose_final_sorted(const Chooser *chooser, const Candidate *files, uint32_t count) {
    uint32_t start = 0;
    for (uint32_t at = 0, linked; at <= count; at += linked) {
        linked = at < count ? count_overlapping(files + at, count - at) : 1;
        bool stays = at == count || (linked == 1 && files[at].file->is_sorted &&
                                     !is_small(chooser, files[at].file->bytes));
        if (!stays) continue;
        if (at - start > 1 || (at > start && !files[start].file->is_sorted))
            TRY(add_group(chooser, files + start, at - start));
        start = at + 1;
    }
    return true;
}

// Bounds of long text are shortened, so files that one compaction has made may only seem to
// overlap.
static bool were_compacted_together(const Chooser *chooser, const Candidate *files,
                                    uint32_t count) {
    int64_t id = files->file->snapshot_id;
    for (uint32_t i = 1; i < count; i++)
        if (files[i].file->snapshot_id != id) return false;
    const LakeSnapshot *maker = chooser->version ? lake_snapshot_by_id(chooser->version, id) : NULL;
    return maker && strcmp(maker->operation, "replace") == 0;
}

static bool choose_overlapping(const Chooser *chooser, const Candidate *files, uint32_t count) {
    for (uint32_t at = 0, linked; at < count; at += linked) {
        linked = count_overlapping(files + at, MIN(count - at, MAX_RESORTED_FILES));
        if (linked > 1 && !were_compacted_together(chooser, files + at, linked))
            TRY(add_group(chooser, files + at, linked));
    }
    return true;
}

static bool choose_in_partition(const Chooser *chooser, const Candidate *files, uint32_t count) {
    CompactionRules rules = chooser->rules;
    if (rules.is_final && chooser->is_sorted) return choose_final_sorted(chooser, files, count);
    ARRAY(Candidate) small = {0}, ranged = {0};
    uint64_t small_bytes = 0;
    for (const Candidate *at = files; at < files + count; at++) {
        if (is_small(chooser, at->file->bytes)) {
            TRY(ARRAY_PUSH(chooser->arena, &small, *at, chooser->err));
            small_bytes += at->file->bytes;
        } else if (at->has_range) {
            TRY(ARRAY_PUSH(chooser->arena, &ranged, *at, chooser->err));
        }
    }
    bool is_due =
        rules.is_final || small.count >= rules.min_files || small_bytes >= rules.merge_bytes;
    if (is_due && small.count > 1) TRY(add_group(chooser, small.items, small.count));
    return choose_overlapping(chooser, ranged.items, ranged.count);
}

bool compaction_choose(const LakeDefinition *definition, const LakeVersion *version,
                       DataFiles files, CompactionRules rules, Arena *arena, FileGroups *out,
                       Error *err) {
    Chooser chooser = {version, rules, definition->order.count > 0, arena, out, err};
    Candidate *all = arena_array(arena, files.count, sizeof *all, err);
    TRY(all);
    for (uint32_t i = 0; i < files.count; i++) {
        all[i] = (Candidate){.file = files.items[i], .age = i};
        if (!chooser.is_sorted) continue;
        uint32_t key = lake_column_position(definition, definition->order.items[0].source_id);
        data_file_stats(all[i].file, &definition->columns.items[key], &all[i].key);
        all[i].has_range = all[i].key.has_min && all[i].key.has_max;
    }
    stable_sort(all, files.count, sizeof *all, compare_candidates);
    for (uint32_t start = 0, end = 0; start < files.count; start = end) {
        while (end < files.count &&
               data_file_compare_partitions(all[start].file, all[end].file) == 0)
            end++;
        TRY(choose_in_partition(&chooser, all + start, end - start));
    }
    return true;
}
