// Finds the files that a pattern or a folder stands for. Opens no file.
// Ownership: results belong to the arena given. Threads: one at a time for a Glob.
#pragma once

#include "io/remote/object_paths.h"

// Refuses a path by failing, or gives the path to use in its place.
typedef bool PathGuard(void *context, const char *path, const char **out, Error *err);

typedef struct Glob {
    const IoContext *io;
    // If there is one, it sees every path before the file system does, except those that lie
    // directly in a folder that it has admitted and are no links.
    PathGuard *guard;
    void *context;
    Arena *arena;
    Error *err;
    size_t names_seen;
    ObjectTree tree; // The last part of a bucket that it has listed whole.
} Glob;

typedef struct Match {
    const char *name; // As the pattern spells it.
    const char *path; // As the guard gave it.
    PathKind kind;
    const ObjectInfo *object; // Of a file at a URL, if it has been seen.
} Match;

typedef ARRAY(Match) MatchList;

// What matches, in byte order. `*`, `?` and `[...]` stay within one name, `**` is any number of
// folders, and `{a,b}` is either. A hidden name matches only a pattern that is hidden too. Sets
// `*is_literal` if the pattern is taken as a plain path, which it is when nothing else matches, and
// always for a web URL.
MUST_USE bool glob_expand(Glob *glob, const char *pattern, MatchList *out, bool *is_literal);

// Whether to look in a subfolder of this name.
typedef bool FolderTest(const char *name);

// Appends the files in and beneath the folder that are not hidden. `enters` may be NULL for all.
MUST_USE bool glob_add_contents(Glob *glob, Match folder, FolderTest *enters, MatchList *out);

// Puts the matches in byte order, and drops repeats.
void matches_sort(MatchList *matches);
