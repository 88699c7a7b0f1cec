// How listed tables are split and sent. The writer sends the listing of a share's files, and which
// delete files or vectors bear on them, so the reader opens no manifest or log. It reads the
// footers and the deletes itself.
#pragma once

#include "lake/access.h"
#include "lake/listed/listing.h"
#include "table/travel.h"

// One that has opened its files is split by row groups, and the others by files. One that has not
// chosen its files yet has deferred shares.
extern const TableTravel opened_listing_travel, deferred_listing_travel, unopened_listing_travel;

// For a ListingCarrier that is reading: how to reach the share's files.
LakeAccess listing_access(const Crate *crate, const Listing *share);
