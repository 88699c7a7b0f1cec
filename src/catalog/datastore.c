// Finds a table's files in a datastore's folder. The name from SQL is only ever compared with what
// the folder lists, never made into a path, so it cannot lead outside.
#include "catalog/datastore.h"

#include <strings.h>

#include "base/stable_sort.h"
#include "base/transient.h"
#include "catalog/files/lake_folders.h"

static const char extension[] = ".parquet";

static bool is_spelt(const char *text, const char *stored, size_t length) {
    return strncmp(text, stored, length) == 0;
}

NameMatch catalog_match_name(const AstName *name, const char *stored, size_t length) {
    if (strlen(name->text) != length || strncasecmp(name->text, stored, length) != 0)
        return MATCH_NONE;
    if (is_spelt(name->spelling, stored, length)) return MATCH_EXACT;
    return is_spelt(name->text, stored, length) ? MATCH_FOLDED : MATCH_ANY_CASE;
}

// The length of NAME in NAME.parquet, or zero for any other entry.
static size_t stem_length(const char *entry) {
    const char *dot = strrchr(entry, '.');
    return dot && strcmp(dot, extension) == 0 ? (size_t)(dot - entry) : 0;
}

static bool is_partition(const char *name) {
    return strchr(name, '=') != NULL;
}

// NAME.parquet may be a file or a folder, and NAME only a folder.
static bool add_files(const IoContext *io, const Datastore *datastore, const char *entry,
                      bool may_be_file, Arena *arena, MatchList *out, Error *err) {
    Match match = {0};
    match.name = match.path = path_join(datastore->folder, entry, arena, err);
    TRY(match.path && path_kind(io, match.path, &match.kind, err));
    if (match.kind == PATH_FILE && may_be_file) return ARRAY_PUSH(arena, out, match, err);
    MatchList contents = {0};
    Glob glob = {.io = io, .arena = arena, .err = err};
    TRY(glob_add_contents(&glob, match, is_partition, &contents));
    for (uint32_t i = 0; i < contents.count; i++)
        if (format_reads_path(format_default(), contents.items[i].name))
            TRY(ARRAY_PUSH(arena, out, contents.items[i], err));
    return out->count == 0 || folder_check_plain(&glob, match);
}

// The files that `entry` holds for a table whose name matches just that well.
static bool entry_files(const IoContext *io, const Datastore *datastore, const char *entry,
                        const AstName *name, NameMatch match, Arena *arena, MatchList *out,
                        Error *err) {
    bool is_stem = catalog_match_name(name, entry, stem_length(entry)) == match;
    if (!is_stem && catalog_match_name(name, entry, strlen(entry)) != match) return true;
    return add_files(io, datastore, entry, is_stem, arena, out, err);
}

// No option can be given with a table's name, and tables gain columns over time.
static TableFiles empty_table(const Datastore *datastore) {
    return (TableFiles){.root_length = strlen(datastore->folder), .by_name = true};
}

bool datastore_find_table(const IoContext *io, const Datastore *datastore, const AstName *name,
                          Arena *arena, TableFiles *out, Error *err) {
    *out = empty_table(datastore);
    FolderEntries entries;
    TRY(path_list(io, datastore->folder, arena, &entries, err));
    const char *found = NULL;
    for (NameMatch match = MATCH_EXACT; match > MATCH_NONE && !found; match--) {
        for (uint32_t i = 0; i < entries.count; i++) {
            MatchList paths = {0};
            TRY(entry_files(io, datastore, entries.items[i].name, name, match, arena, &paths, err));
            if (paths.count == 0) continue;
            if (found)
                return FAIL_AT(err, name->position, SQLSTATE_AMBIGUOUS_ALIAS,
                               "table name \"%s\" is ambiguous: it matches \"%s\" and \"%s\"",
                               name->spelling, found, entries.items[i].name);
            found = entries.items[i].name;
            out->matches = paths;
        }
    }
    if (!found) return true;
    out->name = arena_text(arena, found, strlen(name->text), err);
    return out->name != NULL;
}

static int compare_tables(const void *a, const void *b) {
    return strcmp(((const TableFiles *)a)->name, ((const TableFiles *)b)->name);
}

static void merge_namesakes(FileTables *tables) {
    if (tables->count == 0) return;
    stable_sort(tables->items, tables->count, sizeof *tables->items, compare_tables);
    uint32_t count = 1;
    for (uint32_t i = 1; i < tables->count; i++) {
        if (compare_tables(&tables->items[i], &tables->items[count - 1]) == 0)
            tables->items[count - 1].matches = (MatchList){0};
        else
            tables->items[count++] = tables->items[i];
    }
    tables->count = count;
}

bool datastore_list_tables(const IoContext *io, const Datastore *datastore, Arena *arena,
                           FileTables *out, Error *err) {
    *out = (FileTables){0};
    FolderEntries entries;
    TRY(path_list(io, datastore->folder, arena, &entries, err));
    for (uint32_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i].name;
        size_t stem = stem_length(entry);
        TableFiles table = empty_table(datastore);
        bool is_read = add_files(io, datastore, entry, stem > 0, arena, &table.matches, err);
        TRY(is_read || !error_is_transient(err));
        if (!is_read || table.matches.count == 0) continue;
        table.name = stem > 0 ? arena_text(arena, entry, stem, err) : entry;
        TRY(table.name && ARRAY_PUSH(arena, out, table, err));
    }
    merge_namesakes(out);
    return true;
}
