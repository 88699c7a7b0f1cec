// The nested-loop join. It takes a tile of each side at a time. The longer tile stays in L1 as
// vectors, and the conditions run against each row of the shorter one as constants, so no cross
// product is ever built.
#include "base/clock.h"
#include "exec/join/loop_sides.h"
#include "kernel/gather.h"

// Shorter tiles would spend more on calling the kernels than they save in cache misses.
enum { MIN_TILE_ROWS = 512, TILE_ROWS_MULTIPLE = 64 };
enum { TURN_NS = 1000000, STEPS_PER_CLOCK_READ = 32 };

// Some rows of one side, as the values of that side's terms.
typedef struct Tile {
    Batch terms;
    uint32_t first;       // The number of its first row, if its rows are adjacent.
    const uint32_t *rows; // Otherwise their numbers.
    bool is_probe;
} Tile;

typedef struct Loop {
    const Join *join;
    const LoopSides *sides;
    uint32_t tile_rows, batch_rows;
    Evaluator *probe_terms, *build_terms;
    Filter *filter; // Absent if there are no conditions.

    Tile probe, build; // The latest of each side. `build` is kept if it is the whole side.
    uint32_t next_probe_row, next_build_row;
    Arena *probe_arena, *build_arena;

    // What is left to do of those two: every row of `inner` with the rows of `outer` from
    // `next_outer` on.
    Tile inner, outer;
    uint32_t next_outer;
    Arena *remainder_arena;
    Batch inputs; // The filter's.
    Vector *constants;
    Arena *filter_arena;

    // The rows of `inner` that match the latest row of `outer`.
    uint32_t *matches;
    uint32_t next_match, match_count;
} Loop;

typedef struct Output {
    uint32_t *probe_rows, *build_rows;
    uint32_t count;
} Output;

static uint32_t tile_row(const Tile *tile, uint32_t position) {
    return tile->rows ? tile->rows[position] : tile->first + position;
}

static bool can_settle(const Tile *tile, const Probe *probe) {
    return tile->is_probe ? probe->settled != NULL : probe->settled_build_rows != NULL;
}

// For a tile that can settle.
static bool is_settled(const Tile *tile, const Probe *probe, uint32_t position) {
    uint32_t row = tile_row(tile, position);
    if (tile->is_probe) return probe->settled[row];
    return atomic_load_explicit(&probe->settled_build_rows[row], memory_order_relaxed);
}

static uint32_t count_unsettled(const Tile *tile, const Probe *probe) {
    uint32_t count = tile->terms.row_count;
    for (uint32_t i = 0; can_settle(tile, probe) && i < tile->terms.row_count; i++)
        count -= is_settled(tile, probe, i);
    return count;
}

static bool flatten(Batch *batch, Arena *arena, Error *err) {
    for (uint32_t i = 0; i < batch->column_count; i++)
        TRY(vector_flatten(&batch->columns[i], batch->row_count, arena, &batch->columns[i], err));
    return true;
}

// Keeps the rows from position `from` on that are not settled.
static bool trim_tile(Tile *tile, uint32_t from, const Probe *probe, Arena *arena, Error *err) {
    if (from == 0 && count_unsettled(tile, probe) == tile->terms.row_count) return true;
    uint32_t *positions = arena_buffer(arena, tile->terms.row_count, sizeof *positions, err);
    uint32_t *rows = arena_buffer(arena, tile->terms.row_count, sizeof *rows, err);
    TRY(positions && rows);
    uint32_t count = 0;
    for (uint32_t i = from; i < tile->terms.row_count; i++) {
        positions[count] = i;
        rows[count] = tile_row(tile, i);
        count += !can_settle(tile, probe) || !is_settled(tile, probe, i);
    }
    tile->rows = rows;
    TRY(batch_select(&tile->terms, positions, count, arena, &tile->terms, err));
    return flatten(&tile->terms, arena, err);
}

// Drops the rows that are done or settled, and makes the longer tile the inner one.
static bool arrange_tiles(Loop *loop, const Probe *probe, Error *err) {
    Tile inner = loop->inner;
    Tile outer = loop->outer;
    TRY(trim_tile(&inner, 0, probe, loop->remainder_arena, err));
    TRY(trim_tile(&outer, loop->next_outer, probe, loop->remainder_arena, err));
    bool swaps = outer.terms.row_count > inner.terms.row_count;
    loop->inner = swaps ? outer : inner;
    loop->outer = swaps ? inner : outer;
    loop->next_outer = 0;

    Vector *probe_inputs = loop->inputs.columns;
    Vector *build_inputs = probe_inputs + loop->sides->probe_terms.count;
    Vector *vectors = loop->inner.is_probe ? probe_inputs : build_inputs;
    for (uint32_t i = 0; i < loop->inner.terms.column_count; i++)
        vectors[i] = loop->inner.terms.columns[i];
    loop->constants = loop->inner.is_probe ? build_inputs : probe_inputs;
    loop->inputs.row_count = loop->inner.terms.row_count;
    return true;
}

static bool load_probe_tile(Loop *loop, const Probe *probe, Error *err) {
    Arena *arena = loop->probe_arena;
    arena_reset(arena);
    Batch rows = *probe->batch;
    uint32_t first = loop->next_probe_row;
    uint32_t count = MIN(loop->tile_rows, rows.row_count - first);
    if (count < rows.row_count) TRY(batch_slice(&rows, first, count, arena, &rows, err));
    loop->next_probe_row += count;
    loop->next_build_row = 0;

    loop->probe = (Tile){.first = first, .is_probe = true};
    Batch *terms = &loop->probe.terms;
    TRY(batch_alloc(loop->sides->probe_terms.count, count, arena, terms, err));
    TRY(evaluator_run(loop->probe_terms, &rows, arena, terms->columns, err));
    // Against one build row they are read once, so their encodings can only help.
    return loop->join->row_count == 1 || flatten(terms, arena, err);
}

static bool load_build_tile(Loop *loop, const Probe *probe, Error *err) {
    const Join *join = loop->join;
    const LoopSides *sides = loop->sides;
    uint32_t first = loop->next_build_row;
    uint32_t count = MIN(loop->tile_rows, join->row_count - first);
    loop->next_build_row += count;
    if (loop->build.terms.row_count == join->row_count) return true;

    Arena *arena = loop->build_arena;
    arena_reset(arena);
    loop->build = (Tile){.first = first, .terms.row_count = count};
    if (count_unsettled(&loop->build, probe) == 0) {
        loop->build.terms.row_count = 0;
        return true;
    }
    Batch rows;
    TRY(batch_alloc(sides->build_columns.count, count, arena, &rows, err));
    for (uint32_t i = 0; i < rows.column_count; i++)
        TRY(rows_read(&join->payload, sides->build_fields[i], join_build_rows(join, first, count),
                      arena, &rows.columns[i], err));
    Batch *terms = &loop->build.terms;
    TRY(batch_alloc(sides->build_terms.count, count, arena, terms, err));
    TRY(evaluator_run(loop->build_terms, &rows, arena, terms->columns, err));
    return flatten(terms, arena, err);
}

static bool next_tiles(Loop *loop, const Probe *probe, bool *ended, Error *err) {
    if (loop->next_build_row == loop->join->row_count ||
        count_unsettled(&loop->probe, probe) == 0) {
        *ended = loop->next_probe_row == probe->batch->row_count;
        if (*ended) return true;
        TRY(load_probe_tile(loop, probe, err));
    }
    TRY(load_build_tile(loop, probe, err));
    arena_reset(loop->remainder_arena);
    loop->inner = loop->probe;
    loop->outer = loop->build;
    loop->next_outer = 0;
    return arrange_tiles(loop, probe, err);
}

static void set_constants(Loop *loop, uint32_t position) {
    static const uint64_t null_bit[1] = {0};
    for (uint32_t i = 0; i < loop->outer.terms.column_count; i++) {
        const Vector *term = &loop->outer.terms.columns[i];
        Vector *constant = &loop->constants[i];
        *constant = *term;
        constant->encoding = ENCODING_CONSTANT;
        constant->value_count = 1;
        constant->values = (uint8_t *)term->values + position * type_width(term->type);
        constant->validity = validity_get(term->validity, position) ? NULL : (uint64_t *)null_bit;
    }
}

static void drop_needless_matches(Loop *loop, const Probe *probe) {
    if (can_settle(&loop->outer, probe) && !loop->join->plan->test)
        loop->match_count = MIN(loop->match_count, 1);
    if (!can_settle(&loop->inner, probe)) return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < loop->match_count; i++) {
        loop->matches[kept] = loop->matches[i];
        kept += !is_settled(&loop->inner, probe, loop->matches[i]);
    }
    loop->match_count = kept;
}

static bool match_next_row(Loop *loop, const Probe *probe, Error *err) {
    uint32_t position = loop->next_outer++;
    if (can_settle(&loop->outer, probe) && is_settled(&loop->outer, probe, position)) return true;
    if (loop->filter) {
        set_constants(loop, position);
        arena_reset(loop->filter_arena);
        TRY(filter_select(loop->filter, &loop->inputs, loop->filter_arena, loop->matches,
                          &loop->match_count, err));
    } else {
        loop->match_count = loop->inputs.row_count;
        for (uint32_t i = 0, count = loop->match_count; i < count; i++)
            loop->matches[i] = i;
    }
    loop->next_match = 0;
    drop_needless_matches(loop, probe);
    return true;
}

static void give_matches(Loop *loop, Output *output) {
    uint32_t count = MIN(loop->match_count - loop->next_match, loop->batch_rows - output->count);
    const uint32_t *matches = loop->matches + loop->next_match;
    uint32_t *probe_rows = output->probe_rows + output->count;
    uint32_t *build_rows = output->build_rows + output->count;
    uint32_t *inner_rows = loop->inner.is_probe ? probe_rows : build_rows;
    uint32_t *outer_rows = loop->inner.is_probe ? build_rows : probe_rows;
    uint32_t first = loop->inner.first;
    uint32_t outer_row = tile_row(&loop->outer, loop->next_outer - 1);
    for (size_t i = 0; i < count; i++) {
        inner_rows[i] = first + matches[i];
        outer_rows[i] = outer_row;
    }
    if (loop->inner.rows)
        gather_kernels()->gather(loop->inner.rows, sizeof(uint32_t), matches, count, inner_rows);
    loop->next_match += count;
    output->count += count;
}

// Gathering the rows that are left pays once a quarter of them have settled.
static bool shrink_inner(Loop *loop, const Probe *probe, Error *err) {
    if (loop->next_outer == loop->outer.terms.row_count) return true;
    uint32_t count = loop->inner.terms.row_count;
    if (4 * count_unsettled(&loop->inner, probe) > 3 * count) return true;
    loop->next_match = loop->match_count = 0;
    return arrange_tiles(loop, probe, err);
}

static bool fill_output(Loop *loop, const Probe *probe, Output *output, bool *ended, Error *err) {
    bool may_shrink = can_settle(&loop->inner, probe);
    uint64_t deadline_ns = 0;
    for (uint32_t step = 1; !*ended; step++) {
        if (loop->next_match < loop->match_count) {
            if (output->count == loop->batch_rows) break;
            give_matches(loop, output);
            // The caller settles rows between calls, which may spare the rest.
            if (output->count == loop->batch_rows && loop->join->row_count > 1) break;
        } else if (may_shrink) {
            may_shrink = false;
            TRY(shrink_inner(loop, probe, err));
        } else if (loop->next_outer < loop->outer.terms.row_count) {
            TRY(match_next_row(loop, probe, err));
        } else {
            TRY(next_tiles(loop, probe, ended, err));
        }
        if (step % STEPS_PER_CLOCK_READ != 0) continue;
        uint64_t now_ns = clock_now_ns();
        if (deadline_ns == 0) deadline_ns = now_ns + TURN_NS;
        if (now_ns > deadline_ns) break;
    }
    return true;
}

static bool next(void *cursor, const Probe *probe, Arena *scratch, Pairs *out, bool *ended,
                 Error *err) {
    Loop *loop = cursor;
    Output output = {.probe_rows = arena_buffer(scratch, loop->batch_rows, sizeof(uint32_t), err),
                     .build_rows = arena_buffer(scratch, loop->batch_rows, sizeof(uint32_t), err)};
    TRY(output.probe_rows && output.build_rows);
    *ended = false;
    TRY(fill_output(loop, probe, &output, ended, err));
    bool is_every_row = loop->join->row_count == 1 && output.count == probe->batch->row_count;
    *out = (Pairs){.probe_rows = is_every_row ? NULL : output.probe_rows,
                   .build_rows = output.build_rows,
                   .count = output.count};
    return true;
}

static bool start(void *cursor, const Probe *probe, Error *err) {
    UNUSED(probe);
    UNUSED(err);
    Loop *loop = cursor;
    loop->next_probe_row = 0;
    loop->next_build_row = loop->join->row_count;
    loop->inner = loop->outer = (Tile){0};
    loop->next_outer = loop->next_match = loop->match_count = 0;
    return true;
}

static uint32_t choose_tile_rows(const Join *join) {
    const LoopSides *sides = join->state;
    if (join->row_count == 1) return BATCH_MAX_ROWS; // Nothing is read twice.
    size_t rows = machine()->l1_bytes / MAX(sides->pair_bytes, 1);
    rows -= rows % TILE_ROWS_MULTIPLE;
    return (uint32_t)MIN(MAX(rows, MIN_TILE_ROWS), BATCH_MAX_ROWS);
}

static bool open_cursor(Op *op, const Join *join, void **cursor, Error *err) {
    Arena *arena = op->arena;
    const LoopSides *sides = join->state;
    Loop *loop = arena_alloc(arena, sizeof *loop, err);
    TRY(*cursor = loop);
    *loop = (Loop){.join = join,
                   .sides = sides,
                   .tile_rows = choose_tile_rows(join),
                   .batch_rows = op->shared->options->batch_rows};
    TRY(loop->probe_arena = arena_child(arena, NULL, err));
    TRY(loop->build_arena = arena_child(arena, NULL, err));
    TRY(loop->remainder_arena = arena_child(arena, NULL, err));
    TRY(loop->filter_arena = arena_child(arena, NULL, err));
    TRY(loop->matches = arena_buffer(arena, loop->tile_rows, sizeof(uint32_t), err));
    TRY(batch_alloc(sides->term_columns.count, 0, arena, &loop->inputs, err));
    TRY(evaluator_new(sides->probe_terms.items, sides->probe_terms.count, join->probe_columns,
                      arena, &loop->probe_terms, err));
    TRY(evaluator_new(sides->build_terms.items, sides->build_terms.count, sides->build_columns,
                      arena, &loop->build_terms, err));
    if (sides->conditions.count == 0) return true;
    return filter_new(sides->conditions.items, sides->conditions.count, sides->term_columns, arena,
                      &loop->filter, err);
}

static bool build(Op *op, Join *join, uint32_t step, FinishPhase *phase, Error *err) {
    UNUSED(step);
    UNUSED(phase);
    TRY(join->state = arena_alloc(op->shared->arena, sizeof(LoopSides), err));
    return loop_sides_init(join->state, join, op->shared->plan, op->shared->arena, err);
}

static void describe(const Join *join, Facts *out) {
    if (join->state) facts_add_count(out, "Tile rows", choose_tile_rows(join));
}

const JoinMethod loop_join_method = {.checks_conditions = true,
                                     .build = build,
                                     .open = open_cursor,
                                     .start = start,
                                     .next = next,
                                     .describe = describe};
