// Chooses the parts of each share of a table of files, and carries that choice.
#include "base/cancel.h"
#include "table/columnar/scan.h"
#include "table/files/columnar_files.h"
#include "table/files/path_filter.h"
#include "table/files/rowwise_files.h"
#include "table/files/travel.h"

// ---- Columnar files

static const FilesSource *source_of(const Table *table) {
    return ((const ColumnarTable *)table)->source.source;
}

static bool make_share(FilesSource source, BlockSample blocks, Arena *arena, const Table **out,
                       Error *err) {
    FilesSource *kept = arena_copy(arena, &source, sizeof source, err);
    return kept && files_source_table(kept, arena, out, err) &&
           (blocks.threshold == 0 || columnar_sample_blocks(blocks, arena, out, err));
}

bool columnar_files_split(const Table *table, const SplitRequest *request, Arena *arena,
                          TableShares *out, Error *err) {
    const ColumnarTable *whole = (const ColumnarTable *)table;
    ColumnarScan scan = {
        .source = &whole->source, .request = &request->scan, .answered = whole->answered};
    TRY(sieve_plan(&request->scan, arena, &scan.sieve_plan, err));
    TRY(columnar_find_live_parts(&scan, arena, err));
    uint32_t count = scan.parts.count;
    FilePart *parts = arena_array(arena, count, sizeof *parts, err);
    uint32_t *ids = arena_array(arena, count, sizeof *ids, err);
    uint64_t *rows = arena_array(arena, count, sizeof *rows, err);
    TRY(parts && ids && rows);
    for (uint32_t i = 0; i < count; i++) {
        parts[i] = source_of(table)->parts.items[scan.parts.items[i].part];
        ids[i] = columnar_part_id(&whole->source, scan.parts.items[i].part);
        rows[i] = parts[i].rows;
    }
    Cuts cuts;
    TRY(cut_evenly(rows, count, request->wanted, arena, &cuts, err));
    for (const uint32_t *start = cuts.starts; start < cuts.starts + cuts.share_count; start++) {
        FilesSource source = {
            source_of(table)->set, {parts + *start, start[1] - *start}, ids + *start};
        const Table *share;
        TRY(make_share(source, whole->blocks, arena, &share, err));
        TRY(ARRAY_PUSH(arena, out, share, err));
    }
    return true;
}

typedef struct SentPart {
    uint32_t file;   // Among those that are sent.
    uint32_t number; // In that file.
    uint32_t id;
    uint64_t rows;
} SentPart;

typedef ARRAY(SentPart) SentParts;

static bool carry_part(Crate *crate, void *item) {
    SentPart *part = item;
    return CRATE_NUMBER(crate, part->file) && CRATE_NUMBER(crate, part->number) &&
           CRATE_NUMBER(crate, part->id) && CRATE_NUMBER(crate, part->rows);
}

static bool list_parts(const FilesSource *source, Arena *arena, FileChoice *choice, SentParts *out,
                       Error *err) {
    uint32_t *files = arena_array(arena, source->parts.count, sizeof *files, err);
    TRY(files);
    *choice = (FileChoice){source->set, files};
    for (uint32_t i = 0; i < source->parts.count; i++) {
        const FilePart *part = &source->parts.items[i];
        if (i == 0 || part->file != part[-1].file)
            files[choice->count++] = (uint32_t)(part->file - source->set->files);
        SentPart sent = {choice->count - 1, part->number, source->part_ids[i], part->rows};
        TRY(ARRAY_PUSH(arena, out, sent, err));
    }
    return true;
}

// Of all the parts that the set's files have, keeps those that were sent.
static bool keep_parts(Crate *crate, const FileSet *set, SentParts sent, FilesSource *out) {
    const Table *all;
    TRY(file_set_columnar_table(set, crate->arena, &all, crate->err));
    uint32_t *ids = arena_array(crate->arena, sent.count, sizeof *ids, crate->err);
    TRY(ids);
    *out = (FilesSource){set, .part_ids = ids};
    const FilePart *next = source_of(all)->parts.items;
    uint32_t left = source_of(all)->parts.count;
    for (uint32_t i = 0; i < sent.count; i++, next++, left--) {
        SentPart part = sent.items[i];
        TRY(CRATE_CHECK(crate, part.file < set->file_count && (i == 0 || part.id > ids[i - 1]),
                        "a row group"));
        const TableFile *file = &set->files[part.file];
        for (; left > 0 && (next->file != file || next->number != part.number); left--)
            next++;
        if (left == 0 || next->rows != part.rows)
            return object_fail_as_changed(file_path(file->file), crate->err);
        ids[i] = part.id;
        TRY(ARRAY_PUSH(crate->arena, &out->parts, *next, crate->err));
    }
    return true;
}

bool columnar_files_carry(Crate *crate, FileSetCarrier *carry_set, const Table **table) {
    FileChoice choice = {0};
    SentParts parts = {0};
    BlockSample blocks = {0};
    if (!crate_is_reading(crate)) {
        TRY(list_parts(source_of(*table), crate->arena, &choice, &parts, crate->err));
        blocks = ((const ColumnarTable *)*table)->blocks;
    }
    TRY(CRATE_NUMBER(crate, blocks.threshold) && CRATE_NUMBER(crate, blocks.seed));
    TRY(CRATE_LIST(crate, parts, carry_part) && CRATE_UP_TO(crate, choice.count, parts.count));
    TRY(carry_set(crate, &choice));
    FilesSource source;
    return !crate_is_reading(crate) ||
           (keep_parts(crate, choice.set, parts, &source) &&
            make_share(source, blocks, crate->arena, table, crate->err));
}

// ---- Row-wise files

// What no share ends within: one part, or all those of a file that can be read only from its start.
typedef struct Pieces {
    FileStretches stretches;
    ARRAY(uint64_t) bytes;
} Pieces;

static bool add_pieces(FileStretch stretch, Arena *arena, Pieces *out, Error *err) {
    const RowwiseSource *source = stretch.file->source.rowwise;
    uint32_t step = source->is_sequential ? stretch.parts.count : 1;
    for (uint32_t done = 0; done < stretch.parts.count; done += step) {
        FileStretch piece = {stretch.file, {stretch.parts.first + done, step}};
        uint64_t bytes = (file_size(stretch.file->file) / source->part_count + 1) * step;
        TRY(ARRAY_PUSH(arena, &out->stretches, piece, err));
        TRY(ARRAY_PUSH(arena, &out->bytes, bytes, err));
    }
    return true;
}

static bool join_pieces(const Pieces *pieces, uint32_t first, uint32_t end, Arena *arena,
                        FileStretches *out, Error *err) {
    for (uint32_t i = first; i < MIN(end, pieces->stretches.count); i++) {
        FileStretch piece = pieces->stretches.items[i];
        if (out->count > 0 && out->items[out->count - 1].file == piece.file)
            out->items[out->count - 1].parts.count += piece.parts.count;
        else
            TRY(ARRAY_PUSH(arena, out, piece, err));
    }
    return true;
}

bool rowwise_files_split(const Table *table, const SplitRequest *request, Arena *arena,
                         TableShares *out, Error *err) {
    const RowwiseTable *whole = (const RowwiseTable *)table;
    PathFilter filter;
    TRY(path_filter_init(&filter, whole->set, &request->scan, arena, err));
    Pieces pieces = {0};
    for (uint32_t i = 0; i < whole->stretches.count; i++) {
        FileStretch stretch = whole->stretches.items[i];
        TRY(cancel_check(request->scan.cancelled, err));
        if (request->scan.skip_pruning || !path_filter_rules_out(&filter, stretch.file))
            TRY(add_pieces(stretch, arena, &pieces, err));
    }
    Cuts cuts;
    TRY(cut_evenly(pieces.bytes.items, pieces.bytes.count, request->wanted, arena, &cuts, err));
    for (const uint32_t *start = cuts.starts; start < cuts.starts + cuts.share_count; start++) {
        FileStretches stretches = {0};
        const Table *share;
        TRY(join_pieces(&pieces, start[0], start[1], arena, &stretches, err));
        TRY(stretches_table(whole->set, stretches, arena, &share, err));
        TRY(ARRAY_PUSH(arena, out, share, err));
    }
    return true;
}

static bool carry_range(Crate *crate, void *item) {
    PartRange *range = item;
    return CRATE_NUMBER(crate, range->first) && CRATE_NUMBER(crate, range->count);
}

static bool list_stretches(const RowwiseTable *table, Arena *arena, FileChoice *out, Error *err) {
    uint32_t count = table->stretches.count;
    uint32_t *files = arena_array(arena, count, sizeof *files, err);
    *out =
        (FileChoice){table->set, files, count, arena_array(arena, count, sizeof(PartRange), err)};
    TRY(files && out->parts);
    for (uint32_t i = 0; i < count; i++) {
        files[i] = (uint32_t)(table->stretches.items[i].file - table->set->files);
        out->parts[i] = table->stretches.items[i].parts;
    }
    return true;
}

bool rowwise_files_carry(Crate *crate, FileSetCarrier *carry_set, const Table **table) {
    FileChoice choice = {0};
    if (!crate_is_reading(crate))
        TRY(list_stretches((const RowwiseTable *)*table, crate->arena, &choice, crate->err));
    TRY(CRATE_NUMBER(crate, choice.count));
    TRY(CRATE_ITEMS(crate, choice.parts, choice.count, carry_range));
    TRY(carry_set(crate, &choice));
    if (!crate_is_reading(crate)) return true;

    FileStretches stretches = {0};
    for (uint32_t i = 0; i < choice.count; i++) {
        FileStretch stretch = {&choice.set->files[i], choice.parts[i]};
        uint64_t end = (uint64_t)stretch.parts.first + stretch.parts.count;
        if (end > stretch.file->source.rowwise->part_count)
            return object_fail_as_changed(file_path(stretch.file->file), crate->err);
        TRY(ARRAY_PUSH(crate->arena, &stretches, stretch, crate->err));
    }
    return stretches_table(choice.set, stretches, crate->arena, table, crate->err);
}
