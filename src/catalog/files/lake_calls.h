// Runs the functions that read other engines' tables, such as delta_scan, for a session.
#pragma once

#include "catalog/catalog.h"

// Its guard admits what the session could name in SQL. It lasts as long as `arena`. Fails with
// 42501 if the session may name no files at all.
MUST_USE bool catalog_lake_access(const CatalogSession *session, Arena *arena, LakeAccess *out,
                                  Error *err);

// The request's format has a `lake_function`.
MUST_USE bool catalog_call_lake(const CatalogSession *session, const FileRequest *request,
                                Arena *arena, const Table **out, Error *err);
