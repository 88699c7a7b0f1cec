// A bucket seen as folders: a folder is there if some object lies beneath it.
// Ownership: results belong to the arena given. Threads: any; one at a time for an ObjectTree.
#pragma once

#include "io/paths.h"

// Gives `*object` for a file, and otherwise NULL.
MUST_USE bool object_path_kind(const IoContext *io, const char *url, Arena *arena, PathKind *kind,
                               const ObjectInfo **object, Error *err);

// What is directly in a folder and starts with `prefix`, in byte order.
MUST_USE bool object_path_list(const IoContext *io, const char *folder, const char *prefix,
                               Arena *arena, FolderEntries *out, Error *err);

// All the objects whose URLs start in one way. Listing them takes a request for each thousand,
// where walking their folders would take one for each folder. Zeroed, it covers nothing.
typedef struct ObjectTree {
    const char *start;
    size_t folder_length; // This much of `start` comes before the objects' names.
    ObjectEntries objects;
} ObjectTree;

MUST_USE bool object_tree_load(const IoContext *io, const char *folder, const char *prefix,
                               Arena *arena, ObjectTree *out, Error *err);

// Whether it knows all that lies at and beneath `url`.
bool object_tree_covers(const ObjectTree *tree, const char *url);

// These are as above, for a URL that it covers. The second takes a folder, its slash and a prefix.
MUST_USE bool object_tree_kind(const ObjectTree *tree, const char *url, Arena *arena,
                               PathKind *kind, const ObjectInfo **object, Error *err);
MUST_USE bool object_tree_list(const ObjectTree *tree, const char *start, Arena *arena,
                               FolderEntries *out, Error *err);
