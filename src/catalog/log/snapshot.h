// A datastore's objects as of one entry of its log, and the format of an entry.
// Ownership: a snapshot counts its holders. Threads: any.
#pragma once

#include "catalog/log/object.h"
#include "io/store/batch.h"

// Within a datastore's folder.
#define STORE_FOLDER "_tarn"
#define LOG_FOLDER STORE_FOLDER "/log"
#define TABLES_FOLDER STORE_FOLDER "/tables"

// Raised by any change that an older tarn would misread.
enum { STORAGE_FORMAT = 1 };

// Entries count from 1. The first, and each at this distance, lists all objects; the others list
// what has changed.
enum { CHECKPOINT_INTERVAL = 64 };

static inline int64_t checkpoint_of(int64_t number) {
    return number - (number - 1) % CHECKPOINT_INTERVAL;
}

typedef struct LogEntry {
    int64_t number;
    int64_t writer, horizon; // In a bucket. See horizon.h.
    StoredObjects objects;
    ARRAY(int64_t) dropped; // Ids.
} LogEntry;

typedef struct Snapshot {
    int64_t number; // 0 before the first entry.
    uint64_t tag;   // Of the entry's file, or 0 if it is not known.
    int64_t horizon;
    StoredObjects objects; // By rising id.

    Arena arena;
    struct Snapshot *earlier; // It holds the objects that have not changed. May be NULL.
    atomic_size_t holder_count;
} Snapshot;

// ---- snapshot.c

// What a datastore holds before its first commit. It needs no holding.
Snapshot *snapshot_initial(void);

// Decodes the file of entry `number`. `earlier` is the snapshot before, unless that is a
// checkpoint.
MUST_USE bool snapshot_decode(const StoredFile *file, int64_t number, Snapshot *earlier,
                              Account *account, Snapshot **out, Error *err);

Snapshot *snapshot_hold(Snapshot *snapshot);
void snapshot_release(Snapshot *snapshot); // Takes NULL.

// Passes the caller's hold to the arena.
MUST_USE bool snapshot_give(Snapshot *snapshot, Arena *holder, Error *err);

// These three are for lists by rising id. A NULL `object` removes the one with the id, if any.
const StoredObject *objects_find(StoredObjects objects, int64_t id);
MUST_USE bool objects_set(StoredObjects *objects, int64_t id, const StoredObject *object,
                          Arena *arena, Error *err);
MUST_USE bool objects_apply(StoredObjects before, const LogEntry *entry, Arena *arena,
                            StoredObjects *out, Error *err);

// ---- entry.c

const char *object_kind_name(ObjectKind kind);

MUST_USE bool log_entry_encode(const LogEntry *entry, Arena *arena, StoredBytes *out, Error *err);

// Fails with XX001 for damage and 0A000 for a newer format, naming `path`. `out` borrows nothing.
MUST_USE bool log_entry_decode(StoredBytes bytes, const char *path, int64_t number, Arena *arena,
                               LogEntry *out, Error *err);
