#include "lake/roaring.h"

#include <inttypes.h>
#include <libdeflate.h>

#include "base/big_endian.h"
#include "base/bitmap.h"

enum {
    COOKIE_WITHOUT_RUNS = 12346,
    COOKIE_WITH_RUNS = 12347,
    MIN_CONTAINERS_WITH_OFFSETS = 4, // Where there are runs. Otherwise there are always offsets.
    MAX_ARRAY_COUNT = 4096,
    CONTAINER_BITS = 65536,
    MAGIC_PORTABLE = 1681511377,
    MAGIC_SIZED = 1681511376,
};

// The numbers that share all but their low 16 bits.
typedef struct Container {
    uint64_t base;
    uint32_t count;
    RowBits *out;
    Error *err;
} Container;

static bool take(Bytes *bytes, uint64_t length, Bytes *out, Error *err) {
    return bytes_take(bytes, length, out) || DAMAGED(err, "its bitmap is cut short");
}

static uint32_t u16_at(Bytes bytes, size_t index) {
    return bytes.at[2 * index] | (uint32_t)bytes.at[2 * index + 1] << 8;
}

static bool check_number(const Container *container, uint32_t low) {
    uint64_t row = container->base + low;
    return row < container->out->rows ||
           DAMAGED(container->err, "it deletes row %" PRIu64 " of a file with %" PRIu64 " rows",
                   row, container->out->rows);
}

static bool read_array(const Container *container, Bytes *bytes) {
    Bytes numbers;
    TRY(take(bytes, container->count * sizeof(uint16_t), &numbers, container->err));
    for (uint32_t i = 0; i < container->count; i++) {
        TRY(check_number(container, u16_at(numbers, i)));
        bitmap_set(container->out->bitmap, container->base + u16_at(numbers, i));
    }
    return true;
}

static bool read_bits(const Container *container, Bytes *bytes) {
    Bytes words;
    TRY(take(bytes, CONTAINER_BITS / 8, &words, container->err));
    for (uint32_t i = 0; i < CONTAINER_BITS / 64; i++) {
        uint64_t word = load_u64(words.at + i * sizeof word);
        if (word == 0) continue;
        TRY(check_number(container, 64 * i + 63 - (uint32_t)__builtin_clzll(word)));
        container->out->bitmap[container->base / 64 + i] |= word;
    }
    return true;
}

static bool read_runs(const Container *container, Bytes *bytes) {
    Bytes count, runs;
    TRY(take(bytes, sizeof(uint16_t), &count, container->err));
    TRY(take(bytes, u16_at(count, 0) * sizeof(uint32_t), &runs, container->err));
    uint32_t next = 0;
    for (size_t i = 0; i < u16_at(count, 0); i++) {
        uint32_t first = u16_at(runs, 2 * i);
        uint32_t last = first + u16_at(runs, 2 * i + 1);
        if (first < next || last >= CONTAINER_BITS)
            return DAMAGED(container->err, "its bitmap has a run that is out of place");
        TRY(check_number(container, last));
        for (next = first; next <= last;) {
            uint32_t length = MIN(64 - next % 64, last + 1 - next);
            container->out->bitmap[(container->base + next) / 64] |=
                UINT64_MAX >> (64 - length) << (next % 64);
            next += length;
        }
    }
    return true;
}

// Takes one 32-bit bitmap from `bytes`. `high` is the upper half of its numbers.
static bool read_bitmap_32(Bytes *bytes, uint32_t high, RowBits *out, Error *err) {
    Bytes cookie, field, headers;
    Bytes run_flags = {0};
    TRY(take(bytes, sizeof(uint32_t), &cookie, err));
    bool has_runs = u16_at(cookie, 0) == COOKIE_WITH_RUNS;
    uint64_t count = u16_at(cookie, 1) + 1;
    if (has_runs) {
        TRY(take(bytes, divide_up(count, 8), &run_flags, err));
    } else {
        if (load_u32(cookie.at) != COOKIE_WITHOUT_RUNS)
            return DAMAGED(err, "it is not a Roaring bitmap");
        TRY(take(bytes, sizeof(uint32_t), &field, err));
        count = load_u32(field.at);
    }
    TRY(take(bytes, count * sizeof(uint32_t), &headers, err));
    if (!has_runs || count >= MIN_CONTAINERS_WITH_OFFSETS)
        TRY(take(bytes, count * sizeof(uint32_t), &field, err));
    for (size_t i = 0; i < count; i++) {
        Container container = {(uint64_t)high << 32 | u16_at(headers, 2 * i) << 16,
                               u16_at(headers, 2 * i + 1) + 1, out, err};
        if (has_runs && run_flags.at[i / 8] >> (i % 8) & 1)
            TRY(read_runs(&container, bytes));
        else
            TRY((container.count <= MAX_ARRAY_COUNT ? read_array : read_bits)(&container, bytes));
        out->count += container.count;
    }
    return true;
}

// Takes a 64-bit bitmap: a count, and that many pairs of an upper half and a 32-bit bitmap.
static bool read_bitmap_64(Bytes *bytes, RowBits *out, Error *err) {
    Bytes count, high;
    TRY(take(bytes, sizeof(uint64_t), &count, err));
    for (uint64_t left = load_u64(count.at); left > 0; left--) {
        TRY(take(bytes, sizeof(uint32_t), &high, err));
        TRY(read_bitmap_32(bytes, load_u32(high.at), out, err));
    }
    return true;
}

// Each bitmap's place is the upper half of its numbers.
static bool read_sized(Bytes *bytes, RowBits *out, Error *err) {
    Bytes count, size, bitmap;
    TRY(take(bytes, sizeof(uint32_t), &count, err));
    for (uint32_t high = 0; high < load_be32(count.at); high++) {
        TRY(take(bytes, sizeof(uint32_t), &size, err));
        TRY(take(bytes, load_be32(size.at), &bitmap, err));
        TRY(read_bitmap_32(&bitmap, high, out, err));
    }
    return true;
}

bool deletion_vector_read(Bytes vector, RowBits *out, Error *err) {
    Bytes magic;
    TRY(take(&vector, sizeof(uint32_t), &magic, err));
    if (load_u32(magic.at) == MAGIC_PORTABLE) return read_bitmap_64(&vector, out, err);
    if (load_be32(magic.at) == MAGIC_SIZED) return read_sized(&vector, out, err);
    return DAMAGED(err, "it is not a deletion vector");
}

bool deletion_vector_read_framed(Bytes framed, RowBits *out, Error *err) {
    Bytes length, vector, checksum;
    TRY(take(&framed, sizeof(uint32_t), &length, err));
    TRY(take(&framed, load_be32(length.at), &vector, err));
    TRY(take(&framed, sizeof(uint32_t), &checksum, err));
    if (libdeflate_crc32(0, vector.at, bytes_left(vector)) != load_be32(checksum.at))
        return DAMAGED(err, "its checksum does not match");
    return deletion_vector_read(vector, out, err);
}
