// The prepared statements of one connection, by name.
// Ownership: the connection's arena. Threads: the connection's.
#pragma once

#include "engine/prepare/prepared.h"

typedef struct PreparedEntry {
    Prepared prepared;
    Arena arena;      // Holds the entry itself.
    uint32_t holders; // The set, and arenas.
    struct PreparedEntry *next;

    // If the columns depend on values, these parameters are read as quoted literals would be.
    const bool *is_untyped;
    bool is_from_sql;
    int64_t prepare_time; // A timestamptz.
    uint64_t run_count;
} PreparedEntry;

enum { PREPARED_BUCKETS = 64 };

typedef struct PreparedSet {
    PreparedEntry *buckets[PREPARED_BUCKETS];
} PreparedSet;

MUST_USE bool prepared_set_new(Arena *arena, PreparedSet **out, Error *err);

// The caller is its only holder.
MUST_USE bool prepared_entry_new(Account *account, PreparedEntry **out, Error *err);
void prepared_entry_release(PreparedEntry *entry);

// Takes over the caller's hold, unless it fails with 42P05.
MUST_USE bool prepared_set_add(PreparedSet *set, PreparedEntry *entry, Error *err);

// NULL if there is none.
const Prepared *prepared_set_find(PreparedSet *set, const char *name);

extern const struct SystemTable prepared_statements_table;

// Leaves the unnamed statement.
void prepared_set_close_named(PreparedSet *set);

static inline PreparedEntry *prepared_entry(const Prepared *prepared) {
    return (PreparedEntry *)prepared;
}
