#include "library/packer.h"

#include "base/clock.h"
#include "engine/arrow_column.h"

#define MAX_DELAY_NS (200 * (uint64_t)NS_PER_MS)
#define MIN_USEFUL_ROOM_BYTES (PARCEL_USUAL_BYTES / 16)

enum { BUDGET_SHARE = 16 };

// Pieces of the same field.
typedef struct Pieces {
    ArrowArray *const *items;
    uint32_t count;
} Pieces;

static void drop_parcel(Packer *packer) {
    if (packer->parcel) parcel_release(packer->parcel);
    packer->parcel = NULL;
}

static void destroy(void *context) {
    Packer *packer = context;
    drop_parcel(packer);
    arena_release(&packer->arena);
}

bool packer_init(Packer *packer, const ArrowField *row, const TimeZone *zone, Arena *arena,
                 Error *err) {
    Pool *pool = arena->account->pool;
    *packer =
        (Packer){.row = row, .zone = zone, .max_held_bytes = pool_budget(pool) / BUDGET_SHARE};
    account_init(&packer->account, pool, arena->account);
    arena_init(&packer->arena, &packer->account);
    return arena_defer(arena, destroy, packer, err);
}

// ---- Adding

// The most that the array adds to a parcel's buffers. Another piece may need it to have a bitmap.
static size_t content_bytes(const ArrowField *field, const ArrowArray *array) {
    size_t bytes = divide_up((size_t)array->length, 8);
    for (int64_t buffer = 1; buffer < array->n_buffers; buffer++)
        bytes += arrow_buffer_bytes(field, array, buffer);
    for (uint32_t i = 0; i < field->child_count; i++)
        bytes += content_bytes(&field->children[i], array->children[i]);
    return bytes;
}

// What a parcel needs however few the rows are: the arrays, and the padding of their buffers.
static size_t frame_bytes(const ArrowField *field, const ArrowArray *array) {
    size_t bytes = parcel_array_bytes(array->n_buffers, array->n_children) +
                   (size_t)array->n_buffers * CACHE_LINE_BYTES;
    for (uint32_t i = 0; i < field->child_count; i++)
        bytes += frame_bytes(&field->children[i], array->children[i]);
    return bytes;
}

static bool export_column(Packer *packer, const ArrowField *field, Vector column, uint32_t rows,
                          ArrowArray *out, Error *err) {
    Arena *arena = &packer->arena;
    TRY(values_for_arrow(&column, rows, field->type, packer->zone, arena, err));
    Batch alone = {.columns = &column, .column_count = 1, .row_count = rows};
    return arrow_export(field, &alone, 1, 0, arena, out, err);
}

bool packer_add(Packer *packer, const Batch *batch, Error *err) {
    static const void *no_bitmap[1];
    Arena *arena = &packer->arena;
    uint32_t count = packer->row->child_count;
    ArrowArray *piece = arena_array(arena, count + 1, sizeof *piece, err);
    ArrowArray **columns = (ArrowArray **)arena_array(arena, count, sizeof(ArrowArray *), err);
    TRY(piece && columns);
    *piece = (ArrowArray){.length = batch->row_count,
                          .n_buffers = 1,
                          .n_children = count,
                          .buffers = no_bitmap,
                          .children = columns};
    for (uint32_t i = 0; i < count; i++) {
        columns[i] = piece + 1 + i;
        TRY(export_column(packer, &packer->row->children[i], batch->columns[i], batch->row_count,
                          columns[i], err));
    }
    if (packer_is_empty(packer)) {
        packer->packed_bytes = frame_bytes(packer->row, piece);
        packer->first_piece_ns = clock_now_ns();
    }
    size_t bytes = content_bytes(packer->row, piece);
    packer->packed_bytes += bytes;
    packer->largest_piece_bytes = MAX(packer->largest_piece_bytes, bytes);
    return ARRAY_PUSH(arena, &packer->pieces, piece, err);
}

bool packer_is_full(const Packer *packer) {
    size_t next_bytes = packer->largest_piece_bytes + packer->largest_piece_bytes / 4 + KIB;
    size_t room_bytes = packer->parcel ? parcel_room(packer->parcel) : PARCEL_USUAL_BYTES;
    return packer->packed_bytes + next_bytes > room_bytes ||
           packer->account.used_bytes > packer->max_held_bytes;
}

bool packer_is_late(const Packer *packer) {
    return !packer_is_empty(packer) && clock_now_ns() - packer->first_piece_ns > MAX_DELAY_NS;
}

// ---- Joining

// The target is zeroed from `at` on. A NULL source is all ones.
static void append_bits(uint64_t *target, size_t at, const uint64_t *source, size_t count) {
    for (size_t done = 0; done < count; done += 64, at += 64) {
        size_t bits = MIN(count - done, 64), shift = at % 64;
        uint64_t word = (source ? source[done / 64] : UINT64_MAX) & (UINT64_MAX >> (64 - bits));
        target[at / 64] |= word << shift;
        if (shift + bits > 64) target[at / 64 + 1] |= word >> (64 - shift);
    }
}

static const void *join_bits(Pieces pieces, int buffer, size_t length, Parcel *parcel) {
    size_t bytes = bitmap_words(length) * sizeof(uint64_t), at = 0;
    uint64_t *bits = memset(parcel_take(parcel, bytes), 0, bytes);
    for (uint32_t i = 0; i < pieces.count; at += (size_t)pieces.items[i++]->length)
        append_bits(bits, at, pieces.items[i]->buffers[buffer], (size_t)pieces.items[i]->length);
    return bits;
}

static const void *join_bytes(const ArrowField *field, Pieces pieces, int buffer, Parcel *parcel) {
    size_t bytes = 0;
    for (uint32_t i = 0; i < pieces.count; i++)
        bytes += arrow_buffer_bytes(field, pieces.items[i], buffer);
    char *start = parcel_take(parcel, bytes), *at = start;
    for (uint32_t i = 0; i < pieces.count; i++) {
        bytes = arrow_buffer_bytes(field, pieces.items[i], buffer);
        if (bytes > 0) at = mempcpy(at, pieces.items[i]->buffers[buffer], bytes);
    }
    return start;
}

static bool join_offsets(Pieces pieces, Parcel *parcel, ArrowArray *out, Error *err) {
    uint32_t *at = parcel_take(parcel, ((size_t)out->length + 1) * sizeof *at);
    out->buffers[1] = at;
    size_t base = 0;
    for (uint32_t i = 0; i < pieces.count; i++) {
        const uint32_t *offsets = pieces.items[i]->buffers[1];
        size_t length = (size_t)pieces.items[i]->length;
        for (size_t row = 0; row < length; row++)
            at[row] = (uint32_t)base + offsets[row];
        at += length;
        base += offsets[length];
    }
    *at = (uint32_t)base;
    return base <= INT32_MAX || FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                                     "a batch of rows has more than 2 GiB in one column");
}

static bool join(const ArrowField *field, Pieces pieces, Parcel *parcel, Arena *scratch,
                 ArrowArray *out, Error *err) {
    parcel_array(parcel, 0, pieces.items[0]->n_buffers, field->child_count, out);
    for (uint32_t i = 0; i < pieces.count; i++) {
        out->length += pieces.items[i]->length;
        out->null_count += pieces.items[i]->null_count;
    }
    size_t length = (size_t)out->length;
    ArrowLayout layout = arrow_layout(field);
    if (out->null_count > 0) out->buffers[0] = join_bits(pieces, 0, length, parcel);
    if (layout == LAYOUT_BITS) out->buffers[1] = join_bits(pieces, 1, length, parcel);
    if (layout == LAYOUT_FIXED) out->buffers[1] = join_bytes(field, pieces, 1, parcel);
    if (layout == LAYOUT_BYTES) out->buffers[2] = join_bytes(field, pieces, 2, parcel);
    if (layout == LAYOUT_BYTES || layout == LAYOUT_LIST)
        TRY(join_offsets(pieces, parcel, out, err));
    if (field->child_count == 0) return true;

    ArrowArray **children =
        (ArrowArray **)arena_array(scratch, pieces.count, sizeof(ArrowArray *), err);
    TRY(children);
    for (uint32_t child = 0; child < field->child_count; child++) {
        for (uint32_t i = 0; i < pieces.count; i++)
            children[i] = pieces.items[i]->children[child];
        TRY(join(&field->children[child], (Pieces){children, pieces.count}, parcel, scratch,
                 out->children[child], err));
    }
    return true;
}

bool packer_take(Packer *packer, ArrowArray *out, Error *err) {
    size_t bytes = packer->packed_bytes;
    if (packer->parcel && parcel_room(packer->parcel) < bytes) drop_parcel(packer);
    if (packer->expects_many) bytes = MAX(bytes, PARCEL_USUAL_BYTES / 2);
    if (!packer->parcel) TRY(parcel_new(bytes, &packer->parcel, err));
    Pieces pieces = {packer->pieces.items, packer->pieces.count};
    bool ok = join(packer->row, pieces, packer->parcel, &packer->arena, out, err);
    if (!ok) out->release(out);
    if (parcel_room(packer->parcel) < MIN_USEFUL_ROOM_BYTES) drop_parcel(packer);
    arena_release(&packer->arena);
    memset(&packer->pieces, 0, sizeof packer->pieces);
    packer->packed_bytes = packer->largest_piece_bytes = 0;
    return ok;
}
