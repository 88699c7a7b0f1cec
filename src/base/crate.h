// A crate carries structures to another process. One function describes a structure for both ways:
// each call below writes the field that it is given, or reads into it, so the two cannot drift
// apart. Writing changes no field. Reading checks each length and index before it is used, and
// borrows nothing from the bytes.
//
//     static bool carry_key(Crate *crate, void *item) {
//         SortKey *key = item;
//         ALL_FIELDS(SortKey, key->column, key->descending);
//         return CRATE_NUMBER(crate, key->column) && crate_bool(crate, &key->descending);
//     }
//
// Ownership: `arena` holds what is read, and the writer's notes. Threads: one.
#pragma once

#include "base/array.h"
#include "base/buffer.h"

typedef struct Crate {
    Buffer *out; // NULL while it is being read.
    size_t start;
    const uint8_t *at, *end;
    Arena *arena;
    Error *err;

    uint32_t depth;
    ARRAY(struct SharedObject) shared;
    uint32_t *shared_slots; // A writer's hash table of their numbers.
    uint32_t shared_slot_count;

    // For the layers above, which set those that their structures need.
    const struct ExprSession *session;
    struct UsedSecrets *secrets;
    const struct TableSite *site;
} Crate;

// Appends to `out`: the version of tarn, a checksum, and then whatever is carried until the seal.
Crate crate_begin(Buffer *out, Arena *arena, Error *err);
MUST_USE bool crate_seal(Crate *crate);

// Fails with 55000 if another version of tarn wrote the bytes, and with 22P03 if they are damaged.
// Closing fails if any are left.
MUST_USE bool crate_open(const void *bytes, size_t length, Arena *arena, Crate *out, Error *err);
MUST_USE bool crate_close(const Crate *crate);

static inline bool crate_is_reading(const Crate *crate) {
    return !crate->out;
}

// These fail with 22P03, saying that `what` is wrong. The check does so unless `is_sound`.
void crate_set_error(const Crate *crate, const char *what);
#define CRATE_FAIL(crate, what) (crate_set_error(crate, what), false)
#define CRATE_CHECK(crate, is_sound, what) (LIKELY(is_sound) || CRATE_FAIL(crate, what))

// Stops the build when a struct gains a field, so that its description is not forgotten. It takes
// a value for each field, in their order.
#define ALL_FIELDS(Struct, ...)                                                                    \
    do {                                                                                           \
        _Pragma("GCC diagnostic push");                                                            \
        _Pragma("GCC diagnostic error \"-Wmissing-field-initializers\"");                          \
        (void)sizeof((Struct){__VA_ARGS__});                                                       \
        _Pragma("GCC diagnostic pop");                                                             \
    } while (0)

// ---- Numbers and text

// For integers and enums of any width. Those near zero take one byte.
MUST_USE bool crate_unsigned(Crate *crate, void *field, size_t width, UInt128 limit);
MUST_USE bool crate_signed(Crate *crate, void *field, size_t width);
#define CRATE_NUMBER(crate, field) crate_unsigned(crate, &(field), sizeof(field), ~(UInt128)0)
#define CRATE_BELOW(crate, field, limit) crate_unsigned(crate, &(field), sizeof(field), limit)
#define CRATE_UP_TO(crate, field, last) CRATE_BELOW(crate, field, (UInt128)(last) + 1)
#define CRATE_SIGNED(crate, field) crate_signed(crate, &(field), sizeof(field))

MUST_USE bool crate_bool(Crate *crate, bool *field);

// The bytes as they lie, for floats and hashes.
MUST_USE bool crate_raw(Crate *crate, void *field, size_t bytes);
#define CRATE_RAW(crate, field) crate_raw(crate, &(field), sizeof(field))

// What is read is followed by a NUL.
MUST_USE bool crate_bytes(Crate *crate, const char **bytes, size_t *length);

MUST_USE bool crate_text(Crate *crate, const char **text);
MUST_USE bool crate_text_or_null(Crate *crate, const char **text);

// ---- Structures. `pointer` is the address of a pointer of any type.

// Every item takes at least one byte, which is what bounds a count.
typedef bool CrateItem(Crate *crate, void *item);

// For lists of `const char *` and of `uint32_t`.
CrateItem crate_text_item, crate_u32_item;

// When reading, points it to that many zeroed items.
MUST_USE bool crate_allocate(Crate *crate, void *pointer, uint32_t count, size_t item_bytes);
#define CRATE_ALLOCATE(crate, pointer, count)                                                      \
    crate_allocate(crate, (void *)&(pointer), count, sizeof *(pointer))

// As many items as both sides know of already.
MUST_USE bool crate_items(Crate *crate, void *pointer, uint32_t count, size_t item_bytes,
                          CrateItem *carry);
#define CRATE_ITEMS(crate, pointer, count, carry)                                                  \
    crate_items(crate, (void *)&(pointer), count, sizeof *(pointer), carry)

// An ARRAY with its count.
#define CRATE_LIST(crate, list, carry)                                                             \
    (CRATE_NUMBER(crate, (list).count) && CRATE_ITEMS(crate, (list).items, (list).count, carry))

// Like CRATE_ITEMS, for a pointer that may be NULL, or that may come again with the same count and
// `carry`. The items then travel once, and are shared on the other side too. No cycle can be read.
MUST_USE bool crate_shared(Crate *crate, void *pointer, uint32_t count, size_t item_bytes,
                           CrateItem *carry);
#define CRATE_SHARED(crate, pointer, count, carry)                                                 \
    crate_shared(crate, (void *)&(pointer), count, sizeof *(pointer), carry)

// The same for one object that `carry` makes itself. It is given the address of the pointer.
#define CRATE_SHARED_OBJECT(crate, pointer, carry)                                                 \
    crate_shared(crate, (void *)&(pointer), 1, 0, carry)
