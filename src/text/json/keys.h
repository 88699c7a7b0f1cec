// Numbers the keys of the objects at one place in a file. Such objects mostly list their keys in
// one order, so the table first tries the key that followed last time, right on the file's bytes.
// Ownership: the arena given to keys_add. Threads: one at a time, but any for keys_find.
#pragma once

#include "base/array.h"
#include "text/json/scanner.h"

#define NO_KEY UINT32_MAX

typedef struct Key {
    // The first bytes of the key as a file would have it, with both quotes. No bytes match these if
    // the key needs escapes.
    uint64_t words[2], masks[2];
    const char *text; // Ends with a NUL.
    uint32_t length;
    uint32_t successor;
} Key;

// A zeroed table is empty.
typedef struct KeyTable {
    ARRAY(Key) list;
    uint32_t first;  // The key that came first last time.
    uint32_t *slots; // Each is a key's number plus one, or 0.
    uint32_t slot_bits;
} KeyTable;

uint32_t keys_find(const KeyTable *keys, TextCursor text);

// The key is new, and gets the next number. `encoding` is that of the file.
MUST_USE bool keys_add(KeyTable *keys, TextCursor text, TextEncoding encoding, Arena *arena,
                       Error *err);

static inline TextCursor key_text(const Key *key) {
    return (TextCursor){key->text, key->text + key->length};
}

static inline ALWAYS_INLINE bool key_is_at(const Key *key, const char *at, const char *end) {
    if (((load_u64(at) & key->masks[0]) ^ key->words[0]) |
        ((load_u64(at + 8) & key->masks[1]) ^ key->words[1]))
        return false;
    if (key->length + 2 <= sizeof key->words) return true;
    return end - at > key->length + 1 && at[key->length + 1] == '"' &&
           long_text_equal(at + 1, key->text, key->length);
}

// Goes from a key to its value. `*number` comes as that of the object's previous key, or NO_KEY. It
// leaves as this key's, or as NO_KEY with `*text` set if the table lacks it.
static inline ALWAYS_INLINE const char *keys_scan(KeyTable *keys, Scanner *scanner, const char *at,
                                                  uint32_t *number, TextCursor *text) {
    uint32_t *guess = *number == NO_KEY ? &keys->first : &keys->list.items[*number].successor;
    if (LIKELY(*guess < keys->list.count &&
               key_is_at(&keys->list.items[*guess], at, scanner->end))) {
        *number = *guess;
        return scan_colon(scanner, at + keys->list.items[*guess].length + 2);
    }
    at = scan_key(scanner, at, text);
    if (at) *number = *guess = keys_find(keys, *text);
    return at;
}
