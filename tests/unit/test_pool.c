// The pool, accounts, arenas and regions.
#include "fixture.h"

#include <pthread.h>
#include <sys/mman.h>

#include "base/hash.h"
#include "base/region.h"

typedef struct Piece {
    uint8_t *data;
    size_t bytes;
} Piece;

static void give_checked(Pool *pool, Piece *piece, uint8_t mark) {
    for (size_t at = 0; at < piece->bytes; at += POOL_PAGE_BYTES)
        assert_int_equal(piece->data[at], mark);
    pool_give(pool, piece->data, piece->bytes);
    piece->data = NULL;
}

static void pieces_never_overlap_and_merge_again(void **state) {
    Fixture *fixture = *state;
    Piece pieces[200] = {0};
    for (uint64_t step = 1; step < 5000; step++) {
        uint64_t random = hash_word(step);
        size_t index = (random >> 32) % COUNT_OF(pieces);
        Piece *piece = &pieces[index];
        if (piece->data) give_checked(fixture->pool, piece, (uint8_t)index);
        piece->bytes = 1 + (random >> 8) % (POOL_PAGE_BYTES << (random % 12));
        if (piece->bytes > MIB && step % 4 != 0) continue;
        CHECK_OK(fixture, piece->data = pool_take(fixture->pool, piece->bytes, &fixture->err));
        for (size_t at = 0; at < piece->bytes; at += POOL_PAGE_BYTES)
            piece->data[at] = (uint8_t)index;
    }
    for (size_t index = 0; index < COUNT_OF(pieces); index++)
        if (pieces[index].data) give_checked(fixture->pool, &pieces[index], (uint8_t)index);

    size_t budget = pool_budget(fixture->pool);
    void *everything = pool_take(fixture->pool, budget, &fixture->err);
    assert_non_null(everything);
    pool_give(fixture->pool, everything, budget);
}

static void freed_memory_is_reused_until_trimmed(void **state) {
    Fixture *fixture = *state;
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 5; i++)
            CHECK_OK(fixture, arena_buffer(&fixture->arena, 1, 3 * MIB, &fixture->err));
        arena_release(&fixture->arena);
        assert_int_equal(pool_stats(fixture->pool).resident_bytes, 20 * MIB);
    }
    pool_trim(fixture->pool, 4 * MIB);
    assert_int_equal(pool_stats(fixture->pool).resident_bytes, 4 * MIB);
}

static void scattered_free_blocks_make_way_for_a_run(void **state) {
    Fixture *fixture = *state;
    void *blocks[128];
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        CHECK_OK(fixture, blocks[i] = pool_take(fixture->pool, POOL_BLOCK_BYTES, &fixture->err));
    assert_null(pool_take(fixture->pool, 1, &fixture->err));
    assert_string_equal(fixture->err.sqlstate, "53200");
    for (size_t i = 0; i < COUNT_OF(blocks); i += 2)
        pool_give(fixture->pool, blocks[i], POOL_BLOCK_BYTES);

    void *run = pool_take(fixture->pool, 128 * MIB, &fixture->err);
    assert_non_null(run);
    assert_int_equal(pool_stats(fixture->pool).resident_bytes, 256 * MIB);
    pool_give(fixture->pool, run, 128 * MIB);
    for (size_t i = 1; i < COUNT_OF(blocks); i += 2)
        pool_give(fixture->pool, blocks[i], POOL_BLOCK_BYTES);
}

static bool release_arena(void *arena, size_t wanted_bytes) {
    UNUSED(wanted_bytes);
    bool had_memory = ((Arena *)arena)->chunks != NULL;
    arena_release(arena);
    return had_memory;
}

static void a_reclaimer_is_asked_only_under_pressure(void **state) {
    Fixture *fixture = *state;
    Reclaimer reclaimer = {.reclaim = release_arena, .context = &fixture->arena};
    pool_add_reclaimer(fixture->pool, &reclaimer);
    CHECK_OK(fixture, arena_buffer(&fixture->arena, 1, 200 * MIB, &fixture->err));

    void *small = pool_take(fixture->pool, 10 * MIB, &fixture->err);
    assert_true(fixture->account.used_bytes >= 200 * MIB);
    void *large = pool_take(fixture->pool, 100 * MIB, &fixture->err);
    assert_non_null(large);
    assert_int_equal(fixture->account.used_bytes, 0);
    assert_true(fixture->account.peak_bytes >= 200 * MIB);

    pool_give(fixture->pool, small, 10 * MIB);
    pool_give(fixture->pool, large, 100 * MIB);
    pool_remove_reclaimer(fixture->pool, &reclaimer);
}

static void an_impossible_size_is_an_error(void **state) {
    Fixture *fixture = *state;
    assert_null(arena_array(&fixture->arena, SIZE_MAX / 2, 4, &fixture->err));
    assert_null(arena_buffer(&fixture->arena, 1, SIZE_MAX - 8, &fixture->err));
    assert_null(arena_alloc(&fixture->arena, SIZE_MAX, &fixture->err));
    assert_string_equal(fixture->err.sqlstate, "53200");
}

static void append_one(void *digits) {
    *(int *)digits = *(int *)digits * 10 + 1;
}

static void append_two(void *digits) {
    *(int *)digits = *(int *)digits * 10 + 2;
}

static void cleanups_run_newest_first_and_once(void **state) {
    Fixture *fixture = *state;
    int digits = 0;
    CHECK_OK(fixture, arena_defer(&fixture->arena, append_one, &digits, &fixture->err));
    Arena *child = arena_child(&fixture->arena, NULL, &fixture->err);
    CHECK_OK(fixture, child && arena_defer(child, append_two, &digits, &fixture->err));
    arena_reset(&fixture->arena);
    arena_release(&fixture->arena);
    assert_int_equal(digits, 21);
}

static void a_region_keeps_what_it_is_asked_to(void **state) {
    Fixture *fixture = *state;
    Region region;
    CHECK_OK(fixture, region_init(&region, &fixture->arena, &fixture->err));
    CHECK_OK(fixture, region_reserve(&region, 6, 0, &fixture->err));
    memcpy(region.data, "hello", 6);
    CHECK_OK(fixture, region_reserve(&region, 5 * MIB, 6, &fixture->err));
    assert_false(region_reserve(&region, GIB, 6, &fixture->err));
    assert_string_equal(region.data, "hello");
    arena_release(&fixture->arena);
}

// As a scan does that decodes a page and keeps a little, for each row group.
static void lasting_pieces_leave_room_for_large_ones_that_pass(void **state) {
    Fixture *fixture = *state;
    enum { ROUNDS = 100, LARGE_BYTES = 860 * 1024, HELD_BYTES = 20 * 1024 * 1024 };
    Pool *pool = fixture->pool;
    void *held = pool_take(pool, HELD_BYTES, &fixture->err), *kept[ROUNDS];
    CHECK_OK(fixture, held);
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t bytes = LARGE_BYTES + round % 3 * POOL_PAGE_BYTES;
        void *large = pool_take(pool, bytes, &fixture->err);
        CHECK_OK(fixture, large);
        CHECK_OK(fixture, kept[round] = pool_take_lasting(pool, 24 * KIB, &fixture->err));
        pool_give(pool, large, bytes);
    }
    assert_in_range(pool_stats(pool).resident_bytes - HELD_BYTES, 1, 6 * MIB);
    for (size_t round = 0; round < ROUNDS; round++)
        pool_give(pool, kept[round], 24 * KIB);
    pool_give(pool, held, HELD_BYTES);
}

static void a_large_piece_returns_to_its_place_beside_a_small_one(void **state) {
    enum { LARGE_BYTES = 1700 * 1024 };
    Fixture *fixture = *state;
    Pool *pool = fixture->pool;
    void *large = pool_take(pool, LARGE_BYTES, &fixture->err);
    void *small = pool_take(pool, 24 * KIB, &fixture->err);
    CHECK_OK(fixture, large && small);
    pool_give(pool, large, LARGE_BYTES);
    assert_ptr_equal(pool_take(pool, LARGE_BYTES, &fixture->err), large);
    assert_int_equal(pool_stats(pool).resident_bytes, POOL_BLOCK_BYTES);
    pool_give(pool, large, LARGE_BYTES);
    pool_give(pool, small, 24 * KIB);
}

static void growing_ahead_serves_later_takes_and_keeps_to_the_budget(void **state) {
    Fixture *fixture = *state;
    Pool *pool = fixture->pool;
    pool_grow(pool, 8 * MIB);
    assert_int_equal(pool_stats(pool).resident_bytes, 8 * MIB);
    CHECK_OK(fixture, arena_bytes(&fixture->arena, 7 * MIB, &fixture->err));
    assert_int_equal(pool_stats(pool).resident_bytes, 8 * MIB);
    pool_grow(pool, GIB);
    assert_int_equal(pool_stats(pool).resident_bytes, pool_budget(pool));
    pool_trim(pool, 0);
    assert_int_equal(pool_stats(pool).resident_bytes, 8 * MIB);
}

static void a_page_in_every_block_does_not_keep_a_run_out(void **state) {
    Fixture *fixture = *state;
    Pool *pool;
    enum { BLOCKS = 8 };
    CHECK_OK(fixture, pool_create(BLOCKS * POOL_BLOCK_BYTES, &pool, &fixture->err));
    uint8_t *pages[BLOCKS];
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < BLOCKS; i++) {
            CHECK_OK(fixture, pages[i] = pool_take(pool, POOL_BLOCK_BYTES, &fixture->err));
            memset(pages[i], 7, POOL_BLOCK_BYTES);
        }
        for (size_t i = 0; i < BLOCKS; i++)
            pool_give(pool, pages[i] + POOL_PAGE_BYTES, POOL_BLOCK_BYTES - POOL_PAGE_BYTES);

        size_t run_bytes = (BLOCKS - 1) * POOL_BLOCK_BYTES;
        assert_null(pool_take(pool, run_bytes + POOL_BLOCK_BYTES, &fixture->err));
        uint8_t *run = pool_take(pool, run_bytes, &fixture->err);
        assert_non_null(run);
        memset(run, 1, run_bytes);
        assert_int_equal(pool_stats(pool).resident_bytes, BLOCKS * POOL_BLOCK_BYTES);
        unsigned char is_resident;
        assert_int_equal(mincore(pages[0] + MIB, POOL_PAGE_BYTES, &is_resident), 0);
        assert_false(is_resident & 1);

        pool_give(pool, run, run_bytes);
        for (size_t i = 0; i < BLOCKS; i++)
            give_checked(pool, &(Piece){pages[i], POOL_PAGE_BYTES}, 7);
    }
    pool_destroy(pool);
}

// ---- A machine of 64 CPUs, whose upper half is a second memory node

enum { MANY_CPUS = 64, MANY_BLOCKS = 64 }; // Enough blocks to open eight shards.

static _Thread_local unsigned pretended_cpu;

static unsigned current_cpu(void) {
    return pretended_cpu;
}

static unsigned current_node(void) {
    return pretended_cpu >= MANY_CPUS / 2;
}

static void *take_on(Fixture *fixture, Pool *pool, unsigned cpu, size_t bytes) {
    pretended_cpu = cpu;
    void *piece;
    CHECK_OK(fixture, piece = pool_take(pool, bytes, &fixture->err));
    return piece;
}

static Pool *new_large_machine_pool(Fixture *fixture) {
    Pool *pool;
    PoolTopology topology = {MANY_CPUS, current_cpu, current_node};
    CHECK_OK(fixture,
             pool_create_on(topology, MANY_BLOCKS * POOL_BLOCK_BYTES, &pool, &fixture->err));
    return pool;
}

// The first half of the blocks become resident on node 0, and the rest on node 1.
static Pool *new_grown_pool(Fixture *fixture) {
    Pool *pool = new_large_machine_pool(fixture);
    void *blocks[MANY_BLOCKS];
    for (unsigned i = 0; i < MANY_BLOCKS; i++)
        blocks[i] = take_on(fixture, pool, i, POOL_BLOCK_BYTES);
    for (unsigned i = 0; i < MANY_BLOCKS; i++)
        pool_give(pool, blocks[i], POOL_BLOCK_BYTES);
    return pool;
}

static uintptr_t block_of(const void *piece) {
    return (uintptr_t)piece / POOL_BLOCK_BYTES;
}

static void a_small_pool_serves_all_cpus_from_one_block(void **state) {
    Pool *pool = new_large_machine_pool(*state);
    void *pages[MANY_CPUS];
    for (unsigned cpu = 0; cpu < MANY_CPUS; cpu++)
        pages[cpu] = take_on(*state, pool, cpu, 1);
    assert_int_equal(pool_stats(pool).resident_bytes, POOL_BLOCK_BYTES);
    for (unsigned cpu = 0; cpu < MANY_CPUS; cpu++)
        pool_give(pool, pages[cpu], 1);
    pool_destroy(pool);
}

static void cpus_cut_their_own_blocks_from_their_own_node(void **state) {
    Pool *pool = new_grown_pool(*state);
    void *first = take_on(*state, pool, 0, 1), *other_cpu = take_on(*state, pool, 1, 1);
    void *other_node = take_on(*state, pool, MANY_CPUS - 1, 1);
    void *second = take_on(*state, pool, 0, 1);
    assert_int_equal(block_of(second), block_of(first));
    assert_int_equal(block_of(other_cpu), block_of(first) + 1);
    assert_int_equal(block_of(other_node), block_of(first) + MANY_BLOCKS / 2);
    assert_int_equal(pool_stats(pool).used_bytes, 4 * POOL_PAGE_BYTES);

    void *pieces[] = {first, second, other_cpu, other_node};
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        pool_give(pool, pieces[i], 1);
    pool_trim(pool, 0);
    assert_int_equal(pool_stats(pool).resident_bytes, 0);
    pool_destroy(pool);
}

static void one_cpu_can_have_what_the_others_leave(void **state) {
    enum { HOLDERS = 8, PIECE_BYTES = 512 * KIB, PIECES = MANY_BLOCKS * 4 };
    Fixture *fixture = *state;
    Pool *pool = new_grown_pool(fixture);
    void *pieces[PIECES];
    for (unsigned i = 0; i < PIECES; i++)
        pieces[i] = take_on(fixture, pool, i < HOLDERS ? i : 0, PIECE_BYTES);
    assert_null(pool_take(pool, 1, &fixture->err));
    for (unsigned i = HOLDERS; i < PIECES; i++)
        pool_give(pool, pieces[i], PIECE_BYTES);

    // The holders' pieces lie in eight blocks, but count as two.
    size_t run_bytes = (MANY_BLOCKS - HOLDERS / 4) * POOL_BLOCK_BYTES;
    pool_give(pool, take_on(fixture, pool, 0, run_bytes), run_bytes);
    for (unsigned i = 0; i < HOLDERS; i++)
        pool_give(pool, pieces[i], PIECE_BYTES);
    pool_destroy(pool);
}

enum { TRADERS = 4, TRADED_PIECES = 256 };

// Threads leave pieces here for one another to give back.
typedef struct Market {
    Account parent, task;
    _Atomic(size_t *) pieces[TRADED_PIECES]; // Each starts with its size.
    atomic_uint trader_count, failure_count;
} Market;

static void *trade(void *context) {
    Market *market = context;
    uint64_t seed = ++market->trader_count;
    for (uint64_t step = 0; step < 5000; step++) {
        uint64_t random = hash_word(seed << 32 | step);
        pretended_cpu = (random >> 56) % MANY_CPUS;
        size_t bytes = POOL_PAGE_BYTES + (random >> 8) % (POOL_PAGE_BYTES << (random % 11));
        Error err;
        size_t *piece = account_take(&market->task, bytes, &err);
        if (piece) *piece = bytes;
        market->failure_count += !piece && strcmp(err.sqlstate, SQLSTATE_OUT_OF_MEMORY) != 0;
        piece = atomic_exchange(&market->pieces[(random >> 40) % TRADED_PIECES], piece);
        if (piece) account_give(&market->task, piece, *piece);
    }
    return NULL;
}

static void threads_give_back_each_others_pieces(void **state) {
    Pool *pool = new_grown_pool(*state);
    Market market = {0};
    account_init(&market.parent, pool, NULL);
    account_init_paying_ahead(&market.task, &market.parent);
    pthread_t threads[TRADERS];
    for (size_t i = 0; i < TRADERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, trade, &market), 0);
    for (size_t i = 0; i < TRADERS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(market.failure_count, 0);
    assert_int_equal(pool_stats(pool).used_bytes, market.task.used_bytes);
    assert_true(pool_stats(pool).resident_bytes <= pool_budget(pool));
    assert_true(market.parent.peak_bytes < 2 * pool_budget(pool));

    for (size_t i = 0; i < TRADED_PIECES; i++)
        if (market.pieces[i]) account_give(&market.task, market.pieces[i], *market.pieces[i]);
    assert_int_equal(market.parent.used_bytes, 0);
    pool_give(pool, take_on(*state, pool, 0, pool_budget(pool)), pool_budget(pool));
    pool_destroy(pool);
}

static void an_account_that_pays_ahead_seldom_writes_its_parent(void **state) {
    enum { PAGES = 2000 };
    Fixture *fixture = *state;
    Account task;
    account_init_paying_ahead(&task, &fixture->account);
    void *pages[PAGES];
    size_t change_count = 0;
    for (size_t step = 0; step < (size_t)2 * PAGES; step++) {
        size_t before = fixture->account.used_bytes;
        if (step < PAGES)
            CHECK_OK(fixture, pages[step] = account_take(&task, 1, &fixture->err));
        else
            account_give(&task, pages[step - PAGES], 1);
        change_count += fixture->account.used_bytes != before;
        assert_in_range(fixture->account.used_bytes, task.used_bytes, task.used_bytes / 4 * 5);
    }
    assert_true(change_count < PAGES / 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(pieces_never_overlap_and_merge_again),
        FIXTURE_TEST(freed_memory_is_reused_until_trimmed),
        FIXTURE_TEST(growing_ahead_serves_later_takes_and_keeps_to_the_budget),
        FIXTURE_TEST(lasting_pieces_leave_room_for_large_ones_that_pass),
        FIXTURE_TEST(a_large_piece_returns_to_its_place_beside_a_small_one),
        FIXTURE_TEST(scattered_free_blocks_make_way_for_a_run),
        FIXTURE_TEST(a_page_in_every_block_does_not_keep_a_run_out),
        FIXTURE_TEST(a_reclaimer_is_asked_only_under_pressure),
        FIXTURE_TEST(an_impossible_size_is_an_error),
        FIXTURE_TEST(cleanups_run_newest_first_and_once),
        FIXTURE_TEST(a_region_keeps_what_it_is_asked_to),
        FIXTURE_TEST(a_small_pool_serves_all_cpus_from_one_block),
        FIXTURE_TEST(cpus_cut_their_own_blocks_from_their_own_node),
        FIXTURE_TEST(one_cpu_can_have_what_the_others_leave),
        FIXTURE_TEST(threads_give_back_each_others_pieces),
        FIXTURE_TEST(an_account_that_pays_ahead_seldom_writes_its_parent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
