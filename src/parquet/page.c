#include "parquet/page.h"

#include <libdeflate.h>

#include "parquet/codec.h"

// A read takes in a large page and the next one's header, or many small pages.
#define MIN_READ_BYTES (64 * KIB)

typedef struct PageHeader {
    int32_t type, body_bytes, stored_bytes;
    bool has_checksum;
    uint32_t checksum;
    int32_t value_count, encoding, level_encoding, repetition_encoding;
    int32_t definition_bytes, repetition_bytes;
    bool is_compressed;
    size_t own_bytes;
} PageHeader;

// A dictionary page's header has the same first two fields, and then a boolean.
static void read_v1_header(Thrift *thrift, ThriftType type, bool has_levels, PageHeader *out) {
    for (ThriftField field = thrift_struct(thrift, type); thrift_next_field(thrift, &field);) {
        if (field.id == 1)
            out->value_count = thrift_i32(thrift, field.type);
        else if (field.id == 2)
            out->encoding = thrift_i32(thrift, field.type);
        else if (field.id == 3 && has_levels)
            out->level_encoding = thrift_i32(thrift, field.type);
        else if (field.id == 4 && has_levels)
            out->repetition_encoding = thrift_i32(thrift, field.type);
        else
            thrift_skip(thrift, field.type);
    }
}

static void read_v2_header(Thrift *thrift, ThriftType type, PageHeader *out) {
    for (ThriftField field = thrift_struct(thrift, type); thrift_next_field(thrift, &field);) {
        switch (field.id) {
        case 1: out->value_count = thrift_i32(thrift, field.type); break;
        case 4: out->encoding = thrift_i32(thrift, field.type); break;
        case 5: out->definition_bytes = thrift_i32(thrift, field.type); break;
        case 6: out->repetition_bytes = thrift_i32(thrift, field.type); break;
        case 7: out->is_compressed = thrift_bool(thrift, field.type); break;
        default: thrift_skip(thrift, field.type); break;
        }
    }
}

static PageHeader parse_header(Thrift *thrift) {
    PageHeader header = {
        .type = -1, .body_bytes = -1, .stored_bytes = -1, .value_count = -1, .is_compressed = true};
    for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
        switch (field.id) {
        case 1: header.type = thrift_i32(thrift, field.type); break;
        case 2: header.body_bytes = thrift_i32(thrift, field.type); break;
        case 3: header.stored_bytes = thrift_i32(thrift, field.type); break;
        case 4:
            header.has_checksum = true;
            header.checksum = (uint32_t)thrift_i64(thrift, field.type);
            break;
        case 5: read_v1_header(thrift, field.type, true, &header); break;
        case 7: read_v1_header(thrift, field.type, false, &header); break;
        case 8: read_v2_header(thrift, field.type, &header); break;
        default: thrift_skip(thrift, field.type); break;
        }
    }
    return header;
}

bool pages_locate(const Footer *footer, const ParquetChunk *chunk, uint64_t *first, uint64_t *end,
                  Error *err) {
    if (chunk->is_external)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "columns that are stored in another file are not supported");
    // Some writers give an offset of zero for a dictionary that is absent or is not listed.
    int64_t start = chunk->data_offset;
    if (chunk->dictionary_offset > 0) start = MIN(start, chunk->dictionary_offset);
    int64_t data_end = (int64_t)footer->data_end;
    if (start < PARQUET_MAGIC_BYTES || chunk->stored_bytes < 0 ||
        chunk->stored_bytes > data_end - start)
        return DAMAGED(err, "the column's pages lie outside the file");

    // The first Java writers left the dictionary page's header out of the chunk's size.
    *first = (uint64_t)start;
    *end = (uint64_t)(start + chunk->stored_bytes);
    if (footer_writer_is_before(footer, "parquet-mr", 1, 3))
        *end = MIN(*end + HEADER_GUESS_BYTES, footer->data_end);
    return true;
}

bool pages_open(PageReader *pages, File *file, const Footer *footer, const ParquetChunk *chunk,
                Arena *arena, Error *err) {
    *pages = (PageReader){.file = file, .codec = chunk->codec};
    TRY(pages_locate(footer, chunk, &pages->offset, &pages->end, err));
    TRY(region_init(&pages->window, arena, err));
    TRY(region_init(&pages->body, arena, err));
    return file_open(file, arena, err);
}

static uint64_t chunk_bytes_left(const PageReader *pages) {
    return bytes_left(pages->unread) + (pages->end - pages->offset);
}

// Brings `wanted` unread bytes into the window, or as many as the chunk has.
static bool fill_window(PageReader *pages, size_t wanted, Error *err) {
    size_t kept = bytes_left(pages->unread);
    if (kept >= wanted || pages->offset == pages->end) return true;
    size_t total = MIN(MAX(wanted + HEADER_GUESS_BYTES, MIN_READ_BYTES), chunk_bytes_left(pages));
    if (kept > 0) memmove(pages->window.data, pages->unread.at, kept);
    TRY(region_reserve(&pages->window, total, kept, err));

    uint8_t *window = pages->window.data;
    size_t added;
    TRY(file_read_some(pages->file, pages->offset, MIN(wanted, total) - kept, total - kept,
                       window + kept, &added, err));
    pages->offset += added;
    pages->unread = (Bytes){window, window + kept + added};
    return true;
}

// A header's length is not stored, and statistics can make it long.
static bool read_header(PageReader *pages, PageHeader *out, Error *err) {
    if (chunk_bytes_left(pages) == 0) return DAMAGED(err, "the pages end before the last row");
    Thrift thrift;
    size_t wanted = HEADER_GUESS_BYTES;
    do {
        TRY(fill_window(pages, wanted, err));
        thrift = (Thrift){.bytes = pages->unread};
        *out = parse_header(&thrift);
        wanted = 2 * bytes_left(pages->unread);
    } while (thrift.ran_out && pages->offset < pages->end);

    if (thrift.failed || out->type < 0 || out->body_bytes < 0 || out->stored_bytes < 0)
        return DAMAGED(err, "a page header is damaged");
    out->own_bytes = (size_t)(thrift.bytes.at - pages->unread.at);
    return true;
}

static bool read_stored(PageReader *pages, const PageHeader *header, Bytes *out, Error *err) {
    size_t bytes = (size_t)header->stored_bytes;
    pages->unread.at += header->own_bytes;
    if (bytes <= chunk_bytes_left(pages)) TRY(fill_window(pages, bytes, err));
    if (!bytes_take(&pages->unread, bytes, out))
        return DAMAGED(err, "a page claims %zu bytes, more than its column holds", bytes);
    if (header->has_checksum && libdeflate_crc32(0, out->at, bytes) != header->checksum)
        return DAMAGED(err, "a page does not match its checksum");
    return true;
}

static bool split_off_levels(const PageHeader *header, Page *page, Error *err) {
    int64_t level_bytes = (int64_t)header->repetition_bytes + header->definition_bytes;
    if (level_bytes > header->body_bytes ||
        !bytes_take(&page->stored, (uint32_t)header->repetition_bytes, &page->repetition_levels) ||
        !bytes_take(&page->stored, (uint32_t)header->definition_bytes, &page->levels))
        return DAMAGED(err, "a page's levels are longer than the page");
    page->body_bytes -= (size_t)level_bytes;
    if (!header->is_compressed) page->codec = CODEC_UNCOMPRESSED;
    return true;
}

bool pages_next(PageReader *pages, Page *out, Error *err) {
    PageHeader header;
    Bytes stored;
    do {
        TRY(read_header(pages, &header, err));
        TRY(read_stored(pages, &header, &stored, err));
        pages->given_bytes += header.own_bytes + bytes_left(stored);
    } while (header.type != PAGE_DATA && header.type != PAGE_DATA_V2 &&
             header.type != PAGE_DICTIONARY);

    if (header.value_count < 0) return DAMAGED(err, "a page header is damaged");
    *out = (Page){.type = header.type,
                  .value_count = (uint32_t)header.value_count,
                  .encoding = header.encoding,
                  .level_encoding = header.level_encoding,
                  .repetition_encoding = header.repetition_encoding,
                  .codec = pages->codec,
                  .stored = stored,
                  .body_bytes = (size_t)header.body_bytes};
    if (header.type == PAGE_DATA_V2) TRY(split_off_levels(&header, out, err));
    if (out->codec == CODEC_UNCOMPRESSED && out->body_bytes != bytes_left(out->stored))
        return DAMAGED(err, "an uncompressed page has two different sizes");
    return codec_check(out->codec, out->stored, out->body_bytes, err) &&
           parquet_check_budget("a page", out->body_bytes, pages->body.account, err);
}

static uint64_t next_page_offset(const PageReader *pages) {
    return pages->offset - bytes_left(pages->unread);
}

bool pages_peek(PageReader *pages, PageOutline *out, Error *err) {
    PageHeader header;
    TRY(read_header(pages, &header, err));
    *out = (PageOutline){.type = header.type,
                         .value_count = (uint32_t)header.value_count,
                         .end = next_page_offset(pages) + header.own_bytes +
                                (size_t)header.stored_bytes};
    return true;
}

bool pages_seek(PageReader *pages, uint64_t offset, Error *err) {
    if (offset < next_page_offset(pages) || offset > pages->end)
        return DAMAGED(err, "a page lies outside its column");
    if (offset <= pages->offset) {
        pages->unread.at += offset - next_page_offset(pages);
    } else {
        pages->unread.at = pages->unread.end;
        pages->offset = offset;
    }
    return true;
}

bool pages_load_body(PageReader *pages, const Page *page, uint8_t *target, Bytes *out, Error *err) {
    if (!target && page->codec == CODEC_UNCOMPRESSED) {
        *out = page->stored;
        return true;
    }
    if (!target) {
        TRY(region_reserve(&pages->body, page->body_bytes, 0, err));
        target = pages->body.data;
    }
    *out = (Bytes){target, target + page->body_bytes};
    return codec_decompress(page->codec, page->stored, target, page->body_bytes,
                            pages->body.account, err);
}
