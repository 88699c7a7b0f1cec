#include "parquet/nested/leaf.h"

#include "kernel/decode.h"
#include "kernel/gather.h"
#include "kernel/levels.h"
#include "parquet/dictionary.h"
#include "parquet/levels.h"

// Repetition levels are decoded this far ahead, because only the next row's start ends a row.
enum { BLOCK_ENTRIES = 2048 };

struct LeafReader {
    const ParquetColumn *leaf;
    size_t width;
    Arena *arena;
    uint64_t rows_left;

    PageReader pages;
    uint64_t unpaged_entries; // In the pages after the current one.
    Page page;
    uint32_t page_entries_left;
    HybridDecoder repetition_decoder, definition_decoder;
    ValueDecoder value_decoder;
    void *dictionary;
    uint32_t dictionary_size;

    // The current read's entries. `ahead` more repetition levels follow theirs.
    Region repetition, definition, values;
    uint32_t count, value_count, ahead;
    uint32_t first_borrower; // The values from here on may point into the page.
};

bool leaf_open(File *file, const Footer *footer, const RowGroup *group, const ParquetColumn *leaf,
               Arena *arena, LeafReader **out, Error *err) {
    const ParquetChunk *chunk = &group->chunks[leaf->leaf];
    if (chunk->physical != (int32_t)leaf->physical)
        return DAMAGED(err, "the column's physical type differs from the schema's");
    LeafReader *reader = arena_alloc(arena, sizeof *reader, err);
    TRY(*out = reader);
    *reader = (LeafReader){.leaf = leaf,
                           .width = type_width(leaf->type),
                           .arena = arena,
                           .rows_left = (uint64_t)group->rows,
                           .unpaged_entries = (uint64_t)chunk->value_count};
    TRY(region_init(&reader->repetition, arena, err));
    TRY(region_init(&reader->definition, arena, err));
    TRY(region_init(&reader->values, arena, err));
    TRY(values_init(&reader->value_decoder, leaf, arena, err));
    return pages_open(&reader->pages, file, footer, chunk, arena, err);
}

// ---- Pages

static bool read_dictionary(LeafReader *reader, Error *err) {
    if (reader->leaf->is_always_null) return true;
    if (reader->dictionary) return DAMAGED(err, "the column has two dictionaries");
    reader->dictionary_size = reader->page.value_count;
    return dictionary_read(&reader->pages, &reader->page, &reader->value_decoder, reader->arena,
                           &reader->dictionary, err);
}

static bool leave_page(LeafReader *reader, Arena *scratch, Error *err) {
    if (reader->leaf->physical == PHYSICAL_BYTE_ARRAY &&
        type_storage(reader->leaf->type) == STORAGE_STRING &&
        !encoding_uses_dictionary(reader->page.encoding))
        for (uint32_t i = reader->first_borrower; i < reader->value_count; i++)
            TRY(string_keep((String *)reader->values.data + i, scratch, err));
    reader->first_borrower = reader->value_count;
    return true;
}

static bool next_page(LeafReader *reader, Arena *scratch, Error *err) {
    TRY(leave_page(reader, scratch, err));
    const Page *page = &reader->page;
    do {
        TRY(pages_next(&reader->pages, &reader->page, err));
        if (page->type == PAGE_DICTIONARY) TRY(read_dictionary(reader, err));
    } while (page->type == PAGE_DICTIONARY || page->value_count == 0);
    if (page->value_count > reader->unpaged_entries)
        return DAMAGED(err, "the pages hold more values than the footer counts");
    reader->unpaged_entries -= page->value_count;
    reader->page_entries_left = page->value_count;

    Bytes body;
    TRY(pages_load_body(&reader->pages, page, NULL, &body, err));
    TRY(levels_split(page, reader->leaf, &body, &reader->repetition_decoder,
                     &reader->definition_decoder, err));
    return values_start(&reader->value_decoder, page->encoding, body, err);
}

// ---- Entries

// Makes room for `more` items after the first `used`, and gives their place.
static void *extend(Region *region, size_t used, size_t more, size_t width, Error *err) {
    size_t bytes = (used + more) * width;
    if (bytes > region->bytes && !region_reserve(region, MAX(bytes, 2 * region->bytes),
                                                 MIN(used * width, region->bytes), err))
        return NULL;
    return (uint8_t *)region->data + used * width;
}

static bool decode_levels(HybridDecoder *decoder, size_t count, uint8_t highest, uint32_t *out,
                          Error *err) {
    bool all_are_possible = (highest & (highest + 1)) == 0;
    if (hybrid_read(decoder, count, out) &&
        (all_are_possible || decode_kernels()->all_between_i32((int32_t *)out, count, 0, highest)))
        return true;
    return DAMAGED(err, "a page's levels are damaged or end early");
}

static bool decode_values(LeafReader *reader, size_t count, Arena *scratch, void *out, Error *err) {
    if (!encoding_uses_dictionary(reader->page.encoding))
        return values_read_converted(&reader->value_decoder, count, scratch, out, err);
    if (!reader->dictionary)
        return DAMAGED(err, "a page needs a dictionary that the column does not have");
    uint32_t *codes = arena_buffer(scratch, count, sizeof *codes, err);
    TRY(codes &&
        values_read_codes(&reader->value_decoder, count, reader->dictionary_size, codes, err));
    gather_kernels()->gather(reader->dictionary, reader->width, codes, count, out);
    return true;
}

// Adds the definition levels and the values of the page's next `count` entries.
static bool add_entries(LeafReader *reader, uint32_t count, Arena *scratch, Error *err) {
    const ParquetColumn *leaf = reader->leaf;
    if (count > INT32_MAX - reader->count)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "too many array elements in one batch");
    size_t present = count;
    if (leaf->definition > 0) {
        uint32_t *levels = extend(&reader->definition, reader->count, count, sizeof *levels, err);
        TRY(levels &&
            decode_levels(&reader->definition_decoder, count, leaf->definition, levels, err));
        present = level_kernels()->count_equal(levels, count, leaf->definition);
    }
    if (leaf->is_always_null) present = 0;
    size_t room = reader->count + count - reader->value_count;
    void *values = extend(&reader->values, reader->value_count, room, reader->width, err);
    TRY(values && (present == 0 || decode_values(reader, present, scratch, values, err)));
    reader->count += count;
    reader->value_count += (uint32_t)present;
    reader->page_entries_left -= count;
    return true;
}

// ---- Rows

static bool read_unrepeated(LeafReader *reader, uint32_t rows, Arena *scratch, Error *err) {
    while (reader->count < rows) {
        if (reader->page_entries_left == 0) TRY(next_page(reader, scratch, err));
        uint32_t count = MIN(reader->page_entries_left, rows - reader->count);
        TRY(add_entries(reader, count, scratch, err));
    }
    return true;
}

static bool look_ahead(LeafReader *reader, Arena *scratch, Error *err) {
    if (reader->page_entries_left == 0) TRY(next_page(reader, scratch, err));
    reader->ahead = MIN(reader->page_entries_left, BLOCK_ENTRIES);
    uint32_t *levels =
        extend(&reader->repetition, reader->count, reader->ahead, sizeof *levels, err);
    return levels && decode_levels(&reader->repetition_decoder, reader->ahead,
                                   reader->leaf->repetition, levels, err);
}

// How many of the entries come before the row that is one too many. Counts `*rows_wanted` down.
static uint32_t entries_of_rows(const uint32_t *repetition, uint32_t count, uint32_t *rows_wanted) {
    size_t starts = level_kernels()->count_equal(repetition, count, 0);
    if (starts <= *rows_wanted) {
        *rows_wanted -= (uint32_t)starts;
        return count;
    }
    uint32_t end = 0;
    for (uint32_t seen = 0; seen <= *rows_wanted; end++)
        seen += repetition[end] == 0;
    *rows_wanted = 0;
    return end - 1;
}

// A row may go on in the next page.
static bool read_repeated(LeafReader *reader, uint32_t rows, Arena *scratch, Error *err) {
    while (reader->page_entries_left > 0 || reader->unpaged_entries > 0) {
        if (reader->ahead == 0) TRY(look_ahead(reader, scratch, err));
        const uint32_t *levels = (const uint32_t *)reader->repetition.data + reader->count;
        if (reader->count == 0 && *levels != 0)
            return DAMAGED(err, "the column begins in the middle of a row");
        uint32_t count = entries_of_rows(levels, reader->ahead, &rows);
        TRY(count == 0 || add_entries(reader, count, scratch, err));
        reader->ahead -= count;
        if (reader->ahead > 0) break;
    }
    if (rows > 0) return DAMAGED(err, "the pages end before the last row");
    if (reader->rows_left == 0 && reader->ahead > 0)
        return DAMAGED(err, "the pages hold more rows than the row group");
    return true;
}

bool leaf_read(LeafReader *reader, uint32_t rows, Arena *scratch, LeafEntries *out, Error *err) {
    assert(rows > 0 && rows <= reader->rows_left);
    uint32_t *levels = reader->repetition.data;
    if (reader->ahead > 0) memmove(levels, levels + reader->count, reader->ahead * sizeof *levels);
    reader->count = reader->value_count = reader->first_borrower = 0;
    reader->rows_left -= rows;
    TRY(reader->leaf->repetition > 0 ? read_repeated(reader, rows, scratch, err)
                                     : read_unrepeated(reader, rows, scratch, err));
    *out = (LeafEntries){.count = reader->count,
                         .repetition = reader->repetition.data,
                         .definition = reader->definition.data,
                         .value_count = reader->value_count,
                         .values = reader->values.data};
    return true;
}
