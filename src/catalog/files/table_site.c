#include "catalog/files/table_site.h"

#include "catalog/files/lake_calls.h"
#include "lake/listed/travel.h"
#include "table/files/travel.h"

static const TableTravel *const kinds[] = {
    &range_travel,          &columnar_files_travel,   &rowwise_files_travel,
    &opened_listing_travel, &deferred_listing_travel, NULL};

static const FileReader *find_reader(const char *function) {
    const FileFormat *format = format_of_function(function);
    return format ? format->reader : NULL;
}

bool catalog_table_site(const CatalogSession *session, const IoContext *io, Arena *arena,
                        const TableSite **out, Error *err) {
    if (session->file_access != FILE_ACCESS_UNRESTRICTED)
        return FAIL(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                    "a plan from another process cannot be run over the network");
    LakeAccess *lake = arena_alloc(arena, sizeof *lake, err);
    TRY(lake && catalog_lake_access(session, arena, lake, err));
    TableSite site = {io, session->cache, lake->workers, lake, kinds, find_reader};
    return (*out = arena_copy(arena, &site, sizeof site, err)) != NULL;
}
