#include "io/remote/object_paths.h"

#include "base/c_string.h"
#include "base/transient.h"
#include "io/remote/url.h"

// A server might take the last two for steps, which would lead out of a folder that was admitted.
static bool is_usable_name(const char *name) {
    return name[0] && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

static bool has_contents(const IoContext *io, const char *url, Arena *arena, bool *out,
                         Error *err) {
    ObjectEntries entries;
    TRY(object_list(io, (ObjectListing){.folder = url, .limit = 1}, arena, &entries, err));
    *out = entries.count > 0;
    return true;
}

// A policy may allow reading but no listing, or only what lies beneath a folder.
bool object_path_kind(const IoContext *io, const char *url, Arena *arena, PathKind *kind,
                      const ObjectInfo **object, Error *err) {
    *kind = PATH_MISSING;
    *object = NULL;
    bool is_web = url_is_web(url), is_bucket = !url[url_origin_length(url)], is_folder = false;
    if (!is_web && (is_bucket || url[strlen(url) - 1] == '/')) {
        TRY(has_contents(io, url, arena, &is_folder, err));
        if (is_folder || is_bucket) *kind = PATH_FOLDER;
        return true;
    }
    ObjectInfo *info = arena_alloc(arena, sizeof *info, err);
    TRY(info);
    if (object_stat(io, url, arena, info, err)) {
        *kind = PATH_FILE;
        *object = info;
        return true;
    }
    bool is_missing = error_is(err, SQLSTATE_UNDEFINED_FILE);
    TRY(is_missing || error_is(err, SQLSTATE_INSUFFICIENT_PRIVILEGE));
    Error second;
    if (!is_web && !has_contents(io, url, arena, &is_folder, &second) &&
        error_is_transient(&second)) {
        *err = second;
        return false;
    }
    if (is_folder) *kind = PATH_FOLDER;
    return is_folder || is_missing;
}

bool object_path_list(const IoContext *io, const char *folder, const char *prefix, Arena *arena,
                      FolderEntries *out, Error *err) {
    ObjectEntries listed;
    *out = (FolderEntries){0};
    TRY(object_list(io, (ObjectListing){.folder = folder, .prefix = prefix}, arena, &listed, err));
    for (uint32_t i = 0; i < listed.count; i++) {
        const ObjectEntry *found = &listed.items[i];
        FolderEntry entry = {found->name, PATH_FILE, &found->info};
        if (found->is_folder) entry = (FolderEntry){found->name, PATH_FOLDER};
        if (is_usable_name(entry.name)) TRY(ARRAY_PUSH(arena, out, entry, err));
    }
    return true;
}

// ---- Trees

bool object_tree_load(const IoContext *io, const char *folder, const char *prefix, Arena *arena,
                      ObjectTree *out, Error *err) {
    ObjectTree tree = {.start = path_join(folder, prefix, arena, err)};
    ObjectListing listing = {.folder = folder, .prefix = prefix, .is_recursive = true};
    TRY(tree.start && object_list(io, listing, arena, &tree.objects, err));
    tree.folder_length = strlen(tree.start) - strlen(prefix);
    *out = tree;
    return true;
}

bool object_tree_covers(const ObjectTree *tree, const char *url) {
    return tree->start && text_starts_with(url, tree->start);
}

// The first object whose name starts with `prefix`, if any does.
static uint32_t seek(const ObjectTree *tree, const char *prefix) {
    uint32_t low = 0, high = tree->objects.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (strcmp(tree->objects.items[middle].name, prefix) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool starts_with(const ObjectTree *tree, uint32_t index, const char *prefix, size_t length) {
    return index < tree->objects.count &&
           strncmp(tree->objects.items[index].name, prefix, length) == 0;
}

bool object_tree_kind(const ObjectTree *tree, const char *url, Arena *arena, PathKind *kind,
                      const ObjectInfo **object, Error *err) {
    const char *name = url + tree->folder_length;
    uint32_t at = seek(tree, name);
    *kind = PATH_FILE;
    *object = starts_with(tree, at, name, strlen(name) + 1) ? &tree->objects.items[at].info : NULL;
    if (*object) return true;
    TRY(name = path_join(name, "", arena, err));
    *kind = starts_with(tree, seek(tree, name), name, strlen(name)) ? PATH_FOLDER : PATH_MISSING;
    return true;
}

bool object_tree_list(const ObjectTree *tree, const char *start, Arena *arena, FolderEntries *out,
                      Error *err) {
    const char *prefix = start + tree->folder_length;
    size_t skipped = (size_t)(strrchr(start, '/') + 1 - prefix), prefix_length = strlen(prefix);
    *out = (FolderEntries){0};
    for (uint32_t at = seek(tree, prefix); starts_with(tree, at, prefix, prefix_length);) {
        const ObjectEntry *found = &tree->objects.items[at++];
        FolderEntry entry = {found->name + skipped, PATH_FILE, &found->info};
        size_t length = strcspn(entry.name, "/");
        if (entry.name[length]) {
            entry = (FolderEntry){arena_text(arena, entry.name, length, err), PATH_FOLDER};
            while (starts_with(tree, at, found->name, skipped + length + 1))
                at++;
        }
        TRY(entry.name);
        if (is_usable_name(entry.name)) TRY(ARRAY_PUSH(arena, out, entry, err));
    }
    folder_entries_sort(out);
    return true;
}
