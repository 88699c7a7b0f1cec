#include "exec/join/range_sort.h"

// A bucket's entries fit in L2, until there would be too many buckets to scatter to.
enum { BUCKET_ROWS = 16384, MAX_BUCKET_BITS = 10, SAMPLES_PER_BUCKET = 16 };

// Everything that the storage can hold, since probe values need not be within the build's bounds.
static Bounds widest_bounds(Type type) {
    Storage storage = type_storage(type);
    if (!storage_is_integer(storage)) return (Bounds){0};
    UInt128 span = ~(UInt128)0 >> (128 - 8 * storage_width(storage));
    if (storage >= STORAGE_U8) return (Bounds){.has_range = true, .max = (Int128)span};
    Int128 max = (Int128)(span / 2);
    return (Bounds){.has_range = true, .min = -max - 1, .max = max};
}

static size_t unsorted_words(const KeySort *sort) {
    return SORT_KEY_OFFSET + sort->key_words;
}

static uint64_t *unsorted_row(const KeySort *sort, size_t row) {
    return (uint64_t *)sort->unsorted.data + row * unsorted_words(sort);
}

// The last step of an order is the row's number.
static uint32_t value_steps(const SortColumn *column) {
    return column->order.steps.count - 1;
}

bool key_sort_add_column(KeySort *sort, Type type, bool holds_nulls, Arena *arena, Error *err) {
    RowColumn field = {.type = type, .bounds = widest_bounds(type)};
    field.bounds.may_be_null = holds_nulls;
    SortColumn column = {.offset = sort->key_words};
    TRY(row_layout_init(&column.layout, ROW_ORDER, &field, 1, arena, err));
    TRY(order_init(&column.order, &column.layout, arena, err));
    for (uint32_t i = 0; i < value_steps(&column); i++) {
        OrderStep step = column.order.steps.items[i];
        step.offset += (uint32_t)column.offset;
        TRY(ARRAY_PUSH(arena, &sort->order.steps, step, err));
    }
    sort->key_words += row_words(&column.layout);
    return ARRAY_PUSH(arena, &sort->columns, column, err);
}

bool key_sort_init(KeySort *sort, uint32_t row_count, const uint8_t *is_left_out, Arena *arena,
                   Error *err) {
    sort->row_count = row_count;
    sort->is_left_out = is_left_out;
    sort->arena = arena;
    TRY(ARRAY_PUSH(arena, &sort->order.steps, (OrderStep){.offset = 0}, err));
    Region *regions[] = {&sort->keys,     &sort->rows,    &sort->ranks,
                         &sort->unsorted, &sort->entries, &sort->buckets};
    for (size_t i = 0; i < COUNT_OF(regions); i++)
        TRY(region_init(regions[i], arena, err));
    return region_reserve(&sort->unsorted, row_count * unsorted_words(sort) * sizeof(uint64_t), 0,
                          err);
}

static bool pack(const RowLayout *layout, Vector values, uint32_t count, Arena *scratch,
                 PackedColumns *out, Error *err) {
    if (!layout->fields[0].column.bounds.may_be_null) values.validity = NULL;
    return rows_pack(layout, &values, count, scratch, out, err);
}

bool key_sort_store(KeySort *sort, uint32_t column, uint32_t first, const Vector *values,
                    uint32_t count, Arena *scratch, Arena *heap, Error *err) {
    const RowLayout *layout = &sort->columns.items[column].layout;
    PackedColumns packed;
    TRY(pack(layout, *values, count, scratch, &packed, err));
    uint64_t *rows = unsorted_row(sort, first);
    size_t stride = unsorted_words(sort);
    for (size_t i = 0; i < count; i++)
        rows[i * stride] = first + i;
    rows += SORT_KEY_OFFSET + sort->columns.items[column].offset;
    rows_interleave(layout, packed, rows, stride);
    return !heap || rows_keep_text(row_shape(layout), rows, stride, count, heap, err);
}

static size_t chunk_count(const KeySort *sort) {
    return divide_up(sort->row_count, RANGE_CHUNK_ROWS);
}

static size_t bucket_count(const KeySort *sort) {
    return (size_t)1 << sort->bucket_bits;
}

// Row numbers break ties, so equal values spread over buckets too.
static bool choose_splitters(KeySort *sort, Error *err) {
    sort->bucket_bits = MIN(log2_up(divide_up(sort->row_count, BUCKET_ROWS)), MAX_BUCKET_BITS);
    size_t count = bucket_count(sort) * SAMPLES_PER_BUCKET;
    SortEntry *samples = arena_array(sort->arena, 2 * count, sizeof *samples, err);
    TRY(sort->splitters = samples);
    for (size_t i = 0; i < count; i++) {
        size_t row = (hash_word(i) >> 32) * sort->row_count >> 32;
        bool repeats = sort->is_left_out[row] && i > 0;
        samples[i].row = repeats ? samples[i - 1].row : unsorted_row(sort, row);
    }
    order_sort(&sort->order, samples, samples + count, count);
    for (size_t i = 1; i < bucket_count(sort); i++) {
        const uint64_t *row = samples[i * SAMPLES_PER_BUCKET].row;
        samples[i - 1] = (SortEntry){order_first_digit(&sort->order, row), row};
    }
    size_t offset_count = chunk_count(sort) * bucket_count(sort);
    TRY(sort->offsets = arena_array(sort->arena, offset_count, sizeof(uint32_t), err));
    return region_reserve(&sort->buckets, sort->row_count * sizeof(uint16_t), 0, err);
}

static void count_chunk(KeySort *sort, size_t chunk) {
    uint32_t *counts = sort->offsets + chunk * bucket_count(sort);
    uint16_t *buckets = sort->buckets.data;
    size_t end = MIN((chunk + 1) * RANGE_CHUNK_ROWS, sort->row_count);
    for (size_t row = chunk * RANGE_CHUNK_ROWS; row < end; row++) {
        if (sort->is_left_out[row]) continue;
        buckets[row] = (uint16_t)order_rank(&sort->order, sort->splitters, sort->bucket_bits,
                                            unsorted_row(sort, row));
        counts[buckets[row]]++;
    }
}

static bool place_buckets(KeySort *sort, Error *err) {
    for (size_t bucket = 0; bucket < bucket_count(sort); bucket++) {
        for (size_t chunk = 0; chunk < chunk_count(sort); chunk++) {
            uint32_t *offset = &sort->offsets[chunk * bucket_count(sort) + bucket];
            uint32_t count = *offset;
            *offset = sort->rank_count;
            sort->rank_count += count;
        }
    }
    size_t count = MAX(sort->rank_count, 1);
    TRY(region_reserve(&sort->entries, count * sizeof(SortEntry), 0, err));
    TRY(region_reserve(&sort->keys, count * sort->key_words * sizeof(uint64_t), 0, err));
    TRY(region_reserve(&sort->rows, count * sizeof(uint32_t), 0, err));
    return region_reserve(&sort->ranks, sort->row_count * sizeof(uint32_t), 0, err);
}

static void scatter_chunk(KeySort *sort, size_t chunk) {
    uint32_t *offsets = sort->offsets + chunk * bucket_count(sort);
    const uint16_t *buckets = sort->buckets.data;
    SortEntry *entries = sort->entries.data;
    size_t end = MIN((chunk + 1) * RANGE_CHUNK_ROWS, sort->row_count);
    for (size_t row = chunk * RANGE_CHUNK_ROWS; row < end; row++)
        if (!sort->is_left_out[row]) entries[offsets[buckets[row]]++].row = unsorted_row(sort, row);
}

static bool sort_bucket(KeySort *sort, size_t bucket, Arena *scratch, Error *err) {
    const uint32_t *ends = sort->offsets + (chunk_count(sort) - 1) * bucket_count(sort);
    uint32_t first = bucket > 0 ? ends[bucket - 1] : 0;
    SortEntry *entries = sort->entries.data;
    SortEntry *spare = arena_buffer(scratch, ends[bucket] - first, sizeof *spare, err);
    TRY(spare);
    order_sort(&sort->order, entries + first, spare, ends[bucket] - first);

    uint64_t *keys = sort->keys.data;
    uint32_t *rows = sort->rows.data;
    uint32_t *ranks = sort->ranks.data;
    for (uint32_t rank = first; rank < ends[bucket]; rank++) {
        const uint64_t *row = entries[rank].row;
        rows[rank] = (uint32_t)row[0];
        ranks[row[0]] = rank;
        for (size_t word = 0; word < sort->key_words; word++)
            keys[rank * sort->key_words + word] = row[SORT_KEY_OFFSET + word];
    }
    return true;
}

static const uint64_t *key_at(const KeySort *sort, size_t rank) {
    return (const uint64_t *)sort->keys.data + rank * sort->key_words;
}

static bool first_columns_tie(const KeySort *sort, size_t rank, size_t other_rank) {
    const SortColumn *column = &sort->columns.items[0];
    for (uint32_t i = 0; i < value_steps(column); i++) {
        const OrderStep *step = &column->order.steps.items[i];
        const uint64_t *a = key_at(sort, rank) + (step->offset - SORT_KEY_OFFSET);
        const uint64_t *b = key_at(sort, other_rank) + (step->offset - SORT_KEY_OFFSET);
        if (step->is_string ? string_compare((const String *)a, (const String *)b) != 0 : *a != *b)
            return false;
    }
    return true;
}

// Gallops, so that it costs the logarithm of the run's length.
static uint32_t end_of_run(const KeySort *sort, uint32_t first) {
    size_t last = first, stride = 1;
    for (; last + stride < sort->rank_count && first_columns_tie(sort, first, last + stride);
         stride *= 2)
        last += stride;
    while ((stride /= 2) > 0)
        if (last + stride < sort->rank_count && first_columns_tie(sort, first, last + stride))
            last += stride;
    return (uint32_t)last + 1;
}

static bool find_leaders(KeySort *sort, Error *err) {
    enum { MAX_LEADERS = 32768, MIN_ROWS_PER_LEADER = 4 };
    uint32_t room = MIN(sort->rank_count / MIN_ROWS_PER_LEADER, MAX_LEADERS), count = 0;
    uint32_t *ranks = arena_buffer(sort->arena, room + 1, sizeof *ranks, err);
    TRY(sort->leader_ranks = ranks);
    for (ranks[0] = 0; count < room && ranks[count] < sort->rank_count; count++)
        ranks[count + 1] = end_of_run(sort, ranks[count]);
    if (count == 0 || ranks[count] < sort->rank_count) return true;

    size_t key_bytes = sort->key_words * sizeof(uint64_t);
    TRY(sort->leader_keys = arena_buffer(sort->arena, count, key_bytes, err));
    for (size_t i = 0; i < count; i++)
        memcpy(sort->leader_keys + i * sort->key_words, key_at(sort, ranks[i]), key_bytes);
    sort->leader_count = count;
    return true;
}

bool key_sort_advance(KeySort *sort, uint64_t *count, Error *err) {
    sort->step++;
    switch (sort->step) {
    case SORT_COUNT: *count = chunk_count(sort); return choose_splitters(sort, err);
    case SORT_SCATTER: *count = chunk_count(sort); return place_buckets(sort, err);
    case SORT_BUCKETS: *count = bucket_count(sort); return true;
    default: break;
    }
    *count = 0;
    region_release(&sort->unsorted);
    region_release(&sort->entries);
    region_release(&sort->buckets);
    return find_leaders(sort, err);
}

bool key_sort_run(KeySort *sort, uint64_t index, Arena *scratch, Error *err) {
    if (sort->step == SORT_BUCKETS) return sort_bucket(sort, index, scratch, err);
    if (sort->step == SORT_COUNT)
        count_chunk(sort, index);
    else
        scatter_chunk(sort, index);
    return true;
}

typedef enum KeyForm { KEY_WORD, KEY_ANY } KeyForm;

static inline int compare_steps(const SortColumn *column, const uint64_t *key,
                                const uint64_t *const *values, size_t row) {
    int order = 0;
    for (uint32_t i = 0; order == 0 && i < value_steps(column); i++) {
        const OrderStep *step = &column->order.steps.items[i];
        const uint64_t *part = key + (step->offset - SORT_KEY_OFFSET);
        const uint64_t *others = values[step->column];
        order = step->is_string ? string_compare((const String *)part, (const String *)others + row)
                                : (*part > others[row]) - (*part < others[row]);
    }
    return order;
}

static bool uses_leaders(const KeySort *sort, SortSearch search) {
    return !search.within && sort->leader_count > 0;
}

// Starts each search at its lowest rank, and returns the most ranks that any has to look among.
static uint32_t begin_searches(const KeySort *sort, SortSearch search, uint32_t *out) {
    uint32_t widest = search.within ? 0 : sort->rank_count;
    if (uses_leaders(sort, search)) widest = sort->leader_count;
    for (size_t row = 0; row < search.count; row++) {
        out[row] = search.within ? search.within[row].low : 0;
        if (search.within) widest = MAX(widest, extent_size(search.within[row]));
    }
    return widest;
}

// All the searches take each step together and without a branch, so their cache misses overlap.
static inline ALWAYS_INLINE void search_as(KeyForm form, bool is_limited, const KeySort *sort,
                                           SortSearch search, const uint64_t *const *values,
                                           uint32_t *restrict out) {
    const SortColumn *column = &sort->columns.items[search.column];
    const uint64_t *keys =
        uses_leaders(sort, search) ? sort->leader_keys : key_at(sort, 0) + column->offset;
    size_t stride = sort->key_words;
    for (uint32_t candidates = begin_searches(sort, search, out) + 1; candidates > 1;) {
        uint32_t half = candidates / 2;
        for (size_t row = 0; row < search.count; row++) {
            size_t rank = (size_t)out[row] + half - 1;
            bool is_after = !is_limited || rank < search.within[row].high;
            const uint64_t *key = keys + (rank & -(size_t)is_after) * stride;
            if (form == KEY_WORD)
                is_after &=
                    (*key < values[0][row]) | (search.counts_equal & (*key == values[0][row]));
            else
                is_after &= compare_steps(column, key, values, row) < (int)search.counts_equal;
            out[row] += half & -(uint32_t)is_after;
        }
        candidates -= half;
    }
}

bool key_sort_search(const KeySort *sort, SortSearch search, Arena *scratch, uint32_t *out,
                     Error *err) {
    const RowLayout *layout = &sort->columns.items[search.column].layout;
    PackedColumns packed;
    TRY(pack(layout, *search.values, search.count, scratch, &packed, err));
    if (row_words(layout) > 1)
        search_as(KEY_ANY, search.within != NULL, sort, search, packed.columns, out);
    else if (search.within)
        search_as(KEY_WORD, true, sort, search, packed.columns, out);
    else
        search_as(KEY_WORD, false, sort, search, packed.columns, out);
    for (size_t row = 0; uses_leaders(sort, search) && row < search.count; row++)
        out[row] = sort->leader_ranks[out[row]];
    return true;
}
