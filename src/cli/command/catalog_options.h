// How `tarn open --kind iceberg` reaches its catalog: the flags, and Pivot's variables.
#pragma once

#include "catalog/foreign/rest_options.h"
#include "cli/command/arguments.h"

enum { CATALOG_VARIABLES = 4 };

// There is no arena before the database is open, and these have to outlive it.
typedef struct CatalogOptions {
    RestOptions rest;
    LakeProperty properties[MAX_ASSIGNMENTS + CATALOG_VARIABLES + 1];
    char *keys[MAX_ASSIGNMENTS];
} CatalogOptions;

// `out` is zeroed, must not move, and is freed even if this fails.
MUST_USE bool catalog_options_read(const Arguments *arguments, CatalogOptions *out, Error *err);
void catalog_options_free(CatalogOptions *options);
