// Finds the delimiters and line ends of CSV text, 64 bytes at a time.
#pragma once

#include "kernel/kernel.h"

// How far find_marks may go beyond its limits, and read beyond its text.
enum { CSV_BLOCK_BYTES = 64 };

// NUL stands for a character that the dialect lacks.
typedef struct CsvCharacters {
    char delimiter, quote;
    char escape; // If it is not the quote.
    char comment;
} CsvCharacters;

typedef struct CsvMarks {
    uint32_t *offsets;   // Of each delimiter, CR and LF that is not within quotes.
    uint32_t *line_ends; // Which of the offsets are those of a CR or an LF.
    uint32_t count, max_count;
    uint32_t line_count, max_lines;
    bool has_doubled_quotes;
} CsvMarks;

typedef struct CsvKernels {
    // Appends the marks from `start`, where a row begins, to `end` or one of the limits. It stops
    // early at whatever needs a closer look: an escape, a comment, or a quote within a cell.
    void (*find_marks)(CsvCharacters characters, const char *text, uint32_t start, uint32_t end,
                       CsvMarks *marks);
} CsvKernels;

KERNEL_TABLE(CsvKernels, csv_kernels)
