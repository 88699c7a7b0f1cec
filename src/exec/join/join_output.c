// Turns pairs of rows into batches.
#include "exec/join/wiring.h"

static bool null_column(Type type, Arena *scratch, Vector *out, Error *err) {
    Value *null = arena_alloc(scratch, sizeof *null, err);
    TRY(null);
    *null = value_null(type);
    *out = vector_constant(null);
    return true;
}

static bool probe_column(const Vector *column, Selector *selector, Arena *scratch, Vector *out,
                         Error *err) {
    *out = *column;
    return !selector->rows || selector_apply(selector, column, scratch, out, err);
}

// The operators above can then work once for each build row instead of once for each pair.
static Vector as_dictionary(const Vector *whole, Pairs pairs) {
    Vector column = *whole;
    column.encoding = column.value_count == 1 ? ENCODING_CONSTANT : ENCODING_DICTIONARY;
    if (column.encoding == ENCODING_CONSTANT)
        column.dictionary_id = 0;
    else
        column.index = pairs.build_rows;
    return column;
}

// Fetches each row once, however many of its columns are read.
static bool fetch_payloads(const Join *join, Pairs pairs, Arena *scratch, RowSpan *out,
                           Error *err) {
    size_t words = row_words(&join->payload);
    uint64_t *rows = arena_buffer(scratch, pairs.count, words * sizeof *rows, err);
    TRY(rows);
    if (words > 0)
        pack_kernels()->take_rows(join_build_rows(join, 0, 0).first, join->row_words, words,
                                  pairs.build_rows, pairs.count, join->prefetches, rows);
    *out = (RowSpan){.first = rows, .stride = words, .count = pairs.count};
    return true;
}

bool join_assemble(const Join *join, const ColumnMap *map, const Batch *probe, Pairs pairs,
                   Arena *scratch, Batch *out, Error *err) {
    const Batch *whole = &join->wiring->whole_build;
    RowSpan payloads = {0};
    if (map->reads_build && pairs.build_rows && whole->row_count == 0)
        TRY(fetch_payloads(join, pairs, scratch, &payloads, err));

    TRY(batch_alloc(map->columns.count, pairs.count, scratch, out, err));
    Selector selector = {.rows = pairs.probe_rows, .count = pairs.count};
    for (uint32_t i = 0; i < out->column_count; i++) {
        WiredColumn source = map->sources[i];
        Vector *column = &out->columns[i];
        if (source.origin == FROM_PROBE && probe)
            TRY(probe_column(&probe->columns[source.position], &selector, scratch, column, err));
        else if (source.origin != FROM_BUILD || !pairs.build_rows)
            TRY(null_column(source.type, scratch, column, err));
        else if (whole->row_count > 0)
            *column = as_dictionary(&whole->columns[source.position], pairs);
        else
            TRY(rows_read(&join->payload, source.position, payloads, scratch, column, err));
    }
    return true;
}
