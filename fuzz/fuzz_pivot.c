// The manifest of a location that Pivot writes.
#include "catalog/foreign/pivot.h"
#include "target.h"

FUZZ_TARGET(pivot) {
    Error err = {0};
    KeptListing listing = {0};
    if (!pivot_read_manifest((const char *)data, bytes, arena, arena, &listing, &(TableFormat){0},
                             &err)) {
        require_clear_error(&err);
        return;
    }
    for (uint32_t s = 0; s < listing.schemas.count; s++) {
        const KeptEntry *schema = &listing.schemas.items[s];
        REQUIRE(schema->name && schema->key && schema->contents);
        KeptEntries tables = schema->contents->tables;
        for (uint32_t i = 0; i < tables.count; i++)
            REQUIRE(tables.items[i].name && tables.items[i].key);
    }
}
