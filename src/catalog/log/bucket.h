// What the log needs in a bucket, where looking costs a round trip, a reply can be lost, a request
// can arrive late, and no process sees another's pins. On a disk, all but the append do nothing.
// Threads: any.
#pragma once

#include "catalog/log/log.h"

// Reads what others have committed, unless that was done less than `max_age_ms` ago.
MUST_USE bool log_refresh(CatalogLog *log, const IoContext *io, uint64_t max_age_ms, Error *err);

// Fails with 0A000 if the store would let two commits take one number.
MUST_USE bool log_check_store(CatalogLog *log, const IoContext *io, Error *err);

// For log_append. `bytes` are the entry's.
MUST_USE bool log_append_in_bucket(CatalogLog *log, const IoContext *io, Append append,
                                   StoredBytes bytes, Arena *arena, bool *appended, Error *err);

// ---- Turns
//
// The last committer has the newest metadata at hand, so a busy one would win every race. A loser
// asks for a turn, and the others hold back for a moment. Nothing depends on that but fairness.

void log_ask_for_turn(CatalogLog *log, const IoContext *io);
void log_end_turn(CatalogLog *log, const IoContext *io);
MUST_USE bool log_give_way(CatalogLog *log, const IoContext *io, Error *err);
