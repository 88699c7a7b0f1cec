// The pool, accounts, arenas and regions.
#include "fixture.h"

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

    size_t budget = pool_stats(fixture->pool).budget_bytes;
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

static void growing_ahead_serves_later_takes_and_keeps_to_the_budget(void **state) {
    Fixture *fixture = *state;
    Pool *pool = fixture->pool;
    pool_grow(pool, 8 * MIB);
    assert_int_equal(pool_stats(pool).resident_bytes, 8 * MIB);
    CHECK_OK(fixture, arena_bytes(&fixture->arena, 7 * MIB, &fixture->err));
    assert_int_equal(pool_stats(pool).resident_bytes, 8 * MIB);
    pool_grow(pool, GIB);
    assert_int_equal(pool_stats(pool).resident_bytes, pool_stats(pool).budget_bytes);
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

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(pieces_never_overlap_and_merge_again),
        FIXTURE_TEST(freed_memory_is_reused_until_trimmed),
        FIXTURE_TEST(growing_ahead_serves_later_takes_and_keeps_to_the_budget),
        FIXTURE_TEST(scattered_free_blocks_make_way_for_a_run),
        FIXTURE_TEST(a_page_in_every_block_does_not_keep_a_run_out),
        FIXTURE_TEST(a_reclaimer_is_asked_only_under_pressure),
        FIXTURE_TEST(an_impossible_size_is_an_error),
        FIXTURE_TEST(cleanups_run_newest_first_and_once),
        FIXTURE_TEST(a_region_keeps_what_it_is_asked_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
