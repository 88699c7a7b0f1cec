// Sets apart the rows of a key that fills most of a batch, such as the empty string of a column
// that is mostly unused. They can then be grouped as one run, and only the others are hashed.
#pragma once

#include "vector/batch.h"

// The key is the first column of `rows`, which loses the rows that go to `common`. There the key is
// one run. `common` is left empty if no key seems common.
MUST_USE bool common_key_split(Batch *rows, Arena *scratch, Batch *common, Error *err);
