// Decodes a column chunk's dictionary page.
#pragma once

#include "parquet/page.h"
#include "parquet/values.h"

// Gives the page's `value_count` entries as values of the column's SQL type, and a zeroed one after
// them. `decoder` is left at the page's end.
MUST_USE bool dictionary_read_apart(PageReader *pages, const Page *page, ValueDecoder *decoder,
                                    Arena *arena, Arena *text_arena, void **entries, Error *err);

MUST_USE static inline bool dictionary_read(PageReader *pages, const Page *page,
                                            ValueDecoder *decoder, Arena *arena, void **entries,
                                            Error *err) {
    return dictionary_read_apart(pages, page, decoder, arena, arena, entries, err);
}

// Whether the footer shows that every data page of the chunk uses the dictionary.
bool dictionary_serves_whole(const ParquetChunk *chunk);
