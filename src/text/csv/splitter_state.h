// What splitter.c leaves for cells.c. A batch is an array of marks, which are the offsets of the
// bytes between its cells.
#pragma once

#include "kernel/csv.h"
#include "text/csv/splitter.h"

struct CsvSplitter {
    const CsvShape *shape;
    CsvSource source;
    CsvCharacters characters;
    uint32_t delimiter_bytes;
    bool wraps[256];       // The bytes that padding and quotes consist of.
    uint64_t null_lengths; // A bit for the length of each text for NULL, modulo 64.

    Arena *arena, *buffers;
    char *text;
    char *spare; // A cell that has escapes is copied here, to the same offset.
    uint32_t capacity, length;
    uint32_t usable;   // Without a last CR, whose LF may be still to come.
    uint32_t position; // Of the next row.
    uint64_t base, stop;
    bool has_ended, is_guess;
    CsvQuirks quirks;

    CsvMarks marks;
    uint32_t *firsts; // For each row, the mark before its first cell.
    uint32_t row_count, batch_start;
    bool has_escapes;
};
