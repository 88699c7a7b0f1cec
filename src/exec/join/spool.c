#include "exec/join/spool.h"

#include "exec/allowance.h"
#include "exec/rows/partitions.h"

// What a partition gathers before it is written, and so about the size of a read.
#define PARTITION_BYTES (32 * KIB)

enum { FEWEST_BITS = 2, MOST_BITS = 7 };

struct Spool {
    const RowForm *form;
    size_t partition_count;
    Partitions *partitions;
    RowWriter *writer;
};

unsigned spool_most_bits(const Operator *shared) {
    size_t buffer_bytes = operator_allowance(shared) / shared->max_tasks / 4;
    unsigned bits = FEWEST_BITS;
    while (bits < MOST_BITS && PARTITION_BYTES << (bits + 1) <= buffer_bytes)
        bits++;
    return bits;
}

bool spool_new(Operator *shared, const RowForm *form, unsigned bits, Arena *arena, Spool **out,
               Error *err) {
    Spool *spool = arena_alloc(arena, sizeof *spool, err);
    TRY(spool);
    *spool = (Spool){.form = form, .partition_count = (size_t)1 << bits};
    SpillFile *file;
    TRY(operator_spill_file(shared, arena, &file, err));
    TRY(row_writer_new(form, file, arena, &spool->writer, err));
    TRY(partitions_new(bits, form->words, arena, &spool->partitions, err));
    *out = spool;
    return true;
}

static bool write_partitions(const Spool *spool, Error *err) {
    for (size_t partition = 0; partition < spool->partition_count; partition++)
        TRY(partitions_spill(spool->partitions, partition, spool->writer, err));
    return true;
}

bool spool_add(Spool *spool, uint64_t *rows, size_t count, Error *err) {
    const RowForm *form = spool->form;
    for (uint32_t i = 0; i < form->strings.count; i++) {
        KeyShape string = {.words = form->strings.items[i], .strings = 1};
        TRY(partitions_keep_text(spool->partitions, rows, form->words, string, rows, form->words,
                                 count, err));
    }
    RowParts parts = {.head = rows, .head_words = form->words};
    TRY(partitions_add(spool->partitions, &parts, count, err));
    return partitions_bytes(spool->partitions) < spool->partition_count * PARTITION_BYTES ||
           write_partitions(spool, err);
}

bool spool_flush(Spool *spool, Error *err) {
    return write_partitions(spool, err) && row_writer_flush(spool->writer, err);
}

bool spool_list(const Spool *spool, size_t partition, Arena *arena, SpilledRows *out, Error *err) {
    const SpilledRows *rows = spool ? partitions_spilled(spool->partitions, partition) : NULL;
    return !rows || spilled_rows_append(out, rows, arena, err);
}

static bool rows_equal(const RowForm *form, const uint64_t *a, const uint64_t *b) {
    size_t word = 0;
    for (uint32_t i = 0; i < form->strings.count; i++) {
        KeyShape part = {.words = form->strings.items[i] - (uint32_t)word, .strings = 1};
        if (!keys_equal(part, a + word, b + word)) return false;
        word += key_words(part);
    }
    return keys_equal((KeyShape){.words = (uint32_t)(form->words - word)}, a + word, b + word);
}

size_t spool_drop_repeats(const RowForm *form, uint64_t *rows, size_t count) {
    enum { SLOT_BITS = 10 };
    uint16_t latest[1 << SLOT_BITS] = {0}; // Among the rows that are kept.
    size_t words = form->words, kept = MIN(count, 1);
    for (size_t i = 1; i < count; i++) {
        const uint64_t *row = rows + i * words;
        uint16_t *slot = &latest[row[0] >> (64 - SLOT_BITS)];
        const uint64_t *earlier = rows + *slot * words;
        if (earlier[0] == row[0] && rows_equal(form, earlier, row)) continue;
        memmove(rows + kept * words, row, words * sizeof *row);
        *slot = (uint16_t)kept++;
    }
    return kept;
}

// ---- Reading

SpoolRange spool_range_take(SpoolRange *range, uint64_t count) {
    SpoolRange front = *range;
    front.row_count = MIN(count, range->row_count);
    range->row_count -= front.row_count;
    range->skipped_rows += front.row_count;
    while (range->row_count > 0 && range->skipped_rows >= range->extent->row_count)
        range->skipped_rows -= range->extent++->row_count;
    return front;
}

bool spool_reader_init(SpoolReader *reader, const RowForm *form, Arena *arena, Error *err) {
    *reader = (SpoolReader){.form = form};
    return region_init(&reader->buffer, arena, err);
}

void spool_reader_start(SpoolReader *reader, SpoolRange rows) {
    reader->unread = rows;
    reader->loaded = NULL;
}

bool spool_read(SpoolReader *reader, uint64_t most, RowSpan *out, Error *err) {
    assert(reader->unread.row_count > 0);
    const SpillExtent *extent = reader->unread.extent;
    if (reader->loaded != extent) {
        TRY(region_reserve(&reader->buffer, extent->bytes, 0, err));
        TRY(spill_extent_read(extent, reader->form, reader->buffer.data, err));
        reader->loaded = extent;
    }
    uint64_t left = extent->row_count - reader->unread.skipped_rows;
    SpoolRange taken = spool_range_take(&reader->unread, MIN(most, left));
    size_t words = reader->form->words;
    *out = (RowSpan){.first = (uint64_t *)reader->buffer.data + taken.skipped_rows * words,
                     .stride = words,
                     .count = (uint32_t)taken.row_count};
    return true;
}
