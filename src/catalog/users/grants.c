#include "catalog/users/grants.h"

#include <strings.h>

static const struct {
    const char *name;
    char letter;
} known[GRANTABLE_PRIVILEGE_COUNT] = {{"INSERT", 'a'},  {"SELECT", 'r'},   {"UPDATE", 'w'},
                                      {"DELETE", 'd'},  {"TRUNCATE", 'D'}, {"REFERENCES", 'x'},
                                      {"TRIGGER", 't'}, {"USAGE", 'U'},    {"CREATE", 'C'}};

const char *privilege_name(unsigned bit) {
    return known[bit].name;
}

Privileges privilege_named(const char *name) {
    for (unsigned bit = 0; bit < COUNT_OF(known); bit++)
        if (strcasecmp(name, known[bit].name) == 0) return 1U << bit;
    return 0;
}

void privileges_write(Privileges privileges, Buffer *out) {
    for (unsigned bit = 0; bit < COUNT_OF(known); bit++)
        if (privileges >> bit & 1) buffer_append_char(out, known[bit].letter);
}

Privileges privileges_read(const char *letters) {
    Privileges privileges = 0;
    for (unsigned bit = 0; bit < COUNT_OF(known); bit++)
        if (strchr(letters, known[bit].letter)) privileges |= 1U << bit;
    return privileges;
}

static bool are_alike(const Grant *a, const Grant *b) {
    if (a->grantee != b->grantee || a->maker != b->maker) return false;
    return a->files && b->files ? strcmp(a->files, b->files) == 0 : a->files == b->files;
}

static bool change(Grants *grants, Grant given, bool adds, Arena *arena, Error *err) {
    Grants before = *grants;
    *grants = (Grants){0};
    bool is_new = adds;
    for (uint32_t i = 0; i < before.count; i++) {
        Grant grant = before.items[i];
        if (are_alike(&grant, &given)) {
            grant.privileges &= ~given.privileges;
            if (adds) grant.privileges |= given.privileges;
            is_new = false;
        }
        if (grant.privileges) TRY(ARRAY_PUSH(arena, grants, grant, err));
    }
    return !is_new || ARRAY_PUSH(arena, grants, given, err);
}

bool grants_add(Grants *grants, Grant added, Arena *arena, Error *err) {
    return change(grants, added, true, arena, err);
}

bool grants_remove(Grants *grants, Grant removed, Arena *arena, Error *err) {
    return change(grants, removed, false, arena, err);
}

bool grants_keep(Grants *grants, Arena *arena, Error *err) {
    Grants before = *grants;
    *grants = (Grants){0};
    for (uint32_t i = 0; i < before.count; i++) {
        Grant grant = before.items[i];
        TRY(arena_keep_text(arena, &grant.files, err) && ARRAY_PUSH(arena, grants, grant, err));
    }
    return true;
}
