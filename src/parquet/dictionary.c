#include "parquet/dictionary.h"

#include "parquet/convert.h"

// Without counts of the pages by encoding, there is only the list of all that the chunk uses. PLAIN
// in it may be the dictionary's own, or may not.
bool dictionary_serves_whole(const ParquetChunk *chunk) {
    uint32_t of_codes = 1U << PARQUET_PLAIN_DICTIONARY | 1U << PARQUET_RLE_DICTIONARY;
    uint32_t of_levels = 1U << PARQUET_RLE | 1U << PARQUET_BIT_PACKED;
    uint32_t used = chunk->data_encodings ? chunk->data_encodings : chunk->encodings & ~of_levels;
    return chunk->physical != PHYSICAL_BOOLEAN && used != 0 && (used & ~of_codes) == 0;
}

bool dictionary_read_apart(PageReader *pages, const Page *page, ValueDecoder *decoder, Arena *arena,
                           Arena *text_arena, void **entries, Error *err) {
    const ParquetColumn *column = decoder->column;
    size_t width = type_width(column->type);
    if (page->encoding != PARQUET_PLAIN && page->encoding != PARQUET_PLAIN_DICTIONARY)
        return encoding_refuse(page->encoding, "dictionaries", err);

    // Strings point into the page, so it stays. Other values can often be converted where they lie.
    bool is_strings = column->physical == PHYSICAL_BYTE_ARRAY;
    bool is_in_place =
        !is_strings && column->physical != PHYSICAL_BOOLEAN && convert_works_in_place(column);
    uint8_t *kept = NULL;
    if (is_strings || is_in_place)
        TRY(kept = arena_buffer(is_strings ? text_arena : arena, page->body_bytes + width, 1, err));
    Bytes body;
    TRY(pages_load_body(pages, page, kept, &body, err));
    TRY(values_start(decoder, PARQUET_PLAIN, body, err));

    size_t count = page->value_count;
    TRY(values_check_count(decoder, count, err));
    uint8_t *values = is_in_place ? kept : arena_buffer(arena, count + 1, width, err);
    TRY(values && values_read_converted(decoder, count, arena, values, err));
    memset(values + count * width, 0, width);
    *entries = values;
    return true;
}
