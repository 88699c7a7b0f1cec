#include "exec/aggregate/group_partitions.h"

#include "base/machine.h"
#include "exec/allowance.h"

bool group_forms_init(GroupForms *forms, KeyShape key, KeyShape arguments, uint32_t state_words,
                      Arena *arena, Error *err) {
    *forms = (GroupForms){.key = key,
                          .tails = {[TAIL_STATES] = {.words = state_words},
                                    [TAIL_ARGUMENTS] = arguments,
                                    [TAIL_SAVED] = {.words = state_words, .strings = 1}}};
    for (Tail tail = 0; tail < TAIL_COUNT; tail++) {
        RowForm *form = &forms->rows[tail];
        form->words = key_words(key) + key_words(forms->tails[tail]);
        TRY(row_form_add_strings(form, 0, key, arena, err));
        TRY(row_form_add_strings(form, key_words(key), forms->tails[tail], arena, err));
    }
    return true;
}

// ---- Writing

bool group_partitions_are_used(const GroupPartitions *partitions) {
    for (Tail tail = 0; tail < TAIL_COUNT; tail++)
        if (partitions->by_tail[tail]) return true;
    return false;
}

bool group_partitions_add(GroupPartitions *partitions, Tail tail, const RowParts *rows,
                          size_t count, Error *err) {
    const GroupForms *forms = partitions->forms;
    Partitions **target = &partitions->by_tail[tail];
    if (!*target)
        TRY(partitions_new(partitions->bits, forms->rows[tail].words, partitions->arena, target,
                           err));
    uint64_t *heads = (uint64_t *)rows->head;
    size_t stride = rows->head_words;
    TRY(partitions_keep_text(*target, heads, stride, forms->key, heads, stride, count, err));
    bool are_apart = rows->tail_words > 0;
    uint64_t *tails = are_apart ? (uint64_t *)rows->tail : heads + key_words(forms->key);
    TRY(partitions_keep_text(*target, heads, stride, forms->tails[tail], tails,
                             are_apart ? rows->tail_words : stride, count, err));
    return partitions_add(*target, rows, count, err);
}

static size_t held_bytes(const GroupPartitions *partitions) {
    size_t bytes = 0;
    for (Tail tail = 0; tail < TAIL_COUNT; tail++)
        if (partitions->by_tail[tail]) bytes += partitions_bytes(partitions->by_tail[tail]);
    return bytes;
}

bool group_partitions_should_spill(const GroupPartitions *partitions, const Op *op) {
    size_t bytes = held_bytes(partitions);
    return bytes > 0 && op_should_spill(op, bytes);
}

bool group_partitions_spill(GroupPartitions *partitions, Tail tail, size_t partition, const Op *op,
                            Error *err) {
    Partitions *rows = partitions->by_tail[tail];
    if (!rows || !partitions_chunks(rows, partition)) return true;
    TRY(op_check_cancelled(op, err));
    RowWriter **writer = &partitions->writers[tail];
    if (!*writer) {
        SpillFile *file;
        TRY(operator_spill_file(op->shared, partitions->arena, &file, err));
        TRY(row_writer_new(&partitions->forms->rows[tail], file, partitions->arena, writer, err));
    }
    return partitions_spill(rows, partition, *writer, err);
}

bool group_partitions_flush(const GroupPartitions *partitions, Error *err) {
    for (Tail tail = 0; tail < TAIL_COUNT; tail++)
        if (partitions->writers[tail]) TRY(row_writer_flush(partitions->writers[tail], err));
    return true;
}

// Partitions take turns, so each is written when it is fullest, and its extents are long.
static bool spill_down_to(GroupPartitions *partitions, size_t bytes, const Op *op, Error *err) {
    while (held_bytes(partitions) > bytes) {
        size_t partition = partitions->next_to_spill++ % ((size_t)1 << partitions->bits);
        for (Tail tail = 0; tail < TAIL_COUNT; tail++)
            TRY(group_partitions_spill(partitions, tail, partition, op, err));
    }
    return group_partitions_flush(partitions, err);
}

bool group_partitions_spill_some(GroupPartitions *partitions, const Op *op, Error *err) {
    return spill_down_to(partitions, MIN(held_bytes(partitions), op_allowance(op)) / 8 * 7, op,
                         err);
}

bool group_partitions_spill_all(GroupPartitions *partitions, const Op *op, Error *err) {
    return spill_down_to(partitions, 0, op, err);
}

// ---- Reading

static uint32_t list_count(const GroupFeed *feed) {
    return feed->source_count * TAIL_COUNT;
}

static Partitions *list_at(const GroupFeed *feed, uint32_t list) {
    return feed->sources[list / TAIL_COUNT]->by_tail[list % TAIL_COUNT];
}

bool group_feed_reads_disk(const GroupFeed *feed) {
    for (uint32_t list = 0; list < list_count(feed); list++)
        if (list_at(feed, list) && partitions_spilled(list_at(feed, list), feed->partition))
            return true;
    return false;
}

static bool has_extents(const GroupFeed *feed) {
    return feed->spilled && feed->next_extent < feed->spilled->extents.count;
}

bool group_feed_next(GroupFeed *feed, Region *buffer, RowSpan *out, Error *err) {
    *out = (RowSpan){0};
    while (!feed->chunk && !has_extents(feed)) {
        if (feed->next_list == list_count(feed)) return true;
        feed->tail = feed->next_list % TAIL_COUNT;
        Partitions *list = list_at(feed, feed->next_list++);
        if (!list) continue;
        feed->chunk = partitions_chunks(list, feed->partition);
        feed->spilled = partitions_spilled(list, feed->partition);
        feed->next_extent = 0;
    }
    const RowForm *form = &feed->sources[0]->forms->rows[feed->tail];
    const Chunk *chunk = feed->chunk;
    if (chunk) {
        *out = (RowSpan){chunk->words, form->words, (uint32_t)(chunk->word_count / form->words)};
        feed->chunk = chunk->next;
        return true;
    }
    const SpillExtent *extent = &feed->spilled->extents.items[feed->next_extent++];
    TRY(region_reserve(buffer, extent->bytes, 0, err));
    *out = (RowSpan){buffer->data, form->words, (uint32_t)extent->row_count};
    return spill_extent_read(extent, form, buffer->data, err);
}

void group_feed_prefetch(const GroupFeed *feed) {
    enum { LINES = 16 };
    for (size_t line = 0; feed->chunk && line < LINES; line++)
        __builtin_prefetch((const char *)feed->chunk + line * CACHE_LINE_BYTES);
}

void group_feed_free(const GroupFeed *feed) {
    for (uint32_t list = 0; list < list_count(feed); list++)
        if (list_at(feed, list)) partitions_free(list_at(feed, list), feed->partition);
}
