#include "exec/target_sink.h"

#include <pthread.h>

#include "exec/held_batch.h"

#define EARLY_BYTES_PER_TASK (32 * MIB) // A whole morsel of a wide table.
enum {
    // A task has a piece queued, one that it encodes with scratch to match, and two encoded. The
    // rest is for the query.
    PIECES_PER_TASK_IN_BUDGET = 12,
    SLOTS_PER_TASK = 2,
};

typedef struct Piece {
    Arena arena;
    Held *first; // With those that follow it. The piece is a user of each.
    uint32_t first_row, batch_count;
    uint64_t rows;
    void *encoded;
    bool is_encoded;
} Piece;

typedef struct TargetSink {
    const RowTarget *target;
    uint32_t max_tasks;
    PieceSize size;
    size_t max_early_bytes;

    pthread_mutex_t lock;
    uint64_t first_morsel;
    Held *early; // Of later morsels: by morsel, then by arrival.
    size_t early_bytes;
    Held *ready, *last_ready; // In their final order.
    uint32_t rows_taken;      // Of the first of those.
    PieceSize ready_size;

    Piece *slots; // A ring of the pieces that have been cut and not yet appended.
    uint32_t slot_count;
    uint64_t cut_count, appended_count;
    bool is_appending, has_parked_tasks;
} TargetSink;

typedef struct SinkTask {
    Holder *holder; // NULL until its first batch.
    Held *last;     // Where the search for its next batch's place starts, if this is still early.
    uint64_t last_morsel;
} SinkTask;

// ---- The queue. These are called with the lock held.

static void make_ready(TargetSink *sink, Held *held) {
    held->next = NULL;
    if (sink->ready)
        sink->last_ready->next = held;
    else
        sink->ready = held;
    sink->last_ready = held;
    sink->ready_size.rows += held->batch.row_count;
    sink->ready_size.bytes += held_bytes(held);
}

static void enqueue(TargetSink *sink, Held *held, SinkTask *task) {
    if (held->morsel <= sink->first_morsel) {
        make_ready(sink, held);
        return;
    }
    Held **link = task->last_morsel > sink->first_morsel ? &task->last->next : &sink->early;
    while (*link && (*link)->morsel <= held->morsel)
        link = &(*link)->next;
    held->next = *link;
    *link = held;
    sink->early_bytes += held_bytes(held);
    task->last = held;
    task->last_morsel = held->morsel;
}

static uint64_t whole_pieces(const TargetSink *sink) {
    return MAX(sink->ready_size.rows / sink->size.rows, sink->ready_size.bytes / sink->size.bytes);
}

// NULL if there are no rows for a piece, or no slot.
static Piece *cut_piece(TargetSink *sink) {
    if (!sink->ready || sink->cut_count - sink->appended_count == sink->slot_count) return NULL;
    Piece *piece = &sink->slots[sink->cut_count++ % sink->slot_count];
    *piece = (Piece){.arena = piece->arena, .first = sink->ready, .first_row = sink->rows_taken};
    size_t bytes = 0;
    while (sink->ready && piece->rows < sink->size.rows && bytes < sink->size.bytes) {
        Held *held = sink->ready;
        uint64_t room = MIN(sink->size.rows - piece->rows,
                            divide_up(sink->size.bytes - bytes, held->row_bytes));
        uint32_t rows = (uint32_t)MIN(held->batch.row_count - sink->rows_taken, room);
        piece->rows += rows;
        piece->batch_count++;
        bytes += rows * held->row_bytes;
        sink->rows_taken += rows;
        if (sink->rows_taken < held->batch.row_count) {
            held->users++;
        } else { // The piece takes the queue's place as a user.
            sink->ready = held->next;
            sink->rows_taken = 0;
        }
    }
    sink->ready_size.rows -= piece->rows;
    sink->ready_size.bytes -= bytes;
    return piece;
}

static void unlock_and_wake(TargetSink *sink, const Op *op) {
    bool wake = sink->has_parked_tasks;
    sink->has_parked_tasks = false;
    pthread_mutex_unlock(&sink->lock);
    if (wake) op_wake_all(op);
}

// ---- Pieces

// The link from a piece's last batch is not read, since another task may be setting it.
static Held *next_in_piece(const Piece *piece, const Held *held, uint32_t index) {
    return index + 1 < piece->batch_count ? held->next : NULL;
}

static bool encode_piece(const RowTarget *target, Piece *piece, Arena *scratch, Error *err) {
    Batch *batches = arena_array(scratch, piece->batch_count, sizeof *batches, err);
    TRY(batches);
    uint64_t rows_left = piece->rows;
    const Held *held = piece->first;
    for (uint32_t i = 0; held; held = next_in_piece(piece, held, i++)) {
        uint32_t first = i == 0 ? piece->first_row : 0;
        uint32_t rows = (uint32_t)MIN(held->batch.row_count - first, rows_left);
        batches[i] = held->batch;
        if (rows < held->batch.row_count)
            TRY(batch_slice(&held->batch, first, rows, scratch, &batches[i], err));
        rows_left -= rows;
    }
    return target->encode(target->context, batches, piece->batch_count, scratch, &piece->arena,
                          &piece->encoded, err);
}

static void drop_rows(const Piece *piece) {
    Held *held = piece->first;
    for (uint32_t i = 0; held; i++) {
        Held *next = next_in_piece(piece, held, i);
        held_drop(held);
        held = next;
    }
}

// Called with the lock held, which it gives up while it writes.
static bool append_in_turn(TargetSink *sink, const Op *op, Error *err) {
    if (sink->is_appending) return true;
    sink->is_appending = true; // It stays so after a failure, and nothing more is written.
    while (sink->appended_count < sink->cut_count) {
        Piece *piece = &sink->slots[sink->appended_count % sink->slot_count];
        if (!piece->is_encoded) break;
        unlock_and_wake(sink, op);
        bool is_appended =
            sink->target->append(sink->target->context, piece->encoded, piece->rows, err);
        arena_release(&piece->arena);
        pthread_mutex_lock(&sink->lock);
        TRY(is_appended);
        sink->appended_count++;
    }
    sink->is_appending = false;
    return true;
}

static bool write_piece(Op *op, Piece *piece, Error *err) {
    TargetSink *sink = op->global;
    bool is_encoded = encode_piece(sink->target, piece, op->scratch, err);
    drop_rows(piece);
    TRY(is_encoded);
    pthread_mutex_lock(&sink->lock);
    piece->is_encoded = true;
    bool is_appended = append_in_turn(sink, op, err);
    unlock_and_wake(sink, op);
    return is_appended;
}

// ---- The operator

static bool init_local(Op *op, Error *err) {
    op->local = arena_alloc(op->arena, sizeof(SinkTask), err);
    return op->local != NULL;
}

static bool consume(Op *op, const Batch *in, Step *step, Error *err) {
    TargetSink *sink = op->global;
    // Asking also has the pipeline wake this task when its morsel becomes the first.
    (void)op_is_first(op);
    pthread_mutex_lock(&sink->lock);
    // Only the first morsel can supply more pieces, so its task leaves one for each of the others.
    bool is_first = op->morsel <= sink->first_morsel;
    bool must_encode = whole_pieces(sink) >= (is_first ? sink->max_tasks : 1);
    bool has_room = is_first || sink->early_bytes < sink->max_early_bytes;
    Piece *piece = must_encode ? cut_piece(sink) : NULL;
    bool is_blocked = must_encode ? !piece : !has_room;
    sink->has_parked_tasks |= is_blocked;
    pthread_mutex_unlock(&sink->lock);
    if (is_blocked || piece) {
        *step = is_blocked ? STEP_BLOCKED : STEP_HAS_MORE;
        return is_blocked || write_piece(op, piece, err);
    }

    Held *held;
    SinkTask *task = op->local;
    if (!task->holder)
        TRY(holder_new(in->column_count, sink->target->takes_dictionaries, op->arena, &task->holder,
                       err));
    TRY(holder_copy(task->holder, in, op->morsel, &held, err));
    pthread_mutex_lock(&sink->lock);
    enqueue(sink, held, task);
    if (whole_pieces(sink) > 0 || sink->early_bytes < sink->max_early_bytes)
        unlock_and_wake(sink, op);
    else
        pthread_mutex_unlock(&sink->lock);
    return true;
}

static void advance(Operator *shared, uint64_t first_morsel) {
    TargetSink *sink = shared->global;
    pthread_mutex_lock(&sink->lock);
    sink->first_morsel = first_morsel;
    while (sink->early && sink->early->morsel <= first_morsel) {
        Held *held = sink->early;
        sink->early = held->next;
        sink->early_bytes -= held_bytes(held);
        make_ready(sink, held);
    }
    pthread_mutex_unlock(&sink->lock);
}

static bool write_last_piece(Op *op, uint64_t index, Error *err) {
    UNUSED(index);
    TargetSink *sink = op->global;
    pthread_mutex_lock(&sink->lock);
    Piece *piece = cut_piece(sink);
    pthread_mutex_unlock(&sink->lock);
    return !piece || write_piece(op, piece, err);
}

static bool finish(Op *const *ops, uint32_t task_count, FinishPhase *phase, Error *err) {
    UNUSED(task_count);
    UNUSED(err);
    const TargetSink *sink = ops[0]->global;
    advance(ops[0]->shared, UINT64_MAX);
    if (sink->ready) *phase = (FinishPhase){whole_pieces(sink) + 1, write_last_piece};
    return true;
}

static const SinkOps sink_ops = {
    .init_local = init_local, .consume = consume, .advance = advance, .finish = finish};
const OperatorOps target_operator = {.sink = &sink_ops};

static void drop_list(Held *held) {
    while (held) {
        Held *next = held->next;
        held_drop(held);
        held = next;
    }
}

static void destroy(void *context) {
    TargetSink *sink = context;
    drop_list(sink->early);
    drop_list(sink->ready);
    for (uint32_t i = 0; i < sink->slot_count; i++)
        arena_release(&sink->slots[i].arena);
    pthread_mutex_destroy(&sink->lock);
}

bool target_sink_new(const RowTarget *target, uint32_t max_tasks, Arena *arena, void **out,
                     Error *err) {
    TargetSink *sink = *out = arena_alloc(arena, sizeof *sink, err);
    TRY(sink);
    size_t share = pool_budget(arena->account->pool) / PIECES_PER_TASK_IN_BUDGET;
    *sink = (TargetSink){.target = target,
                         .max_tasks = max_tasks,
                         .size = {target->size.rows, MIN(target->size.bytes, share / max_tasks)},
                         .max_early_bytes = MIN(max_tasks * EARLY_BYTES_PER_TASK, share),
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .slot_count = max_tasks * SLOTS_PER_TASK};
    TRY(sink->slots = arena_array(arena, sink->slot_count, sizeof(Piece), err));
    for (uint32_t i = 0; i < sink->slot_count; i++)
        arena_init(&sink->slots[i].arena, arena->account);
    return arena_defer(arena, destroy, sink, err);
}
