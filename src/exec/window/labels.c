// A write to disk for each label would be slow. So they are first dealt into buckets, one for each
// stretch of rows that fits in memory.
#include "exec/window/labels.h"

typedef struct Label {
    uint32_t row, number;
} Label;

typedef struct Bucket {
    Label *held;
    uint32_t held_count, written_count;
} Bucket;

typedef struct Buckets {
    Tape labels; // A bucket starts at the number of its first row.
    Bucket *items;
    uint32_t count, most_held;
    unsigned row_bits;
} Buckets;

static bool read_labels(const Work *work, const Labels *labels, Stretch places,
                        const uint32_t **rows, const uint32_t **numbers) {
    TRY(work_begin_step(work));
    TRY(*rows = work_read(work, &labels->rows, places));
    *numbers = work_read(work, &labels->numbers, places);
    return *numbers != NULL;
}

static void fill(uint32_t *numbers, uint32_t count, uint32_t value) {
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = value;
}

static bool store_at_once(const Work *work, const Labels *labels, Arena *temporary,
                          const Tape *out) {
    uint32_t row_count = work->block->row_count;
    uint32_t *by_row = tape_draft(out, 0, row_count, temporary, work->err);
    TRY(by_row);
    fill(by_row, row_count, labels->fallback);
    for (Stretch places = {0}; stretch_next(&places, (uint32_t)labels->rows.count);) {
        const uint32_t *rows;
        const uint32_t *numbers;
        TRY(read_labels(work, labels, places, &rows, &numbers));
        for (uint32_t i = 0; i < places.count; i++)
            by_row[rows[i]] = numbers[i];
    }
    return tape_write(out, 0, row_count, by_row, work->err);
}

static bool buckets_init(Buckets *buckets, const Work *work, unsigned row_bits, Arena *arena) {
    uint32_t row_count = work->block->row_count;
    uint32_t count = (uint32_t)divide_up(row_count, (size_t)1 << row_bits);
    uint32_t most_held = (uint32_t)divide_up(work_spare_bytes(work) / 2, count * sizeof(Label));
    *buckets = (Buckets){.count = count, .most_held = most_held, .row_bits = row_bits};
    TRY(buckets->items = arena_array(arena, count, sizeof(Bucket), work->err));
    Label *held = arena_buffer(arena, count, most_held * sizeof(Label), work->err);
    TRY(held);
    for (size_t i = 0; i < count; i++)
        buckets->items[i].held = held + i * most_held;
    return tape_init(&buckets->labels, work->block->store, row_count, sizeof(Label), arena,
                     work->err);
}

static bool flush_bucket(const Buckets *buckets, uint32_t number, Error *err) {
    Bucket *bucket = &buckets->items[number];
    size_t place = ((size_t)number << buckets->row_bits) + bucket->written_count;
    TRY(tape_write(&buckets->labels, place, bucket->held_count, bucket->held, err));
    bucket->written_count += bucket->held_count;
    bucket->held_count = 0;
    return true;
}

static bool deal(const Work *work, const Labels *labels, const Buckets *buckets) {
    for (Stretch places = {0}; stretch_next(&places, (uint32_t)labels->rows.count);) {
        const uint32_t *rows;
        const uint32_t *numbers;
        TRY(read_labels(work, labels, places, &rows, &numbers));
        for (uint32_t i = 0; i < places.count; i++) {
            uint32_t number = rows[i] >> buckets->row_bits;
            Bucket *bucket = &buckets->items[number];
            bucket->held[bucket->held_count++] = (Label){rows[i], numbers[i]};
            if (bucket->held_count == buckets->most_held)
                TRY(flush_bucket(buckets, number, work->err));
        }
    }
    for (uint32_t number = 0; number < buckets->count; number++)
        TRY(flush_bucket(buckets, number, work->err));
    return true;
}

// `by_row` starts at the bucket's first row.
static bool empty_bucket(const Work *work, const Buckets *buckets, uint32_t number,
                         uint32_t *by_row) {
    uint32_t first = number << buckets->row_bits;
    uint32_t end = first + buckets->items[number].written_count;
    for (Stretch places = {.first = first}; stretch_next(&places, end);) {
        TRY(work_begin_step(work));
        const Label *labels = work_read(work, &buckets->labels, places);
        TRY(labels);
        for (uint32_t i = 0; i < places.count; i++)
            by_row[labels[i].row - first] = labels[i].number;
    }
    return true;
}

bool labels_store_by_row(const Work *work, const Labels *labels, Arena *temporary,
                         const Tape *out) {
    uint32_t row_count = work->block->row_count;
    size_t most_rows = work_spare_bytes(work) / 2 / sizeof(uint32_t);
    if (out->items || row_count <= most_rows) return store_at_once(work, labels, temporary, out);
    Buckets buckets;
    TRY(buckets_init(&buckets, work, log2_up(most_rows / 2), temporary));
    TRY(deal(work, labels, &buckets));
    uint32_t bucket_rows = 1U << buckets.row_bits;
    uint32_t *by_row = arena_buffer(temporary, bucket_rows, sizeof *by_row, work->err);
    TRY(by_row);
    for (uint32_t number = 0; number < buckets.count; number++) {
        Stretch rows = {number * bucket_rows, MIN(bucket_rows, row_count - number * bucket_rows)};
        fill(by_row, rows.count, labels->fallback);
        TRY(empty_bucket(work, &buckets, number, by_row) && work_write(work, out, rows, by_row));
    }
    return true;
}
