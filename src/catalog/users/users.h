// The users, who are also the roles, at one moment. A change makes a new set, so a statement that
// holds one needs no lock.
// Ownership: a set counts its holders. Threads: any, once it is published.
#pragma once

#include "base/array.h"
#include "catalog/users/verifier.h"

typedef enum AuthMethod { AUTH_REJECT, AUTH_TRUST, AUTH_SCRAM } AuthMethod;

typedef enum UserOrigin {
    USER_STORED,     // In the file that CREATE USER writes.
    USER_CONFIGURED, // In the configuration, which SQL cannot change.
    USER_BUILT_IN,
} UserOrigin;

// Grants and owners name a user by id, so they follow a new name and do not pass to a namesake.
enum {
    PROCESS_USER_ID = 0, // The shell, and the server's own work. It owns what names no owner.
    PUBLIC_ID = -1,      // Everybody, as a grantee.
};

#define FIRST_USER_ID ((int64_t)1 << 62) // Of those that are not built in.

typedef struct User {
    int64_t id;
    const char *name;
    UserOrigin origin;
    bool is_admin;     // May do anything, as PostgreSQL's superuser.
    bool is_read_only; // May read every table and change none, whatever is granted.
    bool can_login;
    AuthMethod method;
    Verifier verifier;         // For AUTH_SCRAM. No system table may show it.
    ARRAY(const char *) roles; // Whose privileges it has too. A name may be nobody's.
} User;

typedef ARRAY(User) UserList;

typedef struct Users {
    UserList list; // Those given, in their order, and then the built-in roles.
    Arena arena;
    atomic_size_t holder_count;
} Users;

#define NO_ROLE "none" // As in SET ROLE NONE.
#define READ_ALL_ROLE "pg_read_all_data"
#define WRITE_ALL_ROLE "pg_write_all_data"

extern const User process_user;

// Stands in for a user who has been dropped while connected, and may do nothing.
extern const User dropped_user;

// Copies the list, less any built-in roles. The caller holds the new set.
MUST_USE bool users_new(UserList list, Account *account, Users **out, Error *err);
Users *users_hold(Users *users);
void users_release(Users *users); // Takes NULL.

// These give NULL if there is none.
const User *users_find(const Users *users, const char *name);
const User *users_find_id(const Users *users, int64_t id);

// Fails with 42704 instead.
MUST_USE bool users_need(const Users *users, const char *name, const User **out, Error *err);

// Who is shown as the owner: the first administrator, if no user has the id.
const User *users_owner(const Users *users, int64_t owner_id);

// Whether `user` is that role or belongs to it, directly or not. Being an administrator does not
// count.
bool users_is_member(const Users *users, const User *user, const User *role);

// For a server that other machines can reach: fails, naming the user, if one needs no password.
MUST_USE bool users_check_none_trusted(UserList list, const char *sqlstate, Error *err);

bool user_name_is_reserved(const char *name);

// The first is the id of a user for whom none is recorded.
int64_t user_id_for_name(const char *name);
MUST_USE bool user_id_at_random(int64_t *out, Error *err);

// For the catalogs.
uint32_t user_oid(const User *user);
