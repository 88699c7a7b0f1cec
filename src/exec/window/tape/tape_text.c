#include "exec/window/tape/tape_text.h"

// No address of a process has this bit.
#define IS_IN_FILE ((uint64_t)1 << 63)

// Short texts are joined into writes of this size.
#define WRITE_BYTES (128 * KIB)

// Texts are read together if no more than this lies between them.
enum { MAX_GAP_BYTES = 256 };

static bool write_text(const TapeStore *store, String *strings, uint32_t count, uint64_t offset,
                       Arena *scratch, Error *err) {
    char *joined = arena_bytes(scratch, WRITE_BYTES, err);
    TRY(joined);
    size_t held = 0; // They go just before `offset`.
    for (String *string = strings; string < strings + count; string++) {
        if (string_is_inline(string)) continue;
        if (held + string->length > WRITE_BYTES) {
            TRY(spill_file_write(store->file, offset - held, joined, held, err));
            held = 0;
        }
        if (string->length > WRITE_BYTES) {
            TRY(spill_file_write(store->file, offset, string->pointer, string->length, err));
        } else {
            memcpy(joined + held, string->pointer, string->length);
            held += string->length;
        }
        string->words[1] = offset | IS_IN_FILE;
        offset += string->length;
    }
    return spill_file_write(store->file, offset - held, joined, held, err);
}

bool tape_text_keep(TapeStore *store, String *strings, uint32_t count, Arena *heap, Arena *scratch,
                    Error *err) {
    size_t bytes = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!string_is_inline(&strings[i])) bytes += strings[i].length;
    if (bytes == 0) return true;
    if (tape_store_has_room(store, bytes)) {
        for (uint32_t i = 0; i < count; i++)
            TRY(string_keep(&strings[i], heap, err));
        return true;
    }
    store->has_text = true;
    uint64_t offset;
    return tape_store_reserve(store, bytes, heap, &offset, err) &&
           write_text(store, strings, count, offset, scratch, err);
}

static bool is_in_file(const String *string) {
    return !string_is_inline(string) && (string->words[1] & IS_IN_FILE);
}

static uint64_t offset_of(const String *string) {
    return string->words[1] & ~IS_IN_FILE;
}

// Loads the first string, and as many more as lie within or just after the text before them.
static bool load_neighbours(const TapeStore *store, String *strings, uint32_t count, Arena *scratch,
                            Error *err) {
    uint64_t start = offset_of(strings);
    uint64_t end = start;
    uint32_t taken = 0;
    for (; taken < count; taken++) {
        const String *string = &strings[taken];
        if (!is_in_file(string)) continue;
        if (offset_of(string) < start || offset_of(string) > end + MAX_GAP_BYTES) break;
        end = MAX(end, offset_of(string) + string->length);
    }
    char *text = arena_buffer(scratch, end - start, 1, err);
    TRY(text && spill_file_read(store->file, start, end - start, text, err));
    for (uint32_t i = 0; i < taken; i++)
        if (is_in_file(&strings[i])) strings[i].pointer = text + (offset_of(&strings[i]) - start);
    return true;
}

bool tape_text_load(const TapeStore *store, String *strings, uint32_t count, Arena *scratch,
                    Error *err) {
    for (uint32_t i = 0; i < count; i++)
        if (is_in_file(&strings[i]))
            TRY(load_neighbours(store, strings + i, count - i, scratch, err));
    return true;
}
