// Only this thread touches libcurl's handles. It has every signal blocked, and so have the threads
// that libcurl starts to look up hosts.
#include "io/remote/network.h"

#include "base/clock.h"
#include "base/thread.h"
#include "io/remote_reads.h"

enum {
    MAX_CONNECTIONS = 256,
    BUSY_POLL_MS = 50, // How soon a stall is seen.
    IDLE_POLL_MS = 3600000,
    PACE_SLACK_NS = 5 * NS_PER_MS, // Makes up for the thread waking late.
};

TAILQ_HEAD(CallList, HttpCall);

struct Network {
    pthread_mutex_t lock;
    struct CallList queued, resting;
    bool is_stopping;

    // These are set as the thread starts.
    Arena arena;
    TransferSettings settings;
    CURLM *multi;
    pthread_t thread;

    // The thread's own.
    struct CallList running;
    uint32_t running_count;
    uint64_t paced_until_ns; // When the bytes of the last read to be paced are due.
};

// ---- The thread

// The notice runs without the lock, so it may take locks under which calls are started.
static void end_call(Network *network, HttpCall *call) {
    IoNotice notice = call->transfer.request.notice;
    call->is_done = true;
    if (notice.call && !call->is_abandoned) notice.call(notice.context);
    pthread_mutex_lock(&network->lock);
    call->state = CALL_ENDED;
    pthread_cond_broadcast(&call->ended);
    pthread_mutex_unlock(&network->lock);
}

static bool put_to_rest(Network *network, HttpCall *call) {
    pthread_mutex_lock(&network->lock);
    bool is_wanted = !call->is_abandoned;
    if (is_wanted) {
        call->state = CALL_RESTING;
        TAILQ_INSERT_TAIL(&network->resting, call, link);
    }
    pthread_mutex_unlock(&network->lock);
    return is_wanted;
}

static void end_attempt(Network *network, HttpCall *call, CURLcode result) {
    TAILQ_REMOVE(&network->running, call, link);
    network->running_count--;
    curl.multi_remove_handle(network->multi, call->transfer.easy);
    if (!transfer_end_attempt(&call->transfer, result) || !put_to_rest(network, call))
        end_call(network, call);
}

static void begin_attempt(Network *network, HttpCall *call) {
    if (!transfer_begin_attempt(&call->transfer, call)) {
        end_call(network, call);
        return;
    }
    TAILQ_INSERT_TAIL(&network->running, call, link);
    network->running_count++;
    if (curl.multi_add_handle(network->multi, call->transfer.easy) != CURLM_OK)
        end_attempt(network, call, CURLE_OUT_OF_MEMORY);
}

static void unlist(Network *network, HttpCall *call) {
    struct CallList *list = call->state == CALL_QUEUED ? &network->queued : &network->resting;
    TAILQ_REMOVE(list, call, link);
}

// Under a limit on bandwidth, reads take turns to rest for as long as their bytes may take. Gives
// the oldest new call that need not.
static HttpCall *pace_reads(Network *network, uint64_t now_ns) {
    for (HttpCall *call = TAILQ_FIRST(&network->queued), *next; call; call = next) {
        next = TAILQ_NEXT(call, link);
        size_t bytes = call->transfer.request.range.bytes;
        uint64_t rate = call->io.commons ? call->io.commons->bytes_per_second : 0;
        if (bytes == 0 || rate == 0) return call;
        if (network->paced_until_ns > now_ns) continue;
        network->paced_until_ns = MAX(network->paced_until_ns + PACE_SLACK_NS, now_ns) -
                                  PACE_SLACK_NS +
                                  (uint64_t)((double)bytes / (double)rate * NS_PER_SECOND);
        if (network->paced_until_ns <= now_ns) return call;
        unlist(network, call);
        call->state = CALL_RESTING;
        call->transfer.next_start_ns = network->paced_until_ns;
        TAILQ_INSERT_TAIL(&network->resting, call, link);
    }
    return NULL;
}

// A call that has rested long enough, or else the oldest new one.
static HttpCall *take_next(Network *network) {
    uint64_t now_ns = clock_now_ns();
    pthread_mutex_lock(&network->lock);
    HttpCall *call = TAILQ_FIRST(&network->resting);
    while (call && call->transfer.next_start_ns > now_ns)
        call = TAILQ_NEXT(call, link);
    if (!call) call = pace_reads(network, now_ns);
    if (call) {
        unlist(network, call);
        call->state = CALL_RUNNING;
    }
    pthread_mutex_unlock(&network->lock);
    return call;
}

static void collect_finished(Network *network) {
    int left;
    for (const CURLMsg *message; (message = curl.multi_info_read(network->multi, &left));) {
        char *call = NULL;
        if (message->msg != CURLMSG_DONE) continue;
        (void)curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &call);
        end_attempt(network, (HttpCall *)(void *)call, message->data.result);
    }
}

static void break_off_hopeless(Network *network) {
    uint64_t now_ns = clock_now_ns();
    for (HttpCall *call = TAILQ_FIRST(&network->running), *next; call; call = next) {
        next = TAILQ_NEXT(call, link);
        if (call->is_abandoned)
            end_attempt(network, call, CURLE_ABORTED_BY_CALLBACK);
        else if (transfer_is_stalled(&call->transfer, now_ns))
            end_attempt(network, call, CURLE_OPERATION_TIMEDOUT);
    }
}

// How long the thread may sleep if no socket stirs, or -1 if it is to stop.
static int sleep_ms(Network *network) {
    uint64_t now_ns = clock_now_ns();
    uint64_t wait_ms = network->running_count > 0 ? BUSY_POLL_MS : IDLE_POLL_MS;
    pthread_mutex_lock(&network->lock);
    const HttpCall *call =
        network->running_count < MAX_CONNECTIONS ? TAILQ_FIRST(&network->resting) : NULL;
    for (; call; call = TAILQ_NEXT(call, link)) {
        uint64_t left_ns = MAX(call->transfer.next_start_ns, now_ns) - now_ns;
        wait_ms = MIN(wait_ms, divide_up(left_ns, NS_PER_MS));
    }
    // Reads may be waiting behind one that has been withdrawn.
    if (!TAILQ_EMPTY(&network->queued)) wait_ms = MIN(wait_ms, BUSY_POLL_MS);
    bool is_stopping = network->is_stopping;
    pthread_mutex_unlock(&network->lock);
    return is_stopping ? -1 : (int)wait_ms;
}

static void *run(void *context) {
    Network *network = context;
    for (int wait_ms = 0; wait_ms >= 0; wait_ms = sleep_ms(network)) {
        int active;
        (void)curl.multi_poll(network->multi, NULL, 0, wait_ms, NULL);
        (void)curl.multi_perform(network->multi, &active);
        collect_finished(network);
        break_off_hopeless(network);
        for (HttpCall *call;
             network->running_count < MAX_CONNECTIONS && (call = take_next(network));)
            begin_attempt(network, call);
    }
    curl.multi_cleanup(network->multi); // Closing a connection may raise SIGPIPE.
    return NULL;
}

// ---- Starting and stopping

static bool start(Network *network, Error *err) {
    TRY(transfer_settings_read(&network->arena, &network->settings, err) && curl_library_load(err));
    network->multi = curl.multi_init();
    if (!network->multi)
        return FAIL(err, SQLSTATE_INSUFFICIENT_RESOURCES, "could not start libcurl");
    (void)curl.multi_setopt(network->multi, CURLMOPT_MAXCONNECTS, (long)MAX_CONNECTIONS);

    if (quiet_thread_start(run, network, &network->thread, err)) return true;
    curl.multi_cleanup(network->multi);
    network->multi = NULL;
    return false;
}

static void stop(void *context) {
    Network *network = context;
    if (network->multi) {
        pthread_mutex_lock(&network->lock);
        network->is_stopping = true;
        (void)curl.multi_wakeup(network->multi);
        pthread_mutex_unlock(&network->lock);
        pthread_join(network->thread, NULL);
    }
    arena_release(&network->arena);
}

bool network_new(Arena *arena, Network **out, Error *err) {
    Network *network = *out = arena_alloc(arena, sizeof *network, err);
    TRY(network);
    *network = (Network){.lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&network->queued);
    TAILQ_INIT(&network->resting);
    TAILQ_INIT(&network->running);
    arena_init(&network->arena, arena->account);
    return arena_defer(arena, stop, network, err);
}

// ---- Calls

bool network_submit(Network *network, HttpCall *call, Error *err) {
    call->network = network;
    call->transfer.settings = &network->settings;
    call->ended = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&network->lock);
    bool ok = network->multi || start(network, err);
    call->state = ok ? CALL_QUEUED : CALL_ENDED;
    if (ok) TAILQ_INSERT_TAIL(&network->queued, call, link);
    pthread_mutex_unlock(&network->lock);
    if (ok) (void)curl.multi_wakeup(network->multi);
    return ok;
}

bool network_wait(HttpCall *call, uint32_t timeout_ms) {
    Network *network = call->network;
    struct timespec until = clock_after_ms(timeout_ms);

    pthread_mutex_lock(&network->lock);
    if (call->state == CALL_QUEUED) {
        unlist(network, call);
        TAILQ_INSERT_HEAD(&network->queued, call, link);
    }
    if (!call->is_done)
        pthread_cond_clockwait(&call->ended, &network->lock, CLOCK_MONOTONIC, &until);
    pthread_mutex_unlock(&network->lock);
    return call->is_done;
}

void network_withdraw(HttpCall *call) {
    Network *network = call->network;
    pthread_mutex_lock(&network->lock);
    call->is_abandoned = true;
    if (call->state == CALL_QUEUED || call->state == CALL_RESTING) {
        unlist(network, call);
        call->state = CALL_ENDED;
        call->is_done = true;
    }
    if (call->state == CALL_RUNNING) (void)curl.multi_wakeup(network->multi);
    while (call->state != CALL_ENDED)
        pthread_cond_wait(&call->ended, &network->lock);
    pthread_mutex_unlock(&network->lock);
}
