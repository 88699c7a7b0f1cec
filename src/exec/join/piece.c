#include "exec/join/piece.h"

#include "exec/allowance.h"
#include "exec/join/piece_split.h"

// However long the rows are. Fewer would not let a split by candidates make progress.
enum { MIN_BLOCK_ROWS = 4 };

typedef enum PieceStage {
    PIECE_ENDED,
    PIECE_NEW,
    PIECE_SPLITTING,
    // These four come once for each block.
    PIECE_LOADING,
    PIECE_INDEXING,
    PIECE_PROBING,
    PIECE_DRAINING,
} PieceStage;

struct PieceJoiner {
    Op *op;
    JoinSpill *spill;
    PieceStage stage;
    Piece piece;
    Split *split; // The innermost, whose parts come after this piece.
    SpoolReader build_reader, probe_reader;

    size_t allowance;
    uint64_t block_rows; // At most.
    bool is_in_blocks, collects_candidates;
    PieceTable table;
    uint64_t table_rows, drained_rows;

    Arena *batch_arena;
    Batch batch; // It has no rows once the table is done with them.

    // The probe rows' marks after the blocks before this one, and after this one.
    SpillFile *old_marks, *new_marks;
    ProbeMarks marks;
    size_t mark_bytes; // Of the batch.
};

static const JoinPlan *plan_of(const PieceJoiner *joiner) {
    return &joiner->op->shared->node->join;
}

// ---- Going from piece to piece

static bool push_split(PieceJoiner *joiner, Error *err) {
    Arena arena;
    arena_init(&arena, joiner->op->arena->account);
    Split *split = arena_alloc(&arena, sizeof *split, err);
    TRY(split);
    *split = (Split){.outer = joiner->split, .arena = arena};
    joiner->split = split;
    joiner->spill->splits++;
    return true;
}

static void pop_split(PieceJoiner *joiner) {
    Arena arena = joiner->split->arena;
    joiner->split = joiner->split->outer;
    arena_release(&arena);
}

static void pop_all_splits(void *context) {
    PieceJoiner *joiner = context;
    while (joiner->split)
        pop_split(joiner);
}

static void end_piece(PieceJoiner *joiner) {
    spill_file_clear(joiner->old_marks);
    while (joiner->split && joiner->split->next_part == joiner->split->part_count)
        pop_split(joiner);
    joiner->stage = PIECE_ENDED;
    if (joiner->split) piece_joiner_start(joiner, joiner->split->parts[joiner->split->next_part++]);
}

static bool begin_block(PieceJoiner *joiner, Error *err) {
    joiner->stage = PIECE_LOADING;
    joiner->table_rows = joiner->drained_rows = 0;
    joiner->spill->blocks += joiner->is_in_blocks;
    spool_reader_start(&joiner->probe_reader, joiner->piece.probe);
    return piece_table_open(&joiner->table, joiner->op, joiner->piece.probe.row_count, err);
}

static uint64_t rows_that_fit(const PieceJoiner *joiner) {
    const SpilledRows *build = &joiner->piece.build;
    uint64_t stored_bytes = build->bytes / MAX(build->row_count, 1);
    uint64_t rows = joiner->allowance / (stored_bytes + join_index_bytes(joiner->op->global) + 1);
    return MIN(MAX(rows, MIN_BLOCK_ROWS), MAX_BUILD_ROWS);
}

static bool begin_piece(PieceJoiner *joiner, Error *err) {
    const Piece *piece = &joiner->piece;
    const JoinPlan *plan = plan_of(joiner);
    bool has_build_rows = piece->build.row_count > 0, has_probe_rows = piece->probe.row_count > 0;
    if (!(has_build_rows && (has_probe_rows || gives_unmatched_build_rows(plan->kind))) &&
        !(has_probe_rows && gives_unmatched_probe_rows(plan->kind))) {
        end_piece(joiner);
        return true;
    }
    joiner->allowance = op_allowance(joiner->op);
    joiner->block_rows = rows_that_fit(joiner);
    joiner->is_in_blocks = piece->build.row_count > joiner->block_rows;
    spool_reader_start(&joiner->build_reader, spool_range(&piece->build));
    if (joiner->is_in_blocks && piece->can_split && has_probe_rows) {
        joiner->stage = PIECE_SPLITTING;
        spool_reader_start(&joiner->probe_reader, piece->probe);
        uint64_t excess = divide_up(piece->build.row_count, joiner->block_rows);
        return push_split(joiner, err) &&
               hash_split_begin(joiner->split, joiner->op, piece, excess, err);
    }
    joiner->collects_candidates = joiner->is_in_blocks && plan->nearest;
    if (joiner->collects_candidates)
        TRY(push_split(joiner, err) &&
            candidate_split_begin(joiner->split, joiner->op, piece, joiner->block_rows, err));
    return begin_block(joiner, err);
}

static bool split_some_rows(PieceJoiner *joiner, Error *err) {
    Split *split = joiner->split;
    Arena *scratch = joiner->op->scratch;
    if (joiner->build_reader.unread.row_count > 0)
        return hash_split_move(&joiner->build_reader, split->build, scratch, err);
    if (joiner->probe_reader.unread.row_count > 0)
        return hash_split_move(&joiner->probe_reader, split->probe, scratch, err);
    TRY(hash_split_end(split, err));
    end_piece(joiner);
    return true;
}

// ---- A block

static bool is_last_block(const PieceJoiner *joiner) {
    return joiner->build_reader.unread.row_count == 0;
}

// `block_rows` goes by the rows' average length, but the long ones may lie together.
static bool is_block_full(const PieceJoiner *joiner) {
    if (!joiner->is_in_blocks || joiner->table_rows < MIN_BLOCK_ROWS) return false;
    return joiner->table_rows == joiner->block_rows ||
           joiner->table.wiring.stored.used_bytes > joiner->allowance;
}

static bool load_some_rows(PieceJoiner *joiner, Error *err) {
    if (is_last_block(joiner) || is_block_full(joiner)) {
        joiner->stage = PIECE_INDEXING;
        return true;
    }
    RowSpan rows;
    uint64_t most = MIN(joiner->block_rows - joiner->table_rows, BATCH_MAX_ROWS);
    TRY(spool_read(&joiner->build_reader, most, &rows, err));
    joiner->table_rows += rows.count;
    return piece_table_add(&joiner->table, rows, err);
}

static bool index_some_rows(PieceJoiner *joiner, Error *err) {
    bool is_complete;
    TRY(piece_table_index(&joiner->table, &is_complete, err));
    if (is_complete) joiner->stage = PIECE_PROBING;
    return true;
}

static bool read_probe_batch(PieceJoiner *joiner, uint64_t most, Error *err) {
    RowSpan rows;
    arena_reset(joiner->batch_arena);
    most = MIN(most, joiner->op->shared->options->batch_rows);
    return spool_read(&joiner->probe_reader, most, &rows, err) &&
           rows_read_all(&joiner->spill->probe_layout, spooled_values(rows), joiner->batch_arena,
                         &joiner->batch, err);
}

static bool carries_marks(const PieceJoiner *joiner) {
    return joiner->is_in_blocks && tracks_probe_rows(plan_of(joiner)->kind);
}

// Every block meets the same batches, so their marks have the same places in both files.
static bool recall_marks(PieceJoiner *joiner, Error *err) {
    size_t count = joiner->batch.row_count;
    joiner->mark_bytes = plan_of(joiner)->kind == JOIN_MARK ? 2 * count : count;
    uint8_t *bytes = arena_alloc(joiner->batch_arena, 2 * count + BUFFER_SLACK_BYTES, err);
    TRY(bytes);
    joiner->marks = (ProbeMarks){
        .matched = bytes, .unknown = bytes + count, .are_final = is_last_block(joiner)};
    joiner->table.wiring.marks = &joiner->marks;
    return spill_file_size(joiner->old_marks) == 0 ||
           spill_file_read(joiner->old_marks, spill_file_size(joiner->new_marks),
                           joiner->mark_bytes, bytes, err);
}

static bool probe_some_rows(PieceJoiner *joiner, Batch *out, Error *err) {
    if (joiner->batch.row_count == 0) {
        TRY(read_probe_batch(joiner, BATCH_MAX_ROWS, err));
        if (carries_marks(joiner)) TRY(recall_marks(joiner, err));
    }
    Step step = STEP_NEEDS_INPUT;
    TRY(join_transform.apply(&joiner->table.probe, &joiner->batch, out, &step, err));
    if (step == STEP_HAS_MORE) return true;
    joiner->batch.row_count = 0;
    return !carries_marks(joiner) ||
           spill_file_append(joiner->new_marks, joiner->marks.matched, joiner->mark_bytes, err);
}

static bool collect_some_candidates(PieceJoiner *joiner, Error *err) {
    Split *split = joiner->split;
    uint64_t done = joiner->piece.probe.row_count - joiner->probe_reader.unread.row_count;
    TRY(read_probe_batch(joiner, split->part_rows - done % split->part_rows, err));
    TRY(candidate_split_add(split, done / split->part_rows, &joiner->table, &joiner->batch, err));
    joiner->batch.row_count = 0;
    return true;
}

static bool pass_some_rows(PieceJoiner *joiner, Batch *out, Error *err) {
    if (joiner->batch.row_count == 0 && joiner->probe_reader.unread.row_count == 0) {
        joiner->stage = PIECE_DRAINING;
        return true;
    }
    return joiner->collects_candidates ? collect_some_candidates(joiner, err)
                                       : probe_some_rows(joiner, out, err);
}

static bool end_block(PieceJoiner *joiner, Error *err) {
    piece_table_close(&joiner->table);
    SpillFile *stale = joiner->old_marks;
    joiner->old_marks = joiner->new_marks;
    joiner->new_marks = stale;
    spill_file_clear(stale);
    if (!is_last_block(joiner)) return begin_block(joiner, err);
    if (joiner->collects_candidates) TRY(candidate_split_end(joiner->split, err));
    end_piece(joiner);
    return true;
}

static bool drain_some_rows(PieceJoiner *joiner, Batch *out, Error *err) {
    uint64_t first = joiner->drained_rows;
    if (!tracks_build_rows(plan_of(joiner)->kind) || first == joiner->table_rows)
        return end_block(joiner, err);
    size_t count = MIN(joiner->table_rows - first, joiner->op->shared->options->batch_rows);
    joiner->drained_rows += count;
    return join_give_build_rows(&joiner->table.join, first, count, joiner->op->scratch, out, err);
}

// ---- The interface

static bool take_step(PieceJoiner *joiner, Batch *out, Error *err) {
    switch (joiner->stage) {
    case PIECE_ENDED: break;
    case PIECE_NEW: return begin_piece(joiner, err);
    case PIECE_SPLITTING: return split_some_rows(joiner, err);
    case PIECE_LOADING: return load_some_rows(joiner, err);
    case PIECE_INDEXING: return index_some_rows(joiner, err);
    case PIECE_PROBING: return pass_some_rows(joiner, out, err);
    case PIECE_DRAINING: return drain_some_rows(joiner, out, err);
    }
    return true;
}

bool piece_joiner_next(PieceJoiner *joiner, Batch *out, bool *ended, Error *err) {
    TRY(take_step(joiner, out, err));
    *ended = joiner->stage == PIECE_ENDED;
    return true;
}

void piece_joiner_start(PieceJoiner *joiner, Piece piece) {
    joiner->piece = piece;
    joiner->stage = PIECE_NEW;
}

bool piece_joiner_new(Op *op, PieceJoiner **out, Error *err) {
    Arena *arena = op->arena;
    PieceJoiner *joiner = arena_alloc(arena, sizeof *joiner, err);
    TRY(joiner);
    JoinSpill *spill = ((const Join *)op->global)->wiring->spill;
    joiner->op = op;
    joiner->spill = spill;
    TRY(arena_defer(arena, pop_all_splits, joiner, err));
    // The table stands for the operator, whose account its allowance is worked out from.
    TRY(joiner->table.arena = arena_child(arena, op->shared->arena->account, err));
    TRY(joiner->batch_arena = arena_child(arena, NULL, err));
    TRY(spool_reader_init(&joiner->build_reader, spill->build_form, arena, err));
    TRY(spool_reader_init(&joiner->probe_reader, &spill->probe_form, arena, err));
    TRY(operator_spill_file(op->shared, arena, &joiner->old_marks, err));
    TRY(operator_spill_file(op->shared, arena, &joiner->new_marks, err));
    *out = joiner;
    return true;
}
