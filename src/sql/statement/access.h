// The rules for statements about users and privileges.
#pragma once

#include "sql/ast_access.h"
#include "sql/statement/statement.h"

// ---- user.c

// For any of these statements.
bool parser_at_access(const Parser *p);
MUST_USE bool parse_access(Parser *p, AstStatement *statement);

MUST_USE bool parse_role_list(Parser *p, AstNameList *out);
MUST_USE bool parser_new_user_change(Parser *p, AstUserAction action, AstStatement *statement);

// ---- grant.c

MUST_USE bool parse_grant(Parser *p, AstStatement *statement); // Or REVOKE.
MUST_USE bool parse_default_privileges(Parser *p, AstStatement *statement);
