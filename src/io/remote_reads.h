// Where the bytes of a remote file come from: what has been read ahead, the disk cache, or else a
// request of their own. It also counts each file's traffic.
// Threads: any.
#pragma once

#include <pthread.h>

#include "base/facts.h"
#include "io/disk_cache.h"

// What all of a database's reads share.
typedef struct ReadCommons {
    DiskCache *disk_cache;     // May be NULL.
    uint64_t bytes_per_second; // 0 for no limit.
    atomic_size_t ahead_bytes; // In all windows.
} ReadCommons;

// A remote file has one.
typedef struct RemoteReads {
    IoContext io;          // The statement's, but counting here first.
    DiskCache *disk_cache; // NULL if there is none, or the server does not tell versions apart.
    Account *account;
    pthread_mutex_t lock;
    struct ReadPiece *oldest_piece, *newest_piece; // See io/ahead/read_set.h.
    IoCounters counters;
    _Atomic uint64_t waited_ns, disk_bytes;
} RemoteReads;

// `reads` must stay where it is.
void remote_reads_init(RemoteReads *reads, const IoContext *io, bool has_version, Account *account);

// NULL for a local file.
RemoteReads *file_remote_reads(const File *file);

// As file_read_some.
MUST_USE bool remote_read(const File *file, uint64_t offset, size_t needed, size_t capacity,
                          uint8_t *out, size_t *length, Error *err);

// Whether reading the range would start no request that is not planned already.
bool file_has_at_hand(const File *file, uint64_t offset, uint64_t bytes);

typedef struct Traffic {
    bool is_remote;
    uint64_t requests, fetched_bytes, disk_bytes, waited_ns;
} Traffic;

// Adds what reading the file has taken since the last call.
void traffic_collect(Traffic *traffic, const File *file);

// For EXPLAIN ANALYZE. It says nothing of local files.
void traffic_describe(const Traffic *traffic, Facts *out);
