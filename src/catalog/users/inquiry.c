#include "catalog/users/inquiry.h"

#include <ctype.h>
#include <strings.h>

#include "catalog/inventory/inventory.h"
#include "catalog/users/privileges.h"
#include "sql/parser.h"

// What everybody holds on the database and on functions, and a member on a role.
enum { PRIVILEGE_OTHER = PRIVILEGE_OWN << 1 };

typedef struct Asking {
    const CatalogSession *session;
    const Inquiry *inquiry;
    const ListedObjects *objects;
    const User *user; // NULL for PUBLIC.
    Arena *arena;
    Error *err;
} Asking;

// ---- What is asked for

static Privileges privilege_of_word(InquiryKind kind, const char *word) {
    static const struct {
        InquiryKind kind;
        const char *word;
    } others[] = {{INQUIRY_DATABASE, "connect"},   {INQUIRY_DATABASE, "temp"},
                  {INQUIRY_DATABASE, "temporary"}, {INQUIRY_FUNCTION, "execute"},
                  {INQUIRY_ROLE, "member"},        {INQUIRY_ROLE, "usage"}};
    enum {
        ON_COLUMNS = PRIVILEGE_SELECT | PRIVILEGE_INSERT | PRIVILEGE_UPDATE | PRIVILEGE_REFERENCES
    };
    static const Privileges possible[INQUIRY_ROLE + 1] = {[INQUIRY_TABLE] = TABLE_PRIVILEGES,
                                                          [INQUIRY_ANY_COLUMN] = ON_COLUMNS,
                                                          [INQUIRY_COLUMN] = ON_COLUMNS,
                                                          [INQUIRY_SCHEMA] = SCHEMA_PRIVILEGES,
                                                          [INQUIRY_DATABASE] = PRIVILEGE_CREATE};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i].kind == kind && strcasecmp(others[i].word, word) == 0) return PRIVILEGE_OTHER;
    return privilege_named(word) & possible[kind];
}

static bool take_ending(char *text, const char *ending) {
    size_t length = strlen(text);
    TRY(length > strlen(ending) && strcasecmp(text + length - strlen(ending), ending) == 0);
    text[length - strlen(ending)] = '\0';
    return true;
}

// Only an owner can pass a privilege on.
static bool read_wanted(const Asking *asking, Privileges *out) {
    *out = 0;
    for (const char *rest = asking->inquiry->privileges;; rest++) {
        while (isspace((unsigned char)*rest))
            rest++;
        const char *start = rest;
        rest += strcspn(rest, ",");
        size_t length = (size_t)(rest - start);
        while (length > 0 && isspace((unsigned char)start[length - 1]))
            length--;
        char *word = arena_text(asking->arena, start, length, asking->err);
        TRY(word);
        bool passes_on =
            take_ending(word, " with grant option") || take_ending(word, " with admin option");
        Privileges named = privilege_of_word(asking->inquiry->kind, word);
        if (!named)
            return FAIL(asking->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                        "unrecognized privilege type: \"%s\"", word);
        *out |= passes_on ? PRIVILEGE_OWN : named;
        if (!*rest) return true;
    }
}

static bool find_user(const Asking *asking, NameOrNumber given, const User **out) {
    const Users *users = asking->session->users;
    if (given.name) return users_need(users, given.name, out, asking->err);
    *out = &dropped_user;
    for (uint32_t i = 0; i < users->list.count; i++)
        if (user_oid(&users->list.items[i]) == given.number) *out = &users->list.items[i];
    return true;
}

// ---- What is held. These leave `*is_known` as it is, unless a number is no object's.

static bool find_column(const Asking *asking, const ListedRelation *listed, bool *is_known) {
    NameOrNumber column = asking->inquiry->column;
    const RelationDetails *details;
    TRY(inventory_describe(asking->session, listed, &details, asking->err));
    if (!column.name) {
        *is_known = column.number >= 1 && column.number <= details->columns.count;
        return true;
    }
    for (uint32_t i = 0; i < details->columns.count; i++)
        if (strcmp(details->columns.items[i].name, column.name) == 0) return true;
    return FAIL(asking->err, SQLSTATE_UNDEFINED_COLUMN,
                "column \"%s\" of relation \"%s\" does not exist", column.name, listed->name);
}

static bool find_named_relation(const Asking *asking, CatalogRelation *out) {
    AstNameList name;
    if (sql_parse_name(asking->inquiry->object.name, asking->arena, &name, asking->err) &&
        catalog_name_relation(asking->session, &name, asking->arena, out, asking->err))
        return true;
    asking->err->position = 0; // It is one in the argument.
    return false;
}

static bool held_on_relation(const Asking *asking, Privileges *held, bool *is_known) {
    const Inquiry *inquiry = asking->inquiry;
    const ListedRelation *listed;
    CatalogRelation relation;
    if (inquiry->object.name) {
        TRY(find_named_relation(asking, &relation));
        listed = listed_relation_of(asking->session->catalog, asking->objects, &relation);
    } else {
        listed = listed_relation_by_oid(asking->objects, (uint32_t)inquiry->object.number);
        *is_known = listed != NULL;
        if (!listed) return true;
        relation = listed->relation;
    }
    if (listed && inquiry->kind == INQUIRY_COLUMN) TRY(find_column(asking, listed, is_known));
    return relation_privileges(asking->session, asking->user, &relation, held, asking->err);
}

static bool held_on_schema(const Asking *asking, Privileges *held, bool *is_known) {
    NameOrNumber given = asking->inquiry->object;
    for (uint32_t i = 0; i < asking->objects->schemas.count; i++) {
        const ListedSchema *listed = &asking->objects->schemas.items[i];
        if (given.name ? strcmp(listed->name, given.name) == 0 : listed->oid == given.number)
            return schema_privileges(asking->session, asking->user, &listed->schema, held,
                                     asking->err);
    }
    *is_known = false;
    return !given.name || FAIL(asking->err, SQLSTATE_INVALID_SCHEMA_NAME,
                               "schema \"%s\" does not exist", given.name);
}

static bool find_held(const Asking *asking, Privileges *held, bool *is_known) {
    const Inquiry *inquiry = asking->inquiry;
    const User *user = asking->user;
    const User *role;
    *held = user && user->is_admin ? PRIVILEGE_OWN | PRIVILEGE_CREATE | PRIVILEGE_OTHER : 0;
    switch (inquiry->kind) {
    case INQUIRY_SCHEMA: return held_on_schema(asking, held, is_known);
    case INQUIRY_DATABASE:
    case INQUIRY_FUNCTION: *held |= PRIVILEGE_OTHER; return true;
    case INQUIRY_ROLE:
        TRY(find_user(asking, inquiry->object, &role));
        if (user && users_is_member(asking->session->users, user, role)) *held |= PRIVILEGE_OTHER;
        return true;
    default: return held_on_relation(asking, held, is_known);
    }
}

bool catalog_inquire(const CatalogSession *session, const Inquiry *inquiry, Arena *scratch,
                     InquiryAnswer *out, Error *err) {
    Asking asking = {session, inquiry, .user = session->role, .arena = scratch, .err = err};
    TRY(inventory_list(session, &asking.objects, err));
    if (inquiry->user.name && strcmp(inquiry->user.name, "public") == 0)
        asking.user = NULL;
    else if (inquiry->names_user)
        TRY(find_user(&asking, inquiry->user, &asking.user));
    Privileges wanted;
    Privileges held;
    bool is_known = true;
    TRY(read_wanted(&asking, &wanted) && find_held(&asking, &held, &is_known));
    *out = held & wanted ? ANSWER_YES : ANSWER_NO;
    if (!is_known) *out = ANSWER_UNKNOWN;
    return true;
}
