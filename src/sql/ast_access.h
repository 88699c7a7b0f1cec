// The parts of the statements about users and privileges. The rules of ast.h hold here too.
// A role's name may be an unquoted current_user, session_user or current_role.
#pragma once

#include "sql/ast.h"

typedef enum AstUserAction {
    AST_USER_CREATE, // One of `users`; the attributes; `roles` to join, and `members`.
    AST_USER_ALTER,  // One of `users`; the attributes, or `new_name`.
    AST_USER_DROP,
    AST_USER_GRANT_ROLES, // `roles`, to `users`.
    AST_USER_REVOKE_ROLES,
    AST_USER_REASSIGN_OWNED, // By `users`, to `new_name`.
    AST_USER_DROP_OWNED,
} AstUserAction;

typedef enum AstSwitch { AST_UNSAID, AST_ON, AST_OFF } AstSwitch;

typedef struct AstUserChange {
    AstUserAction action;
    AstNameList users, roles, members;
    AstName new_name;
    AstSwitch admin, read_only, login;
    bool sets_password;
    const char *password; // NULL for none.
} AstUserChange;

typedef enum AstGrantScope {
    AST_GRANT_TABLES,
    AST_GRANT_SCHEMAS,
    AST_GRANT_ALL_TABLES,    // In the schemas.
    AST_GRANT_FUTURE_TABLES, // Likewise.
    AST_GRANT_NOTHING,       // On a database, or on the kinds of object that tarn lacks.
} AstGrantScope;

typedef struct AstGrant {
    bool revokes;
    bool sets_defaults; // Spelt ALTER DEFAULT PRIVILEGES.
    AstGrantScope scope;
    AstNameList privileges; // None means ALL.
    AstNameList grantees;   // One may be `public`.
    AstNameList makers;     // FOR ROLE
} AstGrant;
