#include "io/ahead/read_list.h"

#include "base/stable_sort.h"
#include "io/remote_reads.h"

// A gap is fetched along with its neighbours if it is tiny, or a small part of what they hold.
// Beyond the larger size, a second request side by side is quicker.
#define FREE_GAP_BYTES (4 * KIB)
#define MAX_GAP_BYTES (128 * KIB)
enum { WANTED_PER_WASTED_BYTE = 4 };

// A reader that may stop early gets its range in pieces of about a page.
#define MAX_GRADUAL_BYTES MIB

bool read_list_add(ReadList *list, const File *file, uint64_t offset, uint64_t bytes, Error *err) {
    if (!file_is_remote(file) || offset >= file_size(file) || bytes == 0) return true;
    FileRange range = {file, offset, offset + MIN(bytes, file_size(file) - offset)};
    list->bytes += range.end - range.start;
    return ARRAY_PUSH(list->arena, &list->ranges, range, err);
}

static int compare_ranges(const void *a, const void *b) {
    const FileRange *left = a, *right = b;
    if (left->file != right->file) return (uintptr_t)left->file > (uintptr_t)right->file ? 1 : -1;
    return (left->start > right->start) - (left->start < right->start);
}

static bool absorb(PlannedRead *last, PlannedRead next, size_t max_bytes) {
    TRY(last->range.file == next.range.file && !last->whole.file && !next.whole.file);
    uint64_t gap_bytes = next.range.start - last->range.end;
    uint64_t wanted_bytes = last->wanted_bytes + next.wanted_bytes;
    uint64_t merged_bytes = next.range.end - last->range.start;
    bool is_cheap = gap_bytes <= MAX_GAP_BYTES &&
                    merged_bytes - wanted_bytes <= wanted_bytes / WANTED_PER_WASTED_BYTE;
    TRY(merged_bytes <= max_bytes && (gap_bytes <= FREE_GAP_BYTES || is_cheap));
    last->range.end = next.range.end;
    last->wanted_bytes = wanted_bytes;
    return true;
}

static bool plan_range(const ReadList *list, FileRange range, size_t max_bytes, PlannedReads *out,
                       Error *err) {
    DiskCache *disk_cache = file_remote_reads(range.file)->disk_cache;
    size_t step_bytes = list->may_stop_early ? MIN(max_bytes, MAX_GRADUAL_BYTES) : max_bytes;
    PlannedRead read = {.range = {range.file, .end = range.start}};
    if (list->is_gradual && range.end - range.start > step_bytes) read.whole = range;
    while (read.range.end < range.end) {
        uint64_t start = read.range.start = read.range.end, cut = start + step_bytes;
        read.range.end = cut >= range.end ? range.end : cut - cut % DISK_CACHE_BLOCK_BYTES;
        read.wanted_bytes = read.range.end - start;
        if (disk_cache && disk_cache_holds(disk_cache, range.file, start, read.wanted_bytes))
            continue;
        if (out->count == 0 || !absorb(&out->items[out->count - 1], read, max_bytes))
            TRY(ARRAY_PUSH(list->arena, out, read, err));
    }
    return true;
}

bool read_list_plan(ReadList *list, size_t max_bytes, PlannedReads *out, Error *err) {
    stable_sort(list->ranges.items, list->ranges.count, sizeof(FileRange), compare_ranges);
    FileRange covered = {0};
    for (uint32_t i = 0; i < list->ranges.count; i++) {
        FileRange range = list->ranges.items[i];
        if (range.file == covered.file) range.start = MAX(range.start, covered.end);
        if (range.start >= range.end) continue;
        TRY(plan_range(list, range, max_bytes, out, err));
        covered = range;
    }
    return true;
}
