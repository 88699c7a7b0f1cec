// Aggregates computed by merging states of a fixed size. Frames that all start with their partition
// read a running state, and others merge a few nodes of a segment tree. Earlier rows are always
// merged first, so the order of the rows holds.
#include "exec/window/feeder.h"
#include "exec/window/frames.h"
#include "exec/window/tape/state_tape.h"

// A node has four children: the tree is a third the size of its leaves, and a frame takes about as
// many merges as in a binary one.
enum { FANOUT_BITS = 2, FANOUT = 1 << FANOUT_BITS, MAX_LEVELS = 32 / FANOUT_BITS + 1 };
enum { SCAN_ROWS = BATCH_MAX_ROWS / 2 };

static bool merge(const Work *work, States into, const uint32_t *groups, States from,
                  uint32_t count, Arena *heap) {
    AggregateInput input = {.states = into, .groups = groups, .count = count, .heap = heap};
    return op_check_cancelled(work->op, work->err) &&
           aggregate_set_merge(&work->routine->aggregate, &input, from, work->err);
}

// A state for each row alone.
static bool make_leaves(const Work *work, Stretch rows, Arena *heap, States *out) {
    Feeder feeder;
    TRY(feeder_init(&feeder, work, rows.count, heap));
    for (uint32_t i = 0; i < rows.count; i++)
        TRY(feeder_add(&feeder, rows.first + i, rows.first + i + 1, i));
    *out = feeder.states;
    return feeder_flush(&feeder);
}

// ---- Running states

// Turns leaves into running states with one call. In `chain`, each running state is followed by the
// next leaf, and both are merged into the next running state. Where a partition starts, the last
// one's state goes to a spare place instead.
static bool scan_some(const Work *work, StateTape *tape, Stretch rows) {
    uint32_t count = rows.count;
    Arena *heap;
    States own;
    States last;
    States chain;
    TRY(state_tape_choose_heap(tape, work, rows.first + 1, &heap));
    TRY(make_leaves(work, rows, heap, &own));
    TRY(state_tape_gather(tape, work, &rows.first, 1, work->scratch, &last));
    TRY(states_new(work, 3 * (size_t)count + 1, work->scratch, &chain));
    const uint8_t *changes = work_read(work, &work->block->changes, rows);
    TRY(changes);
    uint32_t groups[2 * SCAN_ROWS];
    for (uint32_t i = 0; i < count; i++) {
        groups[2 * (size_t)i] = changes[i] & NEW_PARTITION ? 2 * count + 1 + i : 2 * i + 2;
        groups[2 * (size_t)i + 1] = 2 * i + 2;
    }
    size_t words = own.stride;
    memcpy(chain.first, last.first, words * sizeof(uint64_t));
    pack_kernels()->copy_strided(own.first, words, words, count, state_at(chain, 1), 2 * words);
    TRY(merge(work, chain, groups, chain, 2 * count, heap));
    pack_kernels()->copy_strided(state_at(chain, 2), 2 * words, words, count, own.first, words);
    return state_tape_write(tape, work, (Stretch){rows.first + 1, count}, own);
}

// The index is an empty state, and then the state after each row.
static bool build_running_states(const Work *work) {
    uint32_t row_count = work->block->row_count;
    StateTape *tape = arena_alloc(work->index->arena, sizeof *tape, work->err);
    States empty;
    TRY((work->index->data = tape) && state_tape_init(tape, work, row_count + 1));
    TRY(states_new(work, 1, work->scratch, &empty));
    TRY(state_tape_write(tape, work, (Stretch){0, 1}, empty));
    for (uint32_t first = 0; first < row_count; first += SCAN_ROWS) {
        Stretch rows = {first, MIN(SCAN_ROWS, row_count - first)};
        TRY(work_begin_step(work) && scan_some(work, tape, rows));
    }
    return true;
}

static bool read_running_states(const Work *work, const Frames *frames, Vector *out) {
    uint32_t *places = arena_buffer(work->scratch, frames->count, sizeof *places, work->err);
    TRY(places);
    for (uint32_t i = 0; i < frames->count; i++)
        places[i] = frames->ends[0][i] > frames->starts[0][i] ? frames->ends[0][i] : 0;
    States states;
    return state_tape_gather(work->index->data, work, places, frames->count, work->scratch,
                             &states) &&
           states_finish(work, states, frames->count, out);
}

// ---- Trees

// The levels lie one after another, from the leaves up. Children that do not fill a node have no
// parent.
typedef struct Tree {
    StateTape nodes;
    uint32_t level_starts[MAX_LEVELS + 1];
} Tree;

static bool add_leaves(const Work *work, Tree *tree, Stretch rows) {
    Arena *heap;
    States leaves;
    return state_tape_choose_heap(&tree->nodes, work, rows.first, &heap) &&
           make_leaves(work, rows, heap, &leaves) &&
           state_tape_write(&tree->nodes, work, rows, leaves);
}

// For some children in the level below `level`.
static bool add_parents(const Work *work, Tree *tree, unsigned level, Stretch children) {
    uint32_t places[STRETCH_ROWS];
    uint32_t groups[STRETCH_ROWS];
    for (uint32_t i = 0; i < children.count; i++) {
        places[i] = tree->level_starts[level - 1] + children.first + i;
        groups[i] = i / FANOUT;
    }
    Stretch parents = {tree->level_starts[level] + children.first / FANOUT,
                       children.count / FANOUT};
    Arena *heap;
    States from;
    States into;
    return state_tape_choose_heap(&tree->nodes, work, parents.first, &heap) &&
           state_tape_gather(&tree->nodes, work, places, children.count, work->scratch, &from) &&
           states_new(work, parents.count, work->scratch, &into) &&
           merge(work, into, groups, from, children.count, heap) &&
           state_tape_write(&tree->nodes, work, parents, into);
}

static bool build_tree(const Work *work) {
    uint32_t row_count = work->block->row_count;
    Tree *tree = arena_alloc(work->index->arena, sizeof *tree, work->err);
    TRY(work->index->data = tree);
    uint32_t *starts = tree->level_starts;
    unsigned level_count = 0;
    for (uint32_t count = row_count; count > 0; count /= FANOUT, level_count++)
        starts[level_count + 1] = starts[level_count] + count;
    TRY(state_tape_init(&tree->nodes, work, starts[level_count]));
    for (Stretch rows = {0}; stretch_next(&rows, row_count);)
        TRY(work_begin_step(work) && add_leaves(work, tree, rows));
    for (unsigned level = 1; level < level_count; level++) {
        uint32_t child_count = (starts[level + 1] - starts[level]) * FANOUT;
        for (Stretch children = {0}; stretch_next(&children, child_count);)
            TRY(work_begin_step(work) && add_parents(work, tree, level, children));
    }
    return true;
}

// The nodes that wait to be merged into the frames' states.
typedef struct Merges {
    States results;
    Arena *scratch;
    uint32_t nodes[BATCH_MAX_ROWS], groups[BATCH_MAX_ROWS];
    uint32_t count;
} Merges;

enum { MAX_NODES_PER_PART = 2 * FANOUT * MAX_LEVELS };

static bool flush_merges(const Work *work, Merges *merges) {
    const Tree *tree = work->index->data;
    uint32_t count = merges->count;
    merges->count = 0;
    arena_reset(merges->scratch);
    States nodes;
    return state_tape_gather(&tree->nodes, work, merges->nodes, count, merges->scratch, &nodes) &&
           merge(work, merges->results, merges->groups, nodes, count, work->scratch);
}

// Climbs from the start of the rows and descends to their end, so that the nodes are in order.
static void list_nodes(const Tree *tree, uint32_t start, uint32_t end, uint32_t frame,
                       bool may_climb, Merges *merges) {
    uint32_t *nodes = merges->nodes;
    uint32_t count = merges->count;
    unsigned level = 0;
    uint32_t node = start;
    for (; may_climb && round_up(node, FANOUT) / FANOUT < end >> (level + 1) * FANOUT_BITS;
         level++, node /= FANOUT)
        for (uint32_t first = tree->level_starts[level]; node % FANOUT != 0; node++)
            nodes[count++] = first + node;
    for (level++; level-- > 0; node *= FANOUT)
        for (uint32_t first = tree->level_starts[level]; node < end >> level * FANOUT_BITS; node++)
            nodes[count++] = first + node;
    for (uint32_t i = merges->count; i < count; i++)
        merges->groups[i] = frame;
    merges->count = count;
}

static bool read_tree(const Work *work, const Frames *frames, Vector *out) {
    Merges merges = {.scratch = arena_child(work->scratch, NULL, work->err)};
    TRY(merges.scratch && states_new(work, frames->count, work->scratch, &merges.results));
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

// ---- The methods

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
