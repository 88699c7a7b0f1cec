// Crews on many more workers than one thread wakes.
#include "fixture.h"

#include <sched.h>

#include "base/clock.h"
#include "sched/crew.h"

enum { MEMBERS = 40, ROUNDS = 5, PATIENCE_MS = 20 * 1000 };

// In each round all members park. Once woken, they must all be running at the same time.
typedef struct Meeting {
    Crew *crew;
    uint32_t round;
    bool has_parked[MEMBERS];
    atomic_uint parked_count, present_count;
    atomic_bool has_ended, has_failed;
} Meeting;

static bool plan_round(void *context, uint32_t *member_count, Error *err) {
    UNUSED(err);
    Meeting *meeting = context;
    memset(meeting->has_parked, 0, sizeof meeting->has_parked);
    meeting->parked_count = meeting->present_count = 0;
    *member_count = meeting->round++ < ROUNDS ? MEMBERS : 0;
    return true;
}

static bool work(void *context, uint32_t member, TaskStep *step, Error *err) {
    Meeting *meeting = context;
    if (!meeting->has_parked[member] && ++meeting->parked_count == MEMBERS)
        crew_wake_all(meeting->crew);
    meeting->has_parked[member] = true;
    *step = meeting->parked_count < MEMBERS ? TASK_PARK : TASK_END;
    if (*step == TASK_PARK) return true;

    uint64_t deadline_ms = clock_now_ms() + PATIENCE_MS;
    for (meeting->present_count++; meeting->present_count < MEMBERS; sched_yield())
        if (clock_now_ms() > deadline_ms)
            return FAIL(err, SQLSTATE_INTERNAL_ERROR, "a member had no worker");
    return true;
}

static void ended(void *context, const Error *failure) {
    Meeting *meeting = context;
    meeting->has_failed = failure != NULL;
    meeting->has_ended = true;
}

static void every_member_gets_a_worker(void **state) {
    static const CrewOps ops = {.plan_round = plan_round, .work = work, .ended = ended};
    Fixture *fixture = *state;
    Scheduler *scheduler;
    Meeting meeting = {0};
    CHECK_OK(fixture, scheduler_create(MEMBERS, &scheduler, &fixture->err));
    CHECK_OK(fixture,
             crew_new(scheduler, MEMBERS, NULL, &fixture->arena, &meeting.crew, &fixture->err));
    crew_start(meeting.crew, &ops, &meeting);
    while (!meeting.has_ended)
        sched_yield();
    arena_release(&fixture->arena);
    scheduler_destroy(scheduler);
    assert_false(meeting.has_failed);
    assert_int_equal(meeting.round, ROUNDS + 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {FIXTURE_TEST(every_member_gets_a_worker)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
