#include "parquet/chunk.h"

#include "kernel/decode.h"
#include "kernel/gather.h"
#include "parquet/codec.h"
#include "parquet/convert.h"
#include "parquet/dictionary.h"
#include "parquet/levels.h"
#include "parquet/page_index.h"
#include "parquet/statistics.h"
#include "parquet/values.h"
#include "table/columnar/encoder.h"

// Room before a flat result for the levels of a page that is decompressed straight into it.
enum { HEADROOM_BYTES = CACHE_LINE_BYTES };

// A page whose strings are shorter than this on average, lengths included, is not worth keeping:
// most of them fit in their views.
enum { MIN_KEPT_STRING_BYTES = 20 };

// Kept pages share pieces of up to this size. Alone, one of just over 1 MiB would leave half a
// block idle, and fresh memory is the dearest part of filling the cache.
#define SLAB_BYTES (32 * MIB)

struct ParquetChunkReader {
    File *file;
    const RowGroup *group;
    const ParquetColumn *column;
    size_t width;
    bool may_have_nulls;
    Arena *arena;

    PageReader pages;
    uint64_t unpaged_rows; // In the pages after the current one.
    Page page;
    uint32_t page_rows_left;
    HybridDecoder levels;
    ValueDecoder values;

    // A result may point into a page of strings that an earlier read began, and into one that a
    // later read will finish. Such pages take turns in these.
    Region split_pages[2];
    unsigned split_page_count;

    Arena *text_arena;       // If set, where all text goes.
    Bytes slab;              // The part of it that is ready for pages.
    int64_t body_bytes_left; // Of the pages to come, as the footer claims.
    bool page_is_kept;

    bool may_skip, sought_locations;
    PageLocations locations; // Of the pages that have not been passed.

    Vector dictionary;        // Has no values until its page has been read.
    uint32_t dictionary_size; // Without the NULL entry, which follows.
};

// The result of one read as it grows. It holds codes until a page comes that has none.
typedef struct Output {
    Arena *scratch;
    uint32_t rows, done;
    uint32_t *codes;
    uint8_t *values;
    uint64_t *validity;
    bool has_nulls;
} Output;

bool parquet_chunk_open(File *file, const Footer *footer, const RowGroup *group,
                        const ParquetColumn *column, Arena *arena, ParquetChunkReader **out,
                        Error *err) {
    const ParquetChunk *chunk = &group->chunks[column->leaf];
    if (chunk->physical != (int32_t)column->physical)
        return DAMAGED(err, "the column's physical type differs from the schema's");
    ParquetChunkReader *reader = arena_alloc(arena, sizeof *reader, err);
    TRY(reader);
    reader->file = file;
    reader->group = group;
    reader->column = column;
    reader->body_bytes_left = MAX(chunk->body_bytes, 0);
    reader->may_skip = pages_can_be_skipped(footer);
    reader->width = type_width(column->type);
    reader->may_have_nulls = statistics_of_chunk(footer, group, column).may_have_nulls;
    reader->arena = arena;
    reader->unpaged_rows = (uint64_t)group->rows;
    *out = reader;
    if (group->rows == 0) return true; // Its offsets may be anything.
    for (size_t i = 0; i < COUNT_OF(reader->split_pages); i++)
        TRY(region_init(&reader->split_pages[i], arena, err));
    TRY(values_init(&reader->values, column, arena, err));
    return pages_open(&reader->pages, file, footer, chunk, arena, err);
}

static bool read_dictionary(ParquetChunkReader *reader, Error *err) {
    const Page *page = &reader->page;
    Arena *arena = reader->arena;
    Vector *dictionary = &reader->dictionary;
    if (dictionary->values) return DAMAGED(err, "the column has two dictionaries");
    Arena *text_arena = reader->text_arena ? reader->text_arena : arena;
    void *entries;
    TRY(dictionary_read_apart(&reader->pages, page, &reader->values, arena, text_arena, &entries,
                              err));

    uint32_t size = page->value_count;
    reader->dictionary_size = size;
    *dictionary = (Vector){.type = reader->column->type,
                           .encoding = ENCODING_DICTIONARY,
                           .value_count = size + reader->may_have_nulls,
                           .values = entries,
                           .dictionary_id = vector_new_dictionary_id()};
    if (!reader->may_have_nulls) return true;
    TRY(vector_add_validity(dictionary, arena, err));
    bitmap_clear(dictionary->validity, size);
    return true;
}

static bool find_data_page(ParquetChunkReader *reader, Error *err) {
    const Page *page = &reader->page;
    do {
        TRY(pages_next(&reader->pages, &reader->page, err));
        reader->body_bytes_left -= (int64_t)page->body_bytes;
        if (page->type == PAGE_DICTIONARY) TRY(read_dictionary(reader, err));
    } while (page->type == PAGE_DICTIONARY || page->value_count == 0);

    if (page->value_count > reader->unpaged_rows)
        return DAMAGED(err, "the pages hold more rows than the row group");
    if (encoding_uses_dictionary(page->encoding) && !reader->dictionary.values)
        return DAMAGED(err, "a page needs a dictionary that the column does not have");
    reader->unpaged_rows -= page->value_count;
    reader->page_rows_left = page->value_count;
    return true;
}

static bool start_page(ParquetChunkReader *reader, uint8_t *target, Error *err) {
    const Page *page = &reader->page;
    Bytes body;
    TRY(pages_load_body(&reader->pages, page, target, &body, err));
    HybridDecoder unused;
    TRY(levels_split(page, reader->column, &body, &unused, &reader->levels, err));
    return values_start(&reader->values, page->encoding, body, err);
}

static void look_up_codes(const ParquetChunkReader *reader, Output *output, size_t first,
                          size_t count) {
    gather_kernels()->gather(reader->dictionary.values, reader->width, output->codes + first, count,
                             output->values + first * reader->width);
}

// Gives the output the array that the current page decodes into.
static bool prepare_output(const ParquetChunkReader *reader, Output *output, Error *err) {
    if (encoding_uses_dictionary(reader->page.encoding)) {
        if (!output->codes)
            output->codes = arena_buffer(output->scratch, output->rows, sizeof(uint32_t), err);
        return output->codes != NULL;
    }
    if (output->values) return true;
    uint8_t *memory =
        arena_buffer(output->scratch, HEADROOM_BYTES + output->rows * reader->width, 1, err);
    TRY(memory);
    output->values = memory + HEADROOM_BYTES;
    if (output->done > 0) look_up_codes(reader, output, 0, output->done);
    return true;
}

// Marks which of the next `count` rows have a value, and counts them.
static bool read_levels(ParquetChunkReader *reader, Output *output, size_t count, size_t *present,
                        Error *err) {
    *present = count;
    if (!reader->column->is_optional) return true;
    if (!levels_read_validity(&reader->levels, reader->column->definition, count, output->validity,
                              output->done, present))
        return DAMAGED(err, "a page's definition levels are damaged or end early");
    if (*present < count && !reader->may_have_nulls)
        return DAMAGED(err, "the column holds NULLs, but its statistics count none");
    output->has_nulls |= *present < count;
    return true;
}

// Reads from the current page until it ends or the output is full.
static bool read_rows(ParquetChunkReader *reader, Output *output, Error *err) {
    static const Datum zero;
    uint32_t count = MIN(reader->page_rows_left, output->rows - output->done);
    size_t present;
    TRY(read_levels(reader, output, count, &present, err));
    if (encoding_uses_dictionary(reader->page.encoding)) {
        uint32_t *codes = output->codes + output->done;
        TRY(values_read_codes(&reader->values, present, reader->dictionary_size, codes, err));
        decode_kernels()->spread(codes, sizeof *codes, present, count, output->validity,
                                 output->done, &reader->dictionary_size);
        if (output->values) look_up_codes(reader, output, output->done, count);
    } else {
        uint8_t *values = output->values + output->done * reader->width;
        TRY(values_read_converted(&reader->values, present, output->scratch, values, err));
        if (reader->text_arena && !reader->page_is_kept)
            TRY(strings_copy_text((String *)values, present, reader->text_arena, err));
        decode_kernels()->spread(values, reader->width, present, count, output->validity,
                                 output->done, &zero);
    }
    output->done += count;
    reader->page_rows_left -= count;
    return true;
}

// Whether the page is its rows' values as a vector holds them, after a few bytes of levels.
static bool fits_in_output(const ParquetChunkReader *reader) {
    const Page *page = &reader->page;
    PhysicalType physical = reader->column->physical;
    size_t value_bytes = page->value_count * reader->width;
    return page->encoding == PARQUET_PLAIN && page->codec != CODEC_UNCOMPRESSED &&
           physical != PHYSICAL_BOOLEAN && physical != PHYSICAL_BYTE_ARRAY &&
           convert_works_in_place(reader->column) && page->body_bytes >= value_bytes &&
           page->body_bytes - value_bytes <= HEADROOM_BYTES;
}

// Decompresses the page so that its values land where they belong. Its levels fall on the end of
// the rows before, which are put back afterwards.
static bool read_page_in_place(ParquetChunkReader *reader, Output *output, Error *err) {
    uint8_t *values = output->values + output->done * reader->width;
    size_t level_bytes = reader->page.body_bytes - reader->page.value_count * reader->width;
    uint8_t displaced[HEADROOM_BYTES];
    memcpy(displaced, values - level_bytes, level_bytes);
    TRY(start_page(reader, values - level_bytes, err));
    TRY(read_rows(reader, output, err));
    memcpy(values - level_bytes, displaced, level_bytes);
    return true;
}

static uint8_t *place_in_slab(ParquetChunkReader *reader, Error *err) {
    size_t bytes = reader->page.body_bytes;
    if (bytes > bytes_left(reader->slab)) {
        size_t all_bytes = bytes + (size_t)MAX(reader->body_bytes_left, 0);
        size_t slab_bytes = MAX(bytes, MIN(all_bytes, SLAB_BYTES));
        uint8_t *slab = arena_buffer(reader->text_arena, slab_bytes, 1, err);
        if (!slab) return NULL;
        reader->slab = (Bytes){slab, slab + slab_bytes};
    }
    reader->slab.at += bytes;
    return reader->slab.at - bytes;
}

// Strings point into their page, so it goes where it will outlast the result.
static uint8_t *place_strings(ParquetChunkReader *reader, bool is_read_whole, Arena *scratch,
                              Error *err) {
    if (reader->page_is_kept) return place_in_slab(reader, err);
    if (is_read_whole) return arena_buffer(scratch, reader->page.body_bytes, 1, err);
    Region *region =
        &reader->split_pages[reader->split_page_count++ % COUNT_OF(reader->split_pages)];
    return region_reserve(region, reader->page.body_bytes, 0, err) ? region->data : NULL;
}

static bool read_next_page(ParquetChunkReader *reader, Output *output, Error *err) {
    TRY(find_data_page(reader, err));
    TRY(prepare_output(reader, output, err));
    const Page *page = &reader->page;
    bool is_read_whole = page->value_count <= output->rows - output->done;
    if (is_read_whole && fits_in_output(reader)) return read_page_in_place(reader, output, err);

    bool holds_strings =
        reader->column->physical == PHYSICAL_BYTE_ARRAY &&
        (page->encoding == PARQUET_PLAIN || page->encoding == PARQUET_DELTA_LENGTH_BYTE_ARRAY);
    reader->page_is_kept = holds_strings && reader->text_arena &&
                           page->body_bytes / page->value_count >= MIN_KEPT_STRING_BYTES;
    uint8_t *target = NULL;
    if (holds_strings) TRY(target = place_strings(reader, is_read_whole, output->scratch, err));
    return start_page(reader, target, err) && read_rows(reader, output, err);
}

bool parquet_chunk_read(ParquetChunkReader *reader, uint32_t rows, Arena *scratch, Vector *out,
                        Error *err) {
    assert(rows <= reader->unpaged_rows + reader->page_rows_left);
    if (rows == 0) return vector_alloc(reader->column->type, 0, scratch, out, err);
    Output output = {.scratch = scratch, .rows = rows};
    if (reader->column->is_optional) {
        TRY(output.validity = arena_buffer(scratch, bitmap_words(rows), sizeof(uint64_t), err));
        memset(output.validity, 0, bitmap_words(rows) * sizeof(uint64_t));
    }
    if (reader->page_rows_left > 0)
        TRY(prepare_output(reader, &output, err) && read_rows(reader, &output, err));
    while (output.done < rows)
        TRY(read_next_page(reader, &output, err));

    if (output.values) {
        *out = (Vector){.type = reader->column->type,
                        .encoding = ENCODING_FLAT,
                        .value_count = rows,
                        .values = output.values,
                        .validity = output.has_nulls ? output.validity : NULL};
    } else {
        *out = reader->dictionary;
        out->index = output.codes;
    }
    return true;
}

bool parquet_chunk_keep_text(ParquetChunkReader *reader, Arena *arena) {
    const ParquetColumn *column = reader->column;
    if (column->physical == PHYSICAL_BYTE_ARRAY && type_storage(column->type) == STORAGE_STRING)
        reader->text_arena = arena;
    return reader->text_arena != NULL;
}

uint64_t parquet_chunk_decoded_bytes(const ParquetChunkReader *reader) {
    return reader->pages.given_bytes;
}

// ---- Skipping

static bool read_dictionary_if_next(ParquetChunkReader *reader, Error *err) {
    PageOutline next;
    TRY(pages_peek(&reader->pages, &next, err));
    return next.type != PAGE_DICTIONARY ||
           (pages_next(&reader->pages, &reader->page, err) && read_dictionary(reader, err));
}

static bool holds_rows(PageOutline page) {
    return page.type == PAGE_DATA || page.type == PAGE_DATA_V2;
}

// These two go on to the page that leaves at least `rows_left` rows from its start.
static bool jump_to_page(ParquetChunkReader *reader, uint64_t rows_left, Error *err) {
    uint64_t rows = (uint64_t)reader->group->rows;
    PageLocations *ahead = &reader->locations;
    for (; ahead->count > 1 && ahead->items->end_row <= rows - rows_left; ahead->count--)
        ahead->items++;
    const PageLocation *location = ahead->items;
    if (rows - location->first_row >= reader->unpaged_rows) return true;

    PageOutline page;
    TRY(pages_seek(&reader->pages, location->offset, err) &&
        pages_peek(&reader->pages, &page, err));
    if (!holds_rows(page) || page.value_count != location->end_row - location->first_row)
        return DAMAGED(err, "a page does not match the offset index");
    reader->unpaged_rows = rows - location->first_row;
    return true;
}

static bool walk_to_page(ParquetChunkReader *reader, uint64_t rows_left, Error *err) {
    while (reader->unpaged_rows > rows_left) {
        PageOutline page;
        TRY(pages_peek(&reader->pages, &page, err));
        if (!holds_rows(page) || page.value_count > reader->unpaged_rows - rows_left) break;
        TRY(pages_seek(&reader->pages, page.end, err));
        reader->unpaged_rows -= page.value_count;
    }
    return true;
}

bool parquet_chunk_skip(ParquetChunkReader *reader, uint64_t rows, uint64_t *out, Error *err) {
    uint64_t rows_before = reader->unpaged_rows + reader->page_rows_left;
    assert(rows < rows_before);
    if (rows < reader->page_rows_left || !reader->may_skip) return true;
    reader->page_rows_left = 0;
    reader->values.previous_length = 0;
    if (!reader->sought_locations) {
        reader->sought_locations = true;
        TRY(page_index_locations(reader->file, reader->group, reader->column, reader->arena,
                                 &reader->locations, err));
        TRY(read_dictionary_if_next(reader, err));
    }
    TRY(reader->locations.count > 0 ? jump_to_page(reader, rows_before - rows, err)
                                    : walk_to_page(reader, rows_before - rows, err));
    *out = rows_before - reader->unpaged_rows;
    return true;
}

// ---- The dictionary alone

static bool copy_dictionary(ParquetChunkReader *reader, Arena *arena, Vector *out, Error *err) {
    // More entries than this share of the rows are nearly as much work as the rows.
    enum { MIN_ROWS_PER_ENTRY = 8 };
    PageOutline page;
    TRY(pages_peek(&reader->pages, &page, err));
    if (page.type != PAGE_DICTIONARY ||
        page.value_count > reader->unpaged_rows / MIN_ROWS_PER_ENTRY)
        return true;
    reader->arena = arena;
    TRY(read_dictionary_if_next(reader, err));
    *out = reader->dictionary;
    out->encoding = ENCODING_FLAT;
    out->dictionary_id = 0;
    return true;
}

bool parquet_chunk_dictionary(File *file, const Footer *footer, const RowGroup *group,
                              const ParquetColumn *column, Arena *arena, Vector *out, Error *err) {
    if (!dictionary_serves_whole(&group->chunks[column->leaf])) return true;
    Arena work;
    arena_init(&work, arena->account);
    ParquetChunkReader *reader;
    bool was_read = parquet_chunk_open(file, footer, group, column, &work, &reader, err) &&
                    copy_dictionary(reader, arena, out, err);
    arena_release(&work);
    return was_read;
}
