// From the paths, globs and folders that SQL names to a table of their files.
#include <ctype.h>

#include "base/c_string.h"
#include "base/spelling.h"
#include "base/transient.h"
#include "catalog/files/access.h"
#include "catalog/files/lake_calls.h"
#include "catalog/files/lake_folders.h"
#include "catalog/files/listing.h"
#include "io/paths.h"
#include "io/remote/url.h"
#include "table/files/file_table.h"

typedef struct Search {
    Glob glob;
    const FileFormat *format; // NULL until a name shows it.
    MatchList files;
} Search;

// Hive and Trino give their files no ending, and start their names with a number.
static bool is_data_file(const char *path, const FileFormat *format) {
    const char *name = path_last_name(path);
    if (strchr(name, '.')) return format_reads_path(format, name);
    return isdigit((uint8_t)name[0]) || text_starts_with(name, "part-");
}

// Parquet wins over the notes and settings that lie beside it.
static bool choose_format(Search *search, const char *pattern, MatchList files) {
    const FileFormat *other = NULL;
    for (uint32_t i = 0; i < files.count && search->format != format_default(); i++) {
        const FileFormat *format = format_of_path(files.items[i].name);
        if (!search->format || format == format_default())
            search->format = format;
        else if (format && format != search->format)
            other = format;
    }
    if (!search->format) search->format = format_default();
    if (!other || search->format == format_default()) return true;
    Error *err = search->glob.err;
    error_set(err, 0, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" has files of more than one format",
              pattern);
    error_hint(err, "Choose one, as with %s or %s.", search->format->functions[0],
               other->functions[0]);
    return false;
}

static bool add_folder(Search *search, Match folder, MatchList *out) {
    MatchList contents = {0};
    TRY(folder_check_not_delta(&search->glob, folder) &&
        glob_add_contents(&search->glob, folder, NULL, &contents));
    if (!search->format) TRY(choose_format(search, folder.name, contents));
    if (search->format == format_default()) // Its metadata can still be read as JSON.
        TRY(folder_check_not_iceberg(folder, contents, search->glob.err));
    for (uint32_t i = 0; i < contents.count; i++)
        if (is_data_file(contents.items[i].name, search->format))
            TRY(ARRAY_PUSH(search->glob.arena, out, contents.items[i], search->glob.err));
    return true;
}

// A wildcard takes in a folder only if it is named as a file is, as Spark's sales.parquet/ is, or
// if the pattern ends in a slash.
static bool is_data_folder(const Search *search, const char *name) {
    if (name[0] && name[strlen(name) - 1] == '/') return true;
    return search->format && format_reads_path(search->format, name);
}

// Suggests a neighbour of the one file that `path` names, if it is on a disk.
static bool fail_no_match(Search *search, const char *shown, const char *path, bool is_literal) {
    Error *err = search->glob.err;
    Spelling spelling = spelling_new(path);
    if (is_literal && !path_is_url(path)) {
        const char *slash = strrchr(path, '/');
        const char *all = arena_format(search->glob.arena, err, "%.*s*",
                                       slash ? (int)(slash + 1 - path) : 0, path);
        MatchList neighbours = {0};
        TRY(all && (glob_expand(&search->glob, all, &neighbours, &is_literal) ||
                    !error_is_transient(err)));
        for (uint32_t i = 0; i < neighbours.count; i++)
            if (format_of_path(neighbours.items[i].name))
                (void)spelling_consider(&spelling, neighbours.items[i].name);
    }
    error_set(err, 0, SQLSTATE_UNDEFINED_FILE, "no file matches \"%s\"", shown);
    if (spelling.best) error_hint(err, "Did you mean '%s'?", spelling.best);
    return false;
}

static bool add_pattern(Search *search, const char *pattern) {
    Arena *arena = search->glob.arena;
    Error *err = search->glob.err;
    const char *local;
    MatchList matches;
    bool is_literal;
    TRY(path_from_location(pattern, &local, err));
    TRY(glob_expand(&search->glob, local, &matches, &is_literal));
    MatchList files = {0};
    for (uint32_t i = 0; i < matches.count; i++) {
        Match match = matches.items[i];
        TRY(match.name = url_shown(match.name, arena, err));
        if (match.kind == PATH_FOLDER && (is_literal || is_data_folder(search, match.name)))
            TRY(add_folder(search, match, &files));
        else if (match.kind == PATH_FILE || is_literal)
            TRY(ARRAY_PUSH(arena, &files, match, err));
    }
    TRY(pattern = url_shown(pattern, arena, err));
    if (files.count == 0)
        return fail_no_match(search, pattern, local, is_literal && matches.count == 0);
    matches_sort(&files);
    for (uint32_t i = 0; i < files.count; i++)
        TRY(ARRAY_PUSH(arena, &search->files, files.items[i], err));
    return search->format || choose_format(search, pattern, files);
}

static bool find_file(const CatalogSession *session, Match match, Arena *arena, File **out,
                      Error *err) {
    bool may_wait = session->file_access == FILE_ACCESS_UNRESTRICTED;
    if (match.kind == PATH_PIPE && may_wait)
        return file_from_pipe(match.path, session->workers.cancelled, session->spill_space, arena,
                              out, err);
    TRY(match.object ? file_find_known(session->io, match.path, *match.object, arena, out, err)
                     : file_find(session->io, match.path, arena, out, err));
    file_rename(*out, match.name);
    return true;
}

bool catalog_find_file(const CatalogSession *session, const char *location, Arena *arena,
                       File **out, Error *err) {
    Match match = {.name = url_shown(location, arena, err)};
    TRY(match.name && catalog_admit_path(session, location, arena, &match.path, err));
    if (!path_is_url(match.path)) TRY(path_kind(NULL, match.path, &match.kind, err));
    TRY(find_file(session, match, arena, out, err));
    return catalog_check_unprotected(session, out, 1, arena, err);
}

bool catalog_read_files(const CatalogSession *session, const FileRequest *request, TableFiles found,
                        Arena *arena, const Table **out, Error *err) {
    const FileFormat *format = request->format;
    if (!format->reader)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "reading .%s files is not supported yet",
                    format->endings[0]);
    uint32_t count = found.matches.count;
    File **files = (File **)arena_array(arena, count, sizeof(File *), err);
    TRY(files);
    for (uint32_t i = 0; i < count; i++) {
        TRY(workers_check(&session->workers, err));
        TRY(find_file(session, found.matches.items[i], arena, &files[i], err));
    }
    TRY(catalog_check_unprotected(session, files, count, arena, err));

    ReadRequest read = {.files = files,
                        .file_count = count,
                        .options = arena_copy(arena, &request->options, sizeof(FileOptions), err),
                        .by_name = found.by_name,
                        .zone = request->zone,
                        .cache = session->cache,
                        .workers = session->workers,
                        .notifier = session->notifier,
                        .find_type = request->find_type,
                        .finder_context = request->finder_context};
    read.workers.count = MAX(read.workers.count, 1);
    return read.options &&
           file_table_open(format->reader, &read, found.name, found.root_length, arena, out, err);
}

static bool start_glob(const CatalogSession *session, Confinement *confinement, Arena *arena,
                       Glob *out, Error *err) {
    TRY(confinement_init(confinement, session, arena, err));
    *out = (Glob){.io = session->io,
                  .guard = confinement->guard,
                  .context = confinement,
                  .arena = arena,
                  .err = err};
    return true;
}

static bool list_files(const CatalogSession *session, Glob *glob, const char *pattern,
                       TextList *out) {
    Arena *arena = glob->arena;
    Error *err = glob->err;
    MatchList matches;
    bool is_literal;
    TRY(path_from_location(pattern, &pattern, err) &&
        glob_expand(glob, pattern, &matches, &is_literal));
    ARRAY(File *) files = {0};
    for (uint32_t i = 0; i < matches.count; i++) {
        Match match = matches.items[i];
        if (match.kind != PATH_FILE) continue;
        TRY(workers_check(&session->workers, err));
        TRY((match.name = url_shown(match.name, arena, err)) &&
            ARRAY_PUSH(arena, out, match.name, err));
        if (!glob->guard) continue;
        File *file;
        TRY(find_file(session, match, arena, &file, err) && ARRAY_PUSH(arena, &files, file, err));
    }
    return catalog_check_unprotected(session, files.items, files.count, arena, err);
}

bool catalog_list_files(const CatalogSession *session, TextList patterns, Arena *arena,
                        TextList *out, Error *err) {
    Confinement confinement;
    Glob glob;
    TRY(start_glob(session, &confinement, arena, &glob, err));
    *out = (TextList){0};
    for (uint32_t i = 0; i < patterns.count; i++) {
        confinement.pattern = patterns.items[i];
        if (!confinement.guard) TRY(path_expand_home(&confinement.pattern, arena, err));
        TRY(list_files(session, &glob, confinement.pattern, out));
    }
    return true;
}

static bool open_files(const CatalogSession *session, const FileRequest *request, Arena *arena,
                       const Table **out, Error *err) {
    if (request->format && request->format->lake_function)
        return catalog_call_lake(session, request, arena, out, err);
    Confinement confinement;
    Search search = {0};
    TRY(start_glob(session, &confinement, arena, &search.glob, err));
    const char *first = url_shown(request->patterns.items[0], arena, err);
    TRY(first);
    search.format = request->format ? request->format : format_of_path(first);
    for (uint32_t i = 0; i < request->patterns.count; i++) {
        confinement.pattern = request->patterns.items[i];
        if (!confinement.guard) TRY(path_expand_home(&confinement.pattern, arena, err));
        TRY(add_pattern(&search, confinement.pattern));
    }
    FileRequest settled = *request;
    settled.format = search.format;
    TableFiles found = {.name = first, .matches = search.files};
    if (request->patterns.count > 1)
        TRY(found.name =
                arena_format(arena, err, "%s and %u more", first, request->patterns.count - 1));
    return catalog_read_files(session, &settled, found, arena, out, err);
}

bool catalog_open_files(const CatalogSession *session, const FileRequest *request, Arena *arena,
                        const Table **out, Error *err) {
    OpenedFiles *opened = session->opened_files;
    if (opened && opened->is_complete && opened->reused < opened->tables.count) {
        *out = opened->tables.items[opened->reused++];
        return true;
    }
    TRY(open_files(session, request, arena, out, err));
    return !opened || opened->is_complete || ARRAY_PUSH(arena, &opened->tables, *out, err);
}
