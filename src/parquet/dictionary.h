// Decodes a column chunk's dictionary page.
#pragma once

#include "parquet/page.h"
#include "parquet/values.h"

// Gives the page's `value_count` entries as values of the column's SQL type, and a zeroed one after
// them. They and their text are in `arena`. `decoder` is left at the page's end.
MUST_USE bool dictionary_read(PageReader *pages, const Page *page, ValueDecoder *decoder,
                              Arena *arena, void **entries, Error *err);
