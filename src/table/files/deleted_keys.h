// Deletes rows by the values of some of their columns. A NULL equals a NULL. Each deletion has a
// sequence number, and so has each file: only the later deletions reach it.
// Ownership: the arena given. Threads: one while a set is being filled, then any.
#pragma once

#include "table/columnar/columnar.h"

typedef struct KeySet KeySet;

// It is cheapest if `expected` is at least the number of keys.
MUST_USE bool key_set_new(uint64_t expected, Arena *arena, KeySet **out, Error *err);

// A key is a row of the batch, whose columns are not nested.
MUST_USE bool key_set_add(KeySet *set, const Batch *keys, int64_t sequence, Arena *scratch,
                          Error *err);

// The sets that bear on one file.
typedef struct DeletedKeys {
    const KeySet *set;
    const uint32_t *positions; // In the table, of the keys' columns.
    uint32_t column_count;
    int64_t sequence; // The file's.
    const struct DeletedKeys *next;
} DeletedKeys;

// False if statistics show that no row of the part has one of the keys.
bool deleted_keys_may_match(const DeletedKeys *keys, const ColumnarSource *source, uint32_t part);

// As ColumnarOps.mark_deleted, but keeps the bits that are set already. `keys` may be NULL. The
// cache keeps what is found, so that later scans need neither the keys' columns nor the sets.
MUST_USE bool deleted_keys_mark(const DeletedKeys *keys, const ColumnarSource *source,
                                uint32_t part, const ScanRequest *request, Arena *scratch,
                                uint64_t *bitmap, Error *err);

// As ColumnarOps.deletion_reads.
MUST_USE bool deleted_keys_reads(const DeletedKeys *keys, const ColumnarSource *source,
                                 uint32_t part, ColumnCache *cache, struct ReadList *out,
                                 Error *err);
