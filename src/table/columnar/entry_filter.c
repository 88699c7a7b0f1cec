#include "table/columnar/entry_filter.h"

#include "base/region.h"
#include "expr/evaluator/evaluator.h"
#include "kernel/mask.h"

struct EntryFilter {
    Evaluator *evaluator;
    uint64_t dictionary_id; // Of the one that `passing` is for.
    Region passing;         // A bit for each entry.
};

bool entry_filter_new(const Expr *condition, ColumnList column, Arena *arena, EntryFilter **out,
                      Error *err) {
    EntryFilter *filter = *out = arena_alloc(arena, sizeof *filter, err);
    return filter && region_init(&filter->passing, arena, err) &&
           evaluator_new(&condition, 1, column, arena, &filter->evaluator, err);
}

bool entry_filter_pays(const EntryFilter *filter, const Segment *segment, uint32_t rows) {
    if (segment->encoding != ENCODING_DICTIONARY || segment->hides_codes) return false;
    return segment->dictionary_id == filter->dictionary_id || segment->value_count <= rows;
}

static bool test_batch(EntryFilter *filter, const Segment *segment, uint32_t first, uint32_t count,
                       Arena *scratch, Error *err) {
    Batch entries;
    Vector truth;
    TRY(batch_alloc(1, count, scratch, &entries, err));
    TRY(segment_read_entries(segment, first, count, scratch, entries.columns, err));
    TRY(evaluator_run(filter->evaluator, &entries, scratch, &truth, err));
    TRY(vector_flatten(&truth, count, scratch, &truth, err));
    uint64_t *bits = (uint64_t *)filter->passing.data + first / 64;
    mask_kernels()->to_bits(truth.values, false, count, bits);
    for (size_t word = 0; truth.validity && word < bitmap_words(count); word++)
        bits[word] &= truth.validity[word];
    return true;
}

static bool test_entries(EntryFilter *filter, const Segment *segment, Arena *scratch, Error *err) {
    uint32_t count = segment->value_count;
    filter->dictionary_id = 0;
    TRY(region_reserve(&filter->passing, bitmap_words(count) * sizeof(uint64_t), 0, err));
    for (uint32_t first = 0; first < count; first += BATCH_MAX_ROWS) {
        arena_reset(scratch);
        TRY(test_batch(filter, segment, first, MIN(BATCH_MAX_ROWS, count - first), scratch, err));
    }
    filter->dictionary_id = segment->dictionary_id;
    return true;
}

bool entry_filter_apply(EntryFilter *filter, SegmentSlice slice, uint32_t rows, Arena *scratch,
                        uint64_t *mask, Error *err) {
    if (slice.segment->dictionary_id != filter->dictionary_id)
        TRY(test_entries(filter, slice.segment, scratch, err));
    arena_reset(scratch);
    return segment_keep_entries(slice, rows, filter->passing.data, scratch, mask, err);
}
