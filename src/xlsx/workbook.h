// What a workbook has to say about one of its sheets: where it is, and the tables of strings and
// styles to which its cells refer.
// Ownership: the arena given to workbook_read. Threads: any.
#pragma once

#include "base/array.h"
#include "xlsx/cell.h"
#include "xlsx/package.h"

typedef struct Workbook {
    const char *sheet_name, *sheet_part;
    bool counts_from_1904;
    ARRAY(TextCursor) strings;
    ARRAY(CellKind) styles; // What each makes of a number.
} Workbook;

// A NULL `sheet` means the first one that is not hidden. `work` holds what is needed only
// meanwhile.
MUST_USE bool workbook_read(Package *package, const char *sheet, Arena *arena, Arena *work,
                            Workbook *out, Error *err);
