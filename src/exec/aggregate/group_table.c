#include "exec/aggregate/group_table.h"

#include "base/cancel_watch.h"
#include "base/long_bytes.h"
#include "base/machine.h"

#define MAX_GROUPS ((size_t)1 << 30)

bool group_table_init(GroupTable *table, KeyShape shape, size_t state_words, unsigned skipped_bits,
                      bool copies_text, Arena *arena, Error *err) {
    *table = (GroupTable){.view.row_words = key_words(shape) + state_words,
                          .shape = shape,
                          .skipped_bits = skipped_bits};
    if (copies_text) TRY(table->text = arena_child(arena, NULL, err));
    return region_init(&table->slots, arena, err) && region_init(&table->rows, arena, err);
}

void group_table_skip_bits(GroupTable *table, unsigned bits) {
    enum { MAX_SKIPPED_BITS = 32 }; // The rest are enough for any number of slots.
    bits = MIN(bits, MAX_SKIPPED_BITS);
    if (bits != table->skipped_bits) table->view.slots = NULL;
    table->skipped_bits = bits;
}

// A key that is not in its home slot costs a mispredicted branch, so slots are kept sparse while
// they fit the cache. Finishing 100M keys in partitions of 17,000 groups, Zen 3: 0.58 s with 4
// slots for each group, 0.52 s with 8.
static size_t slots_wanted(size_t groups, size_t incoming, size_t slot_bytes) {
    size_t slots_per_group = 2;
    if (groups * 4 * slot_bytes <= machine()->l3_bytes / 4) slots_per_group = 4;
    if (groups * 8 * slot_bytes <= machine()->l2_bytes / 2) slots_per_group = 8;
    return MAX(groups * slots_per_group, (groups + incoming) * 2);
}

static size_t slot_bytes(bool narrow) {
    return narrow ? sizeof(uint16_t) : sizeof(uint32_t);
}

static size_t all_slot_bytes(const GroupSlots *view) {
    return ((size_t)view->mask + 1) * slot_bytes(view->narrow);
}

static size_t bytes_in_use(const GroupSlots *view) {
    return all_slot_bytes(view) + sizeof(uint64_t) * view->row_words * view->group_count;
}

static bool fill_slots(const GroupSlots *view, Error *err) {
    enum { GROUPS_PER_STEP = 1 << 17 };
    TRY(long_bytes_zero(view->slots, all_slot_bytes(view), err));
    for (size_t first = 0; first < view->group_count; first += GROUPS_PER_STEP) {
        TRY(first == 0 || cancel_check_thread(err));
        group_kernels()->reenter(view, first, MIN(first + GROUPS_PER_STEP, view->group_count));
    }
    return true;
}

static bool reserve_slots(GroupTable *table, size_t incoming, Error *err) {
    GroupSlots *view = &table->view;
    bool narrow = view->group_count + incoming <= UINT16_MAX;
    size_t wanted = slots_wanted(view->group_count, incoming, slot_bytes(narrow));
    if (view->slots && wanted <= (size_t)view->mask + 1 && (narrow || !view->narrow)) return true;
    unsigned bits = log2_up(wanted);
    view->slots = NULL;
    TRY(region_reserve(&table->slots, slot_bytes(narrow) << bits, 0, err));
    view->slots = table->slots.data;
    view->narrow = narrow;
    view->mask = (uint32_t)(((size_t)1 << bits) - 1);
    view->shift = 64 - table->skipped_bits - bits;
    return fill_slots(view, err);
}

// Rows are zeroed just ahead of their use, so a new group's states need no work of their own.
static bool reserve_rows(GroupTable *table, size_t incoming, Error *err) {
    GroupSlots *view = &table->view;
    size_t row_bytes = view->row_words * sizeof(uint64_t);
    size_t wanted = 1 + view->group_count + incoming; // With the row that empty slots point to.
    if (wanted <= table->zeroed_rows) return true;
    if (wanted * row_bytes > table->rows.bytes) {
        size_t bytes = MAX(wanted * row_bytes, table->rows.bytes * 2);
        TRY(region_reserve(&table->rows, bytes, table->zeroed_rows * row_bytes, err));
    }
    uint8_t *data = table->rows.data;
    memset(data + table->zeroed_rows * row_bytes, 0, (wanted - table->zeroed_rows) * row_bytes);
    table->zeroed_rows = wanted;
    view->rows = (uint64_t *)(data + row_bytes);
    return true;
}

bool group_table_find(GroupTable *table, RowSpan keys, Arena *scratch, uint32_t **groups,
                      Error *err) {
    GroupSlots *view = &table->view;
    uint32_t old_count = view->group_count;
    if (old_count + keys.count > MAX_GROUPS)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "too many groups for one hash table");
    TRY(reserve_rows(table, keys.count, err));
    TRY(reserve_slots(table, keys.count, err));
    uint32_t *misses = arena_buffer(scratch, keys.count, sizeof *misses, err);
    TRY(misses);
    TRY(*groups = arena_buffer(scratch, keys.count, sizeof **groups, err));

    const GroupKernels *kernels = group_kernels();
    size_t miss_count;
    if (old_count == 0 || table->expects_new_keys)
        miss_count = kernels->claim(view, table->shape, keys.first, keys.stride, keys.count,
                                    *groups, misses);
    else
        miss_count =
            kernels->find(view, table->shape, keys.first, keys.stride, keys.count, *groups, misses);
    kernels->add(view, table->shape, keys.first, keys.stride, misses, miss_count, *groups);
    table->expects_new_keys = view->group_count - old_count > keys.count / 8;
    table->peak_bytes = MAX(table->peak_bytes, bytes_in_use(view));
    if (!table->text) return true;
    return rows_keep_text(table->shape, view->rows + old_count * view->row_words, view->row_words,
                          view->group_count - old_count, table->text, err);
}

void group_table_keep(GroupTable *table, const bool *stays) {
    GroupSlots *view = &table->view;
    size_t words = view->row_words;
    uint32_t kept = 0;
    for (size_t group = 0; group < view->group_count; group++)
        if (stays[group])
            memmove(view->rows + kept++ * words, view->rows + group * words,
                    words * sizeof(uint64_t));
    view->group_count = kept;
    view->slots = NULL; // The next lookup makes new ones, of the right size.
    table->zeroed_rows = MIN(table->zeroed_rows, 1 + kept);
}

void group_table_clear(GroupTable *table) {
    GroupSlots *view = &table->view;
    if (view->group_count == 0) return;
    if (view->slots) memset(view->slots, 0, all_slot_bytes(view));
    view->group_count = 0;
    table->zeroed_rows = 0;
    if (table->text) arena_reset(table->text);
}

void group_table_release(GroupTable *table) {
    table->view = (GroupSlots){.row_words = table->view.row_words};
    table->zeroed_rows = 0;
    region_release(&table->slots);
    region_release(&table->rows);
    if (table->text) arena_release(table->text);
}
