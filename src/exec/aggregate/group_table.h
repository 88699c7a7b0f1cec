// A growing hash table of groups. Each is a row that holds the key and then the aggregate states,
// and rows are numbered in the order in which their keys first came.
// Ownership: `arena`. Threads: one at a time.
#pragma once

#include "base/region.h"
#include "exec/rows/convert.h"
#include "kernel/accumulate.h"
#include "kernel/group.h"

enum { GROUP_SLOT_BYTES = 16 }; // What a group's share of the slots typically is.

typedef struct GroupTable {
    GroupSlots view;
    KeyShape shape;
    unsigned skipped_bits; // The high bits of the hash that chose the partition.
    Region slots, rows;
    size_t zeroed_rows;
    size_t peak_bytes; // The most that lookups have ranged over, in slots and rows.
    bool expects_new_keys;
    Arena *text; // Where the keys' long text is copied to; NULL if it outlives the table anyway.
} GroupTable;

// `table` must stay where it is.
MUST_USE bool group_table_init(GroupTable *table, KeyShape shape, size_t state_words,
                               unsigned skipped_bits, bool copies_text, Arena *arena, Error *err);

// Changes where new keys' text goes, for a table that is empty. Clearing it resets `text`.
static inline void group_table_copy_text_to(GroupTable *table, Arena *text) {
    table->text = text;
}

// Changes how many high bits all hashes share, for a table that is empty.
void group_table_skip_bits(GroupTable *table, unsigned bits);

// Gives each hashed key's group, adding those that are new with empty states.
MUST_USE bool group_table_find(GroupTable *table, RowSpan keys, Arena *scratch, uint32_t **groups,
                               Error *err);

// Forgets the groups that do not stay, and numbers the others anew.
void group_table_keep(GroupTable *table, const bool *stays);

// Forgets the groups, and keeps room for as many again.
void group_table_clear(GroupTable *table);

// Forgets the groups, and gives the memory back.
void group_table_release(GroupTable *table);

static inline uint32_t group_count(const GroupTable *table) {
    return table->view.group_count;
}

// About what the groups take, without their text and the room for more.
static inline size_t group_table_bytes(const GroupTable *table) {
    return group_count(table) * (table->view.row_words * sizeof(uint64_t) + GROUP_SLOT_BYTES);
}

// These two are valid until the next group_table_find.
static inline RowSpan group_rows(const GroupTable *table, size_t first, uint32_t count) {
    size_t stride = table->view.row_words;
    return (RowSpan){.first = table->view.rows + first * stride, .stride = stride, .count = count};
}

// The states of any rows that are laid out as the table's.
static inline States group_states(const GroupTable *table, const uint64_t *rows) {
    return (States){.first = (uint64_t *)rows + key_words(table->shape),
                    .stride = table->view.row_words};
}
