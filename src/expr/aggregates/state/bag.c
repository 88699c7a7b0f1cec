#include "expr/aggregates/state/bag.h"

#include "expr/aggregates/state/held.h"

enum { FIRST_BLOCK_WORDS = 6, MAX_BLOCK_WORDS = 4096 };

bool bag_grow(Bag *bag, uint32_t item_words, Arena *heap, Error *err) {
    size_t words =
        bag->newest ? MIN((size_t)bag->capacity * 2, MAX_BLOCK_WORDS) : FIRST_BLOCK_WORDS;
    words = round_up(words, item_words);
    BagBlock *block = arena_alloc(heap, sizeof *block + words * sizeof(uint64_t), err);
    TRY(block);
    block->older = *bag;
    *bag = (Bag){.newest = block, .capacity = (uint32_t)words};
    return true;
}

bool bag_add_words(Bag *bag, const uint64_t *words, size_t count, Arena *heap, Error *err) {
    while (count > 0) {
        if (bag->used == bag->capacity) TRY(bag_grow(bag, 1, heap, err));
        assert(bag->newest);
        size_t taken = MIN(count, bag->capacity - bag->used);
        memcpy(bag->newest->words + bag->used, words, taken * sizeof *words);
        bag->used += (uint32_t)taken;
        words += taken;
        count -= taken;
    }
    return true;
}

size_t bag_word_count(Bag bag) {
    size_t count = 0;
    for (; bag.newest; bag = bag.newest->older)
        count += bag.used;
    return count;
}

void bag_copy(Bag bag, size_t count, void *out) {
    for (; bag.newest; bag = bag.newest->older) {
        count -= bag.used;
        memcpy((char *)out + count * sizeof(uint64_t), bag.newest->words,
               bag.used * sizeof(uint64_t));
    }
}

bool bag_merge(const AggregateCall *call, const AggregateInput *input, States from, Error *err) {
    UNUSED(call), UNUSED(err);
    for (size_t i = 0; i < input->count; i++) {
        Bag *into = input_state(input, i);
        Bag later = *(const Bag *)state_at(from, i);
        Bag *end = &later;
        while (end->newest)
            end = &end->newest->older;
        *end = *into;
        *into = later;
    }
    return true;
}

// The saved block's header says how many words it has.
void bag_save(Bag bag, const BagItem *shape, Buffer *out) {
    size_t count = bag_word_count(bag);
    if (count == 0) return;
    Bag header = {.used = (uint32_t)count};
    buffer_append(out, &header, sizeof header);
    char *room = buffer_room(out, count * sizeof(uint64_t));
    if (!room) return;
    bag_copy(bag, count, room);
    size_t first = out->length;
    out->length += count * sizeof(uint64_t);
    for (size_t at = 0; shape->string_count > 0 && at < count; at += shape->words) {
        for (uint32_t i = 0; i < shape->string_count; i++) {
            String string;
            size_t offset = first + (at + shape->strings[i]) * sizeof(uint64_t);
            memcpy(&string, out->data + offset, sizeof string);
            string_save(&string, out);
        }
    }
}

static const String *item_string(const BagItem *shape, const uint64_t *item, uint32_t index) {
    return (const String *)(item + shape->strings[index]);
}

void bag_save_part(Bag *bag, const BagItem *shape, size_t bytes, Buffer *out) {
    if (!bag->newest) return;
    size_t start = out->length, item_bytes = shape->words * sizeof(uint64_t);
    Bag header = {0}, again = *bag;
    buffer_append(out, &header, sizeof header);
    for (size_t taken = 0; bag->newest && taken < bytes; taken += item_bytes) {
        const uint64_t *item = bag_take(bag, shape->words);
        buffer_append(out, item, item_bytes);
        header.used += shape->words;
        for (uint32_t i = 0; i < shape->string_count; i++)
            taken += item_string(shape, item, i)->length;
    }
    if (!out->failed) memcpy(out->data + start, &header, sizeof header);
    for (size_t at = 0; shape->string_count > 0 && at < header.used; at += shape->words) {
        const uint64_t *item = bag_take(&again, shape->words);
        for (uint32_t i = 0; i < shape->string_count; i++)
            string_save(item_string(shape, item, i), out);
    }
}

void bag_restore(Bag *bag, const BagItem *shape, char *saved) {
    BagBlock *block = (BagBlock *)saved;
    uint32_t count = block->older.used;
    block->older = (Bag){0};
    *bag = (Bag){.newest = block, .used = count, .capacity = count};
    char *text = (char *)(block->words + count);
    for (size_t at = 0; shape->string_count > 0 && at < count; at += shape->words)
        for (uint32_t i = 0; i < shape->string_count; i++)
            string_restore((String *)(block->words + at + shape->strings[i]), &text);
}
