// The column cache: sharing, pinning, eviction and failed loads.
#include <pthread.h>
#include <sched.h>

#include "fixture.h"
#include "table/cache.h"

typedef struct Load {
    uint64_t number; // Is the key, and fills the contents.
    size_t bytes;
    bool fails;
    atomic_int calls;
    atomic_bool held; // Keeps the load from ending.
} Load;

static ChunkKey key_of(uint64_t number) {
    return (ChunkKey){.words = {[0] = 7, [7] = number}};
}

static bool load_number(void *context, Arena *arena, const void **contents, Error *err) {
    Load *load = context;
    atomic_fetch_add(&load->calls, 1);
    uint64_t *memory = arena_buffer(arena, MAX(load->bytes, sizeof *memory), 1, err);
    TRY(memory);
    while (atomic_load(&load->held))
        sched_yield();
    *memory = load->number;
    *contents = memory;
    return !load->fails || FAIL(err, SQLSTATE_IO_ERROR, "the load failed");
}

static bool pin(ColumnCache *cache, Load *load, const atomic_bool *cancelled, CacheEntry **out,
                Error *err) {
    ChunkKey key = key_of(load->number);
    return cache_pin(cache, &key, load_number, load, cancelled, out, err);
}

static ColumnCache *open_cache(Fixture *fixture) {
    ColumnCache *cache;
    CHECK_OK(fixture, cache_create(fixture->pool, &cache, &fixture->err));
    return cache;
}

// Uses the entry once, and returns whether it had to be loaded.
static bool use(Fixture *fixture, ColumnCache *cache, uint64_t number, size_t bytes) {
    Load load = {.number = number, .bytes = bytes};
    CacheEntry *entry;
    CHECK_OK(fixture, pin(cache, &load, NULL, &entry, &fixture->err));
    assert_int_equal(*(const uint64_t *)cache_entry_contents(entry), number);
    cache_unpin(entry);
    return load.calls > 0;
}

static void many_entries_are_each_loaded_once(void **state) {
    enum { COUNT = 5000 };
    ColumnCache *cache = open_cache(*state);
    for (uint64_t number = 0; number < COUNT; number++)
        assert_true(use(*state, cache, number, 8));
    for (uint64_t number = 0; number < COUNT; number++)
        assert_false(use(*state, cache, number, 8));
    assert_int_equal(cache_stats(cache).entries, COUNT);
    cache_drop_since(cache, 0);
    assert_int_equal(cache_stats(cache).bytes, 0);
    cache_destroy(cache);
}

static void a_holder_keeps_its_entry(void **state) {
    Fixture *fixture = *state;
    ColumnCache *cache = open_cache(fixture);
    Load load = {.number = 5, .bytes = 150 * MIB};
    ChunkKey key = key_of(load.number);
    const void *contents;
    CHECK_OK(fixture, cache_fetch(cache, &key, load_number, &load, &fixture->arena, &contents,
                                  &fixture->err));
    cache_drop_since(cache, 0);
    assert_true(cache_pinned_bytes(cache) >= load.bytes);
    assert_null(pool_take(fixture->pool, load.bytes, &fixture->err));
    assert_int_equal(*(const uint64_t *)contents, 5);

    arena_release(&fixture->arena);
    assert_int_equal(cache_pinned_bytes(cache), 0);
    assert_true(cache_contains(cache, &key));
    CHECK_OK(fixture, arena_bytes(&fixture->arena, load.bytes, &fixture->err));
    assert_false(cache_contains(cache, &key));
    cache_destroy(cache);
}

static void without_a_cache_the_holder_owns_the_contents(void **state) {
    Fixture *fixture = *state;
    Load load = {.number = 9, .bytes = MIB};
    ChunkKey key = key_of(load.number);
    const void *contents;
    CHECK_OK(fixture, cache_fetch(NULL, &key, load_number, &load, &fixture->arena, &contents,
                                  &fixture->err));
    assert_int_equal(*(const uint64_t *)contents, 9);
    assert_true(fixture->account.used_bytes >= MIB);
}

static void a_failed_load_leaves_nothing(void **state) {
    Fixture *fixture = *state;
    ColumnCache *cache = open_cache(fixture);
    Load load = {.number = 1, .bytes = MIB, .fails = true};
    CacheEntry *entry;
    assert_false(pin(cache, &load, NULL, &entry, &fixture->err));
    assert_string_equal(fixture->err.sqlstate, SQLSTATE_IO_ERROR);
    assert_int_equal(cache_stats(cache).entries, 0);
    assert_int_equal(pool_stats(fixture->pool).used_bytes, 0);
    assert_true(use(fixture, cache, 1, MIB));
    cache_destroy(cache);
}

static void reused_entries_outlast_a_flood(void **state) {
    enum { FAVOURITES = 10, FLOOD = 500 }; // About twice the budget.
    const size_t bytes = MIB - 8 * KIB;
    ColumnCache *cache = open_cache(*state);
    for (uint64_t i = 0; i < (uint64_t)FAVOURITES * 3; i++)
        use(*state, cache, i % FAVOURITES, bytes);
    for (uint64_t number = FAVOURITES; number < FLOOD; number++)
        use(*state, cache, number, bytes);
    for (uint64_t number = 0; number < FAVOURITES; number++)
        assert_false(use(*state, cache, number, bytes));
    assert_true(use(*state, cache, FAVOURITES, bytes));
    cache_destroy(cache);
}

static void entries_leave_in_the_order_of_their_last_use(void **state) {
    enum { COUNT = 200, EVICTED = 100 };
    Fixture *fixture = *state;
    const size_t bytes = MIB - 8 * KIB;
    ColumnCache *cache = open_cache(fixture);
    for (uint64_t number = 0; number < COUNT; number++)
        use(fixture, cache, number, bytes);
    while (cache_stats(cache).entries > COUNT - EVICTED)
        CHECK_OK(fixture, arena_bytes(&fixture->arena, bytes, &fixture->err));
    size_t evicted = COUNT - cache_stats(cache).entries;
    for (uint64_t number = 0; number < COUNT; number++) {
        ChunkKey key = key_of(number);
        assert_int_equal(cache_contains(cache, &key), number >= evicted);
    }
    cache_destroy(cache);
}

static void a_second_scan_is_told_from_the_first(void **state) {
    enum { COUNT = 1000, FLOOD = 200000 }; // The cache remembers a number between these.
    ColumnCache *cache = open_cache(*state);
    for (uint64_t number = COUNT; number < FLOOD; number++) {
        ChunkKey key = key_of(number);
        cache_is_first_visit(cache, &key, 1);
    }
    static const uint32_t scans[] = {2, 2, 3};
    for (size_t i = 0; i < COUNT_OF(scans); i++) {
        for (uint64_t number = 0; number < COUNT; number++) {
            ChunkKey key = key_of(number);
            assert_int_equal(cache_is_first_visit(cache, &key, scans[i]), scans[i] == 2);
        }
    }
    cache_destroy(cache);
}

static void entries_that_waited_displace_former_favourites(void **state) {
    enum { FORMER = 240, WAITING = 100 }; // The former alone nearly fill the budget.
    const size_t bytes = MIB - 8 * KIB;
    ColumnCache *cache = open_cache(*state);
    for (uint64_t i = 0; i < (uint64_t)FORMER * 4; i++)
        use(*state, cache, i % FORMER, bytes);
    for (uint64_t number = FORMER; number < FORMER + WAITING; number++) {
        ChunkKey key = key_of(number);
        assert_true(cache_is_first_visit(cache, &key, 1));
        assert_true(use(*state, cache, number, bytes));
    }
    for (uint64_t number = FORMER; number < FORMER + WAITING; number++)
        assert_false(use(*state, cache, number, bytes));
    cache_destroy(cache);
}

typedef struct Visitor {
    pthread_t thread;
    ColumnCache *cache;
    Load *load;
    bool ok;
} Visitor;

static void *visit(void *context) {
    Visitor *visitor = context;
    Error err;
    CacheEntry *entry;
    visitor->ok = pin(visitor->cache, visitor->load, NULL, &entry, &err);
    if (visitor->ok) cache_unpin(entry);
    return NULL;
}

// Holds a load while a second thread, and a cancelled third, ask for the same entry.
static int count_contended_loads(Fixture *fixture, bool fails) {
    ColumnCache *cache = open_cache(fixture);
    Load load = {.number = 3, .fails = fails, .held = true};
    Visitor visitors[2] = {{.cache = cache, .load = &load}, {.cache = cache, .load = &load}};
    for (size_t i = 0; i < COUNT_OF(visitors); i++)
        assert_int_equal(pthread_create(&visitors[i].thread, NULL, visit, &visitors[i]), 0);
    // Each thread takes a page for its entry, and the waiting one cannot give it back yet.
    while (atomic_load(&load.calls) == 0 || cache_pinned_bytes(cache) < 2 * POOL_PAGE_BYTES)
        sched_yield();

    atomic_bool cancelled = true;
    CacheEntry *entry;
    assert_false(pin(cache, &load, &cancelled, &entry, &fixture->err));
    assert_string_equal(fixture->err.sqlstate, SQLSTATE_QUERY_CANCELED);

    atomic_store(&load.held, false);
    for (size_t i = 0; i < COUNT_OF(visitors); i++) {
        pthread_join(visitors[i].thread, NULL);
        assert_int_equal(visitors[i].ok, !fails);
    }
    cache_destroy(cache);
    return load.calls;
}

static void two_threads_share_one_load(void **state) {
    assert_int_equal(count_contended_loads(*state, false), 1);
}

static void a_waiter_takes_over_a_failed_load(void **state) {
    assert_int_equal(count_contended_loads(*state, true), 2);
}

static void *churn(void *context) {
    Visitor *visitor = context;
    visitor->ok = true;
    for (uint64_t i = 0; i < 600 && visitor->ok; i++) {
        Load load = {.number = hash_word(i / 2) % 40, .bytes = 200 * KIB};
        Error err;
        CacheEntry *entry;
        visitor->ok = pin(visitor->cache, &load, NULL, &entry, &err);
        if (!visitor->ok) break;
        visitor->ok = *(const uint64_t *)cache_entry_contents(entry) == load.number;
        cache_unpin(entry);
    }
    return NULL;
}

static void threads_load_and_evict_side_by_side(void **state) {
    Fixture *fixture = *state;
    Pool *pool;
    ColumnCache *cache;
    CHECK_OK(fixture, pool_create(4 * MIB, &pool, &fixture->err));
    CHECK_OK(fixture, cache_create(pool, &cache, &fixture->err));
    Visitor visitors[4];
    for (size_t i = 0; i < COUNT_OF(visitors); i++) {
        visitors[i].cache = cache;
        assert_int_equal(pthread_create(&visitors[i].thread, NULL, churn, &visitors[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(visitors); i++) {
        pthread_join(visitors[i].thread, NULL);
        assert_true(visitors[i].ok);
    }
    cache_destroy(cache);
    assert_int_equal(pool_stats(pool).used_bytes, 0);
    pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(many_entries_are_each_loaded_once),
        FIXTURE_TEST(a_holder_keeps_its_entry),
        FIXTURE_TEST(without_a_cache_the_holder_owns_the_contents),
        FIXTURE_TEST(a_failed_load_leaves_nothing),
        FIXTURE_TEST(reused_entries_outlast_a_flood),
        FIXTURE_TEST(entries_leave_in_the_order_of_their_last_use),
        FIXTURE_TEST(a_second_scan_is_told_from_the_first),
        FIXTURE_TEST(entries_that_waited_displace_former_favourites),
        FIXTURE_TEST(two_threads_share_one_load),
        FIXTURE_TEST(a_waiter_takes_over_a_failed_load),
        FIXTURE_TEST(threads_load_and_evict_side_by_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
