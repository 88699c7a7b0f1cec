// The privileges that have been granted on one schema, table or view, as its log entry keeps them.
// Threads: any; a list is never changed in place.
#pragma once

#include "base/array.h"
#include "base/buffer.h"

// In the order in which PostgreSQL prints them.
typedef enum Privilege {
    PRIVILEGE_INSERT = 1 << 0,
    PRIVILEGE_SELECT = 1 << 1,
    PRIVILEGE_UPDATE = 1 << 2,
    PRIVILEGE_DELETE = 1 << 3,
    PRIVILEGE_TRUNCATE = 1 << 4,
    PRIVILEGE_REFERENCES = 1 << 5, // This and the next allow nothing that tarn can do.
    PRIVILEGE_TRIGGER = 1 << 6,
    PRIVILEGE_USAGE = 1 << 7,
    PRIVILEGE_CREATE = 1 << 8,
    PRIVILEGE_OWN = 1 << 9, // To alter, drop, maintain and grant. It cannot itself be granted.
} Privilege;

typedef uint32_t Privileges; // A set of them.

enum {
    GRANTABLE_PRIVILEGE_COUNT = 9,
    TABLE_PRIVILEGES = PRIVILEGE_USAGE - 1,
    SCHEMA_PRIVILEGES = PRIVILEGE_USAGE | PRIVILEGE_CREATE,
};

// Plain files and tables yet to be made have no entry of their own, so their schema keeps grants
// for them.
typedef struct Grant {
    int64_t grantee; // A user's id, or PUBLIC_ID.
    Privileges privileges;
    const char *files; // If set, it is on the plain files of this name.
    int64_t maker;     // If set, it is on what this user will make.
} Grant;

typedef ARRAY(Grant) Grants;

static inline bool grant_is_direct(const Grant *grant) {
    return !grant->files && !grant->maker;
}

// Of privilege number `bit`: "SELECT".
const char *privilege_name(unsigned bit);

// In any case. 0 if no privilege has the name.
Privileges privilege_named(const char *name);

// As in an aclitem: "arwd".
void privileges_write(Privileges privileges, Buffer *out);
Privileges privileges_read(const char *letters);

// These give `grants` a new list.
MUST_USE bool grants_add(Grants *grants, Grant added, Arena *arena, Error *err);
MUST_USE bool grants_remove(Grants *grants, Grant removed, Arena *arena, Error *err);
MUST_USE bool grants_keep(Grants *grants, Arena *arena, Error *err); // With its own texts.
