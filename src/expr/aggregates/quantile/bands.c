#include "expr/aggregates/quantile/bands.h"

#include <math.h>

enum { MAX_SAMPLE_WORDS = 16384, WORDS_PER_SAMPLE = 64, PART_WORDS = 1 << 18, SLICE_WORDS = 1024 };

// A fraction's place in the sample has a standard deviation of at most half the root of the
// sample's size. A band reaches five of those to either side.
#define BAND_ROOTS 2.5

typedef struct Band {
    uint64_t low, high; // Inclusive.
} Band;

// Some neighbouring blocks, and what they hold for each band.
typedef struct Part {
    Bag first;
    const BagBlock *end;
    size_t below[MAX_BANDS], within_count[MAX_BANDS];
    Bag within[MAX_BANDS];
} Part;

struct Bands {
    AggregateJob job;
    Bag bag;
    size_t count;
    Band items[MAX_BANDS];
    uint32_t band_count;
    ARRAY(Part) parts;
};

static bool sift(const uint64_t *words, size_t count, Band band, Part *part, uint32_t index,
                 Arena *heap, Error *err) {
    uint64_t kept[SLICE_WORDS];
    size_t below = 0;
    size_t within = 0;
    for (size_t i = 0; i < count; i++) {
        kept[within] = words[i];
        below += words[i] < band.low;
        within += words[i] - band.low <= band.high - band.low;
    }
    part->below[index] += below;
    part->within_count[index] += within;
    return bag_add_words(&part->within[index], kept, within, heap, err);
}

static bool run_part(AggregateJob *job, uint32_t index, Arena *heap, Error *err) {
    const Bands *bands = (const Bands *)job;
    Part *part = &bands->parts.items[index];
    for (Bag bag = part->first; bag.newest != part->end; bag = bag.newest->older)
        for (size_t at = 0; at < bag.used; at += SLICE_WORDS)
            for (uint32_t band = 0; band < bands->band_count; band++)
                TRY(sift(bag.newest->words + at, MIN(SLICE_WORDS, bag.used - at),
                         bands->items[band], part, band, heap, err));
    return true;
}

static bool divide_into_parts(Bands *bands, Arena *arena, Error *err) {
    for (Bag bag = bands->bag; bag.newest;) {
        Part part = {.first = bag};
        for (size_t words = 0; bag.newest && words < PART_WORDS; bag = bag.newest->older)
            words += bag.used;
        part.end = bag.newest;
        TRY(ARRAY_PUSH(arena, &bands->parts, part, err));
    }
    bands->job = (AggregateJob){.part_count = bands->parts.count, .run = run_part};
    return true;
}

// One word from each of equal stretches of the bag, at a scattered place within it.
static void take_sample(Bag bag, size_t count, Selection *sample) {
    size_t stretch = count / sample->count;
    size_t passed = 0;
    for (size_t i = 0; i < sample->count; i++) {
        size_t at = i * count / sample->count + (size_t)((UInt128)hash_word(i) * stretch >> 64);
        for (; at - passed >= bag.used; bag = bag.newest->older)
            passed += bag.used;
        sample->words[i] = bag.newest->words[at - passed];
    }
}

bool bands_new(Bag bag, size_t count, const double *fractions, uint32_t fraction_count,
               Arena *arena, Bands **out, Error *err) {
    Bands *bands = arena_alloc(arena, sizeof *bands, err);
    TRY(*out = bands);
    *bands = (Bands){.bag = bag, .count = count, .band_count = fraction_count};
    Selection sample = {0};
    TRY(selection_reset(&sample, MIN(count / WORDS_PER_SAMPLE, MAX_SAMPLE_WORDS), arena, err));
    take_sample(bag, count, &sample);
    double size = (double)sample.count;
    for (uint32_t i = 0; i < fraction_count; i++) {
        double low = fractions[i] * size - BAND_ROOTS * sqrt(size);
        double high = fractions[i] * size + BAND_ROOTS * sqrt(size);
        bands->items[i].low = low < 0 ? 0 : selection_get(&sample, (size_t)low);
        bands->items[i].high = high >= size ? UINT64_MAX : selection_get(&sample, (size_t)high);
    }
    return divide_into_parts(bands, arena, err);
}

AggregateJob *bands_job(Bands *bands) {
    return &bands->job;
}

static bool load_band_at(const Bands *bands, BandReader *reader, size_t index, Arena *scratch,
                         Error *err) {
    const Part *parts = bands->parts.items;
    for (uint32_t band = 0; band < bands->band_count; band++) {
        size_t below = 0;
        size_t within = 0;
        for (uint32_t i = 0; i < bands->parts.count; i++) {
            below += parts[i].below[band];
            within += parts[i].within_count[band];
        }
        if (index - below >= within) continue;
        reader->first = below;
        TRY(selection_reset(&reader->selection, within, scratch, err));
        uint64_t *next = reader->selection.words;
        for (uint32_t i = 0; i < bands->parts.count; i++) {
            bag_copy(parts[i].within[band], parts[i].within_count[band], next);
            next += parts[i].within_count[band];
        }
        return true;
    }
    reader->first = 0;
    return selection_load(&reader->selection, bands->bag, bands->count, scratch, err);
}

bool bands_get(const Bands *bands, BandReader *reader, size_t index, Arena *scratch, uint64_t *out,
               Error *err) {
    if (index - reader->first >= reader->selection.count)
        TRY(load_band_at(bands, reader, index, scratch, err));
    *out = selection_get(&reader->selection, index - reader->first);
    return true;
}
