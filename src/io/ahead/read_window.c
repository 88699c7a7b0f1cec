#include "io/ahead/read_window.h"

#include <time.h>

#include "base/arena_lock.h"
#include "base/cancel_watch.h"
#include "base/clock.h"
#include "base/machine.h"
#include "sched/scheduler.h"

// Parts of the budget: for one window, for all that is merely ahead, and for all with the urgent.
enum { WINDOW_DIVISOR = 8, ALL_AHEAD_DIVISOR = 4, ALL_URGENT_DIVISOR = 3 };

// A CPU decodes about 1 GB/s, so this keeps it busy through a round trip of 60 ms.
#define WINDOW_BYTES_PER_CPU (64 * MIB)

// One connection to a store gives far less than the network can, so a window is many requests.
enum { PIECES_PER_WINDOW = 32, MAX_FLYING = 256 };
#define MIN_PIECE_BYTES (128 * KIB)
#define MAX_PIECE_BYTES (4 * MIB)

// A small budget allows a query only a few tasks, however many CPUs there are.
enum { MAX_SMALL_TASKS = 4 };
#define SMALL_LEAD_BYTES (8 * MIB)

// A window may have this many for its readers, whatever the other windows hold.
enum { SURE_PIECES = 4 };

enum { CANCEL_POLL_MS = 10 };

size_t read_window_bytes(size_t budget_bytes) {
    return MIN(budget_bytes / WINDOW_DIVISOR, machine()->cpu_count * WINDOW_BYTES_PER_CPU);
}

bool read_window_init(ReadWindow *window, const atomic_bool *cancelled, Arena *arena, Error *err) {
    size_t budget_bytes = pool_budget(arena->account->pool);
    size_t limit_bytes = read_window_bytes(budget_bytes);
    size_t piece_bytes = round_up(limit_bytes / PIECES_PER_WINDOW, MIN_PIECE_BYTES);
    *window = (ReadWindow){.account = arena->account,
                           .cancelled = cancelled,
                           .budget_bytes = budget_bytes,
                           .limit_bytes = limit_bytes,
                           .piece_bytes = MIN(piece_bytes, MAX_PIECE_BYTES),
                           .lead_bytes = MAX(limit_bytes / machine()->cpu_count,
                                             MIN(limit_bytes / MAX_SMALL_TASKS, SMALL_LEAD_BYTES)),
                           .set_left = PTHREAD_COND_INITIALIZER,
                           .news_came = PTHREAD_COND_INITIALIZER};
    return arena_lock_init(arena, &window->lock, err) &&
           arena_lock_init(arena, &window->news_lock, err);
}

bool read_window_reserve(ReadWindow *window, ReadCommons *commons, size_t bytes, bool is_urgent) {
    size_t own_bytes = window->held_bytes + bytes, all_bytes = commons->ahead_bytes + bytes;
    if (is_urgent) {
        TRY(own_bytes <= 2 * window->limit_bytes);
        TRY(all_bytes <= window->budget_bytes / ALL_URGENT_DIVISOR ||
            own_bytes <= SURE_PIECES * window->piece_bytes);
    } else {
        TRY(own_bytes <= window->limit_bytes && window->flying_count < MAX_FLYING);
        TRY(all_bytes <= window->budget_bytes / ALL_AHEAD_DIVISOR);
        // Under a limit, more than half a second's worth would only hold up the other queries.
        TRY(commons->bytes_per_second == 0 || window->held_bytes <= commons->bytes_per_second / 2);
    }
    window->held_bytes += bytes;
    commons->ahead_bytes += bytes;
    return true;
}

void read_window_return(ReadWindow *window, ReadCommons *commons, size_t bytes) {
    window->held_bytes -= bytes;
    commons->ahead_bytes -= bytes;
}

void read_window_announce(ReadWindow *window) {
    pthread_mutex_lock(&window->news_lock);
    window->news_count++;
    pthread_cond_broadcast(&window->news_came);
    if (window->listener.call) window->listener.call(window->listener.context);
    window->listener = (IoNotice){0};
    pthread_mutex_unlock(&window->news_lock);
}

// Nobody signals a cancellation, so the wait is short.
static void wait_briefly(ReadWindow *window) {
    struct timespec deadline = clock_after_ms(CANCEL_POLL_MS);
    pthread_cond_clockwait(&window->news_came, &window->news_lock, CLOCK_MONOTONIC, &deadline);
}

bool read_window_wait(ReadWindow *window, uint64_t seen, Error *err) {
    scheduler_step_aside();
    pthread_mutex_lock(&window->news_lock);
    bool goes_on = true;
    while (window->news_count == seen &&
           (goes_on = cancel_check(window->cancelled, err) && cancel_check_thread(err)))
        wait_briefly(window);
    pthread_mutex_unlock(&window->news_lock);
    scheduler_step_back();
    return goes_on;
}

bool read_window_listen(ReadWindow *window, uint64_t seen, IoNotice listener) {
    pthread_mutex_lock(&window->news_lock);
    bool is_quiet = window->news_count == seen;
    if (is_quiet) window->listener = listener;
    pthread_mutex_unlock(&window->news_lock);
    return is_quiet;
}
