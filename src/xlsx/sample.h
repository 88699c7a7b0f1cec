// Presents a sheet's opening rows to the rules that find a header.
#pragma once

#include "text/header.h"
#include "xlsx/sheet.h"

// There is at least one row, and its texts end with a NUL. The sample borrows them.
MUST_USE bool sheet_sample(const SheetRow *rows, uint32_t count, Arena *arena, Sample *out,
                           Error *err);
