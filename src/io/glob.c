// Each segment of a pattern turns one list of matches into the next. A match has no `path` until
// the guard has seen it.
#include "io/glob.h"

#include <fnmatch.h>
#include <limits.h>

#include "base/stable_sort.h"

#include "base/c_string.h"
#include "io/remote/url.h"

enum {
    MAX_NAMES = 10000000, // Bounds the time of patterns such as */../*/../*.
    MAX_ALTERNATIVES = 10000,
    MAX_FOLDER_DEPTH = 32, // Reached when links form a loop.
};

// Whether the name is of something that writers leave beside their data: `_SUCCESS`, `.hidden`.
// `_key=1` is a partition's folder, and `~$book.xlsx` the lock on an open workbook.
static bool is_hidden(const char *name) {
    if (name[0] == '_') return !strchr(name, '=');
    return name[0] == '.' || text_starts_with(name, "~$") || text_ends_with(name, ".crc") ||
           text_ends_with(name, "_$folder$");
}

static int compare_matches(const void *a, const void *b) {
    return strcmp(((const Match *)a)->name, ((const Match *)b)->name);
}

void matches_sort(MatchList *matches) {
    if (matches->count < 2) return;
    stable_sort(matches->items, matches->count, sizeof *matches->items, compare_matches);
    uint32_t count = 1;
    for (uint32_t i = 1; i < matches->count; i++)
        if (compare_matches(&matches->items[i], &matches->items[count - 1]) != 0)
            matches->items[count++] = matches->items[i];
    matches->count = count;
}

// ---- Looking

static bool pass_guard(const Glob *glob, Match *match) {
    if (match->path) return true;
    match->path = match->name[0] ? match->name : ".";
    return !glob->guard || glob->guard(glob->context, match->path, &match->path, glob->err);
}

static bool admit(const Glob *glob, Match *match) {
    if (match->path) return true;
    TRY(pass_guard(glob, match));
    if (!path_is_url(match->path)) return path_kind(glob->io, match->path, &match->kind, glob->err);
    if (object_tree_covers(&glob->tree, match->path))
        return object_tree_kind(&glob->tree, match->path, glob->arena, &match->kind, &match->object,
                                glob->err);
    return object_path_kind(glob->io, match->path, glob->arena, &match->kind, &match->object,
                            glob->err);
}

// What the caller will use of a folder, so that a bucket is asked for that in few requests.
typedef struct Interest {
    const char *prefix; // Only the names that start so.
    bool is_deep;       // What lies beneath them too.
} Interest;

static bool list_objects(Glob *glob, Match *folder, Interest interest, FolderEntries *out) {
    if (!folder->path) folder->kind = PATH_FOLDER;
    TRY(pass_guard(glob, folder));
    const char *start = path_join(folder->path, interest.prefix, glob->arena, glob->err);
    TRY(start);
    if (!object_tree_covers(&glob->tree, start)) {
        if (!interest.is_deep)
            return object_path_list(glob->io, folder->path, interest.prefix, glob->arena, out,
                                    glob->err);
        TRY(object_tree_load(glob->io, folder->path, interest.prefix, glob->arena, &glob->tree,
                             glob->err));
    }
    return object_tree_list(&glob->tree, start, glob->arena, out, glob->err);
}

static bool list(Glob *glob, Match *folder, Interest interest, FolderEntries *out) {
    if (path_is_url(folder->name))
        TRY(list_objects(glob, folder, interest, out));
    else
        TRY(admit(glob, folder) && path_list(glob->io, folder->path, glob->arena, out, glob->err));
    glob->names_seen += out->count;
    return glob->names_seen <= MAX_NAMES ||
           FAIL(glob->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                "the pattern passes over more than %d files", MAX_NAMES);
}

static bool match_entry(const Glob *glob, const Match *folder, FolderEntry entry, Match *out) {
    *out = (Match){.name = path_join(folder->name, entry.name, glob->arena, glob->err),
                   .kind = entry.kind,
                   .object = entry.object};
    if (!out->name || entry.kind == PATH_OTHER) return out->name != NULL;
    out->path =
        glob->guard ? path_join(folder->path, entry.name, glob->arena, glob->err) : out->name;
    return out->path != NULL;
}

static bool add_contents(Glob *glob, Match folder, FolderTest *enters, unsigned depth,
                         MatchList *out) {
    if (depth > MAX_FOLDER_DEPTH)
        return FAIL(glob->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                    "folders nest more than %d deep, or links form a loop, at \"%s\"",
                    MAX_FOLDER_DEPTH, folder.name);
    FolderEntries entries;
    TRY(list(glob, &folder, (Interest){"", !enters || depth > 0}, &entries));
    for (uint32_t i = 0; i < entries.count; i++) {
        FolderEntry entry = entries.items[i];
        Match match;
        if (is_hidden(entry.name)) continue;
        TRY(match_entry(glob, &folder, entry, &match) && admit(glob, &match));
        if (match.kind == PATH_FILE) TRY(ARRAY_PUSH(glob->arena, out, match, glob->err));
        if (match.kind == PATH_FOLDER && (!enters || enters(entry.name)))
            TRY(add_contents(glob, match, enters, depth + 1, out));
    }
    return true;
}

bool glob_add_contents(Glob *glob, Match folder, FolderTest *enters, MatchList *out) {
    return add_contents(glob, folder, enters, 0, out);
}

// ---- Wildcards

static bool add_matches(Glob *glob, Match *folder, const char *segment, bool is_last,
                        MatchList *out) {
    FolderEntries entries;
    const char *prefix = arena_text(glob->arena, segment, strcspn(segment, "*?[\\"), glob->err);
    TRY(prefix && list(glob, folder, (Interest){prefix, !is_last}, &entries));
    bool wants_hidden = is_hidden(segment);
    for (uint32_t i = 0; i < entries.count; i++) {
        FolderEntry entry = entries.items[i];
        Match match;
        if (!wants_hidden && is_hidden(entry.name)) continue;
        if (fnmatch(segment, entry.name, FNM_PERIOD) != 0) continue;
        TRY(match_entry(glob, folder, entry, &match));
        TRY(ARRAY_PUSH(glob->arena, out, match, glob->err));
    }
    return true;
}

// Links are not followed, so this cannot loop.
static bool add_subfolders(Glob *glob, MatchList *folders) {
    for (uint32_t i = 0; i < folders->count; i++) {
        Match folder = folders->items[i];
        FolderEntries entries;
        TRY(list(glob, &folder, (Interest){"", true}, &entries));
        for (uint32_t e = 0; e < entries.count; e++) {
            FolderEntry entry = entries.items[e];
            Match match;
            if (entry.kind != PATH_FOLDER || is_hidden(entry.name)) continue;
            TRY(match_entry(glob, &folder, entry, &match));
            TRY(ARRAY_PUSH(glob->arena, folders, match, glob->err));
        }
    }
    return true;
}

static bool apply_segment(Glob *glob, const char *segment, bool is_last, MatchList *matches) {
    if (strcmp(segment, "**") == 0) {
        TRY(add_subfolders(glob, matches));
        if (!is_last) return true;
    }
    MatchList next = {0};
    for (Match *match = matches->items; match < matches->items + matches->count; match++) {
        if (strpbrk(segment, "*?[")) {
            TRY(add_matches(glob, match, segment, is_last, &next));
            continue;
        }
        Match child = {.name = path_join(match->name, segment, glob->arena, glob->err)};
        TRY(child.name && ARRAY_PUSH(glob->arena, &next, child, glob->err));
    }
    *matches = next;
    return true;
}

static bool add_if_present(const Glob *glob, Match match, MatchList *out) {
    TRY(admit(glob, &match));
    return match.kind == PATH_MISSING || ARRAY_PUSH(glob->arena, out, match, glob->err);
}

static bool expand_wildcards(Glob *glob, const char *pattern, MatchList *out) {
    char *rest = arena_text(glob->arena, pattern, strlen(pattern), glob->err);
    MatchList matches = {0};
    Match start = {.name = pattern[0] == '/' ? "/" : ""};
    TRY(rest);
    if (path_is_url(pattern)) {
        start.name = rest;
        rest += url_origin_length(pattern);
        strsep(&rest, "/");
    }
    TRY(ARRAY_PUSH(glob->arena, &matches, start, glob->err));
    while (rest && matches.count > 0) {
        const char *segment = strsep(&rest, "/");
        TRY(apply_segment(glob, segment, rest == NULL, &matches));
    }
    for (uint32_t i = 0; i < matches.count; i++)
        TRY(add_if_present(glob, matches.items[i], out));
    return true;
}

// ---- Braces

// Finds the first pair of braces that has a comma and no other braces in it.
static bool find_braces(const char *pattern, const char **open, const char **close) {
    for (*open = strchr(pattern, '{'); *open; *open = strchr(*open + 1, '{')) {
        *close = *open + 1 + strcspn(*open + 1, "{}");
        if (**close == '}' && memchr(*open, ',', (size_t)(*close - *open))) return true;
    }
    return false;
}

static bool expand_braces(Glob *glob, const char *pattern, MatchList *out) {
    PathList patterns = {0};
    TRY(ARRAY_PUSH(glob->arena, &patterns, pattern, glob->err));
    for (uint32_t i = 0; i < patterns.count; i++) {
        const char *whole = patterns.items[i];
        const char *open, *close;
        if (!find_braces(whole, &open, &close)) {
            TRY(expand_wildcards(glob, whole, out));
            continue;
        }
        for (const char *choice = open + 1; choice <= close;) {
            size_t length = strcspn(choice, ",}");
            const char *chosen =
                arena_format(glob->arena, glob->err, "%.*s%.*s%s", (int)(open - whole), whole,
                             (int)length, choice, close + 1);
            TRY(chosen && ARRAY_PUSH(glob->arena, &patterns, chosen, glob->err));
            choice += length + 1;
        }
        if (patterns.count > MAX_ALTERNATIVES)
            return FAIL(glob->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                        "the pattern's braces give more than %d alternatives", MAX_ALTERNATIVES);
    }
    return true;
}

bool glob_expand(Glob *glob, const char *pattern, MatchList *out, bool *is_literal) {
    *out = (MatchList){0};
    *is_literal = url_is_web(pattern);
    if (*is_literal) return add_if_present(glob, (Match){.name = pattern}, out);
    if (strlen(pattern) >= PATH_MAX)
        return FAIL(glob->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "the path is longer than %d bytes",
                    PATH_MAX - 1);
    if (strpbrk(pattern, "*?[{")) TRY(expand_braces(glob, pattern, out));
    matches_sort(out);
    *is_literal = out->count == 0;
    return !*is_literal || !pattern[0] || add_if_present(glob, (Match){.name = pattern}, out);
}
