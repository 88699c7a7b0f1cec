#include "parquet/page_index.h"

#include "io/remote_reads.h"
#include "parquet/statistics.h"

// Three fields of two bytes, and the struct's end.
enum { MIN_LOCATION_BYTES = 7 };

// Numbered as the fields of ColumnIndex.
enum { NULL_PAGES = 1, MIN_VALUES = 2, MAX_VALUES = 3, NULL_COUNTS = 5, NAN_COUNTS = 8 };
enum { REQUIRED_LISTS = 1 << NULL_PAGES | 1 << MIN_VALUES | 1 << MAX_VALUES };

typedef struct PageStatistics {
    bool is_all_null;
    ParquetStatistics statistics;
} PageStatistics;

static bool lies_in_file(const File *file, FileSpan span) {
    return span.offset > 0 && span.bytes > 0 &&
           (uint64_t)span.offset + (uint64_t)span.bytes <= file_size(file);
}

static bool read_span(File *file, FileSpan span, Arena *arena, Thrift *out, Error *err) {
    size_t bytes = (size_t)span.bytes;
    uint8_t *buffer = arena_buffer(arena, bytes, 1, err);
    TRY(buffer);
    *out = (Thrift){.bytes = {buffer, buffer + bytes}};
    Arena holder;
    arena_init(&holder, arena->account);
    bool was_read =
        file_open(file, &holder, err) && file_read(file, (uint64_t)span.offset, bytes, buffer, err);
    arena_release(&holder);
    return was_read;
}

static PageLocation parse_location(Thrift *thrift) {
    PageLocation location = {0};
    for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
        switch (field.id) {
        case 1: location.offset = (uint64_t)thrift_i64(thrift, field.type); break;
        case 3: location.first_row = (uint64_t)thrift_i64(thrift, field.type); break;
        default: thrift_skip(thrift, field.type); break;
        }
    }
    return location;
}

// Gives each page its end, and returns whether they all fit together.
static bool link_locations(PageLocations pages, uint64_t rows, uint64_t file_bytes) {
    uint64_t next_row = rows;
    uint64_t next_offset = file_bytes;
    for (uint32_t i = pages.count; i-- > 0;) {
        PageLocation *page = &pages.items[i];
        TRY(page->first_row < next_row && page->offset < next_offset);
        page->end_row = next_row;
        next_row = page->first_row;
        next_offset = page->offset;
    }
    return next_row == 0;
}

static bool read_locations(File *file, const RowGroup *group, FileSpan span, Arena *arena,
                           PageLocations *out, Error *err) {
    *out = (PageLocations){0};
    if (!lies_in_file(file, span)) return true;
    Thrift thrift;
    TRY(read_span(file, span, arena, &thrift, err));
    PageLocations pages = {0};
    for (ThriftField field = {0}; thrift_next_field(&thrift, &field);) {
        if (field.id != 1) {
            thrift_skip(&thrift, field.type);
            continue;
        }
        pages.count = thrift_struct_list(&thrift, field.type, MIN_LOCATION_BYTES);
        TRY(pages.items = arena_array(arena, pages.count, sizeof *pages.items, err));
        for (uint32_t i = 0; i < pages.count; i++)
            pages.items[i] = parse_location(&thrift);
    }
    if (!thrift.failed && link_locations(pages, (uint64_t)group->rows, file_size(file)))
        *out = pages;
    return true;
}

bool page_index_locations(File *file, const RowGroup *group, const ParquetColumn *column,
                          Arena *arena, PageLocations *out, Error *err) {
    *out = (PageLocations){0};
    FileSpan span = group->chunks[column->leaf].offset_index;
    return !lies_in_file(file, span) ||
           !file_has_at_hand(file, (uint64_t)span.offset, (uint64_t)span.bytes) ||
           read_locations(file, group, span, arena, out, err);
}

// Reads one of the column index's lists, each of which has an item for every page.
static void parse_list(Thrift *thrift, ThriftField field, PageStatistics *pages, uint32_t count) {
    ThriftType type;
    if (thrift_list(thrift, field.type, 1, &type) != count) thrift->failed = true;
    for (uint32_t i = 0; i < count && !thrift->failed; i++) {
        ParquetStatistics *page = &pages[i].statistics;
        switch (field.id) {
        case NULL_PAGES: pages[i].is_all_null = thrift_i32(thrift, THRIFT_I8) == THRIFT_TRUE; break;
        case MIN_VALUES: page->min = thrift_binary(thrift, type); break;
        case MAX_VALUES: page->max = thrift_binary(thrift, type); break;
        case NULL_COUNTS: page->null_count = thrift_i64(thrift, type); break;
        default: page->nan_count = thrift_i64(thrift, type); break;
        }
    }
}

static bool parse_column_index(Thrift *thrift, PageStatistics *pages, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        pages[i].statistics = (ParquetStatistics){.null_count = -1, .nan_count = -1};
    unsigned lists = 0;
    for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
        switch (field.id) {
        case NULL_PAGES:
        case MIN_VALUES:
        case MAX_VALUES:
        case NULL_COUNTS:
        case NAN_COUNTS:
            parse_list(thrift, field, pages, count);
            lists |= 1U << field.id;
            break;
        default: thrift_skip(thrift, field.type); break;
        }
    }
    return !thrift->failed && (lists & REQUIRED_LISTS) == REQUIRED_LISTS;
}

// Writers that have no bounds for a page leave them empty, and some then call it a page of NULLs.
// So only its count of NULLs is believed, and never an empty maximum.
static ParquetStatistics trusted_part(PageStatistics page) {
    if (page.is_all_null || bytes_left(page.statistics.max) == 0)
        page.statistics.min = page.statistics.max = (Bytes){0};
    return page.statistics;
}

bool page_index_zones(File *file, const Footer *footer, const RowGroup *group,
                      const ParquetColumn *column, Arena *arena, Zones *out, Error *err) {
    FileSpan span = group->chunks[column->leaf].column_index;
    if (!lies_in_file(file, span)) return true;
    PageLocations locations;
    TRY(read_locations(file, group, group->chunks[column->leaf].offset_index, arena, &locations,
                       err));
    if (locations.count < 2) return true;
    Thrift thrift;
    TRY(read_span(file, span, arena, &thrift, err));
    PageStatistics *pages = arena_array(arena, locations.count, sizeof *pages, err);
    TRY(pages);
    if (!parse_column_index(&thrift, pages, locations.count)) return true;

    ChunkStats of_chunk = statistics_of_chunk(footer, group, column);
    TRY(out->items = arena_array(arena, locations.count, sizeof *out->items, err));
    for (out->count = 0; out->count < locations.count; out->count++) {
        PageLocation location = locations.items[out->count];
        ParquetStatistics statistics = trusted_part(pages[out->count]);
        int64_t rows = (int64_t)(location.end_row - location.first_row);
        ChunkStats stats = statistics_of_rows(footer, column, &statistics, rows);
        stats.may_have_nulls &= of_chunk.may_have_nulls;
        stats.may_have_nans &= of_chunk.may_have_nans;
        out->items[out->count] = (Zone){.end = location.end_row, .stats = stats};
    }
    return true;
}
