// What outside readers look for in a table's metadata folder: vN.metadata.json, and a hint that
// holds the newest N. They follow the commit, so they may lag, and may be written again by anyone.
#pragma once

#include "catalog/log.h"

#define VERSION_HINT "version-hint.text"

// Brings them up to date with a committed table. `claims` and `pinned` are as for log_pin_latest.
MUST_USE bool export_table(CatalogLog *log, const StoredObject *table, const Claims *claims,
                           int64_t pinned, Staging *staging, Arena *arena, Error *err);

// The N of vN.metadata.json, or 0 for any other name.
int64_t exported_number(const char *name);
