// What unit tests share: cmocka, and an arena whose pool must be empty when the test ends.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/arena.h"

typedef struct Fixture {
    Pool *pool;
    Account account;
    Arena arena;
    Error err;
} Fixture;

// Fails the test with the message in `fixture->err` if the call fails.
#define CHECK_OK(fixture, call)                                                                    \
    do {                                                                                           \
        if (!(call)) {                                                                             \
            fail_msg("%s: %s", #call, (fixture)->err.message);                                     \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

static inline int fixture_open(void **state) {
    Fixture *fixture = calloc(1, sizeof *fixture);
    *state = fixture;
    if (!fixture || !pool_create(256 * MIB, &fixture->pool, &fixture->err)) return -1;
    account_init(&fixture->account, fixture->pool, NULL);
    arena_init(&fixture->arena, &fixture->account);
    return 0;
}

static inline int fixture_close(void **state) {
    Fixture *fixture = *state;
    arena_release(&fixture->arena);
    assert_int_equal(pool_stats(fixture->pool).used_bytes, 0);
    pool_destroy(fixture->pool);
    free(fixture);
    return 0;
}

#define FIXTURE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_open, fixture_close)
