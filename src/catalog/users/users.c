#include "catalog/users/users.h"

#include <xxhash.h>

#include "base/c_string.h"

// PostgreSQL's OIDs for its first superuser and for the two roles, which are also their ids.
enum { PROCESS_USER_OID = 10, READ_ALL_OID = 6181, WRITE_ALL_OID = 6182 };

#define FIRST_USER_OID ((uint32_t)1 << 30)

// Memberships that lead through more roles than this are not followed.
enum { MAX_REACHED_ROLES = 256 };

const User process_user = {.id = PROCESS_USER_ID,
                           .name = "tarn",
                           .origin = USER_BUILT_IN,
                           .is_admin = true,
                           .can_login = true};

const User dropped_user = {.id = INT64_MIN, .name = "", .origin = USER_BUILT_IN};

static const User built_in_roles[] = {
    {.id = READ_ALL_OID, .name = READ_ALL_ROLE, .origin = USER_BUILT_IN},
    {.id = WRITE_ALL_OID, .name = WRITE_ALL_ROLE, .origin = USER_BUILT_IN},
};

static bool add_copy(Users *users, const User *user, Error *err) {
    Arena *arena = &users->arena;
    User copy = *user;
    memset(&copy.roles, 0, sizeof copy.roles);
    for (uint32_t i = 0; i < user->roles.count; i++) {
        const char *role = user->roles.items[i];
        TRY(arena_keep_text(arena, &role, err) && ARRAY_PUSH(arena, &copy.roles, role, err));
    }
    return arena_keep_text(arena, &copy.name, err) && ARRAY_PUSH(arena, &users->list, copy, err);
}

static bool add_all(Users *users, UserList list, Error *err) {
    for (uint32_t i = 0; i < list.count; i++)
        if (list.items[i].origin != USER_BUILT_IN || list.items[i].id == PROCESS_USER_ID)
            TRY(add_copy(users, &list.items[i], err));
    for (size_t i = 0; i < COUNT_OF(built_in_roles); i++)
        TRY(add_copy(users, &built_in_roles[i], err));
    return true;
}

bool users_new(UserList list, Account *account, Users **out, Error *err) {
    Arena arena;
    arena_init(&arena, account);
    Users *users = arena_alloc(&arena, sizeof *users, err);
    TRY(users);
    *users = (Users){.arena = arena, .holder_count = 1};
    if (!add_all(users, list, err)) {
        users_release(users);
        return false;
    }
    *out = users;
    return true;
}

Users *users_hold(Users *users) {
    atomic_fetch_add(&users->holder_count, 1);
    return users;
}

void users_release(Users *users) {
    if (!users || atomic_fetch_sub(&users->holder_count, 1) > 1) return;
    Arena arena = users->arena; // The set lies within it.
    arena_release(&arena);
}

const User *users_find(const Users *users, const char *name) {
    for (uint32_t i = 0; i < users->list.count; i++)
        if (strcmp(users->list.items[i].name, name) == 0) return &users->list.items[i];
    return NULL;
}

const User *users_find_id(const Users *users, int64_t id) {
    for (uint32_t i = 0; i < users->list.count; i++)
        if (users->list.items[i].id == id) return &users->list.items[i];
    return NULL;
}

bool users_need(const Users *users, const char *name, const User **out, Error *err) {
    *out = users_find(users, name);
    return *out || FAIL(err, SQLSTATE_UNDEFINED_OBJECT, "role \"%s\" does not exist", name);
}

const User *users_owner(const Users *users, int64_t owner_id) {
    const User *owner = users_find_id(users, owner_id);
    for (uint32_t i = 0; !owner && i < users->list.count; i++)
        if (users->list.items[i].is_admin) owner = &users->list.items[i];
    return owner ? owner : &process_user;
}

static bool is_reached(const User *const *reached, size_t count, const User *role) {
    for (size_t i = 0; i < count; i++)
        if (reached[i]->id == role->id) return true;
    return false;
}

// A configuration may hold a cycle, so no role is visited twice.
bool users_is_member(const Users *users, const User *user, const User *role) {
    const User *reached[MAX_REACHED_ROLES];
    size_t count = 0;
    reached[count++] = user;
    for (size_t next = 0; next < count; next++) {
        const User *member = reached[next];
        if (member->id == role->id) return true;
        for (uint32_t i = 0; i < member->roles.count && count < MAX_REACHED_ROLES; i++) {
            const User *group = users_find(users, member->roles.items[i]);
            if (group && !is_reached(reached, count, group)) reached[count++] = group;
        }
    }
    return false;
}

bool users_check_none_trusted(UserList list, const char *sqlstate, Error *err) {
    for (uint32_t i = 0; i < list.count; i++) {
        const User *user = &list.items[i];
        if (user->method != AUTH_TRUST || !user->can_login) continue;
        error_set(err, 0, sqlstate,
                  "other machines could connect to this address without a password, as \"%s\"",
                  user->name);
        error_hint(err, "Give the user a password, bind to 127.0.0.1, or set "
                        "\"server.allow_remote_trust: true\" if everyone who can reach the address "
                        "may read the data.");
        return false;
    }
    return true;
}

bool user_name_is_reserved(const char *name) {
    return strcmp(name, "public") == 0 || strcmp(name, NO_ROLE) == 0 ||
           text_starts_with(name, "pg_");
}

int64_t user_id_for_name(const char *name) {
    return FIRST_USER_ID + (int64_t)(XXH64(name, strlen(name), 0) % FIRST_USER_ID);
}

bool user_id_at_random(int64_t *out, Error *err) {
    uint64_t word;
    TRY(scram_random(&word, sizeof word, err));
    *out = FIRST_USER_ID + (int64_t)(word % FIRST_USER_ID);
    return true;
}

uint32_t user_oid(const User *user) {
    if (user->id == PROCESS_USER_ID) return PROCESS_USER_OID;
    if (user->origin == USER_BUILT_IN) return (uint32_t)user->id;
    return FIRST_USER_OID + (uint32_t)user->id % FIRST_USER_OID;
}
