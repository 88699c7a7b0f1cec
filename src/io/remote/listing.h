// One page of a bucket's listing, as ListObjectsV2 gives it.
#pragma once

#include "io/remote/object.h"

typedef struct ListingPage {
    ObjectEntries entries;  // Their names are whole keys, and a folder's ends in a slash.
    const char *next_token; // NULL on the last page.
} ListingPage;

MUST_USE bool listing_read_page(const char *data, size_t bytes, Arena *arena, ListingPage *out,
                                Error *err);
