// Reads a column chunk's pages in order, through a window that holds little more than one page.
// Ownership: the arena given to pages_open. Threads: one at a time.
#pragma once

#include "base/region.h"
#include "parquet/footer.h"

// So much is read of a page whose header is wanted, since the header's length is not stored.
#define HEADER_GUESS_BYTES (1 * KIB)

// Its bytes last until the next page is read.
typedef struct Page {
    int32_t type;
    uint32_t value_count; // NULLs included.
    int32_t encoding;
    int32_t level_encoding, repetition_encoding; // Of a version 1 page, whose levels open its body.
    Bytes levels, repetition_levels;             // Of a version 2 page.

    int32_t codec;
    Bytes stored; // The body as the file has it.
    size_t body_bytes;
} Page;

typedef struct PageReader {
    const File *file;
    int32_t codec;
    uint64_t offset, end; // The part of the chunk that has not been read from the file.
    Region window;
    Bytes unread; // Of the window.
    Region body;
    uint64_t given_bytes; // Of the pages that pages_next has given, as they are stored.
} PageReader;

// Where the chunk's pages lie in the file.
MUST_USE bool pages_locate(const Footer *footer, const ParquetChunk *chunk, uint64_t *first,
                           uint64_t *end, Error *err);

// An old writer's delta-encoded strings can start with part of the last one in the page before.
static inline bool pages_can_be_skipped(const Footer *footer) {
    return !footer_writer_is_before(footer, "parquet-mr", 1, 8);
}

// `pages` must stay where it is for as long as `arena` lives.
MUST_USE bool pages_open(PageReader *pages, File *file, const Footer *footer,
                         const ParquetChunk *chunk, Arena *arena, Error *err);

// Gives the next data or dictionary page. Running out of pages is an error.
MUST_USE bool pages_next(PageReader *pages, Page *out, Error *err);

// What the next page's header says, and where the page ends in the file.
typedef struct PageOutline {
    int32_t type;
    uint32_t value_count;
    uint64_t end;
} PageOutline;

MUST_USE bool pages_peek(PageReader *pages, PageOutline *out, Error *err);

// Goes on to the page at `offset` in the file, without reading what lies before it.
MUST_USE bool pages_seek(PageReader *pages, uint64_t offset, Error *err);

// Decompresses the page's body into `target`, or with no target into a buffer of the reader's own.
MUST_USE bool pages_load_body(PageReader *pages, const Page *page, uint8_t *target, Bytes *out,
                              Error *err);
