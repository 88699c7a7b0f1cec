#include "base/region.h"

#include "base/long_bytes.h"

static void release_region(void *region) {
    region_release(region);
}

bool region_init(Region *region, Arena *arena, Error *err) {
    *region = (Region){.account = arena->account};
    return arena_defer(arena, release_region, region, err);
}

bool region_reserve(Region *region, size_t bytes, size_t keep_bytes, Error *err) {
    if (region->data && bytes <= region->bytes) return true;
    if (keep_bytes == 0) region_release(region);
    size_t piece_bytes = round_up(MIN(bytes, SIZE_MAX / 2) + BUFFER_SLACK_BYTES, POOL_PAGE_BYTES);
    void *data = account_take(region->account, piece_bytes, err);
    TRY(data);
    if (region->data && !long_bytes_copy(data, region->data, keep_bytes, err)) {
        account_give(region->account, data, piece_bytes);
        return false;
    }
    region_release(region);
    region->data = data;
    region->bytes = piece_bytes - BUFFER_SLACK_BYTES;
    return true;
}

void region_release(Region *region) {
    if (!region->data) return;
    account_give(region->account, region->data, region->bytes + BUFFER_SLACK_BYTES);
    region->data = NULL;
    region->bytes = 0;
}
