// Matches the columns of files, or the fields of structs, by name. An exact match comes first, so
// names that differ only in case stay apart where one file has both.
#pragma once

#include "base/array.h"
#include "vector/type.h"

#define NO_MATCH UINT32_MAX

typedef ARRAY(const char *) NameList;

// For each wanted name, its place in `found` or NO_MATCH. No place is given twice.
MUST_USE bool names_match(NameList wanted, NameList found, Arena *arena, uint32_t **out,
                          Error *err);

// Appends those of `found` that nothing in `all` matches.
MUST_USE bool names_unite(NameList *all, NameList found, Arena *arena, Error *err);

MUST_USE bool names_of_fields(Type record, Arena *arena, NameList *out, Error *err);
