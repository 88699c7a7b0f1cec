// Each folder is listed once, since dirty text can ask for another unknown zone in every row. Only
// what a folder lists is followed, and nothing that starts with a dot, so no name leads outside.
#include "vector/zone/database.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

typedef struct Node {
    struct Node *next, *children;
    bool is_listed;
    size_t length;
    char name[];
} Node;

static Node *find_child(const Node *folder, const char *name, size_t length) {
    Node *child = folder->children;
    while (child && (child->length != length || strncasecmp(child->name, name, length) != 0))
        child = child->next;
    return child;
}

static bool add_child(Node *folder, const char *name) {
    size_t length = strlen(name);
    if (name[0] == '.' || find_child(folder, name, length)) return true;
    Node *child = malloc(sizeof *child + length + 1);
    TRY(child);
    *child = (Node){.next = folder->children, .length = length};
    memcpy(child->name, name, length + 1);
    folder->children = child;
    return true;
}

// False if trying again might give more.
static bool list_folder(Node *folder, const char *path) {
    DIR *listing = opendir(path);
    if (!listing) return errno == ENOTDIR;
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(listing));)
        ok = add_child(folder, entry->d_name);
    closedir(listing);
    return ok;
}

const char *zone_database_folder(void) {
    const char *folder = getenv("TZDIR");
    return folder && *folder ? folder : "/usr/share/zoneinfo";
}

bool zone_file_find(const char *name, ZoneFile *out) {
    static Node top;
    const char *root = zone_database_folder();
    size_t used = strlen(root);
    TRY(used + 1 + ZONE_NAME_MAX_BYTES < PATH_MAX);
    memcpy(out->path, root, used + 1);
    out->name = out->path + used + 1;
    Node *node = &top;
    for (const char *part = name;; part++) {
        if (!node->is_listed) node->is_listed = list_folder(node, out->path);
        TRY(node = find_child(node, part, strcspn(part, "/")));
        used += (size_t)snprintf(out->path + used, PATH_MAX - used, "/%s", node->name);
        part += node->length;
        if (*part == '\0') break;
    }
    struct stat status;
    return stat(out->path, &status) == 0 && S_ISREG(status.st_mode);
}
