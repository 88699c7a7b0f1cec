// Narrows a large bag of words to the few that can stand at some fractions of its sorted order. A
// sample gives a band of values around each fraction, and one pass, which workers can share, counts
// the words below each band and copies those within it.
#pragma once

#include "expr/aggregates/quantile/selection.h"

enum { BANDS_MIN_WORDS = 1 << 17, MAX_BANDS = 8 };

typedef struct Bands Bands;

// The bag has `count` words, at least BANDS_MIN_WORDS, and must stay as it is.
MUST_USE bool bands_new(Bag bag, size_t count, const double *fractions, uint32_t fraction_count,
                        Arena *arena, Bands **out, Error *err);

// The pass. All its parts must run before bands_get.
AggregateJob *bands_job(Bands *bands);

// The words of one band, once they have been asked for. It starts zeroed.
typedef struct BandReader {
    Selection selection;
    size_t first; // How many of the bag's words come before them.
} BandReader;

// The word with `index` others before it. If the sample misled, this reads the whole bag.
MUST_USE bool bands_get(const Bands *bands, BandReader *reader, size_t index, Arena *scratch,
                        uint64_t *out, Error *err);
