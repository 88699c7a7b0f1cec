#include "lake/iceberg/scan.h"

#include "lake/iceberg/listing.h"

bool lake_table(const LakePlace *place, const LakeDefinition *definition, DataFiles files,
                const char *label, Workers workers, Arena *arena, const Table **out, Error *err) {

    LakeListing *lake = arena_alloc(arena, sizeof *lake, err);
    TRY(lake && lake_listing_init(lake, place, definition, workers, arena, err));
    Listing *listing = &lake->listing;
    listing->ops = &lake_listing_ops;
    listing->label = label;
    return lake_listing_describe(listing, files, NULL, arena, &listing->files, err) &&
           listed_table(listing, arena, out, err);
}
