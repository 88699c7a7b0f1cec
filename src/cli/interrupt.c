#include "cli/interrupt.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "base/cancel.h"
#include "base/clock.h"
#include "base/thread.h"

static atomic_bool is_pending, is_final;
static _Atomic(Connection *) target;
static atomic_int event = -1; // Never closed, since a handler may run at any time.

void interrupt_wake(void) {
    int saved = errno;
    eventfd_write(event, 1);
    errno = saved;
}

static void on_signal(int number) {
    if (number != SIGINT) is_final = true;
    is_pending = true;
    Connection *connection = target;
    if (connection) connection_cancel(connection);
    interrupt_wake();
}

static void forget_target(void *context) {
    UNUSED(context);
    target = NULL;
}

bool interrupt_catch(Connection *connection, bool is_interactive, Arena *arena, Error *err) {
    int descriptor;
    TRY(event_create(&descriptor, err) && arena_defer(arena, forget_target, NULL, err));
    event = descriptor;
    target = connection;
    struct sigaction always = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    struct sigaction once = {.sa_handler = on_signal, .sa_flags = SA_RESTART | SA_RESETHAND};
    sigaction(SIGINT, is_interactive ? &always : &once, NULL);
    if (!is_interactive) return true;
    sigaction(SIGTERM, &once, NULL);
    sigaction(SIGHUP, &always, NULL);
    return true;
}

bool interrupt_check(Error *err) {
    return !interrupt_is_pending() || cancel_fail(err);
}

bool interrupt_is_pending(void) {
    return is_pending || is_final;
}

void interrupt_forget(void) {
    is_pending = false;
}

bool interrupt_is_final(void) {
    return is_final;
}

static bool wait_for(int descriptor, int wait_ms) {
    struct pollfd waits[] = {{.fd = descriptor, .events = POLLIN}, {.fd = event, .events = POLLIN}};
    if (poll(waits, COUNT_OF(waits), wait_ms) <= 0) return false;
    eventfd_t count;
    return waits[1].revents == 0 || eventfd_read(event, &count) != 0;
}

bool interrupt_wait(int descriptor) {
    return wait_for(descriptor, -1);
}

bool interrupt_sleep(uint32_t wait_ms) {
    uint64_t end_ms = clock_now_ms() + wait_ms;
    for (uint64_t now_ms; !interrupt_is_pending() && (now_ms = clock_now_ms()) < end_ms;)
        wait_for(-1, (int)(end_ms - now_ms));
    return !interrupt_is_pending();
}
