// Searches, matches and measures UTF-8 text.
#pragma once

#include "kernel/kernel.h"
#include "kernel/string_view.h"

// Stands for any one character in a PatternPiece. No UTF-8 text holds this byte.
#define PATTERN_ANY_CHARACTER '\xFF'

typedef struct PatternPiece {
    const char *text;
    uint32_t length;
    uint32_t literal_length; // Up to the first PATTERN_ANY_CHARACTER.
} PatternPiece;

// Text matches if it starts with the first piece, ends with the last, and holds the others in
// order between them. A single piece must be the whole text. Inner pieces start with a literal.
typedef struct Pattern {
    PatternPiece *pieces;
    uint32_t piece_count;
    uint32_t min_length; // The sum of the pieces' lengths.
} Pattern;

typedef struct TextKernels {
    // The first occurrence of `needle`, or NULL. Takes linear time.
    const char *(*find)(const char *text, size_t length, const char *needle, size_t needle_length);
    void (*match)(const Pattern *pattern, const String *strings, size_t count, uint8_t *out);
    void (*count_characters)(const String *strings, size_t count, int32_t *out);
    // Changes the case of ASCII letters in place. Returns whether all the bytes are ASCII.
    bool (*change_case)(char *text, size_t length, bool to_upper);
} TextKernels;

KERNEL_TABLE(TextKernels, text_kernels)
