// Makes values of tarn's variant type from the groups in which Parquet stores them, whole or
// shredded into typed columns (VariantShredding.md).
#pragma once

#include "vector/vector.h"

// `stored` is a flat vector of the groups as structs. The results' text goes to `arena`.
MUST_USE bool variants_rebuild(const Vector *stored, Arena *scratch, Arena *arena, String *out,
                               Error *err);
