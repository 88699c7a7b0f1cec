// Writes JSON values in Parquet's binary VARIANT encoding.
#pragma once

#include "vector/vector.h"

// Turns a flat vector of jsonb without NULLs into structs of two byteas: metadata and value.
MUST_USE bool variant_encode_all(Vector *values, Arena *arena, Error *err);
