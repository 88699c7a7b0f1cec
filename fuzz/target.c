#include "target.h"

#include <sys/mman.h>

const Target *fuzz_targets;

void target_run(const Target *target, const uint8_t *data, size_t bytes) {
    static Pool *pool;
    Error err;
    require_success(pool || pool_create(64 * MIB, &pool, &err), &err);
    Account account;
    account_init(&account, pool, NULL);
    Arena arena;
    arena_init(&arena, &account);
    target->run(data, bytes, &arena);
    arena_release(&arena);
    REQUIRE(pool_stats(pool).used_bytes == 0);
}

void require_clear_error(const Error *err) {
    REQUIRE(strlen(err->sqlstate) == 5 && *err->message);
    require_success(!error_is(err, SQLSTATE_INTERNAL_ERROR), err);
}

InputFile input_file(const void *data, size_t bytes) {
    InputFile file = {.descriptor = memfd_create("input", MFD_CLOEXEC)};
    REQUIRE(file.descriptor >= 0 && write(file.descriptor, data, bytes) == (ssize_t)bytes);
    (void)snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}
