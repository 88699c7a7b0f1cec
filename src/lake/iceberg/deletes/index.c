#include "lake/iceberg/deletes/index.h"

#include "base/stable_sort.h"
#include "lake/iceberg/manifest/fields.h"

// Files that apply to the same data files, as far as their manifests tell, lie together.
struct DeleteIndex {
    DataFiles vectors, targeted; // By target.
    DataFiles positions;         // By partition.
    DeleteRuns equalities;       // By partition.
    DeleteRuns global;           // Equalities for all partitions.
};

typedef int ScopeOrder(const DataFile *deletes, const DataFile *file);

static int compare_numbers(int64_t left, int64_t right) {
    return (left > right) - (left < right);
}

static int compare_bytes(const char *left, size_t left_length, const String *right) {
    int order = memcmp(left, string_text(right), MIN(left_length, right->length));
    return order != 0 ? order : compare_numbers((int64_t)left_length, right->length);
}

static int compare_partitions(const DataFile *left, const DataFile *right) {
    if (left->spec_id != right->spec_id) return compare_numbers(left->spec_id, right->spec_id);
    return compare_bytes(string_text(&left->partition_key), left->partition_key.length,
                         &right->partition_key);
}

static int compare_targets(const DataFile *deletes, const DataFile *file) {
    return strcmp(deletes->deletes->target, file->deletes ? file->deletes->target : file->path);
}

static int compare_keys(const DataFile *left, const DataFile *right) {
    const DeleteDetails *a = left->deletes, *b = right->deletes;
    if (a->key_ids.count != b->key_ids.count)
        return compare_numbers(a->key_ids.count, b->key_ids.count);
    return a->key_ids.count == 0
               ? 0
               : memcmp(a->key_ids.items, b->key_ids.items, a->key_ids.count * sizeof(int32_t));
}

// ---- Building

static int break_tie(int order, const DataFile *left, const DataFile *right) {
    if (order == 0) order = compare_keys(left, right);
    if (order == 0) order = compare_numbers(right->sequence, left->sequence);
    return order != 0 ? order : strcmp(left->path, right->path);
}

static int order_by_target(const void *a, const void *b) {
    const DataFile *left = *(const DataFile *const *)a, *right = *(const DataFile *const *)b;
    return break_tie(compare_targets(left, right), left, right);
}

static int order_by_partition(const void *a, const void *b) {
    const DataFile *left = *(const DataFile *const *)a, *right = *(const DataFile *const *)b;
    return break_tie(compare_partitions(left, right), left, right);
}

static void sort_files(DataFiles files, ItemComparer *order) {
    stable_sort((void *)files.items, files.count, sizeof(void *), order);
}

static bool is_unpartitioned(const LakeSpec *spec) {
    for (uint32_t i = 0; i < spec->fields.count; i++) {
        Transform transform = spec->fields.items[i].transform;
        TRY(transform.kind == TRANSFORM_VOID && !transform.is_unknown);
    }
    return true;
}

static bool make_runs(DataFiles files, Arena *arena, DeleteRuns *runs, Error *err) {
    sort_files(files, order_by_partition);
    for (uint32_t next = 0; next < files.count;) {
        const DataFile *first = files.items[next];
        DeleteRun run = {files.items + next};
        for (; next < files.count && compare_partitions(first, files.items[next]) == 0 &&
               compare_keys(first, files.items[next]) == 0;
             next++)
            run.count++;
        TRY(ARRAY_PUSH(arena, runs, run, err));
    }
    return true;
}

bool delete_index_of(DeleteFiles files, Arena *arena, const DeleteIndex **out, Error *err) {
    DataFiles deletes = files.local;
    DeleteIndex *index = arena_alloc(arena, sizeof *index, err);
    TRY(*out = index);
    DataFiles equalities = {0};
    for (uint32_t i = 0; i < deletes.count; i++) {
        const DeleteDetails *details = deletes.items[i]->deletes;
        DataFiles *list = details->target ? &index->targeted : &index->positions;
        if (details->kind == DELETE_BY_VECTOR) list = &index->vectors;
        if (details->kind == DELETE_BY_EQUALITY) list = &equalities;
        TRY(ARRAY_PUSH(arena, list, deletes.items[i], err));
    }
    sort_files(index->vectors, order_by_target);
    sort_files(index->targeted, order_by_target);
    sort_files(index->positions, order_by_partition);
    for (uint32_t i = 1; i < index->vectors.count; i++)
        if (compare_targets(index->vectors.items[i - 1], index->vectors.items[i]) == 0)
            return FAIL(err, SQLSTATE_DATA_CORRUPTED,
                        "file \"%s\" has more than one deletion vector",
                        index->vectors.items[i]->deletes->target);
    return make_runs(equalities, arena, &index->equalities, err) &&
           make_runs(files.global, arena, &index->global, err);
}

bool delete_index_new(const LakeVersion *version, DataFiles deletes, Arena *arena,
                      const DeleteIndex **out, Error *err) {
    DeleteFiles files = {0};
    for (uint32_t i = 0; i < deletes.count; i++) {
        const DataFile *file = deletes.items[i];
        bool is_global = file->deletes->kind == DELETE_BY_EQUALITY &&
                         is_unpartitioned(lake_spec_by_id(version, file->spec_id));
        DataFiles *list = is_global ? &files.global : &files.local;
        TRY(ARRAY_PUSH(arena, list, file, err));
    }
    return delete_index_of(files, arena, out, err);
}

// ---- Positions

// Those in the file's scope that are not older than it.
static DeleteRun find_positions(DataFiles list, ScopeOrder *order, const DataFile *file) {
    uint32_t first = 0;
    for (uint32_t end = list.count; first < end;) {
        uint32_t middle = first + (end - first) / 2;
        if (order(list.items[middle], file) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    uint32_t end = first;
    while (end < list.count && order(list.items[end], file) == 0 &&
           list.items[end]->sequence >= file->sequence)
        end++;
    return first < end ? (DeleteRun){list.items + first, end - first} : (DeleteRun){0};
}

static bool may_name(const DataFile *deletes, const DataFile *file) {
    const ColumnMetrics *paths = data_file_metrics(deletes, DELETED_PATH);
    size_t length = strlen(file->path);
    return !paths ||
           ((!paths->has_lower || compare_bytes(file->path, length, &paths->lower) >= 0) &&
            (!paths->has_upper || compare_bytes(file->path, length, &paths->upper) <= 0));
}

bool delete_positions_apply(const DataFile *deletes, const DataFile *file) {
    ScopeOrder *order = deletes->deletes->target ? compare_targets : compare_partitions;
    return deletes->sequence >= file->sequence && order(deletes, file) == 0;
}

const DataFile *delete_index_vector(const DeleteIndex *index, const DataFile *file) {
    DeleteRun run = find_positions(index->vectors, compare_targets, file);
    return run.count > 0 ? run.items[0] : NULL;
}

bool delete_index_positions(const DeleteIndex *index, const DataFile *file, Arena *arena,
                            DataFiles *out, Error *err) {
    if (delete_index_vector(index, file)) return true;
    DeleteRun runs[] = {find_positions(index->targeted, compare_targets, file),
                        find_positions(index->positions, compare_partitions, file)};
    for (const DeleteRun *run = runs; run < runs + COUNT_OF(runs); run++)
        for (uint32_t i = 0; i < run->count; i++)
            if (may_name(run->items[i], file)) TRY(ARRAY_PUSH(arena, out, run->items[i], err));
    return true;
}

static bool has_positions(const DeleteIndex *index, const DataFile *file) {
    if (find_positions(index->targeted, compare_targets, file).count > 0) return true;
    DeleteRun run = find_positions(index->positions, compare_partitions, file);
    for (uint32_t i = 0; i < run.count; i++)
        if (may_name(run.items[i], file)) return true;
    return false;
}

// ---- Equalities

static DeleteRuns runs_of_partition(const DeleteIndex *index, const DataFile *file) {
    DeleteRuns all = index->equalities;
    uint32_t first = 0;
    for (uint32_t end = all.count; first < end;) {
        uint32_t middle = first + (end - first) / 2;
        if (compare_partitions(all.items[middle].items[0], file) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    uint32_t end = first;
    while (end < all.count && compare_partitions(all.items[end].items[0], file) == 0)
        end++;
    return first < end ? (DeleteRuns){all.items + first, end - first} : (DeleteRuns){0};
}

static bool reaches(DeleteRun run, const DataFile *file) {
    return run.items[0]->sequence > file->sequence;
}

bool delete_index_equalities(const DeleteIndex *index, const DataFile *file, Arena *arena,
                             DeleteRuns *out, Error *err) {
    DeleteRuns scopes[] = {index->global, runs_of_partition(index, file)};
    for (const DeleteRuns *runs = scopes; runs < scopes + COUNT_OF(scopes); runs++)
        for (uint32_t i = 0; i < runs->count; i++)
            if (reaches(runs->items[i], file)) TRY(ARRAY_PUSH(arena, out, runs->items[i], err));
    return true;
}

uint64_t delete_index_count(const DeleteIndex *index, const DataFile *file) {
    DeleteRuns scopes[] = {index->global, runs_of_partition(index, file)};
    for (const DeleteRuns *runs = scopes; runs < scopes + COUNT_OF(scopes); runs++)
        for (uint32_t i = 0; i < runs->count; i++)
            if (reaches(runs->items[i], file)) return ROWS_UNKNOWN;
    const DataFile *vector = delete_index_vector(index, file);
    // The vector itself is still read if its count is 0, in case that is wrong.
    if (vector) return vector->rows > 0 ? vector->rows : ROWS_UNKNOWN;
    return has_positions(index, file) ? ROWS_UNKNOWN : 0;
}

// ---- Part of an index

static bool add_reaching(DeleteRuns runs, const DataFile *file, Arena *arena, DataFiles *out,
                         Error *err) {
    for (uint32_t r = 0; r < runs.count; r++) {
        DeleteRun run = runs.items[r];
        for (uint32_t i = 0; i < run.count && run.items[i]->sequence > file->sequence; i++)
            TRY(ARRAY_PUSH(arena, out, run.items[i], err));
    }
    return true;
}

bool delete_index_select(const DeleteIndex *index, const DataFile *file, Arena *arena,
                         DeleteFiles *out, Error *err) {
    const DataFile *vector = delete_index_vector(index, file);
    if (vector) TRY(ARRAY_PUSH(arena, &out->local, vector, err));
    return delete_index_positions(index, file, arena, &out->local, err) &&
           add_reaching(runs_of_partition(index, file), file, arena, &out->local, err) &&
           add_reaching(index->global, file, arena, &out->global, err);
}

static int compare_files(const void *a, const void *b) {
    const DataFile *left = *(const DataFile *const *)a, *right = *(const DataFile *const *)b;
    return (left > right) - (left < right);
}

void data_files_drop_repeats(DataFiles *files) {
    if (files->count == 0) return;
    stable_sort((void *)files->items, files->count, sizeof(void *), compare_files);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < files->count; i++)
        if (files->items[i] != files->items[kept - 1]) files->items[kept++] = files->items[i];
    files->count = kept;
}
