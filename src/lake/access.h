// What reading another engine's table needs from the statement. Such a table's metadata may name
// any path at all, so each one passes the guard that paths in SQL do.
// Ownership: the statement's arena. Threads: any.
#pragma once

#include "io/context.h"
#include "sched/parallel.h"
#include "table/file_options.h"
#include "table/table.h"
#include "vector/zone/time_zone.h"

// Refuses a path or URL by failing, or gives the one to open in its place.
typedef bool LakeGuard(const void *context, const char *path, Arena *arena, const char **out,
                       Error *err);

typedef struct LakeAccess {
    const IoContext *io;
    ColumnCache *cache; // May be NULL.
    Workers workers;    // Its count is at least 1.
    LakeGuard *guard;   // NULL to admit every path as it is.
    const void *guard_context;
    bool may_refuse; // The guard may, so the table cannot be left to a process that lacks it.
} LakeAccess;

MUST_USE static inline bool lake_admit(const LakeAccess *access, const char *path, Arena *arena,
                                       const char **out, Error *err) {
    *out = path;
    return !access->guard || access->guard(access->guard_context, path, arena, out, err);
}

// A call in FROM, such as delta_scan('sales', version = 3).
typedef struct LakeCall {
    LakeAccess access;
    const char *location; // As the guard has given it.
    const char *name;     // As SQL spelled it, without a URL's secrets.
    FileOptions *options; // The function asks for its own, and checks that none is left.
    const TimeZone *zone;
} LakeCall;

typedef bool LakeFunction(const LakeCall *call, Arena *arena, const Table **out, Error *err);
