#include "exec/join/piece_split.h"

#include "exec/allowance.h"

static const JoinSpill *spill_of(const Op *op) {
    return ((const Join *)op->global)->wiring->spill;
}

static bool make_parts(Split *split, size_t count, Error *err) {
    split->part_count = count;
    split->parts = arena_array(&split->arena, count, sizeof(Piece), err);
    return split->parts != NULL;
}

// ---- By hash

bool hash_split_begin(Split *split, const Op *op, const Piece *piece, uint64_t excess, Error *err) {
    const JoinSpill *spill = spill_of(op);
    // One bit more than would just do, since parts differ in size and the allowance changes.
    unsigned bits = MIN(log2_up(excess) + 1, spool_most_bits(op->shared));
    split->build_row_count = piece->build.row_count;
    return make_parts(split, (size_t)1 << bits, err) &&
           spool_new(op->shared, spill->build_form, bits, &split->arena, &split->build, err) &&
           spool_new(op->shared, &spill->probe_form, bits, &split->arena, &split->probe, err);
}

bool hash_split_move(SpoolReader *reader, Spool *spool, Arena *scratch, Error *err) {
    RowSpan read;
    TRY(spool_read(reader, BATCH_MAX_ROWS, &read, err));
    uint64_t *rows = arena_buffer(scratch, read.count, read.stride * sizeof *rows, err);
    TRY(rows);
    memcpy(rows, read.first, read.count * read.stride * sizeof *rows);
    rehash_rows(rows, read.stride, read.count);
    TRY(spool_add(spool, rows, read.count, err));
    return reader->unread.row_count > 0 || spool_flush(spool, err);
}

bool hash_split_end(Split *split, Error *err) {
    for (size_t i = 0; i < split->part_count; i++) {
        Piece *part = &split->parts[i];
        SpilledRows probe = {0};
        TRY(spool_list(split->build, i, &split->arena, &part->build, err));
        TRY(spool_list(split->probe, i, &split->arena, &probe, err));
        part->probe = spool_range(&probe);
        part->can_split = is_minor_part(&part->build, split->build_row_count);
    }
    return true;
}

// ---- By candidates

bool candidate_split_begin(Split *split, const Op *op, const Piece *piece, uint64_t block_rows,
                           Error *err) {
    SpoolRange probe = piece->probe;
    split->part_rows = MAX(block_rows / 4, 1);
    TRY(make_parts(split, divide_up(probe.row_count, split->part_rows), err));
    for (size_t i = 0; i < split->part_count; i++)
        split->parts[i].probe = spool_range_take(&probe, split->part_rows);
    SpillFile *file;
    return operator_spill_file(op->shared, &split->arena, &file, err) &&
           row_writer_new(spill_of(op)->build_form, file, &split->arena, &split->candidates, err);
}

bool candidate_split_add(Split *split, size_t part, PieceTable *table, const Batch *batch,
                         Error *err) {
    const Join *join = &table->join;
    Pairs pairs;
    TRY(join_find_nearest(&table->probe, batch, &pairs, err));
    size_t words = SPOOL_HASH_WORDS + join->row_words;
    uint64_t *row = arena_array(table->probe.scratch, words, sizeof *row, err);
    TRY(row);
    for (uint32_t i = 0; i < pairs.count; i++) {
        // A block that lies wholly before some probe rows gives them all its last row.
        if (i > 0 && pairs.build_rows[i] == pairs.build_rows[i - 1]) continue;
        memcpy(row + SPOOL_HASH_WORDS, join_build_rows(join, pairs.build_rows[i], 1).first,
               join->row_words * sizeof *row);
        TRY(row_writer_add(split->candidates, row, 1, &split->parts[part].build, err));
    }
    return true;
}

bool candidate_split_end(Split *split, Error *err) {
    return row_writer_flush(split->candidates, err);
}
