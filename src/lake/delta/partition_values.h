// Reads the values that an `add` gives to the partition columns. The folders' names mean nothing.
#pragma once

#include "lake/delta/schema.h"

// Gives one for each partition column. They lie in `arena`, or borrow from `json`.
MUST_USE bool delta_read_partition(const DeltaSchema *schema, TextCursor json, Arena *arena,
                                   const FileConstant **out, Error *err);
