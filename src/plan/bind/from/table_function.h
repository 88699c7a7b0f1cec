// Binds the functions that stand in FROM.
#pragma once

#include "plan/bind/binder.h"

// Binds an AST_TABLE_FUNCTION or an AST_TABLE_ROWS_FROM. `outer` holds the items to its left.
MUST_USE bool bind_function_item(Binder *binder, const AstTable *ast, const Scope *outer,
                                 Source *source);

// Given the plan of such an item, makes it give a row of NULLs whenever it would give no row. False
// if it is a table, which cannot.
bool function_item_keep_empty_rows(PlanNode *node);
