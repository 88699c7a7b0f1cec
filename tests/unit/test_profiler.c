// The counter code, with the kernel's software events in the place of the CPU's.
#include "fixture.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/hardware_events.h"
#include "exec/profiler.h"
#include "plan/explain/measures.h"

enum { PAGES = 200, NO_SUCH_EVENT = 1000 };

static const EventSet software_events = {{
    [EVENT_CYCLES] = {"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    [EVENT_MEMORY_STALLS] = {"refused", PERF_TYPE_SOFTWARE, NO_SUCH_EVENT},
    [EVENT_CACHE_MISSES] = {"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
}};

static void take_page_faults(void) {
    size_t page_bytes = (size_t)getpagesize(), bytes = PAGES * page_bytes;
    char *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pages != MAP_FAILED);
    madvise(pages, bytes, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < bytes; at += page_bytes)
        ((volatile char *)pages)[at] = 1;
    munmap(pages, bytes);
}

static void events_go_to_the_call_that_caused_them(void **state) {
    Fixture *fixture = *state;
    Profiler *profiler;
    Usage before = {0}, faulting = {0}, after = {0};
    CHECK_OK(fixture, profiler_new(&software_events, &fixture->arena, &profiler, &fixture->err));
    take_page_faults(); // Outside a turn, these are another query's.
    CHECK_OK(fixture, profiler_begin_turn(profiler, &fixture->err));
    profiler_charge(&before);
    take_page_faults();
    profiler_charge(&faulting);
    profiler_charge(&after);
    profiler_end_turn(profiler);
    QueryProfile query = {0};
    profiler_finish(profiler, &query);

    assert_in_range(faulting.page_faults, PAGES, query.usage.page_faults);
    assert_in_range(query.usage.page_faults - faulting.page_faults, 0, PAGES / 10);
    if (query.event_refusal != 0) skip(); // A sandbox forbids perf_event_open.
    const uint64_t *counts = faulting.events.counts;
    assert_true(counts[EVENT_CYCLES] > 0 && faulting.events.counted_ns > 0);
    assert_in_range(counts[EVENT_CACHE_MISSES], PAGES, faulting.page_faults);
    assert_in_range(after.events.counts[EVENT_CACHE_MISSES], 0, PAGES / 10);
    assert_int_equal(counts[EVENT_MEMORY_STALLS], 0);
    assert_null(query.events.codes[EVENT_MEMORY_STALLS].name);
    assert_string_equal(query.events.codes[EVENT_CACHE_MISSES].name, "page-faults");
}

static void a_refused_leader_counts_nothing(void **state) {
    UNUSED(state);
    EventSet events = software_events;
    events.codes[EVENT_CYCLES].config = NO_SUCH_EVENT;
    EventGroup group;
    assert_int_not_equal(event_group_open(&events, &group), 0);
    assert_false(event_group_has(&group, EVENT_CACHE_MISSES));
    assert_non_null(strstr(event_refusal_text(EACCES), "perf_event_paranoid"));
}

static Facts totals_of(Fixture *fixture, CpuModel cpu, EventCounts events) {
    QueryProfile query = {.events = hardware_events_of(cpu), .usage.events = events};
    Facts facts = facts_new(&fixture->arena);
    measure_query(&(ExplainRequest){.profile = &query}, &facts);
    return facts;
}

static void shared_counters_are_reported_and_not_scaled(void **state) {
    CpuModel genoa = {MAKER_AMD, 0x19, 0x11}, milan = {MAKER_AMD, 0x19, 0x01};
    EventCounts events = {
        .counts = {[EVENT_CYCLES] = 1000, [EVENT_MEMORY_STALLS] = 500, [EVENT_DRAM_READS] = 10},
        .wanted_ns = 400,
        .counted_ns = 100};
    Facts facts = totals_of(*state, genoa, events);
    assert_int_equal(facts_find(&facts, "Cycles")->number, 1000);
    assert_int_equal(facts_find(&facts, "Bytes from DRAM")->number, 640);
    assert_int_equal(facts_find(&facts, "Counter coverage")->number * 100, 25);
    assert_string_equal(facts_find(&facts, FACT_VERDICT)->text,
                        "waiting for memory: 50% of cycles stalled on memory");

    facts = totals_of(*state, milan, events);
    assert_null(facts_find(&facts, FACT_MEMORY_STALLS));
    facts = totals_of(*state, genoa, (EventCounts){.wanted_ns = 400});
    assert_null(facts_find(&facts, "Cycles"));
    assert_non_null(strstr(facts_find(&facts, FACT_COUNTERS)->text, "unavailable"));
}

static uint64_t stall_code(CpuMaker maker, uint32_t family, uint32_t model) {
    return hardware_events_of((CpuModel){maker, family, model}).codes[EVENT_MEMORY_STALLS].config;
}

static void only_known_models_get_raw_codes(void **state) {
    UNUSED(state);
    assert_int_equal(stall_code(MAKER_INTEL, 6, 0x8F), 0x060006A3); // Sapphire Rapids
    assert_int_equal(stall_code(MAKER_INTEL, 6, 0xAF), 0);          // Sierra Forest
    assert_int_equal(stall_code(MAKER_AMD, 0x1A, 0x02), 0xA2D6);    // Turin
    assert_int_equal(stall_code(MAKER_AMD, 0x17, 0x31), 0);         // Rome
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(events_go_to_the_call_that_caused_them),
        cmocka_unit_test(a_refused_leader_counts_nothing),
        FIXTURE_TEST(shared_counters_are_reported_and_not_scaled),
        cmocka_unit_test(only_known_models_get_raw_codes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
