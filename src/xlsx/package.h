// The zip archive that holds a workbook's parts.
// Ownership: the arena given to package_open, which also closes the parts. Threads: one at a time.
#pragma once

#include "io/file.h"

typedef struct Package Package;
typedef struct PackagePart PackagePart;

// Says so if the file is an .xls or is encrypted. `cancelled` may be NULL.
MUST_USE bool package_open(File *file, const atomic_bool *cancelled, Arena *arena, Package **out,
                           Error *err);

// Names match in any case.
bool package_has(const Package *package, const char *name);

// `holder` closes the part, and must not outlive the package.
MUST_USE bool package_open_part(Package *package, const char *name, Arena *holder,
                                PackagePart **out, Error *err);

// Gives no bytes at the end.
MUST_USE bool package_read(PackagePart *part, void *out, size_t capacity, size_t *length,
                           Error *err);
