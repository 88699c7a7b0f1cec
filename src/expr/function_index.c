#include "expr/function_index.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/hash.h"

// For the rows, and for the names, which are fewer.
enum { CAPACITY = 2048 };

typedef enum SignatureState { SIGNATURE_ABSENT, SIGNATURE_CLAIMED, SIGNATURE_READY } SignatureState;

typedef struct KeptSignature {
    _Atomic SignatureState state;
    Signature signature;
} KeptSignature;

static FunctionEntry entries[CAPACITY];
static FunctionEntry *first_by_name[CAPACITY];
// Filled as calls need them, so that a short-lived process does not pay for them all.
static KeptSignature signatures[CAPACITY];

static FunctionEntry **slot_of(const char *name) {
    size_t slot = hash_bytes(name, strlen(name), 0) % CAPACITY;
    while (first_by_name[slot] && strcmp(first_by_name[slot]->function->name, name) != 0)
        slot = (slot + 1) % CAPACITY;
    return &first_by_name[slot];
}

static void build_index(void) {
    FunctionCursor cursor = {0};
    FunctionEntry *entry = entries;
    for (const Function *function; (function = function_next(&cursor, NULL)); entry++) {
        assert(entry < entries + CAPACITY);
        entry->function = function;
        FunctionEntry **link = slot_of(function->name);
        while (*link)
            link = &(*link)->next;
        *link = entry;
    }
}

const FunctionEntry *function_index_find(const char *name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_index);
    return *slot_of(name);
}

Signature function_entry_signature(const FunctionEntry *entry) {
    KeptSignature *kept = &signatures[entry - entries];
    if (kept->state == SIGNATURE_READY) return kept->signature;
    Signature signature = signature_parse(entry->function->signature);
    SignatureState absent = SIGNATURE_ABSENT;
    if (atomic_compare_exchange_strong(&kept->state, &absent, SIGNATURE_CLAIMED)) {
        kept->signature = signature;
        kept->state = SIGNATURE_READY;
    }
    return signature;
}
