// A database is what all connections share: the memory pool, the workers, the column cache and the
// catalog.
// Ownership: its creator closes it, after every connection. Threads: any.
#pragma once

#include "catalog/catalog.h"
#include "catalog/store_options.h"
#include "engine/activity/activity.h"
#include "io/remote/secret.h"
#include "io/remote_reads.h"
#include "io/spill.h"
#include "sched/scheduler.h"

enum { MAX_WORKERS = 1024 };

typedef struct Datastore {
    const char *name, *location;
    bool is_default;
    bool is_scratch; // What is stored lasts only as long as the database, and lies elsewhere.
    StoreOptions options;
    const struct RestOptions *rest; // If set, it is that catalog, and has no location.
} Datastore;

typedef struct DefaultSetting {
    const char *name, *value;
} DefaultSetting;

typedef ARRAY(DefaultSetting) DefaultSettings;

typedef struct DatabaseOptions {
    size_t memory_bytes; // 0 for 60% of the machine's. The machine's memory is a limit too.
    uint32_t workers;    // 0 for one on each CPU.
    const Datastore *datastores;
    uint32_t datastore_count;
    const char *spill_directory; // NULL for the system's folder for temporary files.
    size_t spill_limit_bytes;    // 0 for most of what is free there.
    BucketSecrets secrets;       // They must outlive the database.
    DiskCacheOptions disk_cache;
    uint64_t read_bytes_per_second;   // From a network. 0 for no limit.
    DefaultSettings default_settings; // For users' connections. They must outlive the database.
    bool is_read_only; // No datastore may change. Temporary tables and COPY TO still work.
} DatabaseOptions;

typedef struct Database {
    Pool *pool;
    Scheduler *scheduler;
    ColumnCache *cache;
    Catalog *catalog;
    struct UserStore *user_store; // NULL unless it is a server's.
    DefaultSettings default_settings;
    bool is_read_only;
    Admission admission;
    SpillFolder spill_folder;
    IoContext io;
    ReadCommons read_commons;
    ActivityRegistry activity;

    Account account; // All that is in use but the cache, since it is the connections' parent.
    Arena arena;
    _Atomic uint64_t last_active_ns, headroom_count;
} Database;

MUST_USE bool database_open(const DatabaseOptions *options, Database **out, Error *err);
void database_close(Database *database);

// A running query calls this now and then, so that the database does not count as idle.
void database_note_activity(Database *database);

// Returns free memory to the system if no query has run for `idle_ms`. The cache stays.
void database_trim_if_idle(Database *database, uint64_t idle_ms);

// What the database held at some moment.
typedef struct MemoryMark {
    size_t resident_bytes, peak_working_bytes;
    uint64_t cache_loads, headroom_count;
} MemoryMark;

MemoryMark database_mark(Database *database);

// If working memory has grown much since `mark`, grows it a little further. A repeated query needs
// as much as its first run, but packs it differently, and without room to spare would take fresh
// pages.
void database_add_headroom(Database *database, MemoryMark mark);

// Returns to the system what has been taken since `mark` and is not in use, with the cache's newer
// entries if need be.
void database_shrink(Database *database, MemoryMark mark);
