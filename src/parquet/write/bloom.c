#include "parquet/write/bloom.h"

#include <math.h>
#include <xxhash.h>

#include "parquet/bloom_block.h"
#include "parquet/write/physical.h"
#include "parquet/write/thrift_writer.h"

// Other readers refuse a larger filter, and some want a power of two.
#define MAX_FILTER_BYTES (128 * MIB)

bool bloom_builder_start(size_t most_values, double false_positives, Arena *arena,
                         BloomBuilder *out, Error *err) {
    // The formula takes all blocks to be equally full. The margin makes up for their not being so.
    double bytes =
        -1.25 * (double)most_values / log1p(-pow(false_positives, 1.0 / BLOOM_BLOCK_WORDS));
    size_t blocks = (size_t)fmin(bytes, MAX_FILTER_BYTES - 1) / BLOOM_BLOCK_BYTES + 1;
    out->block_count = (size_t)1 << log2_up(blocks);
    out->words = arena_array(arena, out->block_count, BLOOM_BLOCK_BYTES, err);
    return out->words != NULL;
}

void bloom_builder_add(BloomBuilder *builder, const LayoutNode *leaf, const void *stored,
                       size_t count) {
    size_t width = stored_width(leaf);
    const String *strings = stored;
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = width == sizeof(String)
                            ? XXH64(string_text(&strings[i]), strings[i].length, 0)
                            : XXH64((const char *)stored + i * width, width, 0);
        uint32_t *block =
            builder->words + bloom_block_of(hash, builder->block_count) * BLOOM_BLOCK_WORDS;
        for (size_t word = 0; word < BLOOM_BLOCK_WORDS; word++)
            block[word] |= 1U << bloom_bit_of(hash, word);
    }
}

// In a filter of half the size, each block would have the values of two neighbours.
static uint32_t halved_word(const BloomBuilder *builder, size_t block, size_t word) {
    const uint32_t *pair = builder->words + 2 * block * BLOOM_BLOCK_WORDS;
    return pair[word] | pair[BLOOM_BLOCK_WORDS + word];
}

static double false_positives_if_halved(const BloomBuilder *builder) {
    size_t blocks = builder->block_count / 2;
    double sum = 0;
    for (size_t block = 0; block < blocks; block++) {
        double chance = 1;
        for (size_t word = 0; word < BLOOM_BLOCK_WORDS; word++)
            chance *= __builtin_popcount(halved_word(builder, block, word)) / 32.0;
        sum += chance;
    }
    return sum / (double)blocks;
}

void bloom_builder_finish(BloomBuilder *builder, double false_positives, Buffer *out) {
    while (builder->block_count > 1 && false_positives_if_halved(builder) <= false_positives) {
        builder->block_count /= 2;
        for (size_t at = 0; at < builder->block_count * BLOOM_BLOCK_WORDS; at++)
            builder->words[at] =
                halved_word(builder, at / BLOOM_BLOCK_WORDS, at % BLOOM_BLOCK_WORDS);
    }
    size_t bytes = builder->block_count * BLOOM_BLOCK_BYTES;
    ThriftWriter header = {out};
    thrift_put_i32(&header, 1, (int32_t)bytes);
    thrift_put_choice(&header, 2, 1); // Split blocks.
    thrift_put_choice(&header, 3, 1); // xxHash.
    thrift_put_choice(&header, 4, 1); // Not compressed.
    thrift_put_end(&header);
    buffer_append(out, builder->words, bytes);
}
