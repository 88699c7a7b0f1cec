// Rules out files, or groups of them, by what a listing says about their values.
// Threads: one at a time for a filter.
#pragma once

#include "lake/listed/listing.h"

// As the ops of these names, for any set of rows. `lacks` may be NULL.
typedef struct FileGroup {
    void (*stats)(const void *context, const ListedColumn *column, Arena *scratch, ChunkStats *out);
    bool (*lacks)(const void *context, const ListedColumn *column, const Value *value,
                  Arena *scratch);
    const void *context;
} FileGroup;

// Whether some row of the group may pass the scan's filters.
bool listing_filter_admits(const ListingFilter *filter, FileGroup group);
