// The hash table behind a KeyTable's guesses.
#include "text/json/keys.h"

static uint32_t *find_slot(const KeyTable *keys, TextCursor text) {
    size_t mask = ((size_t)1 << keys->slot_bits) - 1;
    size_t at =
        hash_bytes(text.at, cursor_left(&text), hash_process_seed) >> (64 - keys->slot_bits);
    while (keys->slots[at] && !cursor_equal(key_text(&keys->list.items[keys->slots[at] - 1]), text))
        at = (at + 1) & mask;
    return &keys->slots[at];
}

uint32_t keys_find(const KeyTable *keys, TextCursor text) {
    return keys->slots ? *find_slot(keys, text) - 1 : NO_KEY;
}

static bool is_written_as_is(TextCursor text, TextEncoding encoding) {
    for (const char *at = text.at; encoding > ENCODING_UTF8 && at < text.end; at++)
        if ((uint8_t)*at >= 0x80) return false;
    return json_find_special(text.at, text.end) == text.end;
}

static void set_pattern(Key *key) {
    char quoted[sizeof key->words + 2] = "\"";
    size_t length = MIN(key->length, sizeof key->words);
    memcpy(quoted + 1, key->text, length);
    quoted[length + 1] = '"';
    memcpy(key->words, quoted, sizeof key->words);
    memset(key->masks, 0xFF, MIN(length + 2, sizeof key->masks));
}

static bool grow_slots(KeyTable *keys, Arena *arena, Error *err) {
    uint32_t bits = MAX(keys->slot_bits + 1, 3);
    uint32_t *slots = arena_array(arena, (size_t)1 << bits, sizeof *slots, err);
    TRY(slots);
    keys->slots = slots;
    keys->slot_bits = bits;
    for (uint32_t i = 0; i < keys->list.count; i++)
        *find_slot(keys, key_text(&keys->list.items[i])) = i + 1;
    return true;
}

bool keys_add(KeyTable *keys, TextCursor text, TextEncoding encoding, Arena *arena, Error *err) {
    if (cursor_left(&text) > STRING_MAX_BYTES)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "a JSON key is too long");
    if (2 * (size_t)keys->list.count >= ((size_t)1 << keys->slot_bits) - 1)
        TRY(grow_slots(keys, arena, err));
    Key key = {.words = {1, 1},
               .text = arena_text(arena, text.at, cursor_left(&text), err),
               .length = (uint32_t)cursor_left(&text),
               .successor = keys->list.count + 1};
    TRY(key.text);
    if (is_written_as_is(text, encoding)) set_pattern(&key);
    TRY(ARRAY_PUSH(arena, &keys->list, key, err));
    *find_slot(keys, text) = keys->list.count;
    return true;
}
