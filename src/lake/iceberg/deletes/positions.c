// Position deletes: Parquet files of a data file's path and a row's place in it. They are scanned
// through the column cache, which keeps them far smaller than bitmaps of each file would be.
#include <inttypes.h>
#include <stdlib.h>

#include "base/stable_sort.h"
#include "lake/iceberg/deletes/deletes.h"
#include "lake/iceberg/deletes/index.h"
#include "lake/iceberg/manifest/fields.h"
#include "parquet/bytes.h"

typedef struct Target {
    String path;
    FileDeletes *deletes;
} Target;

typedef ARRAY(Target) Targets; // By path.

static int compare_targets(const void *a, const void *b) {
    return string_compare(&((const Target *)a)->path, &((const Target *)b)->path);
}

// NULL if the scan does not read such a file, or these deletes do not apply to it.
static FileDeletes *find_target(Targets targets, const DataFile *deletes, const String *path) {
    const Target *found =
        bsearch(&(Target){*path}, targets.items, targets.count, sizeof *found, compare_targets);
    bool applies =
        found && delete_positions_apply(deletes, lake_file_of(found->deletes->file)->data);
    return applies ? found->deletes : NULL;
}

// The bits of one word, gathered so that it is written once. Other workers may share the word.
typedef struct PendingBits {
    uint64_t *word;
    uint64_t bits;
} PendingBits;

static void flush_bits(PendingBits pending) {
    if (pending.word) __atomic_fetch_or(pending.word, pending.bits, __ATOMIC_RELAXED);
}

static bool mark_batch(void *context, const DataFile *file, const Batch *batch, Arena *scratch,
                       Error *err) {
    VectorView paths, positions;
    TRY(vector_view(&batch->columns[0], batch->row_count, scratch, &paths, err));
    TRY(vector_view(&batch->columns[1], batch->row_count, scratch, &positions, err));
    const String *last_path = NULL;
    FileDeletes *target = NULL;
    PendingBits pending = {0};
    for (uint32_t row = 0; row < batch->row_count; row++) {
        size_t path_at = view_position(&paths, row), position_at = view_position(&positions, row);
        if (!validity_get(paths.validity, path_at) ||
            !validity_get(positions.validity, position_at))
            return DAMAGED(err, "it has a NULL for a path or a position");
        const String *path = (const String *)paths.values + path_at;
        if (path != last_path && !(last_path && string_equal(path, last_path)))
            target = find_target(*(const Targets *)context, file, path);
        last_path = path;
        if (!target) continue;
        uint64_t position = ((const uint64_t *)positions.values)[position_at];
        if (position >= target->rows)
            return DAMAGED(err, "it deletes row %" PRId64 " of a file with %" PRIu64 " rows",
                           (int64_t)position, target->rows);
        if (pending.word != &target->bitmap[position / 64]) {
            flush_bits(pending);
            pending = (PendingBits){&target->bitmap[position / 64]};
        }
        pending.bits |= (uint64_t)1 << (position % 64);
    }
    flush_bits(pending);
    return true;
}

static bool gather_files(const DeleteSearch *search, Targets *targets, DataFiles *out) {
    uint32_t distinct = 0;
    for (FileDeletes *deletes = search->files; deletes < search->files + search->count; deletes++) {
        const LakeFile *file = lake_file_of(deletes->file);
        uint32_t before = out->count;
        TRY(delete_index_positions(file->deletes, file->data, search->scratch, out, search->err));
        if (out->count == before) continue;
        Target target = {string_make(file->data->path, strlen(file->data->path)), deletes};
        TRY(ARRAY_PUSH(search->scratch, targets, target, search->err));
        if (out->count < 2 * distinct) continue; // Many data files may have the same ones.
        data_files_drop_repeats(out);
        distinct = out->count;
    }
    data_files_drop_repeats(out);
    return true;
}

bool deletes_read_positions(const DeleteSearch *search) {
    static const char *names[] = {"file_path", "pos"};
    static const int32_t ids[] = {DELETED_PATH, DELETED_POSITION};
    ListedColumn columns[] = {{names[0], type_of(TYPE_TEXT), ids[0], {&names[0], 1}},
                              {names[1], type_of(TYPE_INT64), ids[1], {&names[1], 1}}};
    Targets targets = {0};
    DeleteScan scan = {.place = search->lake->place,
                       .columns = columns,
                       .column_count = COUNT_OF(columns),
                       .field_ids = ids,
                       .field_count = COUNT_OF(ids),
                       .workers = search->workers,
                       .visit = mark_batch,
                       .context = &targets};
    TRY(gather_files(search, &targets, &scan.files));
    if (targets.count == 0) return true;
    stable_sort(targets.items, targets.count, sizeof(Target), compare_targets);
    return delete_scan_run(&scan, search->scratch, search->err);
}
