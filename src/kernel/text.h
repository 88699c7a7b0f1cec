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

enum { PROBE_BYTES = 3 };

// A few bytes of a literal, at their places in it. Little text that lacks the literal has them all.
typedef struct TextProbe {
    uint32_t length; // Of the literal.
    uint8_t places[PROBE_BYTES];
    uint8_t bytes[PROBE_BYTES];
    uint8_t ignored[PROBE_BYTES]; // Bits that may differ. They are set in `bytes`.
} TextProbe;

// Text matches if it starts with the first piece, ends with the last, and holds the others in
// order between them. A single piece must be the whole text. Inner pieces start with a literal.
typedef struct Pattern {
    PatternPiece *pieces;
    uint32_t piece_count;
    uint32_t min_length; // The sum of the pieces' lengths.
    TextProbe probe;     // Of an inner piece. Its length may be zero.
} Pattern;

// After a filter, texts lie too far apart for the hardware to see the next one coming.
enum { TEXT_PREFETCH_ROWS = 16 };

static inline void prefetch_text(const String *string) {
    __builtin_prefetch(string_text(string));
}

typedef struct TextKernels {
    // The first occurrence of `needle`, or NULL. Takes linear time.
    const char *(*find)(const char *text, size_t length, const char *needle, size_t needle_length);
    void (*match)(const Pattern *pattern, const String *strings, size_t count, uint8_t *out);
    // Sets `out` to 1 for each string in which the probe fits, and perhaps for some more. Leaves
    // the rest as they are.
    void (*mark_candidates)(const TextProbe *probe, const String *strings, size_t count,
                            uint8_t *out);
    void (*count_characters)(const String *strings, size_t count, int32_t *out);
} TextKernels;

KERNEL_TABLE(TextKernels, text_kernels)
