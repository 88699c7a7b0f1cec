#include "exec/result.h"

#include <pthread.h>

#include "base/clock.h"
#include "exec/result_packing.h"
#include "table/write/file_writer.h"

#define MAX_QUEUED_BYTES (4 * MIB)
#define PACKED_BYTES_PER_TASK (16 * MIB) // A whole morsel, so that no task waits for its turn.
enum {
    MAX_QUEUED_BATCHES = 256,
    // The arena of a batch can be twice its size, so a slow reader would fill a small budget.
    BUDGET_DIVISOR = 8,
    // However full later morsels have made the queue, the first may stay this far ahead.
    MIN_READY_BATCHES = 4,
};

// Lives in its own arena.
typedef struct Entry {
    struct Entry *next;
    Arena arena;
    Batch batch;
    void *pack; // If set, it has the rows, and the batch only counts them.
    uint64_t morsel;
    size_t bytes;
} Entry;

typedef struct ResultTask {
    void *packer; // NULL until it is needed.
    uint32_t packed_rows;
} ResultTask;

struct ResultQueue {
    Account *account;
    ResultPacking *packing;
    uint32_t task_count;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Entry *entries; // By morsel, then by arrival.
    Entry *lent;    // The caller's current batch.
    size_t queued_bytes, queued_count, max_bytes, max_packed_bytes;
    uint64_t first_morsel;
    bool has_parked_tasks, ended, failed;
    Error failure;
};

static void free_entry(Entry *entry) {
    if (!entry) return;
    Arena arena = entry->arena;
    arena_release(&arena);
}

static bool new_entry(Account *account, Entry **out, Error *err) {
    Arena arena;
    arena_init(&arena, account);
    TRY(*out = arena_alloc(&arena, sizeof **out, err));
    (*out)->arena = arena;
    return true;
}

static bool is_ready(const ResultQueue *queue, const Entry *entry) {
    return entry && entry->morsel <= queue->first_morsel;
}

static bool has_room(const ResultQueue *queue, uint64_t morsel, size_t max_bytes) {
    if (queue->queued_bytes < max_bytes && queue->queued_count < MAX_QUEUED_BATCHES) return true;
    if (morsel > queue->first_morsel) return false;
    size_t ready_count = 0;
    size_t ready_bytes = 0;
    for (const Entry *entry = queue->entries; is_ready(queue, entry); entry = entry->next) {
        ready_bytes += entry->bytes;
        if (++ready_count == MIN_READY_BATCHES || ready_bytes >= max_bytes) return false;
    }
    return true;
}

// In this order, or the caller would wake only to wait for the lock.
static void unlock_and_tell_caller(ResultQueue *queue, bool has_news) {
    pthread_mutex_unlock(&queue->lock);
    if (has_news) pthread_cond_signal(&queue->changed);
}

static void enqueue(const Op *op, Entry *entry) {
    ResultQueue *queue = op->global;
    entry->morsel = op->morsel;
    pthread_mutex_lock(&queue->lock);
    Entry **link = &queue->entries;
    while (*link && (*link)->morsel <= entry->morsel)
        link = &(*link)->next;
    entry->next = *link;
    *link = entry;
    queue->queued_bytes += entry->bytes;
    queue->queued_count++;
    unlock_and_tell_caller(queue, is_ready(queue, entry));
}

static bool queue_batch(const Op *op, const Batch *batch, Error *err) {
    const ResultQueue *queue = op->global;
    Entry *entry;
    TRY(new_entry(queue->account, &entry, err));
    if (!batch_copy(batch, &entry->arena, &entry->batch, err)) {
        free_entry(entry);
        return false;
    }
    entry->bytes = batch_bytes(&entry->batch);
    enqueue(op, entry);
    return true;
}

static bool queue_packed_rows(Op *op, Error *err) {
    const ResultQueue *queue = op->global;
    ResultTask *task = op->local;
    if (task->packed_rows == 0) return true;
    Entry *entry;
    Pack pack;
    TRY(new_entry(queue->account, &entry, err));
    if (!queue->packing->take(task->packer, &entry->arena, &pack, err)) {
        free_entry(entry);
        return false;
    }
    entry->pack = pack.content;
    entry->bytes = pack.bytes;
    entry->batch.row_count = task->packed_rows;
    task->packed_rows = 0;
    enqueue(op, entry);
    return true;
}

static bool pack_batch(Op *op, const Batch *batch, Error *err) {
    const ResultQueue *queue = op->global;
    ResultPacking *packing = queue->packing;
    ResultTask *task = op->local;
    if (!task->packer)
        TRY(packing->new_packer(packing, queue->task_count, op->arena, &task->packer, err));
    bool is_due;
    TRY(packing->add(task->packer, batch, &is_due, err));
    task->packed_rows += batch->row_count;
    return !is_due || queue_packed_rows(op, err);
}

static bool init_local(Op *op, Error *err) {
    op->local = arena_alloc(op->arena, sizeof(ResultTask), err);
    return op->local != NULL;
}

static bool consume(Op *op, const Batch *in, Step *step, Error *err) {
    ResultQueue *queue = op->global;
    bool packs = queue->packing && queue->packing->is_on;
    // Asking also has the pipeline wake this task when its morsel becomes the first.
    (void)op_is_first(op);
    pthread_mutex_lock(&queue->lock);
    bool blocked = !has_room(queue, op->morsel, packs ? queue->max_packed_bytes : queue->max_bytes);
    queue->has_parked_tasks |= blocked;
    pthread_mutex_unlock(&queue->lock);
    if (blocked) {
        *step = STEP_BLOCKED;
        return true;
    }
    if (packs) return pack_batch(op, in, err);
    return queue_packed_rows(op, err) && queue_batch(op, in, err);
}

static void advance(Operator *shared, uint64_t first_morsel) {
    ResultQueue *queue = shared->global;
    pthread_mutex_lock(&queue->lock);
    queue->first_morsel = first_morsel;
    unlock_and_tell_caller(queue, is_ready(queue, queue->entries));
}

static const SinkOps sink = {.init_local = init_local,
                             .consume = consume,
                             .end_morsel = queue_packed_rows,
                             .advance = advance};
const OperatorOps result_operator = {.sink = &sink};

void result_queue_end(ResultQueue *queue, const Error *failure) {
    pthread_mutex_lock(&queue->lock);
    queue->ended = true;
    queue->failed = failure != NULL;
    if (failure) queue->failure = *failure;
    unlock_and_tell_caller(queue, true);
}

static void wait_for_change(ResultQueue *queue, uint32_t wait_ms) {
    struct timespec deadline = clock_after_ms(wait_ms);
    while (!queue->ended && !is_ready(queue, queue->entries))
        if (pthread_cond_timedwait(&queue->changed, &queue->lock, &deadline) != 0) break;
}

bool result_queue_take(ResultQueue *queue, Crew *crew, uint32_t wait_ms, Batch *out,
                       QueryStep *step, Error *err) {
    free_entry(queue->lent);
    queue->lent = NULL;

    pthread_mutex_lock(&queue->lock);
    wait_for_change(queue, wait_ms);
    bool failed = queue->failed;
    bool wake = false;
    *step = queue->ended ? QUERY_END : QUERY_PENDING;
    if (!failed && is_ready(queue, queue->entries)) {
        queue->lent = queue->entries;
        queue->entries = queue->lent->next;
        queue->queued_bytes -= queue->lent->bytes;
        queue->queued_count--;
        wake = queue->has_parked_tasks;
        queue->has_parked_tasks = false;
        *out = queue->lent->batch;
        *step = QUERY_BATCH;
        if (queue->packing) queue->packing->received = queue->lent->pack;
    }
    pthread_mutex_unlock(&queue->lock);

    if (wake) crew_wake_all(crew);
    if (failed) *err = queue->failure;
    return !failed;
}

static void destroy(void *context) {
    ResultQueue *queue = context;
    free_entry(queue->lent);
    while (queue->entries) {
        Entry *entry = queue->entries;
        queue->entries = entry->next;
        free_entry(entry);
    }
    pthread_cond_destroy(&queue->changed);
    pthread_mutex_destroy(&queue->lock);
}

bool result_queue_new(ResultPacking *packing, uint32_t task_count, Arena *arena, ResultQueue **out,
                      Error *err) {
    ResultQueue *queue = arena_alloc(arena, sizeof *queue, err);
    TRY(queue);
    queue->account = arena->account;
    queue->packing = packing;
    queue->task_count = task_count;
    size_t share_bytes = pool_budget(arena->account->pool) / BUDGET_DIVISOR;
    queue->max_bytes = MIN(MAX_QUEUED_BYTES, share_bytes);
    queue->max_packed_bytes = MIN(task_count * PACKED_BYTES_PER_TASK, share_bytes);
    pthread_mutex_init(&queue->lock, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    *out = queue;
    return arena_defer(arena, destroy, queue, err);
}
