// Where the seeds of hashes come from.
#include "base/hash.h"

#include <stdatomic.h>
#include <sys/random.h>

#include "base/clock.h"

uint64_t hash_process_seed;

// Apart from the process's seed, because the order of a query's rows says something about its own.
static uint64_t query_secrets[2];

__attribute__((constructor)) static void draw_secrets(void) {
    uint64_t words[3];
    if (getrandom(words, sizeof words, GRND_NONBLOCK) != sizeof words) {
        // Early in a boot, or in a sandbox: the time and an address are still hard to guess.
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = hash_word(hash_word(clock_now_ns()) + (uintptr_t)&words[i]);
    }
    hash_process_seed = words[0];
    memcpy(query_secrets, words + 1, sizeof query_secrets);
}

uint64_t hash_new_seed(void) {
    static _Atomic uint64_t drawn;
    uint64_t number = hash_word(atomic_fetch_add_explicit(&drawn, 1, memory_order_relaxed));
    return hash_pair(number, number, query_secrets[0], query_secrets[1]);
}
