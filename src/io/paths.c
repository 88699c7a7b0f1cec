// Joining, resolving and listing paths.
#include "io/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/stable_sort.h"
#include "io/remote/object_paths.h"
#include "io/remote/remote.h"
#include "io/remote/url.h"
#include "io/system.h"

enum { MAX_LINKS_FOLLOWED = 40 }; // As in Linux.

static bool means_missing(int code) {
    return code == ENOENT || code == ENOTDIR || code == ELOOP || code == ENAMETOOLONG;
}

static PathKind kind_of(mode_t mode) {
    if (S_ISREG(mode)) return PATH_FILE;
    if (S_ISFIFO(mode)) return PATH_PIPE;
    return S_ISDIR(mode) ? PATH_FOLDER : PATH_OTHER;
}

bool path_is_url(const char *path) {
    size_t scheme_length = strcspn(path, ":/");
    return scheme_length > 0 && strncmp(path + scheme_length, "://", 3) == 0;
}

bool path_kind(const IoContext *io, const char *path, PathKind *out, Error *err) {
    if (path_is_url(path)) {
        Arena scratch;
        const ObjectInfo *object;
        TRY(remote_begin_scratch(io, &scratch, err));
        bool ok = object_path_kind(io, path, &scratch, out, &object, err);
        arena_release(&scratch);
        return ok;
    }
    struct stat status;
    *out = PATH_MISSING;
    if (stat(path, &status) != 0) return means_missing(errno) || io_fail("access", path, err);
    *out = kind_of(status.st_mode);
    return true;
}

const char *path_join(const char *folder, const char *name, Arena *arena, Error *err) {
    size_t length = strlen(folder);
    bool needs_slash = length > 0 && folder[length - 1] != '/';
    return arena_format(arena, err, "%s%s%s", folder, needs_slash ? "/" : "", name);
}

bool path_take_ending(const char *path, size_t *length, const char *ending) {
    size_t bytes = strlen(ending);
    if (*length <= bytes || path[*length - bytes - 1] != '.') return false;
    if (strncasecmp(path + *length - bytes, ending, bytes) != 0) return false;
    *length -= bytes + 1;
    return true;
}

const char *path_last_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_parent(const char *path, Arena *arena, Error *err) {
    const char *slash = strrchr(path, '/');
    if (!slash) return ".";
    return slash == path ? "/" : arena_text(arena, path, (size_t)(slash - path), err);
}

const char *path_unique_name(const char *prefix, Arena *arena, Error *err) {
    uint64_t words[2];
    if (!random_fill(words, sizeof words, err)) return NULL;
    return arena_format(arena, err, "%s%016" PRIx64 "%016" PRIx64, prefix, words[0], words[1]);
}

bool path_expand_home(const char **path, Arena *arena, Error *err) {
    const char *text = *path;
    if (text[0] != '~' || (text[1] != '\0' && text[1] != '/')) return true;
    const char *home = getenv("HOME");
    if (home && *home) *path = arena_format(arena, err, "%s%s", home, text + 1);
    return *path != NULL;
}

const char *path_relative_to(const char *root, const char *path) {
    size_t length = root ? strlen(root) : 0;
    bool is_within = length > 0 && strncmp(path, root, length) == 0 && path[length] == '/';
    return is_within ? path + length + 1 : path;
}

const char *path_without_file_scheme(const char *path) {
    if (strncasecmp(path, "file:/", strlen("file:/")) != 0) return path;
    path += strlen("file:");
    if (strncasecmp(path, "//localhost/", strlen("//localhost/")) == 0)
        return path + strlen("//localhost");
    return path[1] == '/' ? path + strlen("//") : path;
}

bool path_from_location(const char *location, const char **out, Error *err) {
    StoreService service;
    *out = path_without_file_scheme(location);
    if (!path_is_url(*out)) return true;
    return *out == location ? url_service(location, &service, err)
                            : FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                                   "a file:// URL cannot hold another URL");
}

const char *path_in_context(const IoContext *io, const char *path, Arena *arena, Error *err) {
    bool is_moved = io && io->working_folder && path[0] != '/';
    return is_moved ? path_join(io->working_folder, path, arena, err) : path;
}

const char *path_absolute(const char *path, Arena *arena, Error *err) {
    char folder[PATH_MAX] = "";
    if (path[0] != '/' && !path_is_url(path) && !getcwd(folder, sizeof folder)) {
        error_set(err, 0, SQLSTATE_IO_ERROR, "could not find the working directory for \"%s\": %s",
                  path, errno_text(errno).text);
        return NULL;
    }
    return path_join(folder, path, arena, err);
}

// ---- Resolving

typedef struct Resolver {
    char done[PATH_MAX]; // Empty for the root.
    char rest[PATH_MAX];
    const char *next; // In `rest`.
    int links;
} Resolver;

static void drop_last_name(char *path) {
    char *slash = strrchr(path, '/');
    if (slash) *slash = '\0';
}

// If what is done ends in a link, puts the link's target before the rest.
static bool follow_link(Resolver *resolver) {
    char target[PATH_MAX];
    ssize_t length = readlink(resolver->done, target, sizeof target);
    if (length <= 0) return true;
    size_t rest_bytes = strlen(resolver->next) + 1;
    if (++resolver->links > MAX_LINKS_FOLLOWED || (size_t)length + rest_bytes > PATH_MAX)
        return false;
    memmove(resolver->rest + length, resolver->next, rest_bytes);
    memcpy(resolver->rest, target, (size_t)length);
    resolver->next = resolver->rest;
    drop_last_name(resolver->done);
    if (target[0] == '/') resolver->done[0] = '\0';
    return true;
}

static bool resolve_next_name(Resolver *resolver) {
    const char *name = resolver->next + strspn(resolver->next, "/");
    size_t length = strcspn(name, "/");
    resolver->next = name + length;
    if (length == 0 || (length == 1 && name[0] == '.')) return true;
    if (length == 2 && name[0] == '.' && name[1] == '.') {
        drop_last_name(resolver->done);
        return true;
    }
    size_t used = strlen(resolver->done);
    if (used + 1 + length >= PATH_MAX) return false;
    resolver->done[used] = '/';
    memcpy(resolver->done + used + 1, name, length);
    resolver->done[used + 1 + length] = '\0';
    return follow_link(resolver);
}

bool path_resolve(const char *path, Arena *arena, const char **out, Error *err) {
    if (path_is_url(path)) return url_normalize(path, arena, out, err);
    const char *absolute = path_absolute(path, arena, err);
    TRY(absolute);
    *out = NULL;
    size_t length = strlen(absolute);
    if (length >= PATH_MAX) return true;
    Resolver resolver = {0};
    resolver.next = memcpy(resolver.rest, absolute, length + 1);
    while (*resolver.next)
        if (!resolve_next_name(&resolver)) return true;
    *out = resolver.done[0] ? arena_text(arena, resolver.done, strlen(resolver.done), err) : "/";
    return *out != NULL;
}

bool path_is_within(const char *path, const char *folder) {
    if (path_is_url(path) || path_is_url(folder)) return url_is_within(path, folder);
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

// ---- Listing

static int compare_entries(const void *a, const void *b) {
    return strcmp(((const FolderEntry *)a)->name, ((const FolderEntry *)b)->name);
}

void folder_entries_sort(FolderEntries *entries) {
    stable_sort(entries->items, entries->count, sizeof *entries->items, compare_entries);
}

// Most file systems say it in the entry, which spares a system call for each file.
static PathKind kind_of_entry(DIR *stream, const struct dirent *entry) {
    if (entry->d_type != DT_UNKNOWN) return kind_of(DTTOIF(entry->d_type));
    struct stat status;
    if (fstatat(dirfd(stream), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) return PATH_OTHER;
    return kind_of(status.st_mode);
}

static bool read_entries(DIR *stream, const char *folder, Arena *arena, FolderEntries *out,
                         Error *err) {
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry) return errno == 0 || io_fail("list", folder, err);
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
        FolderEntry found = {arena_text(arena, entry->d_name, strlen(entry->d_name), err),
                             kind_of_entry(stream, entry)};
        TRY(found.name && ARRAY_PUSH(arena, out, found, err));
    }
}

bool path_list(const IoContext *io, const char *folder, Arena *arena, FolderEntries *out,
               Error *err) {
    if (path_is_url(folder)) return object_path_list(io, folder, NULL, arena, out, err);
    *out = (FolderEntries){0};
    DIR *stream = opendir(folder);
    if (!stream) return means_missing(errno) || io_fail("list", folder, err);
    bool listed = read_entries(stream, folder, arena, out, err);
    closedir(stream);
    folder_entries_sort(out);
    return listed;
}

enum { WALK_DESCRIPTORS = 16 };

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    UNUSED(status);
    UNUSED(kind);
    UNUSED(walk);
    (void)remove(path);
    return 0;
}

// Follows no link, and stays on one file system.
void path_remove_tree(const char *path) {
    (void)nftw(path, remove_entry, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
