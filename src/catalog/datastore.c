// Finds a table's files in a datastore's folder. The name from SQL is only ever compared with what
// the folder lists, never made into a path, so it cannot lead outside.
#include "catalog/datastore.h"

#include <strings.h>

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

static bool add_file(const char *folder, const char *entry, Arena *arena, PathList *out,
                     Error *err) {
    const char *path = path_join(folder, entry, arena, err);
    PathKind kind;
    TRY(path && path_kind(path, &kind, err));
    return kind != PATH_FILE || ARRAY_PUSH(arena, out, path, err);
}

static bool add_folder(const char *parent, const char *entry, Arena *arena, PathList *out,
                       Error *err) {
    const char *folder = path_join(parent, entry, arena, err);
    PathList names;
    TRY(folder && path_list(folder, arena, &names, err));
    for (uint32_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (name[0] != '.' && stem_length(name) > 0) TRY(add_file(folder, name, arena, out, err));
    }
    return true;
}

// The files that `entry` holds for a table whose name matches just that well.
static bool entry_files(const Datastore *datastore, const char *entry, const AstName *name,
                        NameMatch match, Arena *arena, PathList *out, Error *err) {
    if (catalog_match_name(name, entry, stem_length(entry)) == match)
        return add_file(datastore->folder, entry, arena, out, err);
    if (catalog_match_name(name, entry, strlen(entry)) == match)
        return add_folder(datastore->folder, entry, arena, out, err);
    return true;
}

bool datastore_find_table(const Datastore *datastore, const AstName *name, Arena *arena,
                          TableFiles *out, Error *err) {
    *out = (TableFiles){0};
    PathList entries;
    TRY(path_list(datastore->folder, arena, &entries, err));
    const char *found = NULL;
    for (NameMatch match = MATCH_EXACT; match > MATCH_NONE && !found; match--) {
        for (uint32_t i = 0; i < entries.count; i++) {
            PathList paths = {0};
            TRY(entry_files(datastore, entries.items[i], name, match, arena, &paths, err));
            if (paths.count == 0) continue;
            if (found)
                return FAIL_AT(err, name->position, SQLSTATE_AMBIGUOUS_ALIAS,
                               "table name \"%s\" is ambiguous: it matches \"%s\" and \"%s\"",
                               name->spelling, found, entries.items[i]);
            found = entries.items[i];
            out->paths = paths;
        }
    }
    if (!found) return true;
    out->name = arena_text(arena, found, strlen(name->text), err);
    return out->name != NULL;
}

bool datastore_list_tables(const Datastore *datastore, Arena *arena, TableNames *out, Error *err) {
    PathList entries;
    TRY(path_list(datastore->folder, arena, &entries, err));
    for (uint32_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        size_t stem = stem_length(entry);
        PathList paths = {0};
        bool is_read = stem > 0 ? add_file(datastore->folder, entry, arena, &paths, err)
                                : add_folder(datastore->folder, entry, arena, &paths, err);
        TRY(is_read || !error_is(err, SQLSTATE_OUT_OF_MEMORY));
        if (!is_read || paths.count == 0) continue;
        const char *table = stem > 0 ? arena_text(arena, entry, stem, err) : entry;
        TRY(table && ARRAY_PUSH(arena, out, table, err));
    }
    return true;
}
