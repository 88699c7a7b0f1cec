// Reads a column chunk's pages in order, through a window that holds little more than one page.
// Ownership: the arena given to pages_open. Threads: one at a time.
#pragma once

#include "base/region.h"
#include "parquet/footer.h"

// Numbered as in the file.
typedef enum PageType { PAGE_DATA = 0, PAGE_DICTIONARY = 2, PAGE_DATA_V2 = 3 } PageType;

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
} PageReader;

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
