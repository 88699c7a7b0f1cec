// The names of the files that patterns match, for glob().
#pragma once

#include "catalog/catalog.h"

// Pattern by pattern, and each one's in sorted order. It leaves out folders, and a pattern may
// match nothing. Fails with 42501 where catalog_open_files would.
MUST_USE bool catalog_list_files(const CatalogSession *session, TextList patterns, Arena *arena,
                                 TextList *out, Error *err);
