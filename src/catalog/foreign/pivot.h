// A location that Pivot writes. Its manifest names the schemas and tables, and each table's folder
// is an Iceberg or a Delta table. Pivot replaces the manifest whole and only adds versions, so a
// reader needs no lock.
#pragma once

#include "catalog/foreign/keeper.h"

// `folder` is borrowed, and need not be Pivot's: its listing then says so. Listing fails if the
// tables there would not have `format`.
MUST_USE bool pivot_keeper_new(const char *folder, TableFormat format, Arena *arena, Keeper **out,
                               Error *err);

// Whether Pivot uses a folder on the local disk.
MUST_USE bool pivot_uses_folder(const char *folder, Arena *arena, bool *out, Error *err);

// Fails as listing such a folder would.
MUST_USE bool pivot_check_folder(const char *folder, TableFormat format, Arena *arena, Error *err);

// ---- pivot_manifest.c

// `out` is zeroed, and does not borrow the text.
MUST_USE bool pivot_read_manifest(const char *text, size_t length, Arena *scratch, Arena *arena,
                                  KeptListing *out, TableFormat *format, Error *err);
