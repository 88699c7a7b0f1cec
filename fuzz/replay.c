// `replay TARGET FILE...` runs a fuzz target on files, with any compiler. It prints each name
// first, so after a failure the last one is the cause. `replay` alone lists the targets.
#include "io/store/store.h"
#include "target.h"

// An allocation of the exact size lets AddressSanitizer see a read past the end.
static void run_file(const Target *target, const char *path, Arena *scratch) {
    Error err;
    StoredBytes file;
    require_success(store_read(NULL, path, scratch, &file, &err), &err);
    uint8_t *data = malloc(MAX(file.length, 1));
    REQUIRE(data);
    memcpy(data, file.data, file.length);
    target_run(target, data, file.length);
    free(data);
}

static void run_files(const Target *target, char **paths) {
    Error err;
    Pool *pool;
    require_success(pool_create(64 * MIB, &pool, &err), &err);
    Account account;
    account_init(&account, pool, NULL);
    Arena scratch;
    arena_init(&scratch, &account);
    for (; *paths; paths++) {
        REQUIRE(puts(*paths) >= 0 && fflush(stdout) == 0);
        run_file(target, *paths, &scratch);
        arena_release(&scratch);
    }
    pool_destroy(pool);
}

int main(int argc, char **argv) {
    for (const Target *target = fuzz_targets; target; target = target->next) {
        if (argc < 2) {
            puts(target->name);
        } else if (strcmp(argv[1], target->name) == 0) {
            run_files(target, argv + 2);
            return EXIT_SUCCESS;
        }
    }
    if (argc < 2) return EXIT_SUCCESS;
    (void)fprintf(stderr, "there is no fuzz target \"%s\"\n", argv[1]);
    return EXIT_FAILURE;
}
