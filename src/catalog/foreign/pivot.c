#include "catalog/foreign/pivot.h"

#include <inttypes.h>
#include <stdlib.h>

#include "io/store/store.h"
#include "lake/delta/remote_log.h"

#define MANIFEST_NAME "_pivot_manifest.json"
#define LOCK_NAME ".pivot.lock"

// A bucket lists this many names for one request, and a disk in about a millisecond.
enum { SHORT_LISTING = 1000 };

typedef struct PivotKeeper {
    Keeper keeper;
    const char *folder;
    TableFormat format;
} PivotKeeper;

// ---- Listing

static const char *format_name(TableFormat format) {
    return format == TABLE_FORMAT_DELTA ? "delta" : "iceberg";
}

static bool has_file(const char *folder, const char *name, Arena *arena, bool *out, Error *err) {
    const char *path = path_join(folder, name, arena, err);
    PathKind kind;
    TRY(path && path_kind(NULL, path, &kind, err));
    *out = kind == PATH_FILE;
    return true;
}

// Pivot takes its lock before it has anything to put in a manifest.
bool pivot_uses_folder(const char *folder, Arena *arena, bool *out, Error *err) {
    return has_file(folder, MANIFEST_NAME, arena, out, err) &&
           (*out || has_file(folder, LOCK_NAME, arena, out, err));
}

static bool list_without_manifest(const PivotKeeper *pivot, Arena *scratch, KeptListing *out,
                                  Error *err) {
    bool is_locked = false;
    if (!path_is_url(pivot->folder))
        TRY(has_file(pivot->folder, LOCK_NAME, scratch, &is_locked, err));
    out->is_absent = !is_locked;
    if (is_locked || pivot->format != TABLE_FORMAT_DELTA) return true;
    error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED,
              "tarn writes only iceberg tables, and Pivot has written no delta tables in \"%s\"",
              pivot->folder);
    error_hint(err, "Remove \"table_format\", or check \"location\".");
    return false;
}

static bool list(Keeper *keeper, const IoContext *io, const KeptEntry *schema, Arena *scratch,
                 Arena *arena, KeptListing *out, Error *err) {
    assert(!schema); // Each comes with its contents.
    UNUSED(schema);
    const PivotKeeper *pivot = (const PivotKeeper *)keeper;
    const char *path = path_join(pivot->folder, MANIFEST_NAME, scratch, err);
    PathKind kind = PATH_FILE;
    TRY(path && (path_is_url(path) || path_kind(io, path, &kind, err)));
    if (kind == PATH_MISSING) return list_without_manifest(pivot, scratch, out, err);
    StoredBytes bytes;
    if (!store_read(io, path, scratch, &bytes, err))
        return error_is(err, SQLSTATE_UNDEFINED_FILE) &&
               list_without_manifest(pivot, scratch, out, err);
    TableFormat format;
    if (!pivot_read_manifest(bytes.data, bytes.length, scratch, arena, out, &format, err)) {
        error_context(err, "Pivot's manifest \"%s\"", path);
        return false;
    }
    return pivot->format == TABLE_FORMAT_ANY || pivot->format == format ||
           FAIL(err, SQLSTATE_CONFIG_FILE_ERROR,
                "\"table_format\" is %s, but Pivot keeps %s tables in \"%s\"",
                format_name(pivot->format), format_name(format), pivot->folder);
}

// ---- A table's newest version

// How a format names the file of each version.
typedef struct VersionNames {
    const char *folder, *prefix, *ending;
    // Gives some recent version, or 0 if there is no hint that makes sense.
    bool (*read_hint)(const IoContext *io, const char *folder, Arena *arena, int64_t *out,
                      Error *err);
} VersionNames;

static bool read_iceberg_hint(const IoContext *io, const char *folder, Arena *arena, int64_t *out,
                              Error *err) {
    const char *path = path_join(folder, "pivot-version-hint.text", arena, err);
    StoredBytes bytes;
    *out = 0;
    TRY(path);
    if (!store_read(io, path, arena, &bytes, err)) return error_is(err, SQLSTATE_UNDEFINED_FILE);
    *out = strtoll(bytes.data, NULL, 10);
    return true;
}

static const VersionNames iceberg_names = {"metadata", "v", ".metadata.json", read_iceberg_hint};
static const VersionNames delta_names = {"_delta_log", "", ".json", remote_log_hinted_version};

typedef struct VersionSearch {
    const VersionNames *names;
    const IoContext *io;
    const char *folder;
    Arena *arena;
    int64_t newest; // -1 until one is found.
    const char *newest_name;
} VersionSearch;

static void consider(VersionSearch *search, const char *name) {
    size_t prefix_length = strlen(search->names->prefix);
    if (strncmp(name, search->names->prefix, prefix_length) != 0) return;
    const char *digits = name + prefix_length;
    size_t digit_count = strspn(digits, "0123456789");
    if (digit_count == 0 || strcmp(digits + digit_count, search->names->ending) != 0) return;
    int64_t version = strtoll(digits, NULL, 10);
    if (version <= search->newest) return;
    search->newest = version;
    search->newest_name = name;
}

static bool search_disk(VersionSearch *search, bool *is_short, Error *err) {
    FolderEntries entries;
    TRY(path_list(NULL, search->folder, search->arena, &entries, err));
    for (uint32_t i = 0; i < entries.count; i++)
        consider(search, entries.items[i].name);
    *is_short = entries.count < SHORT_LISTING;
    return true;
}

static bool search_objects(VersionSearch *search, const char *after, uint32_t limit,
                           ObjectEntries *out, Error *err) {
    ObjectListing listing = {
        .folder = search->folder, .prefix = search->names->prefix, .after = after, .limit = limit};
    TRY(object_list(search->io, listing, search->arena, out, err));
    for (uint32_t i = 0; i < out->count; i++)
        consider(search, out->items[i].name);
    return true;
}

// The hint only says where to start, so it saves requests but decides nothing.
static bool search_bucket(VersionSearch *search, Error *err) {
    ObjectEntries first, rest;
    int64_t hinted;
    TRY(search_objects(search, NULL, SHORT_LISTING, &first, err));
    if (first.count < SHORT_LISTING) return true;
    int64_t newest_of_first = search->newest;
    TRY(search->names->read_hint(search->io, search->folder, search->arena, &hinted, err));
    if (hinted > newest_of_first) {
        const char *start =
            arena_format(search->arena, err, "%s%020" PRId64, search->names->prefix, hinted);
        TRY(start && search_objects(search, start, 0, &rest, err));
        if (search->newest >= hinted) return true;
    }
    return search_objects(search, first.items[first.count - 1].name, 0, &rest, err);
}

static bool find_table(Keeper *keeper, const IoContext *io, const KeptEntry *table, Arena *scratch,
                       Arena *arena, KeptTable *out, Error *err) {
    const PivotKeeper *pivot = (const PivotKeeper *)keeper;
    if (!table->folder)
        return FAIL(err, SQLSTATE_DATA_CORRUPTED,
                    "Pivot's manifest gives no location for table \"%s\"", table->name);
    bool is_delta = table->format == TABLE_FORMAT_DELTA, is_cheap = false;
    VersionSearch search = {is_delta ? &delta_names : &iceberg_names, io, NULL, scratch, -1};
    out->format = table->format;
    TRY(out->folder = path_join(pivot->folder, table->folder, arena, err));
    TRY(search.folder = path_join(out->folder, search.names->folder, scratch, err));
    TRY(path_is_url(search.folder) ? search_bucket(&search, err)
                                   : search_disk(&search, &is_cheap, err));
    if (!search.newest_name)
        return FAIL(err, SQLSTATE_UNDEFINED_FILE, "table \"%s\" has no version in \"%s\"",
                    table->name, search.folder);
    out->version = search.newest;
    out->good_until_ms = is_cheap ? 0 : INT64_MAX;
    return is_delta ||
           (out->metadata_path = path_join(search.folder, search.newest_name, arena, err));
}

// ---- The keeper

bool pivot_keeper_new(const char *folder, TableFormat format, Arena *arena, Keeper **out,
                      Error *err) {
    static const KeeperOps ops = {"Pivot", list, find_table};
    PivotKeeper pivot = {{&ops, .lists_cheaply = !path_is_url(folder)}, folder, format};
    *out = arena_copy(arena, &pivot, sizeof pivot, err);
    return *out != NULL;
}

bool pivot_check_folder(const char *folder, TableFormat format, Arena *arena, Error *err) {
    Keeper *keeper;
    return pivot_keeper_new(folder, format, arena, &keeper, err) &&
           list(keeper, NULL, NULL, arena, arena, &(KeptListing){0}, err);
}
