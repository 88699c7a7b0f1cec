// Local paths: joining, resolving, listing and globbing.
#include "io/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS_FOLLOWED = 40 };   // As in Linux.
enum { GLOB_MAX_NAMES = 10000000 }; // Bounds the time of patterns such as */../*/../*.

static bool means_missing(int code) {
    return code == ENOENT || code == ENOTDIR || code == ELOOP || code == ENAMETOOLONG;
}

static bool fail_system(const char *action, const char *path, int code, Error *err) {
    char reason[128];
    return FAIL(err, code == EACCES ? SQLSTATE_INSUFFICIENT_PRIVILEGE : SQLSTATE_IO_ERROR,
                "could not %s \"%s\": %s", action, path, strerror_r(code, reason, sizeof reason));
}

bool path_kind(const char *path, PathKind *out, Error *err) {
    struct stat status;
    *out = PATH_MISSING;
    if (stat(path, &status) != 0)
        return means_missing(errno) || fail_system("access", path, errno, err);
    *out = S_ISDIR(status.st_mode) ? PATH_FOLDER : PATH_OTHER;
    if (S_ISREG(status.st_mode)) *out = PATH_FILE;
    return true;
}

const char *path_join(const char *folder, const char *name, Arena *arena, Error *err) {
    size_t length = strlen(folder);
    bool needs_slash = length > 0 && folder[length - 1] != '/';
    return arena_format(arena, err, "%s%s%s", folder, needs_slash ? "/" : "", name);
}

bool path_from_location(const char *location, const char **out, Error *err) {
    size_t scheme_length = strcspn(location, ":/");
    *out = location;
    if (scheme_length == 0 || strncmp(location + scheme_length, "://", 3) != 0) return true;
    if (strncasecmp(location, "file:", strlen("file:")) != 0)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "the URL scheme \"%.*s\" is not supported yet", (int)scheme_length, location);
    *out = location + strlen("file://");
    return true;
}

const char *path_absolute(const char *path, Arena *arena, Error *err) {
    char folder[PATH_MAX] = "";
    if (path[0] != '/' && !getcwd(folder, sizeof folder)) {
        fail_system("find the working directory for", path, errno, err);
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
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

// ---- Listing

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void sort_paths(PathList *paths) {
    if (paths->count > 1)
        qsort((void *)paths->items, paths->count, sizeof *paths->items, compare_paths);
}

static bool read_names(DIR *stream, const char *folder, Arena *arena, PathList *out, Error *err) {
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry) return errno == 0 || fail_system("list", folder, errno, err);
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
        const char *name = arena_text(arena, entry->d_name, strlen(entry->d_name), err);
        TRY(name && ARRAY_PUSH(arena, out, name, err));
    }
}

bool path_list(const char *folder, Arena *arena, PathList *out, Error *err) {
    *out = (PathList){0};
    DIR *stream = opendir(folder);
    if (!stream) return means_missing(errno) || fail_system("list", folder, errno, err);
    bool listed = read_names(stream, folder, arena, out, err);
    closedir(stream);
    sort_paths(out);
    return listed;
}

// ---- Globbing: each segment of the pattern turns one list of paths into the next.

typedef struct Glob {
    PathGuard *guard;
    void *context;
    size_t names_seen;
    Arena *arena;
    Error *err;
} Glob;

static bool admit(const Glob *glob, const char *path, const char **out) {
    *out = path[0] ? path : ".";
    return !glob->guard || glob->guard(glob->context, *out, out, glob->err);
}

static bool add_path(const Glob *glob, const char *folder, const char *name, PathList *out) {
    const char *path = path_join(folder, name, glob->arena, glob->err);
    return path && ARRAY_PUSH(glob->arena, out, path, glob->err);
}

static bool add_matches(Glob *glob, const char *folder, const char *segment, PathList *out) {
    const char *admitted;
    PathList names;
    TRY(admit(glob, folder, &admitted) && path_list(admitted, glob->arena, &names, glob->err));
    glob->names_seen += names.count;
    if (glob->names_seen > GLOB_MAX_NAMES)
        return FAIL(glob->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                    "the pattern passes over more than %d files", GLOB_MAX_NAMES);
    for (uint32_t i = 0; i < names.count; i++)
        if (fnmatch(segment, names.items[i], FNM_PERIOD) == 0)
            TRY(add_path(glob, folder, names.items[i], out));
    return true;
}

// Links are not followed, so this cannot loop.
static bool add_subfolders(Glob *glob, PathList *folders) {
    for (uint32_t i = 0; i < folders->count; i++) {
        PathList children = {0};
        TRY(add_matches(glob, folders->items[i], "*", &children));
        for (uint32_t c = 0; c < children.count; c++) {
            struct stat status;
            if (lstat(children.items[c], &status) == 0 && S_ISDIR(status.st_mode))
                TRY(ARRAY_PUSH(glob->arena, folders, children.items[c], glob->err));
        }
    }
    return true;
}

static bool has_wildcard(const char *pattern) {
    return strpbrk(pattern, "*?[") != NULL;
}

static bool apply_segment(Glob *glob, const char *segment, bool is_last, PathList *paths) {
    if (strcmp(segment, "**") == 0) {
        TRY(add_subfolders(glob, paths));
        if (!is_last) return true;
    }
    PathList next = {0};
    for (uint32_t i = 0; i < paths->count; i++)
        TRY(has_wildcard(segment) ? add_matches(glob, paths->items[i], segment, &next)
                                  : add_path(glob, paths->items[i], segment, &next));
    *paths = next;
    return true;
}

static bool add_if_file(const Glob *glob, const char *path, PathList *out) {
    const char *admitted;
    PathKind kind;
    TRY(admit(glob, path, &admitted) && path_kind(admitted, &kind, glob->err));
    return kind != PATH_FILE || ARRAY_PUSH(glob->arena, out, admitted, glob->err);
}

static bool expand(Glob *glob, const char *pattern, PathList *out) {
    char *rest = arena_text(glob->arena, pattern, strlen(pattern), glob->err);
    PathList paths = {0};
    TRY(rest && add_path(glob, "", pattern[0] == '/' ? "/" : "", &paths));
    while (rest) {
        const char *segment = strsep(&rest, "/");
        TRY(apply_segment(glob, segment, rest == NULL, &paths));
    }
    sort_paths(&paths);
    for (uint32_t i = 0; i < paths.count; i++) {
        bool repeated = i > 0 && strcmp(paths.items[i], paths.items[i - 1]) == 0;
        if (!repeated) TRY(add_if_file(glob, paths.items[i], out));
    }
    return true;
}

bool path_glob(const char *pattern, PathGuard *guard, void *context, Arena *arena, PathList *out,
               Error *err) {
    Glob glob = {.guard = guard, .context = context, .arena = arena, .err = err};
    *out = (PathList){0};
    if (strlen(pattern) >= PATH_MAX)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "the path is longer than %d bytes",
                    PATH_MAX - 1);
    if (has_wildcard(pattern)) TRY(expand(&glob, pattern, out));
    return out->count > 0 || add_if_file(&glob, pattern, out);
}
