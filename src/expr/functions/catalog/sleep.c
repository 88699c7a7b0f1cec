// pg_sleep, with which clients try out timeouts and cancellation.
#include <math.h>
#include <time.h>

#include "base/cancel.h"
#include "base/clock.h"
#include "expr/function.h"
#include "expr/functions/hooks.h"
#include "sched/scheduler.h"

// How long a cancel request or a timeout can go unnoticed.
enum { NAP_NS = 5 * 1000 * 1000 };

static bool check_may_go_on(const Call *call, uint64_t now_ns) {
    const ExprSession *session = call->expr->session;
    TRY(call_check_cancelled(call));
    if (!session || session->deadline_ns == 0 || now_ns < session->deadline_ns) return true;
    return cancel_fail_as_timeout(call->err);
}

static bool sleep_for(const Call *call, double seconds) {
    uint64_t start_ns = clock_now_ns();
    for (uint64_t now_ns = start_ns;; now_ns = clock_now_ns()) {
        double left_ns = seconds * 1e9 - (double)(now_ns - start_ns);
        if (left_ns <= 0 || isnan(left_ns)) return true;
        TRY(check_may_go_on(call, now_ns));
        nanosleep(&(struct timespec){.tv_nsec = (long)ceil(fmin(left_ns, NAP_NS))}, NULL);
    }
}

static bool pg_sleep_row(const Call *call, size_t row) {
    CALL_RESULT(String, call, row) = string_make("", 0);
    scheduler_step_aside();
    bool has_slept = sleep_for(call, CALL_ARG(double, call, 0, row));
    scheduler_step_back();
    return has_slept;
}
ROW_KERNEL(pg_sleep)

// Puts the seconds in place of the argument.
static bool bind_seconds(BIND_PARAMETERS) {
    args[0] = build_call(builder, "epoch", args, 1);
    return args[0] &&
           (args[0] = build_cast(builder, args[0], type_of(TYPE_FLOAT64), CAST_EXPLICIT));
}

enum { SLEEPS = FUNCTION_VOLATILE | FUNCTION_CAN_FAIL };

// clang-format off
const Function sleep_functions[] = {
    {.name = "pg_sleep", .signature = "(seconds double) -> void", .kernel = pg_sleep,
     .flags = SLEEPS, .doc = "Waits, until the time is up or the statement is cancelled.",
     .example = "pg_sleep(0.001)::text = ''", .result = "t"},
    {.name = "pg_sleep_for", .signature = "(span interval) -> void", .kernel = pg_sleep,
     .flags = SLEEPS, .bind = bind_seconds, .doc = "The same for an interval.",
     .example = "pg_sleep_for('1 millisecond')::text = ''", .result = "t"},
    {0},
};
// clang-format on
