#include "io/ahead/read_ahead.h"

#include "base/arena_lock.h"
#include "base/clock.h"
#include "io/ahead/read_set.h"

enum { MAX_DEPTH = 256, DEPTH_PER_FINISHED_ITEM = 2 };

typedef struct Item {
    uint32_t number;
    uint32_t stage; // The next to be listed.
    bool is_being_listed, repeats;
    bool is_started; // No piece is known to be waiting for room.
    bool is_wanted;  // A task has come for it.
    uint64_t wait_start_ns;
    ReadSet set;
    Arena arena;
    struct Item *next;
} Item;

struct ReadAhead {
    ReadPlan plan;
    ReadWindow window;
    pthread_mutex_t lock; // Taken before the window's.
    pthread_cond_t listing_ended;
    Arena *arena;
    Item *active, *spare; // The active ones are in order.
    uint32_t active_count, next_number, depth;
};

static void clear_item(Item *item) {
    read_set_clear(&item->set);
    arena_release(&item->arena);
}

static void clear_active(void *context) {
    const ReadAhead *ahead = context;
    for (Item *item = ahead->active; item; item = item->next)
        clear_item(item);
}

bool read_ahead_new(ReadPlan plan, Arena *arena, ReadAhead **out, Error *err) {
    ReadAhead *ahead = *out = arena_alloc(arena, sizeof *ahead, err);
    TRY(ahead);
    *ahead = (ReadAhead){.plan = plan,
                         .listing_ended = PTHREAD_COND_INITIALIZER,
                         .depth = plan.first_depth ? MIN(plan.first_depth, MAX_DEPTH) : MAX_DEPTH};
    TRY(ahead->arena = arena_child(arena, NULL, err));
    return read_window_init(&ahead->window, plan.cancelled, arena, err) &&
           arena_lock_init(arena, &ahead->lock, err) &&
           arena_defer(arena, clear_active, ahead, err);
}

// ---- With the lock held

// The link to the item, or the empty one at the end.
static Item **find_link(ReadAhead *ahead, uint32_t number) {
    Item **link = &ahead->active;
    while (*link && (*link)->number != number)
        link = &(*link)->next;
    return link;
}

static bool has_depth(const ReadAhead *ahead) {
    return ahead->next_number < ahead->plan.item_count && ahead->active_count < ahead->depth;
}

static bool admit_next(ReadAhead *ahead, Item **end, Error *err) {
    Item *item = ahead->spare;
    if (item)
        ahead->spare = item->next;
    else
        TRY(item = arena_alloc(ahead->arena, sizeof *item, err));
    *item =
        (Item){.number = ahead->next_number++, .is_started = true, .set.window = &ahead->window};
    arena_init(&item->arena, ahead->window.account);
    *end = item;
    ahead->active_count++;
    return true;
}

static bool is_listed(const ReadAhead *ahead, const Item *item) {
    return item->stage == ahead->plan.stage_count && !item->repeats && !item->is_being_listed;
}

static bool can_be_listed(const ReadAhead *ahead, const Item *item) {
    if (item->is_being_listed) return false;
    return item->stage == ahead->plan.stage_count ? item->repeats
                                                  : read_set_has_arrived(&item->set);
}

static bool start_item(Item *item) {
    if (!item->is_started) item->is_started = read_set_start(&item->set, item->is_wanted);
    return item->is_started;
}

// Starts what there is room for, in order, and finds an item whose next stage is due. The last
// stage is the large one, so no item takes room for that before all earlier ones have theirs.
static bool find_due_item(ReadAhead *ahead, Item **out, Error *err) {
    bool are_earlier_listed = true;
    Item **link = &ahead->active;
    for (*out = NULL; *link || has_depth(ahead); link = &(*link)->next) {
        if (!*link) TRY(admit_next(ahead, link, err));
        Item *item = *link;
        if (!start_item(item)) break;
        bool is_in_turn = are_earlier_listed || item->stage + 1 < ahead->plan.stage_count;
        if (is_in_turn && can_be_listed(ahead, item)) {
            *out = item;
            break;
        }
        are_earlier_listed &= is_listed(ahead, item);
    }
    return true;
}

// Lets go of the lock meanwhile.
static bool list_stage(ReadAhead *ahead, Item *item, void *caller, Error *err) {
    uint32_t stage = MIN(item->stage, ahead->plan.stage_count - 1);
    item->is_being_listed = true;
    item->repeats = false;
    pthread_mutex_unlock(&ahead->lock);
    ReadList list = {.arena = &item->arena};
    bool is_added = ahead->plan.list(caller, item->number, stage, &list, err) &&
                    (list.ranges.count == 0 || read_set_add(&item->set, &list, err));
    pthread_mutex_lock(&ahead->lock);
    item->is_being_listed = false;
    if (list.ranges.count > 0) item->is_started = false;
    if (is_added) item->stage = stage + 1;
    pthread_cond_broadcast(&ahead->listing_ended);
    if (item->is_wanted) read_window_announce(&ahead->window);
    return is_added;
}

static bool drive(ReadAhead *ahead, Item *wanted, void *caller, Error *err) {
    for (;;) {
        Item *due = wanted;
        start_item(wanted);
        if (!can_be_listed(ahead, wanted)) TRY(find_due_item(ahead, &due, err));
        if (!due) return true;
        TRY(list_stage(ahead, due, caller, err));
    }
}

static bool try_item(ReadAhead *ahead, uint32_t number, void *caller, bool heeds_depth,
                     bool *is_ready, Error *err) {
    *is_ready = false;
    while (ahead->next_number <= number) {
        if (heeds_depth && !has_depth(ahead)) return true;
        TRY(admit_next(ahead, find_link(ahead, EVERY_ITEM), err));
    }
    Item *item = *find_link(ahead, number);
    assert(item);
    item->is_wanted = true;
    TRY(drive(ahead, item, caller, err));
    *is_ready = is_listed(ahead, item) && read_set_has_arrived(&item->set);
    if (!*is_ready && item->wait_start_ns == 0) item->wait_start_ns = clock_now_ns();
    if (*is_ready && item->wait_start_ns != 0) {
        read_set_note_wait(&item->set, clock_now_ns() - item->wait_start_ns);
        item->wait_start_ns = 0;
    }
    return true;
}

// ---- For the tasks

// Without `wake`, it blocks.
static bool reach_item(ReadAhead *ahead, uint32_t number, void *caller, const IoNotice *wake,
                       bool *is_ready, Error *err) {
    for (;;) {
        uint64_t seen = ahead->window.news_count;
        pthread_mutex_lock(&ahead->lock);
        bool is_sound = try_item(ahead, number, caller, wake != NULL, is_ready, err);
        pthread_mutex_unlock(&ahead->lock);
        if (!is_sound || *is_ready) return is_sound;
        if (!wake)
            TRY(read_window_wait(&ahead->window, seen, err));
        else if (read_window_listen(&ahead->window, seen, *wake))
            return true;
    }
}

bool read_ahead_poll(ReadAhead *ahead, uint32_t item, void *caller, IoNotice wake, bool *is_ready,
                     Error *err) {
    return reach_item(ahead, item, caller, &wake, is_ready, err);
}

bool read_ahead_wait(ReadAhead *ahead, uint32_t item, void *caller, Error *err) {
    bool is_ready;
    return reach_item(ahead, item, caller, NULL, &is_ready, err);
}

void read_ahead_repeat(ReadAhead *ahead, uint32_t number) {
    pthread_mutex_lock(&ahead->lock);
    for (Item *item = ahead->active; item; item = item->next)
        if (number == EVERY_ITEM || number == item->number) item->repeats = true;
    pthread_mutex_unlock(&ahead->lock);
}

void read_ahead_finish(ReadAhead *ahead, uint32_t number) {
    pthread_mutex_lock(&ahead->lock);
    Item *item = *find_link(ahead, number);
    assert(item);
    while (item->is_being_listed)
        pthread_cond_wait(&ahead->listing_ended, &ahead->lock);
    *find_link(ahead, number) = item->next;
    pthread_mutex_unlock(&ahead->lock);

    clear_item(item);

    pthread_mutex_lock(&ahead->lock);
    item->next = ahead->spare;
    ahead->spare = item;
    ahead->active_count--;
    ahead->depth = MIN(ahead->depth + DEPTH_PER_FINISHED_ITEM, MAX_DEPTH);
    pthread_mutex_unlock(&ahead->lock);
    read_window_announce(&ahead->window);
}

// ---- A loop over all the items

typedef struct Loop {
    ReadAhead *ahead;
    ParallelStep *step;
    void *context;
} Loop;

static bool step_when_ready(void *context, uint32_t member, uint64_t index, Error *err) {
    const Loop *loop = context;
    TRY(read_ahead_wait(loop->ahead, (uint32_t)index, loop->context, err));
    TRY(loop->step(loop->context, member, index, err));
    read_ahead_finish(loop->ahead, (uint32_t)index);
    return true;
}

bool read_ahead_for(ReadPlan plan, const Workers *workers, ParallelStep *step, void *context,
                    Arena *arena, Error *err) {
    if (plan.stage_count == 0)
        return parallel_for(workers, plan.item_count, step, context, arena, err);
    Arena own;
    arena_init(&own, arena->account);
    Loop loop = {.step = step, .context = context};
    plan.cancelled = workers->cancelled;
    bool is_done = read_ahead_new(plan, &own, &loop.ahead, err) &&
                   parallel_for(workers, plan.item_count, step_when_ready, &loop, &own, err);
    arena_release(&own);
    return is_done;
}
