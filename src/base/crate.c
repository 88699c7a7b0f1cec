// A crate starts with a mark and the version of tarn, whose layout no later version may change.
// Then come a checksum of the rest, and the fields with no names or tags.
#include "base/crate.h"

#include <xxhash.h>

#include "base/hash.h"

// The number tells apart builds between two releases. Raise it when a description changes.
static const char own_version[] = TARN_VERSION " (format 3)";
static const char mark[] = "tarn\x1A";

// Far beyond the highest expression within the highest plan, and well within a thread's stack.
enum { MAX_DEPTH = 10000 };

enum { MAX_VERSION_BYTES = 64, MIN_SHARED_SLOTS = 64 };

// How a shared pointer is written. An object that has come before is its number plus the last.
enum { SHARED_NULL, SHARED_NEW, SHARED_AGAIN };

typedef struct SharedObject {
    const void *items;
    uint32_t count;
    CrateItem *carry;
} SharedObject;

void crate_set_error(const Crate *crate, const char *what) {
    if (crate_is_reading(crate))
        error_set(crate->err, 0, SQLSTATE_INVALID_BINARY_REPRESENTATION,
                  "the message from another tarn process is damaged: %s is wrong", what);
    else
        error_set(crate->err, 0, SQLSTATE_INTERNAL_ERROR, "cannot send a plan: %s is wrong", what);
}

static size_t bytes_left(const Crate *crate) {
    return (size_t)(crate->end - crate->at);
}

// ---- The envelope

Crate crate_begin(Buffer *out, Arena *arena, Error *err) {
    buffer_append_text(out, mark);
    buffer_append(out, own_version, sizeof own_version);
    buffer_append(out, &(uint64_t){0}, sizeof(uint64_t));
    return (Crate){.out = out, .start = out->length, .arena = arena, .err = err};
}

bool crate_seal(Crate *crate) {
    TRY(buffer_check(crate->out, crate->err));
    char *contents = crate->out->data + crate->start;
    uint64_t checksum = XXH3_64bits(contents, crate->out->length - crate->start);
    memcpy(contents - sizeof checksum, &checksum, sizeof checksum);
    return true;
}

static bool check_version(Crate *crate) {
    TRY(CRATE_CHECK(crate,
                    bytes_left(crate) > strlen(mark) && memcmp(crate->at, mark, strlen(mark)) == 0,
                    "its start"));
    crate->at += strlen(mark);
    const char *version = (const char *)crate->at;
    TRY(CRATE_CHECK(crate, memchr(version, '\0', MIN(bytes_left(crate), MAX_VERSION_BYTES)),
                    "its version"));
    crate->at += strlen(version) + 1;
    if (strcmp(version, own_version) == 0) return true;
    error_set(crate->err, 0, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
              "this process has tarn %s, but the sender has tarn %s", own_version, version);
    error_hint(crate->err, "Install the same version of tarn on every machine.");
    return false;
}

bool crate_open(const void *bytes, size_t length, Arena *arena, Crate *out, Error *err) {
    const uint8_t *first = length > 0 ? bytes : (const void *)"";
    *out = (Crate){.at = first, .end = first + length, .arena = arena, .err = err};
    uint64_t checksum = 0;
    TRY(check_version(out) && CRATE_RAW(out, checksum));
    return CRATE_CHECK(out, checksum == XXH3_64bits(out->at, bytes_left(out)), "its checksum");
}

bool crate_close(const Crate *crate) {
    return CRATE_CHECK(crate, bytes_left(crate) == 0, "its length");
}

// ---- Numbers and text

bool crate_raw(Crate *crate, void *field, size_t bytes) {
    if (!crate_is_reading(crate)) {
        buffer_append(crate->out, field, bytes);
        return true;
    }
    TRY(CRATE_CHECK(crate, bytes <= bytes_left(crate), "its length"));
    memcpy(field, crate->at, bytes);
    crate->at += bytes;
    return true;
}

// Seven bits in each byte, the lowest first. The top bit says that more follow.
static bool carry_varint(Crate *crate, UInt128 *number) {
    if (!crate_is_reading(crate)) {
        UInt128 rest = *number;
        for (; rest >= 0x80; rest >>= 7)
            buffer_append_char(crate->out, (char)(rest | 0x80));
        buffer_append_char(crate->out, (char)rest);
        return true;
    }
    *number = 0;
    for (unsigned shift = 0; shift < 8 * sizeof *number && bytes_left(crate) > 0; shift += 7) {
        uint8_t byte = *crate->at++;
        *number |= (UInt128)(byte & 0x7F) << shift;
        if (byte < 0x80) return true;
    }
    return CRATE_FAIL(crate, "a number");
}

static bool fits(UInt128 number, size_t width) {
    return width == sizeof number || number >> (8 * width) == 0;
}

bool crate_unsigned(Crate *crate, void *field, size_t width, UInt128 limit) {
    UInt128 number = 0;
    if (!crate_is_reading(crate)) memcpy(&number, field, width);
    TRY(carry_varint(crate, &number));
    TRY(CRATE_CHECK(crate, number < limit && fits(number, width), "a number"));
    if (crate_is_reading(crate)) memcpy(field, &number, width);
    return true;
}

// The sign goes into the lowest bit.
bool crate_signed(Crate *crate, void *field, size_t width) {
    UInt128 folded = 0;
    if (!crate_is_reading(crate)) {
        bool is_negative = ((const int8_t *)field)[width - 1] < 0;
        UInt128 number = is_negative ? ~(UInt128)0 : 0;
        memcpy(&number, field, width);
        folded = (is_negative ? ~number : number) << 1 | is_negative;
    }
    TRY(carry_varint(crate, &folded) && CRATE_CHECK(crate, fits(folded, width), "a number"));
    UInt128 number = folded & 1 ? ~(folded >> 1) : folded >> 1;
    if (crate_is_reading(crate)) memcpy(field, &number, width);
    return true;
}

bool crate_bool(Crate *crate, bool *field) {
    return CRATE_UP_TO(crate, *field, true);
}

bool crate_bytes(Crate *crate, const char **bytes, size_t *length) {
    TRY(CRATE_NUMBER(crate, *length));
    if (!crate_is_reading(crate)) return crate_raw(crate, (void *)*bytes, *length);
    TRY(CRATE_CHECK(crate, *length <= bytes_left(crate), "a length"));
    TRY(*bytes = arena_text(crate->arena, (const char *)crate->at, *length, crate->err));
    crate->at += *length;
    return true;
}

bool crate_text(Crate *crate, const char **text) {
    const char *own = crate_is_reading(crate) ? "" : *text;
    size_t length = strlen(own);
    TRY(crate_bytes(crate, &own, &length) && CRATE_CHECK(crate, strlen(own) == length, "a name"));
    if (crate_is_reading(crate)) *text = own;
    return true;
}

bool crate_text_or_null(Crate *crate, const char **text) {
    bool is_given = !crate_is_reading(crate) && *text;
    TRY(crate_bool(crate, &is_given));
    if (crate_is_reading(crate)) *text = NULL;
    return !is_given || crate_text(crate, text);
}

bool crate_text_item(Crate *crate, void *item) {
    return crate_text(crate, (const char **)item);
}

bool crate_u32_item(Crate *crate, void *item) {
    return CRATE_NUMBER(crate, *(uint32_t *)item);
}

// ---- Structures

bool crate_allocate(Crate *crate, void *pointer, uint32_t count, size_t item_bytes) {
    if (!crate_is_reading(crate)) return true;
    TRY(CRATE_CHECK(crate, count <= bytes_left(crate) + 1, "a count"));
    return (*(void **)pointer = arena_array(crate->arena, count, item_bytes, crate->err)) != NULL;
}

static bool carry_nested(Crate *crate, void *item, CrateItem *carry) {
    if (crate->depth == MAX_DEPTH)
        return FAIL(crate->err, SQLSTATE_STATEMENT_TOO_COMPLEX,
                    "the plan is too deeply nested to be sent");
    crate->depth++;
    TRY(carry(crate, item));
    crate->depth--;
    return true;
}

bool crate_items(Crate *crate, void *pointer, uint32_t count, size_t item_bytes, CrateItem *carry) {
    TRY(crate_allocate(crate, pointer, count, item_bytes));
    for (uint32_t i = 0; i < count; i++)
        TRY(carry_nested(crate, *(char **)pointer + i * item_bytes, carry));
    return true;
}

static bool is_same_kind(SharedObject a, SharedObject b) {
    return a.count == b.count && a.carry == b.carry;
}

// The slot that has the object's number, counted from 1, or the empty one where that belongs.
static uint32_t *find_slot(const Crate *crate, SharedObject object) {
    uint32_t mask = crate->shared_slot_count - 1;
    for (uint32_t at = hash_word((uintptr_t)object.items) >> 32;; at++) {
        uint32_t *slot = &crate->shared_slots[at & mask];
        if (*slot == 0) return slot;
        SharedObject held = crate->shared.items[*slot - 1];
        if (held.items == object.items && is_same_kind(held, object)) return slot;
    }
}

// An object gets its number only once it is complete, so nothing within it can refer to it.
static bool remember(Crate *crate, SharedObject object) {
    TRY(ARRAY_PUSH(crate->arena, &crate->shared, object, crate->err));
    if (crate_is_reading(crate)) return true;
    uint32_t count = crate->shared.count, first_unplaced = count - 1;
    if (count > crate->shared_slot_count / 2) {
        crate->shared_slot_count = MAX(2 * crate->shared_slot_count, MIN_SHARED_SLOTS);
        TRY(crate->shared_slots =
                arena_array(crate->arena, crate->shared_slot_count, sizeof(uint32_t), crate->err));
        first_unplaced = 0;
    }
    for (uint32_t i = first_unplaced; i < count; i++)
        *find_slot(crate, crate->shared.items[i]) = i + 1;
    return true;
}

static uint32_t choose_code(const Crate *crate, SharedObject object) {
    if (!object.items) return SHARED_NULL;
    uint32_t number = crate->shared.count > 0 ? *find_slot(crate, object) : 0;
    return number > 0 ? SHARED_AGAIN + number - 1 : SHARED_NEW;
}

bool crate_shared(Crate *crate, void *pointer, uint32_t count, size_t item_bytes,
                  CrateItem *carry) {
    const void **items = (const void **)pointer;
    bool is_reading = crate_is_reading(crate);
    SharedObject object = {is_reading ? NULL : *items, count, carry};
    uint32_t code = choose_code(crate, object);
    TRY(CRATE_BELOW(crate, code, SHARED_AGAIN + crate->shared.count));
    if (code == SHARED_NEW) {
        TRY(item_bytes > 0 ? crate_items(crate, pointer, count, item_bytes, carry)
                           : carry_nested(crate, pointer, carry));
        object.items = *items;
        return remember(crate, object);
    }
    if (!is_reading) return true;
    SharedObject known = code == SHARED_NULL ? object : crate->shared.items[code - SHARED_AGAIN];
    *items = known.items;
    return CRATE_CHECK(crate, is_same_kind(known, object), "a reference");
}
