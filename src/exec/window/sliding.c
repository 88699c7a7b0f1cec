// DISTINCT aggregates and mode over frames that move. A task counts how often each value is in its
// current frame, and pays only for the rows that enter and leave.
#include "exec/window/feeder.h"
#include "exec/window/value_ids.h"

// What is kept up besides the counts.
typedef enum Upkeep { UPKEEP_NOTHING, UPKEEP_SUM, UPKEEP_LIST, UPKEEP_MODE } Upkeep;

typedef struct Tally {
    uint32_t starts[MAX_FRAME_PARTS], ends[MAX_FRAME_PARTS]; // The current frame.
    uint32_t *counts;                                        // For each id.
    uint32_t present_count;
    Int128 sum;                 // Of the values that are present.
    uint32_t *present, *places; // Their ids in no order, and where each id stands among them.
    // A tournament with the root at 1 and a leaf for each id. A score is a count and then a
    // precedence, which settles ties.
    uint64_t *scores;
} Tally;

static bool open_tally(const Work *work, Upkeep upkeep, Tally **out) {
    Cursor *cursor = work->cursor;
    if ((*out = cursor->data)) return true;
    size_t id_count = ((const ValueIds *)work->index->data)->count;
    Tally *tally = arena_alloc(cursor->arena, sizeof *tally, work->err);
    TRY(cursor->data = *out = tally);
    TRY(tally->counts = arena_array(cursor->arena, id_count, sizeof(uint32_t), work->err));
    if (upkeep == UPKEEP_MODE)
        TRY(tally->scores =
                arena_array(cursor->arena, id_count + 1, 2 * sizeof(uint64_t), work->err));
    if (upkeep == UPKEEP_LIST) {
        TRY(tally->present = arena_array(cursor->arena, id_count, sizeof(uint32_t), work->err));
        TRY(tally->places = arena_array(cursor->arena, id_count, sizeof(uint32_t), work->err));
    }
    return true;
}

// The first row of the current frame that has the value, if there is one.
static uint32_t first_row_in_frame(const ValueIds *values, const Tally *tally, uint32_t id) {
    uint32_t low = values->starts[id];
    uint32_t end = values->starts[id + 1];
    for (uint32_t part = 0; part < MAX_FRAME_PARTS; part++) {
        for (uint32_t high = end; low < high;) {
            uint32_t middle = low + (high - low) / 2;
            if (values->rows[middle] < tally->starts[part])
                low = middle + 1;
            else
                high = middle;
        }
        if (low < end && values->rows[low] < tally->ends[part]) return values->rows[low];
    }
    return 0;
}

static uint32_t precedence_of(const Work *work, const Tally *tally, uint32_t id) {
    const AggregateCall *call = &work->routine->call->aggregate.call;
    if (call->flags & AGGREGATE_FOLLOWS_ORDER)
        return ~first_row_in_frame(work->index->data, tally, id);
    return call->descending ? id : ~id;
}

static uint32_t row_with_precedence(const Work *work, uint32_t precedence) {
    const AggregateCall *call = &work->routine->call->aggregate.call;
    if (call->flags & AGGREGATE_FOLLOWS_ORDER) return ~precedence;
    return value_row(work->index->data, call->descending ? precedence : ~precedence);
}

static void replay_tournament(const Work *work, const Tally *tally, uint32_t id) {
    uint64_t *scores = tally->scores;
    size_t node = (size_t)((const ValueIds *)work->index->data)->count + id;
    scores[node] = (uint64_t)tally->counts[id] << 32 | precedence_of(work, tally, id);
    for (; node > 1; node /= 2) {
        uint64_t best = MAX(scores[node], scores[node ^ 1]);
        if (scores[node / 2] == best) break;
        scores[node / 2] = best;
    }
}

// `change` is 1 for rows that enter and -1 for rows that leave.
static bool count_rows(const Work *work, Upkeep upkeep, Tally *tally, uint32_t start, uint32_t end,
                       int change) {
    const ValueIds *values = work->index->data;
    for (uint32_t row = start; row < end; row++) {
        TRY(work_check_cancelled(work, row));
        uint32_t id = values->ids[row];
        if (id == values->count) continue;
        uint32_t count = tally->counts[id] += (uint32_t)change;
        if (upkeep == UPKEEP_MODE) replay_tournament(work, tally, id);
        if (count != (change > 0)) continue;

        tally->present_count += (uint32_t)change;
        if (upkeep == UPKEEP_SUM) tally->sum += change * column_integer(work_arg(work, 0), row);
        if (upkeep != UPKEEP_LIST) continue;
        uint32_t place = change > 0 ? tally->present_count - 1 : tally->places[id];
        uint32_t placed = change > 0 ? id : tally->present[tally->present_count];
        tally->present[place] = placed;
        tally->places[placed] = place;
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
        for (size_t at = 0; at < count; at++)
            entries[at] = (SortEntry){.digit = tally->present[at]};
        sort_kernels()->sort(entries, entries + count, count);
        for (size_t at = 0; at < count; at++) {
            uint32_t row = value_row(work->index->data, (uint32_t)entries[at].digit);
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
        uint32_t row = row_with_precedence(work, (uint32_t)tally->scores[1]);
        TRY(feeder_add(&feeder, row, row + 1, i));
    }
    return feeder_finish(&feeder, out);
}

static bool number_values(const Work *work) {
    bool skips_nulls = work->routine->method != &distinct_method;
    ValueIds *ids;
    TRY(value_ids_new(work, skips_nulls, work->index->arena, &ids));
    work->index->data = ids;
    return true;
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
