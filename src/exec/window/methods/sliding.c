// DISTINCT aggregates and mode over frames that move. A task counts how often each value is in its
// current frame, and pays only for the rows that enter and leave.
#include "exec/window/feeder.h"
#include "exec/window/value_ids.h"

// What is kept up besides the counts.
typedef enum Upkeep { UPKEEP_NOTHING, UPKEEP_SUM, UPKEEP_LIST, UPKEEP_MODE } Upkeep;

typedef struct Tally {
    uint32_t starts[MAX_FRAME_PARTS], ends[MAX_FRAME_PARTS]; // The current frame.
    uint32_t id_count;
    TapeCache ids, addends; // The block's, for each row.
    ValueRows values;
    TapeCache counts; // For each id.
    uint32_t present_count;
    Int128 sum;                // Of the values that are present.
    TapeCache present, places; // Their ids in no order, and where each id stands among them.
    // A tournament with the root at 1 and a leaf for each id. A score is a count and then a
    // precedence, which settles ties.
    TapeCache scores;
} Tally;

static bool new_zeros(const Work *work, size_t count, size_t width, TapeCache *out) {
    Arena *arena = work->cursor->arena;
    Tape tape;
    TRY(tape_init(&tape, work->block->store, count, width, arena, work->err));
    tape_zero(&tape);
    *out = tape_cache_new(&tape, arena);
    return true;
}

static bool open_tally(const Work *work, Upkeep upkeep, Tally **out) {
    Cursor *cursor = work->cursor;
    if ((*out = cursor->data)) return true;
    const ValueIds *values = work->index->data;
    size_t id_count = values->count;
    Tally *tally = arena_alloc(cursor->arena, sizeof *tally, work->err);
    TRY(cursor->data = *out = tally);
    tally->id_count = values->count;
    tally->ids = tape_cache_new(&values->ids, cursor->arena);
    tally->addends = tape_cache_new(&work_arg(work, 0)->values, cursor->arena);
    tally->values = value_rows_new(values, cursor->arena);
    TRY(new_zeros(work, id_count, sizeof(uint32_t), &tally->counts));
    if (upkeep == UPKEEP_MODE)
        TRY(new_zeros(work, 2 * (id_count + 1), sizeof(uint64_t), &tally->scores));
    return upkeep != UPKEEP_LIST || (new_zeros(work, id_count, sizeof(uint32_t), &tally->present) &&
                                     new_zeros(work, id_count, sizeof(uint32_t), &tally->places));
}

// The first row of the current frame that has the value, or 0 if there is none.
static bool first_row_in_frame(Tally *tally, uint32_t id, uint32_t *row, Error *err) {
    ValueRows *values = &tally->values;
    uint32_t low;
    uint32_t end;
    TRY(tape_cache_get(&values->starts, id, &low, err));
    TRY(tape_cache_get(&values->starts, id + 1, &end, err));
    for (uint32_t part = 0; part < MAX_FRAME_PARTS; part++) {
        for (uint32_t high = end; low < high;) {
            uint32_t middle = low + (high - low) / 2;
            TRY(tape_cache_get(&values->rows, middle, row, err));
            if (*row < tally->starts[part])
                low = middle + 1;
            else
                high = middle;
        }
        if (low == end) break;
        TRY(tape_cache_get(&values->rows, low, row, err));
        if (*row < tally->ends[part]) return true;
    }
    *row = 0;
    return true;
}

static bool find_precedence(const Work *work, Tally *tally, uint32_t id, uint32_t *out) {
    const AggregateCall *call = &work->routine->call->aggregate.call;
    *out = call->descending ? id : ~id;
    if (!(call->flags & AGGREGATE_FOLLOWS_ORDER)) return true;
    TRY(first_row_in_frame(tally, id, out, work->err));
    *out = ~*out;
    return true;
}

static bool find_winning_row(const Work *work, Tally *tally, uint32_t *row) {
    const AggregateCall *call = &work->routine->call->aggregate.call;
    const uint64_t *score = tape_cache_read(&tally->scores, 1, work->err);
    TRY(score);
    uint32_t precedence = (uint32_t)*score;
    *row = ~precedence;
    return call->flags & AGGREGATE_FOLLOWS_ORDER ||
           value_rows_first(&tally->values, call->descending ? precedence : ~precedence, row,
                            work->err);
}

static bool replay_tournament(const Work *work, Tally *tally, uint32_t id, uint32_t count) {
    uint32_t precedence;
    TRY(find_precedence(work, tally, id, &precedence));
    uint64_t best = (uint64_t)count << 32 | precedence;
    for (size_t node = (size_t)tally->id_count + id; node > 0; node /= 2) {
        // Siblings lie side by side in one page.
        uint64_t *pair = tape_cache_change(&tally->scores, node & ~(size_t)1, work->err);
        TRY(pair);
        if (pair[node & 1] == best) break;
        pair[node & 1] = best;
        best = MAX(pair[0], pair[1]);
    }
    return true;
}

static bool update_sum(const Work *work, Tally *tally, uint32_t row, int change) {
    const ColumnTape *column = work_arg(work, 0);
    Datum value;
    TRY(column_get(column, &tally->addends, row, work->scratch, &value, work->err));
    tally->sum += change * storage_load_integer(type_storage(column->type), &value, 0);
    return true;
}

// The last of the list takes the place of an id that leaves.
static bool update_list(Tally *tally, uint32_t id, int change, Error *err) {
    uint32_t place = tally->present_count - 1;
    uint32_t placed = id;
    if (change < 0)
        TRY(tape_cache_get(&tally->places, id, &place, err) &&
            tape_cache_get(&tally->present, tally->present_count, &placed, err));
    return tape_cache_set(&tally->present, place, placed, err) &&
           tape_cache_set(&tally->places, placed, place, err);
}

// `change` is 1 for rows that enter and -1 for rows that leave.
static bool count_rows(const Work *work, Upkeep upkeep, Tally *tally, uint32_t start, uint32_t end,
                       int change) {
    for (uint32_t row = start; row < end; row++) {
        uint32_t id;
        TRY(work_check_cancelled(work, row) && tape_cache_get(&tally->ids, row, &id, work->err));
        if (id == tally->id_count) continue;
        uint32_t *counter = tape_cache_change(&tally->counts, id, work->err);
        TRY(counter);
        uint32_t count = *counter += (uint32_t)change;
        if (upkeep == UPKEEP_MODE) TRY(replay_tournament(work, tally, id, count));
        if (count != (change > 0)) continue;

        tally->present_count += (uint32_t)change;
        if (upkeep == UPKEEP_SUM) TRY(update_sum(work, tally, row, change));
        if (upkeep == UPKEEP_LIST) TRY(update_list(tally, id, change, work->err));
    }
    return true;
}

// Counts the rows that are in one stretch and not in another.
static inline bool count_difference(const Work *work, Upkeep upkeep, Tally *tally,
                                    const uint32_t in[2], const uint32_t not_in[2], int change) {
    return count_rows(work, upkeep, tally, in[0], MIN(in[1], not_in[0]), change) &&
           count_rows(work, upkeep, tally, MAX(in[0], not_in[1]), in[1], change);
}

static bool slide(const Work *work, Upkeep upkeep, Tally *tally, const Frames *frames,
                  uint32_t frame) {
    uint32_t from[MAX_FRAME_PARTS][2];
    for (uint32_t part = 0; part < frames->part_count; part++) {
        from[part][0] = tally->starts[part];
        from[part][1] = tally->ends[part];
        tally->starts[part] = frames->starts[part][frame];
        tally->ends[part] = frames->ends[part][frame];
    }
    for (uint32_t part = 0; part < frames->part_count; part++) {
        const uint32_t to[] = {tally->starts[part], tally->ends[part]};
        TRY(count_difference(work, upkeep, tally, to, from[part], 1));
        TRY(count_difference(work, upkeep, tally, from[part], to, -1));
    }
    return true;
}

static bool count_distinct(const Work *work, const Frames *frames, Vector *out) {
    Tally *tally;
    TRY(open_tally(work, UPKEEP_NOTHING, &tally) && work_new_result(work, frames->count, out));
    for (uint32_t i = 0; i < frames->count; i++) {
        TRY(slide(work, UPKEEP_NOTHING, tally, frames, i));
        ((int64_t *)out->values)[i] = tally->present_count;
    }
    return true;
}

static bool sum_distinct(const Work *work, const Frames *frames, Vector *out) {
    Tally *tally;
    States states;
    TRY(open_tally(work, UPKEEP_SUM, &tally) &&
        states_new(work, frames->count, work->scratch, &states));
    for (uint32_t i = 0; i < frames->count; i++) {
        TRY(slide(work, UPKEEP_SUM, tally, frames, i));
        *(IntegerSum *)state_at(states, i) = (IntegerSum){tally->sum, tally->present_count};
    }
    return states_finish(work, states, frames->count, out);
}

// Any other aggregate is given each value that is present, in ascending order.
static bool aggregate_distinct(const Work *work, const Frames *frames, Vector *out) {
    Tally *tally;
    Feeder feeder;
    TRY(open_tally(work, UPKEEP_LIST, &tally) &&
        feeder_init(&feeder, work, frames->count, work->scratch));
    Region *region = arena_alloc(work->scratch, sizeof *region, work->err);
    TRY(region && region_init(region, work->scratch, work->err));
    for (uint32_t i = 0; i < frames->count; i++) {
        TRY(slide(work, UPKEEP_LIST, tally, frames, i));
        size_t count = tally->present_count;
        TRY(region_reserve(region, 2 * count * sizeof(SortEntry), 0, work->err));
        SortEntry *entries = region->data;
        for (size_t at = 0; at < count; at++) {
            uint32_t id;
            TRY(tape_cache_get(&tally->present, at, &id, work->err));
            entries[at] = (SortEntry){.digit = id};
        }
        sort_kernels()->sort(entries, entries + count, count);
        for (size_t at = 0; at < count; at++) {
            uint32_t row;
            TRY(value_rows_first(&tally->values, (uint32_t)entries[at].digit, &row, work->err));
            TRY(feeder_add(&feeder, row, row + 1, i));
        }
    }
    return feeder_finish(&feeder, out);
}

static bool find_modes(const Work *work, const Frames *frames, Vector *out) {
    Tally *tally;
    Feeder feeder;
    TRY(open_tally(work, UPKEEP_MODE, &tally) &&
        feeder_init(&feeder, work, frames->count, work->scratch));
    for (uint32_t i = 0; i < frames->count; i++) {
        TRY(slide(work, UPKEEP_MODE, tally, frames, i));
        if (tally->present_count == 0) continue;
        uint32_t row;
        TRY(find_winning_row(work, tally, &row) && feeder_add(&feeder, row, row + 1, i));
    }
    return feeder_finish(&feeder, out);
}

static bool number_values(const Work *work) {
    bool skips_nulls = work->routine->method != &distinct_method;
    TRY(work->index->data = arena_alloc(work->index->arena, sizeof(ValueIds), work->err));
    return value_ids_init(work->index->data, work, skips_nulls);
}

const Method distinct_count_method = {
    .name = "sliding counts", .build_index = number_values, .for_frames = count_distinct};
const Method distinct_sum_method = {
    .name = "sliding counts", .build_index = number_values, .for_frames = sum_distinct};
const Method distinct_method = {.name = "sliding counts",
                                .build_index = number_values,
                                .for_frames = aggregate_distinct,
                                .arguments = ARGUMENTS_BOTH,
                                .reads_every_row = true};
const Method mode_method = {.name = "sliding counts",
                            .build_index = number_values,
                            .for_frames = find_modes,
                            .arguments = ARGUMENTS_BOTH};
