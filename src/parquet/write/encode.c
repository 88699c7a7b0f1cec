#include "parquet/write/encode.h"

#include "parquet/write/physical.h"
#include "parquet/write/thrift_writer.h"

enum { GROUP = 8 }; // Numbers are packed this many at a time, which fills whole bytes.

// A shorter run saves too little to make up for the two headers and the reader's change of pace.
enum { MIN_RUN_BITS = 64 };

enum {
    DELTA_MINIBLOCK = 32,
    DELTA_MINIBLOCKS = 4,
    DELTA_BLOCK = DELTA_MINIBLOCK * DELTA_MINIBLOCKS
};

// Writes `count * bits / 8` bytes, a whole number, and may spoil the eight after them.
static void pack_wide(const uint64_t *numbers, size_t count, unsigned bits, char *out) {
    UInt128 pending = 0;
    unsigned filled = 0;
    for (size_t i = 0; i < count; i++) {
        pending |= (UInt128)numbers[i] << filled;
        filled += bits;
        if (filled < 64) continue;
        memcpy(out, &pending, sizeof(uint64_t));
        out += sizeof(uint64_t);
        pending >>= 64;
        filled -= 64;
    }
    memcpy(out, &pending, sizeof(uint64_t));
}

static inline uint64_t pack_four(const uint32_t *numbers, unsigned bits) {
    uint64_t low = numbers[0] | (uint64_t)numbers[1] << bits;
    uint64_t high = numbers[2] | (uint64_t)numbers[3] << bits;
    return low | high << 2 * bits;
}

// Writes `bits` bytes for each group, and may spoil the 16 after them.
static void pack_groups(const uint32_t *numbers, size_t groups, unsigned bits, char *out) {
    for (; groups > 0; groups--, numbers += GROUP, out += bits) {
        if (bits <= 8) {
            uint64_t word = pack_four(numbers, bits) | pack_four(numbers + 4, bits) << 4 * bits;
            memcpy(out, &word, sizeof word);
        } else if (bits <= 16) {
            UInt128 high = (UInt128)pack_four(numbers + 4, bits) << 4 * bits;
            uint64_t words[] = {pack_four(numbers, bits) | (uint64_t)high, (uint64_t)(high >> 64)};
            memcpy(out, &words[0], sizeof words[0]);
            memcpy(out + sizeof words[0], &words[1], sizeof words[1]);
        } else {
            uint64_t wide[GROUP];
            for (size_t i = 0; i < GROUP; i++)
                wide[i] = numbers[i];
            pack_wide(wide, GROUP, bits, out);
        }
    }
}

// Fills the last group with zeros.
static void pack(const uint32_t *numbers, size_t count, unsigned bits, Buffer *out) {
    size_t bytes = divide_up(count, GROUP) * bits;
    char *room = buffer_room(out, bytes + BUFFER_SLACK_BYTES);
    if (!room) return;
    size_t whole = count / GROUP;
    uint32_t last[GROUP] = {0};
    memcpy(last, numbers + whole * GROUP, count % GROUP * sizeof *last);
    pack_groups(numbers, whole, bits, room);
    pack_groups(last, 1, bits, room + whole * bits);
    out->length += bytes;
}

static void encode_packed(const uint32_t *numbers, size_t count, unsigned bits, Buffer *out) {
    if (count == 0) return;
    buffer_append_varint(out, divide_up(count, GROUP) << 1 | 1);
    pack(numbers, count, bits, out);
}

void encode_run(uint32_t number, size_t count, unsigned bits, Buffer *out) {
    buffer_append_varint(out, count << 1);
    buffer_append(out, &number, divide_up(bits, 8));
}

// Compares two numbers at a time, without a branch that random codes would mispredict.
static inline bool group_repeats(const uint32_t *group, uint32_t number) {
    uint64_t pair = number | (uint64_t)number << 32;
    return ((load_u64(group) ^ pair) | (load_u64(group + 2) ^ pair) | (load_u64(group + 4) ^ pair) |
            (load_u64(group + 6) ^ pair)) == 0;
}

void encode_hybrid(const uint32_t *numbers, size_t count, unsigned bits, Buffer *out) {
    size_t written = 0;
    // A run can only start after a whole number of groups.
    for (size_t at = 0; at + GROUP <= count;) {
        uint32_t number = numbers[at];
        size_t end = at;
        while (end + GROUP <= count && group_repeats(numbers + end, number))
            end += GROUP;
        if ((end - at) * bits < MIN_RUN_BITS) {
            at = MAX(end, at + GROUP);
            continue;
        }
        while (end < count && numbers[end] == number)
            end++;
        encode_packed(numbers + written, at - written, bits, out);
        encode_run(number, end - at, bits, out);
        written = at = end;
    }
    encode_packed(numbers + written, count - written, bits, out);
}

// `deltas` is a whole block, of which `count` are in use.
static void encode_delta_block(uint64_t *deltas, size_t count, Buffer *out) {
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < count; i++)
        least = MIN(least, (int64_t)deltas[i]);
    uint64_t used_bits[DELTA_MINIBLOCKS] = {0};
    for (size_t i = 0; i < DELTA_BLOCK; i++) {
        deltas[i] = i < count ? deltas[i] - (uint64_t)least : 0;
        used_bits[i / DELTA_MINIBLOCK] |= deltas[i];
    }
    buffer_append_zigzag(out, least);
    for (size_t part = 0; part < DELTA_MINIBLOCKS; part++)
        buffer_append_char(out, (char)bit_width(used_bits[part]));
    for (size_t part = 0; part < DELTA_MINIBLOCKS; part++) {
        unsigned bits = bit_width(used_bits[part]);
        size_t bytes = DELTA_MINIBLOCK * bits / 8;
        char *room = buffer_room(out, bytes + sizeof(uint64_t));
        if (!room) return;
        pack_wide(deltas + part * DELTA_MINIBLOCK, DELTA_MINIBLOCK, bits, room);
        out->length += bytes;
    }
}

// Encodes the integers that stored values of `width` begin with, which for Strings are their
// lengths. Differences wrap around in the integers' own width.
static void encode_delta(const char *stored, size_t width, size_t count, Buffer *out) {
    bool is_wide = width == sizeof(uint64_t);
    buffer_append_varint(out, DELTA_BLOCK);
    buffer_append_varint(out, DELTA_MINIBLOCKS);
    buffer_append_varint(out, count);
    int64_t first = 0;
    if (count > 0) first = is_wide ? (int64_t)load_u64(stored) : (int32_t)load_u32(stored);
    buffer_append_zigzag(out, first);
    for (size_t done = 1; done < count; done += DELTA_BLOCK) {
        uint64_t deltas[DELTA_BLOCK];
        size_t taken = MIN(count - done, (size_t)DELTA_BLOCK);
        for (size_t i = 0; i < taken; i++, stored += width)
            deltas[i] = is_wide ? load_u64(stored + width) - load_u64(stored)
                                : (uint64_t)(int32_t)(load_u32(stored + width) - load_u32(stored));
        encode_delta_block(deltas, taken, out);
    }
}

// `out` has buffer slack. Returns its new end.
static char *copy_strings(const String *strings, size_t count, bool with_lengths, char *out) {
    for (const String *string = strings; string < strings + count; string++) {
        if (with_lengths) {
            memcpy(out, &string->length, sizeof string->length);
            out += sizeof string->length;
        }
        if (string_is_inline(string))
            memcpy(out, string->inline_text, STRING_INLINE_BYTES);
        else
            long_text_copy(out, string->pointer, string->length);
        out += string->length;
    }
    return out;
}

static void split_bytes(const char *values, size_t width, size_t count, char *out) {
    for (size_t byte = 0; byte < width; byte++, out += count)
        for (size_t i = 0; i < count; i++)
            out[i] = values[i * width + byte];
}

ParquetEncoding encoding_for(const LayoutNode *leaf, const ParquetWriteOptions *options) {
    if (!options->uses_newer_encodings) return PARQUET_PLAIN;
    switch (leaf->physical) {
    case PHYSICAL_INT32:
    case PHYSICAL_INT64: return PARQUET_DELTA_BINARY_PACKED;
    case PHYSICAL_FLOAT:
    case PHYSICAL_DOUBLE: return PARQUET_BYTE_STREAM_SPLIT;
    case PHYSICAL_BYTE_ARRAY: return PARQUET_DELTA_LENGTH_BYTE_ARRAY;
    default: return PARQUET_PLAIN;
    }
}

void encode_values(ParquetEncoding encoding, const LayoutNode *leaf, const void *stored,
                   size_t count, size_t plain_bytes, Buffer *out) {
    size_t width = stored_width(leaf);
    if (leaf->physical == PHYSICAL_BOOLEAN) {
        pack(stored, count, 1, out);
        return;
    }
    if (encoding == PARQUET_DELTA_BINARY_PACKED || encoding == PARQUET_DELTA_LENGTH_BYTE_ARRAY)
        encode_delta(stored, width, count, out);
    if (encoding == PARQUET_DELTA_BINARY_PACKED) return;
    char *room = buffer_room(out, plain_bytes + BUFFER_SLACK_BYTES);
    if (!room) return;
    if (stored_as_string(leaf)) {
        bool with_lengths = encoding == PARQUET_PLAIN && leaf->physical == PHYSICAL_BYTE_ARRAY;
        out->length += (size_t)(copy_strings(stored, count, with_lengths, room) - room);
        return;
    }
    if (encoding == PARQUET_BYTE_STREAM_SPLIT)
        split_bytes(stored, width, count, room);
    else
        memcpy(room, stored, plain_bytes);
    out->length += plain_bytes;
}
