#include "parquet/write/chunk.h"

#include <libdeflate.h>

#include "kernel/gather.h"
#include "parquet/write/bloom.h"
#include "parquet/write/dictionary.h"
#include "parquet/write/physical.h"
#include "parquet/write/thrift_writer.h"

// Leaves room for a header and a codec's overhead below the 2 GiB that a page may have.
#define MAX_BODY_BYTES (GIB + GIB / 2)

// Levels take memory even where no value does, so they too end a page.
enum { MAX_PAGE_ENTRIES = 1 << 24 };

typedef struct ChunkWriter {
    ChunkEncoder *encoder;
    const LayoutNode *leaf;
    EncodedChunk *chunk;
    Stretches rest; // Those that are in no page yet.
    ChunkDictionary dictionary;
    const uint32_t *next_code;
    BloomBuilder bloom;
    Arena *page_arena;
    Error *err;
} ChunkWriter;

// The stretches that make one page.
typedef struct PageContents {
    Stretches stretches;
    size_t rows, entries, count;
    void *stored; // The values, if there is no dictionary.
    size_t plain_bytes;
} PageContents;

static void write_header(const ChunkWriter *writer, PageType kind, size_t entries,
                         const Buffer *compressed) {
    ChunkEncoder *encoder = writer->encoder;
    encoder->header.length = 0;
    ThriftWriter header = {&encoder->header};
    thrift_put_i32(&header, 1, (int32_t)kind);
    thrift_put_i32(&header, 2, (int32_t)encoder->body.length);
    thrift_put_i32(&header, 3, (int32_t)compressed->length);
    if (encoder->options->has_checksums)
        thrift_put_i32(&header, 4,
                       (int32_t)libdeflate_crc32(0, compressed->data, compressed->length));
    bool is_data = kind == PAGE_DATA;
    ThriftWriter details = thrift_put_struct(&header, is_data ? 5 : 7);
    thrift_put_i32(&details, 1, (int32_t)entries);
    thrift_put_i32(&details, 2, (int32_t)(is_data ? writer->chunk->encoding : PARQUET_PLAIN));
    if (is_data) {
        thrift_put_i32(&details, 3, PARQUET_RLE);
        thrift_put_i32(&details, 4, PARQUET_RLE);
    }
    thrift_put_end(&details);
    thrift_put_end(&header);
}

// Compresses the body that has been built up, and starts the next.
static bool finish_page(ChunkWriter *writer, PageType kind, size_t entries, EncodedPage *page) {
    ChunkEncoder *encoder = writer->encoder;
    Error *err = writer->err;
    if (encoder->body.length > MAX_BODY_BYTES || entries > INT32_MAX)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "a row is too large for a Parquet page");
    (void)buffer_room(&encoder->body, BUFFER_SLACK_BYTES);
    TRY(buffer_check(&encoder->body, err));
    const Buffer *compressed = compressor_run(&encoder->compressor, &encoder->body, err);
    TRY(compressed);
    write_header(writer, kind, entries, compressed);
    const Buffer *header = &encoder->header;
    page->bytes = (uint32_t)(header->length + compressed->length);
    char *data = arena_bytes(encoder->arena, page->bytes, err);
    TRY(data && buffer_check(header, err));
    page->data = memcpy(data, header->data, header->length);
    memcpy(data + header->length, compressed->data, compressed->length);
    writer->chunk->uncompressed_bytes += header->length + encoder->body.length;
    encoder->body.length = 0;
    return true;
}

// The stretches that a page may take, by their rows.
static PageContents plan_page(const ChunkWriter *writer) {
    PageContents page = {.stretches = {writer->rest.items, 0}};
    while (page.stretches.count < writer->rest.count && page.entries < MAX_PAGE_ENTRIES) {
        const Stretch *stretch = &writer->rest.items[page.stretches.count];
        if (page.rows + stretch->rows > writer->encoder->options->page_rows) break;
        page.rows += stretch->rows;
        page.entries += stretch->entries;
        page.count += stretch->count;
        page.stretches.count++;
    }
    return page;
}

// Converts the values of the planned stretches, and ends the page early if they fill it.
static bool fill_page(const ChunkWriter *writer, PageContents *page) {
    const LayoutNode *leaf = writer->leaf;
    size_t width = stored_width(leaf);
    Stretches planned = page->stretches;
    char *stored = arena_buffer(writer->page_arena, page->count, width, writer->err);
    TRY(stored);
    *page = (PageContents){.stretches = {planned.items, 0}, .stored = stored};
    while (page->stretches.count < planned.count &&
           page->plain_bytes < writer->encoder->options->page_bytes) {
        const Stretch *stretch = &planned.items[page->stretches.count++];
        char *next = stored + page->count * width;
        TRY(stored_values(leaf, &stretch->values, stretch->count, writer->page_arena, next,
                          writer->err));
        page->plain_bytes += stored_plain_bytes(leaf, next, stretch->count);
        page->rows += stretch->rows;
        page->entries += stretch->entries;
        page->count += stretch->count;
    }
    return true;
}

static const uint32_t *collect_levels(const ChunkWriter *writer, const PageContents *page,
                                      bool are_definitions, uint32_t highest) {
    uint32_t *levels = arena_buffer(writer->page_arena, page->entries, sizeof *levels, writer->err);
    if (!levels) return NULL;
    uint32_t *next = levels;
    for (uint32_t i = 0; i < page->stretches.count; i++) {
        const Stretch *stretch = &page->stretches.items[i];
        const uint32_t *own = are_definitions ? stretch->definitions : stretch->repetitions;
        size_t entries = stretch->entries;
        for (size_t entry = 0; entry < entries; entry++)
            next[entry] = own ? MIN(own[entry], highest) : highest;
        next += entries;
    }
    return levels;
}

// Levels are preceded by their length, and left out if they can only be 0.
static bool write_levels(const ChunkWriter *writer, const PageContents *page,
                         bool are_definitions) {
    uint32_t highest = are_definitions ? writer->leaf->definition : writer->leaf->repetition;
    if (highest == 0) return true;
    Buffer *body = &writer->encoder->body;
    size_t start = body->length;
    uint32_t length = 0;
    buffer_append(body, &length, sizeof length);
    if (are_definitions && page->count == page->entries) {
        encode_run(highest, page->entries, bit_width(highest), body);
    } else {
        const uint32_t *levels = collect_levels(writer, page, are_definitions, highest);
        TRY(levels);
        encode_hybrid(levels, page->entries, bit_width(highest), body);
    }
    TRY(buffer_check(body, writer->err));
    length = (uint32_t)(body->length - start - sizeof length);
    memcpy(body->data + start, &length, sizeof length);
    return true;
}

static bool write_values(ChunkWriter *writer, const PageContents *page,
                         LeafStatistics *statistics) {
    const LayoutNode *leaf = writer->leaf;
    encode_values(writer->chunk->encoding, leaf, page->stored, page->count, page->plain_bytes,
                  &writer->encoder->body);
    if (leaf->has_bloom_filter) bloom_builder_add(&writer->bloom, leaf, page->stored, page->count);
    return leaf_statistics_measure(leaf, page->stored, NULL, page->count, writer->encoder->arena,
                                   statistics, writer->err);
}

// The entries of the dictionary that a page uses, in the order of their codes.
typedef struct UsedEntries {
    uint32_t *codes, *uses;
    uint32_t count;
} UsedEntries;

static bool find_used_entries(const ChunkWriter *writer, const uint32_t *codes, size_t count,
                              UsedEntries *out) {
    uint32_t entries = writer->dictionary.count;
    uint32_t *uses = arena_array(writer->page_arena, entries, sizeof *uses, writer->err);
    uint32_t *used = arena_buffer(writer->page_arena, entries, sizeof *used, writer->err);
    TRY(uses && used);
    // Only NaN is counted, and counting makes each repeated code wait for the one before.
    if (leaf_is_float(writer->leaf)) {
        for (size_t i = 0; i < count; i++)
            uses[codes[i]]++;
    } else {
        for (size_t i = 0; i < count; i++)
            uses[codes[i]] = 1;
    }
    uint32_t kept = 0;
    for (uint32_t code = 0; code < entries; code++) {
        used[kept] = code;
        uses[kept] = uses[code];
        kept += uses[code] > 0;
    }
    *out = (UsedEntries){used, uses, kept};
    return true;
}

static bool write_codes(ChunkWriter *writer, const PageContents *page, LeafStatistics *statistics) {
    UsedEntries used;
    TRY(find_used_entries(writer, writer->next_code, page->count, &used));
    unsigned bits = bit_width(used.count > 0 ? used.codes[used.count - 1] | 1 : 1);
    buffer_append_char(&writer->encoder->body, (char)bits);
    encode_hybrid(writer->next_code, page->count, bits, &writer->encoder->body);
    writer->next_code += page->count;

    size_t width = stored_width(writer->leaf);
    void *values = arena_buffer(writer->page_arena, used.count, width, writer->err);
    TRY(values);
    gather_kernels()->gather(writer->dictionary.entries, width, used.codes, used.count, values);
    return leaf_statistics_measure(writer->leaf, values, used.uses, used.count,
                                   writer->encoder->arena, statistics, writer->err);
}

static bool write_data_page(ChunkWriter *writer) {
    bool has_dictionary = writer->dictionary.codes != NULL;
    PageContents contents = plan_page(writer);
    if (!has_dictionary) TRY(fill_page(writer, &contents));
    writer->rest.items += contents.stretches.count;
    writer->rest.count -= contents.stretches.count;

    EncodedPage page = {
        .rows = (uint32_t)contents.rows,
        .statistics = {.entries = contents.entries, .nulls = contents.entries - contents.count}};
    TRY(write_levels(writer, &contents, false) && write_levels(writer, &contents, true));
    TRY((has_dictionary ? write_codes : write_values)(writer, &contents, &page.statistics));
    TRY(finish_page(writer, PAGE_DATA, contents.entries, &page));
    leaf_statistics_add(writer->leaf, &writer->chunk->statistics, &page.statistics);
    arena_reset(writer->page_arena);
    return ARRAY_PUSH(writer->encoder->arena, &writer->chunk->pages, page, writer->err);
}

static bool write_dictionary_page(ChunkWriter *writer) {
    const LayoutNode *leaf = writer->leaf;
    const void *entries = writer->dictionary.entries;
    uint32_t count = writer->dictionary.count;
    encode_values(PARQUET_PLAIN, leaf, entries, count, stored_plain_bytes(leaf, entries, count),
                  &writer->encoder->body);
    if (leaf->has_bloom_filter) bloom_builder_add(&writer->bloom, leaf, entries, count);
    return finish_page(writer, PAGE_DICTIONARY, count, &writer->chunk->dictionary);
}

static size_t most_distinct(const ChunkWriter *writer) {
    if (writer->dictionary.codes) return writer->dictionary.count;
    size_t count = 0;
    for (uint32_t i = 0; i < writer->rest.count; i++)
        count += writer->rest.items[i].count;
    return count;
}

bool encode_chunk(ChunkEncoder *encoder, const LayoutNode *leaf, Stretches stretches,
                  Arena *scratch, EncodedChunk *out, Error *err) {
    const ParquetWriteOptions *options = encoder->options;
    ChunkWriter writer = {
        .encoder = encoder, .leaf = leaf, .chunk = out, .rest = stretches, .err = err};
    TRY(writer.page_arena = arena_child(scratch, NULL, err));
    TRY(chunk_dictionary_make(leaf, stretches, options, scratch, &writer.dictionary, err));
    writer.next_code = writer.dictionary.codes;
    *out = (EncodedChunk){.encoding = writer.dictionary.codes ? PARQUET_RLE_DICTIONARY
                                                              : encoding_for(leaf, options),
                          .most_distinct = most_distinct(&writer),
                          .bloom_filter = buffer_new(encoder->arena)};
    if (leaf->has_bloom_filter)
        TRY(bloom_builder_start(out->most_distinct, options->bloom_false_positives, scratch,
                                &writer.bloom, err));
    if (writer.dictionary.codes) TRY(write_dictionary_page(&writer));
    while (writer.rest.count > 0)
        TRY(write_data_page(&writer));
    if (leaf->has_bloom_filter)
        bloom_builder_finish(&writer.bloom, options->bloom_false_positives, &out->bloom_filter);
    return buffer_check(&out->bloom_filter, err);
}
