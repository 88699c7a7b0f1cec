// The room that one scan has for bytes that are read ahead, and the news of their arrival.
// Ownership: the arena given to read_window_init, whose account it charges. Threads: any.
#pragma once

#include "io/remote_reads.h"

typedef struct ReadWindow {
    Account *account;
    const atomic_bool *cancelled;
    size_t budget_bytes, limit_bytes;
    size_t piece_bytes; // The most that one request asks for.
    size_t lead_bytes;  // One task's part, if what it reads does not fit.

    pthread_mutex_t lock; // Also of all that is in the window's sets.
    pthread_cond_t set_left;
    size_t held_bytes;
    atomic_uint flying_count;

    // The network's thread takes only this lock, and nothing is called under it but the listener.
    pthread_mutex_t news_lock;
    pthread_cond_t news_came;
    _Atomic uint64_t news_count;
    IoNotice listener;
} ReadWindow;

// `window` must stay where it is for as long as `arena` lives. `cancelled` may be NULL.
MUST_USE bool read_window_init(ReadWindow *window, const atomic_bool *cancelled, Arena *arena,
                               Error *err);

size_t read_window_bytes(size_t budget_bytes);

// With the lock held. What a reader is waiting for is urgent, and may overdraw the window.
MUST_USE bool read_window_reserve(ReadWindow *window, ReadCommons *commons, size_t bytes,
                                  bool is_urgent);
void read_window_return(ReadWindow *window, ReadCommons *commons, size_t bytes);

// Tells those who wait to look again.
void read_window_announce(ReadWindow *window);

// For these two, `seen` is `news_count` as it was before the caller looked at what it waits for.

// Blocks until there is news, and lets another thread have the worker's place meanwhile.
MUST_USE bool read_window_wait(ReadWindow *window, uint64_t seen, Error *err);

// Has the next news call `listener`. Returns false instead if there has been some already.
bool read_window_listen(ReadWindow *window, uint64_t seen, IoNotice listener);
