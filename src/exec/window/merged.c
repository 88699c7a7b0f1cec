// Aggregates computed by merging states of a fixed size. Frames that all start with their partition
// read a running state, and others merge a few nodes of a segment tree. Earlier rows are always
// merged first, so the order of the rows holds.
#include "exec/window/feeder.h"
#include "exec/window/frames.h"

// A node has four children: the tree is a third the size of its leaves, and a frame takes about as
// many merges as in a binary one.
enum { FANOUT_BITS = 2, FANOUT = 1 << FANOUT_BITS, MAX_LEVELS = 32 / FANOUT_BITS + 1 };
enum { SCAN_ROWS = BATCH_MAX_ROWS / 2 };

static States states_from(States states, size_t first) {
    return (States){state_at(states, first), states.stride};
}

static bool merge(const Work *work, States into, const uint32_t *groups, States from,
                  uint32_t count, Arena *heap) {
    AggregateInput input = {.states = into, .groups = groups, .count = count, .heap = heap};
    return op_check_cancelled(work->op, work->err) &&
           aggregate_set_merge(&work->routine->aggregate, &input, from, work->err);
}

// A state for each row alone, and then an empty one.
static bool make_leaves(const Work *work, States *out) {
    uint32_t row_count = work->block->row_count;
    Feeder feeder;
    TRY(feeder_init(&feeder, work, row_count + 1, work->index->arena));
    for (uint32_t row = 0; row < row_count; row++)
        TRY(feeder_add(&feeder, row, row + 1, row));
    *out = feeder.states;
    return feeder_flush(&feeder);
}

// Turns `count` leaves into running states with one call. In `chain`, each running state is
// followed by the next leaf, and both are merged into the next running state. Where a partition
// starts, the last one's state goes to a spare place instead.
static bool scan_some(const Work *work, States states, uint32_t first, uint32_t count) {
    size_t state_bytes = states.stride * sizeof(uint64_t);
    States chain;
    TRY(states_new(work, 3 * (size_t)count + 1, work->scratch, &chain));
    uint32_t *groups = arena_buffer(work->scratch, count, 2 * sizeof *groups, work->err);
    TRY(groups);
    for (uint32_t i = 0; i < count; i++) {
        bool starts_partition = work->block->changes[first + i] & NEW_PARTITION;
        groups[2 * (size_t)i] = starts_partition ? 2 * count + 1 + i : 2 * i + 2;
        groups[2 * (size_t)i + 1] = 2 * i + 2;
    }
    if (first > 0) memcpy(chain.first, state_at(states, first - 1), state_bytes);
    uint64_t *own = state_at(states, first);
    size_t words = states.stride;
    pack_kernels()->copy_strided(own, words, words, count, state_at(chain, 1), 2 * words);
    TRY(merge(work, chain, groups, chain, 2 * count, work->index->arena));
    pack_kernels()->copy_strided(state_at(chain, 2), 2 * words, words, count, own, words);
    return true;
}

static bool build_running_states(const Work *work) {
    uint32_t row_count = work->block->row_count;
    States states;
    TRY(make_leaves(work, &states));
    work->index->data = states.first;
    for (uint32_t first = 0; first < row_count; first += SCAN_ROWS) {
        arena_reset(work->scratch);
        TRY(scan_some(work, states, first, MIN(SCAN_ROWS, row_count - first)));
    }
    return true;
}

static bool read_running_states(const Work *work, const Frames *frames, Vector *out) {
    uint32_t *rows = arena_buffer(work->scratch, frames->count, sizeof *rows, work->err);
    States states;
    TRY(rows && states_new(work, frames->count, work->scratch, &states));
    for (uint32_t i = 0; i < frames->count; i++) {
        uint32_t end = frames->ends[0][i];
        rows[i] = end > frames->starts[0][i] ? end - 1 : work->block->row_count;
    }
    pack_kernels()->take_rows(work->index->data, states.stride, states.stride, rows, frames->count,
                              false, states.first);
    return states_finish(work, states, frames->count, out);
}

// The index is the states of each level. Children that do not fill a node have no parent.
static bool build_tree(const Work *work) {
    Arena *arena = work->index->arena;
    States *levels = arena_array(arena, MAX_LEVELS, sizeof *levels, work->err);
    TRY(work->index->data = levels);
    TRY(make_leaves(work, &levels[0]));
    uint32_t parents[BATCH_MAX_ROWS];
    for (uint32_t i = 0; i < BATCH_MAX_ROWS; i++)
        parents[i] = i / FANOUT;
    for (uint32_t count = work->block->row_count / FANOUT; count > 0; count /= FANOUT, levels++) {
        TRY(states_new(work, count, arena, &levels[1]));
        for (uint32_t child = 0; child < count * FANOUT; child += BATCH_MAX_ROWS)
            TRY(merge(work, states_from(levels[1], child / FANOUT), parents,
                      states_from(levels[0], child), MIN(BATCH_MAX_ROWS, count * FANOUT - child),
                      arena));
    }
    return true;
}

// The nodes that wait to be merged into the frames' states.
typedef struct Merges {
    States results, gathered;
    const uint64_t **nodes;
    uint32_t *groups;
    uint32_t count;
} Merges;

enum { MAX_NODES_PER_PART = 2 * FANOUT * MAX_LEVELS };

static bool flush_merges(const Work *work, Merges *merges) {
    uint32_t count = merges->count;
    merges->count = 0;
    pack_kernels()->gather_rows(merges->nodes, merges->gathered.stride, count,
                                merges->gathered.first);
    return merge(work, merges->results, merges->groups, merges->gathered, count, work->scratch);
}

// Climbs from the start of the rows and descends to their end, so that the nodes are in order.
static void list_nodes(const States *levels, uint32_t start, uint32_t end, uint32_t frame,
                       bool may_climb, Merges *merges) {
    const uint64_t **nodes = merges->nodes;
    uint32_t count = merges->count;
    unsigned level = 0;
    uint32_t node = start;
    for (; may_climb && round_up(node, FANOUT) / FANOUT < end >> (level + 1) * FANOUT_BITS;
         level++, node /= FANOUT)
        for (; node % FANOUT != 0; node++)
            nodes[count++] = state_at(levels[level], node);
    for (level++; level-- > 0; node *= FANOUT)
        for (; node < end >> level * FANOUT_BITS; node++)
            nodes[count++] = state_at(levels[level], node);
    for (uint32_t i = merges->count; i < count; i++)
        merges->groups[i] = frame;
    merges->count = count;
}

static bool read_tree(const Work *work, const Frames *frames, Vector *out) {
    Arena *scratch = work->scratch;
    Merges merges = {0};
    TRY(states_new(work, frames->count, scratch, &merges.results));
    TRY(states_new(work, BATCH_MAX_ROWS, scratch, &merges.gathered));
    TRY(merges.nodes = arena_buffer(scratch, BATCH_MAX_ROWS, sizeof(uint64_t *), work->err));
    TRY(merges.groups = arena_buffer(scratch, BATCH_MAX_ROWS, sizeof(uint32_t), work->err));
    bool rounds = work->routine->aggregate.flags & AGGREGATE_ROUNDS;
    for (uint32_t i = 0; i < frames->count; i++) {
        bool may_climb = !rounds || frame_width(frames, i) > MAX_EXACT_ROWS;
        for (uint32_t part = 0; part < frames->part_count; part++) {
            if (merges.count > BATCH_MAX_ROWS - MAX_NODES_PER_PART)
                TRY(flush_merges(work, &merges));
            list_nodes(work->index->data, frames->starts[part][i], frames->ends[part][i], i,
                       may_climb, &merges);
        }
    }
    return flush_merges(work, &merges) && states_finish(work, merges.results, frames->count, out);
}

// A state that overflows may belong to no frame, so the frames are then taken one by one.
static bool give_way(const Work *work) {
    if (strncmp(work->err->sqlstate, SQLSTATE_DATA_EXCEPTION, 2) != 0) return false;
    work->index->method = &direct_method;
    return true;
}

static bool index_running_states(const Work *work) {
    return build_running_states(work) || give_way(work);
}

static bool index_tree(const Work *work) {
    return build_tree(work) || give_way(work);
}

const Method running_method = {.name = "running states",
                               .build_index = index_running_states,
                               .for_frames = read_running_states,
                               .arguments = ARGUMENTS_FED};
const Method tree_method = {.name = "segment tree",
                            .build_index = index_tree,
                            .for_frames = read_tree,
                            .arguments = ARGUMENTS_FED};
