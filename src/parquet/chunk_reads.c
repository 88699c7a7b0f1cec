#include "parquet/chunk_reads.h"

#include "base/size.h"
#include "io/remote_reads.h"
#include "parquet/bloom.h"
#include "parquet/page.h"
#include "parquet/page_index.h"

// Writers end a page at about 1 MiB.
#define GUESSED_PAGE_BYTES (1280 * KIB)

static bool add_span(const File *file, FileSpan span, ReadList *out, Error *err) {
    return span.offset <= 0 || span.bytes <= 0 ||
           read_list_add(out, file, (uint64_t)span.offset, (uint64_t)span.bytes, err);
}

static bool add_places(const File *file, FileSpan index, ReadList *out, Error *err) {
    if (index.offset <= 0 || index.bytes <= 0) return true;
    return file_has_at_hand(file, (uint64_t)index.offset, (uint64_t)index.bytes) ||
           add_span(file, index, out, err);
}

// Within the chunk, and with the header of the page that follows, at which a reader peeks.
static bool add_pages(FileRange chunk, uint64_t start, uint64_t end, ReadList *out, Error *err) {
    start = MAX(start, chunk.start);
    end = MIN(end + HEADER_GUESS_BYTES, chunk.end);
    return read_list_add(out, chunk.file, start, less_or_zero(end, start), err);
}

static bool add_located_rows(FileRange chunk, PageLocations pages, RowRanges rows, ReadList *out,
                             Error *err) {
    uint64_t start = chunk.start, end = pages.items[0].offset; // The dictionary comes first.
    uint32_t range = 0;
    for (uint32_t i = 0; i < pages.count; i++) {
        const PageLocation *page = &pages.items[i];
        while (range < rows.count && rows.items[range].end <= page->first_row)
            range++;
        if (range == rows.count) break;
        if (rows.items[range].start >= page->end_row) continue;
        if (page->offset != end) {
            TRY(add_pages(chunk, start, end, out, err));
            start = page->offset;
        }
        end = i + 1 < pages.count ? page[1].offset : chunk.end;
    }
    return add_pages(chunk, start, end, out, err);
}

// Without an index a reader walks from the start, as far as the last row is likely to lie.
static bool add_first_rows(FileRange range, const ParquetChunk *chunk, double share, ReadList *out,
                           Error *err) {
    uint64_t data_start = MIN((uint64_t)chunk->data_offset, range.end);
    uint64_t data_bytes = (uint64_t)(share * (double)(range.end - data_start));
    return add_pages(range, range.start, data_start + data_bytes + GUESSED_PAGE_BYTES, out, err);
}

static bool add_rows(File *file, const Footer *footer, const RowGroup *group,
                     const ParquetColumn *column, RowRanges rows, ReadList *out, Error *err) {
    for (uint32_t leaf = column->leaf; leaf < column->leaf + column->leaf_count; leaf++) {
        const ParquetChunk *chunk = &group->chunks[leaf];
        FileRange range = {file};
        Error ignored;
        if (!pages_locate(footer, chunk, &range.start, &range.end, &ignored)) continue;
        if (rows.count == 0) {
            TRY(add_pages(range, range.start, range.end, out, err));
            continue;
        }
        PageLocations pages = {0};
        if (column->shape == SHAPE_LEAF && pages_can_be_skipped(footer))
            TRY(page_index_locations(file, group, column, out->arena, &pages, err));
        double share = (double)rows.items[rows.count - 1].end / (double)group->rows;
        TRY(pages.count > 0 ? add_located_rows(range, pages, rows, out, err)
                            : add_first_rows(range, chunk, share, out, err));
    }
    return true;
}

bool parquet_chunk_reads(File *file, const Footer *footer, const RowGroup *group,
                         const ParquetColumn *column, const ChunkNeed *need, ReadList *out,
                         Error *err) {
    if (!file_is_remote(file) || column->unsupported || column->is_always_null) return true;
    if (need->kind == NEED_ROWS) return add_rows(file, footer, group, column, need->rows, out, err);
    if (column->shape != SHAPE_LEAF) return true;
    const ParquetChunk *chunk = &group->chunks[column->leaf];
    if (need->kind == NEED_BLOOM)
        return parquet_bloom_reads(file, group, column, need->values, need->value_count, out, err);
    if (need->kind == NEED_PLACES) return add_places(file, chunk->offset_index, out, err);
    return chunk->column_index.offset <= 0 || (add_span(file, chunk->column_index, out, err) &&
                                               add_span(file, chunk->offset_index, out, err));
}
