// A table's metadata file, to and from JSON. Versions 1 to 3 are read, and version 2 is written.
#pragma once

#include "base/buffer.h"
#include "lake/iceberg/version.h"

// The version does not borrow the text.
MUST_USE bool metadata_parse(const char *text, size_t length, Arena *scratch, Arena *arena,
                             LakeVersion *out, Error *err);

// The first of the version's schemas is the definition's.
void metadata_write(const LakePlace *place, const LakeVersion *version, Buffer *out);
