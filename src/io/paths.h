// Finds files: lists folders and resolves symbolic links. Opens no file. A path may be a URL, and
// in a bucket a folder is there if some object lies beneath it.
// Ownership: results belong to the arena given. Threads: any.
#pragma once

#include "io/remote/object.h"

typedef ARRAY(const char *) PathList;

typedef enum PathKind { PATH_MISSING, PATH_FILE, PATH_FOLDER, PATH_PIPE, PATH_OTHER } PathKind;

// Whether it starts with a scheme and `://`.
bool path_is_url(const char *path);

// Follows symbolic links.
MUST_USE bool path_kind(const IoContext *io, const char *path, PathKind *out, Error *err);

// An empty folder is the working directory.
MUST_USE const char *path_join(const char *folder, const char *name, Arena *arena, Error *err);

// If the first `*length` bytes end in a dot and `ending`, in any case, takes those off.
bool path_take_ending(const char *path, size_t *length, const char *ending);

// What follows the last slash.
const char *path_last_name(const char *path);

// "." if the path has only one name.
MUST_USE const char *path_parent(const char *path, Arena *arena, Error *err);

// `prefix` and 32 random hexadecimal digits.
MUST_USE const char *path_unique_name(const char *prefix, Arena *arena, Error *err);

// Replaces the ~ of "~" and "~/rest" with $HOME, if that is set. Other paths stay as they are.
MUST_USE bool path_expand_home(const char **path, Arena *arena, Error *err);

// `path` without `root`, if it lies within it. `root` may be NULL.
const char *path_relative_to(const char *root, const char *path);

// The plain path for file:///a, file://localhost/a or Hadoop's file:/a. Anything else stays as it
// is.
const char *path_without_file_scheme(const char *path);

// The path that a file:// URL names, or else `location` itself. An unknown scheme fails with 0A000.
MUST_USE bool path_from_location(const char *location, const char **out, Error *err);

// A local path as the system must be given it: a relative one starts at `io->working_folder`.
MUST_USE const char *path_in_context(const IoContext *io, const char *path, Arena *arena,
                                     Error *err);

MUST_USE const char *path_absolute(const char *path, Arena *arena, Error *err);

// An absolute path with no symbolic link, `.` or `..` in it. Parts that do not exist count as
// folders, so the result does not show whether they do. Gives NULL if links loop or the path is
// longer than the system allows. A URL is as url_normalize gives it.
MUST_USE bool path_resolve(const char *path, Arena *arena, const char **out, Error *err);

// Both paths are resolved. A folder is within itself.
bool path_is_within(const char *path, const char *folder);

typedef struct FolderEntry {
    const char *name;
    PathKind kind;            // PATH_OTHER for a link, wherever it leads.
    const ObjectInfo *object; // NULL unless it is a file in a bucket.
} FolderEntry;

typedef ARRAY(FolderEntry) FolderEntries;

// What is in a folder, in byte order. What is missing or is not a folder has nothing.
MUST_USE bool path_list(const IoContext *io, const char *folder, Arena *arena, FolderEntries *out,
                        Error *err);

void folder_entries_sort(FolderEntries *entries);

// Removes a local file, or a folder with all that it holds, as far as it can. It follows no link.
void path_remove_tree(const char *path);
