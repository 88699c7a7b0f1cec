// The server's configuration file, in Pivot's current layout or its old one. A key is either
// honoured or refused by name; none is ignored.
// Ownership: the caller frees it, after the database and the server. Threads: any, once loaded.
#pragma once

#include "base/logger.h"
#include "engine/config/access.h"
#include "engine/config/value.h"
#include "engine/database.h"

typedef struct Config {
    DatabaseOptions database;
    BindAddress bind, metrics_bind; // The latter has no host unless it is wanted.
    LogOptions log;
    uint32_t max_connections;
    uint64_t startup_timeout_ms, idle_memory_timeout_ms;
    AccessConfig access;
    uint64_t drain_timeout_ms, slow_query_ms; // 0 for off.

    // The database's pool cannot exist before its size is read, so this has a small one of its own.
    Pool *pool;
    Account account;
    Arena arena;
} Config;

// Errors begin with "FILE:LINE: " and name the key.
MUST_USE bool config_load(const char *file, Config **out, Error *err);
void config_free(Config *config);
