#include "parquet/levels.h"

#include "base/bitmap.h"
#include "kernel/decode.h"
#include "kernel/levels.h"
#include "parquet/values.h"

static bool too_long(Error *err) {
    return DAMAGED(err, "a page's levels are longer than the page");
}

// BIT_PACKED fills each byte from its highest bit, and a hybrid run from its lowest. Eight levels
// take whole bytes either way, so they can be turned round where they lie.
static void repack_levels(Bytes packed, unsigned bits) {
    for (uint8_t *group = packed.at; group < packed.end; group += bits) {
        uint64_t from_top = __builtin_bswap64(load_u64(group));
        uint64_t from_bottom = 0;
        for (unsigned i = 0; i < 8; i++)
            from_bottom |= (from_top << i * bits >> (64 - bits)) << i * bits;
        memcpy(group, &from_bottom, MIN(bits, (size_t)(packed.end - group)));
    }
}

static bool take_levels(const Page *page, int32_t encoding, unsigned bits, Bytes *body,
                        HybridDecoder *out, Error *err) {
    if (bits == 0) return true;
    Bytes levels;
    if (encoding == PARQUET_RLE) {
        if (!bytes_take_prefixed(body, &levels)) return too_long(err);
        *out = hybrid_new(levels, bits);
        return true;
    }
    if (encoding != PARQUET_BIT_PACKED) return encoding_refuse(encoding, "levels", err);
    if (!bytes_take(body, divide_up((size_t)page->value_count * bits, 8), &levels))
        return too_long(err);
    repack_levels(levels, bits);
    *out = hybrid_new((Bytes){levels.end, levels.end}, bits);
    out->packed = levels.at;
    out->run_left = page->value_count;
    return true;
}

bool levels_split(const Page *page, const ParquetColumn *column, Bytes *body,
                  HybridDecoder *repetition, HybridDecoder *definition, Error *err) {
    unsigned repetition_bits = bit_width(column->repetition);
    unsigned definition_bits = bit_width(column->definition);
    *repetition = hybrid_new(page->repetition_levels, repetition_bits);
    *definition = hybrid_new(page->levels, definition_bits);
    if (page->type == PAGE_DATA_V2) return true;
    return take_levels(page, page->repetition_encoding, repetition_bits, body, repetition, err) &&
           take_levels(page, page->level_encoding, definition_bits, body, definition, err);
}

bool levels_read_validity(HybridDecoder *definition, uint8_t highest, size_t count,
                          uint64_t *validity, size_t first, size_t *present) {
    enum { BLOCK_ROWS = 1024 };
    if (highest == 1) return hybrid_read_bits(definition, count, validity, first, present);
    uint32_t levels[BLOCK_ROWS + BUFFER_SLACK_BYTES / sizeof(uint32_t)];
    uint64_t bits[BLOCK_ROWS / 64];
    *present = 0;
    for (size_t at = first, end = first + count; at < end;) {
        // A block lies within one word of `validity`, or starts at the beginning of one.
        size_t length = MIN(end - at, at % 64 > 0 ? 64 - at % 64 : BLOCK_ROWS);
        TRY(hybrid_read(definition, length, levels) &&
            decode_kernels()->all_between_i32((int32_t *)levels, length, 0, highest));
        level_kernels()->mark_between(levels, length, highest, highest, bits);
        for (size_t word = 0; word < bitmap_words(length); word++) {
            validity[at / 64 + word] |= bits[word] << at % 64;
            *present += (size_t)__builtin_popcountll(bits[word]);
        }
        at += length;
    }
    return true;
}
