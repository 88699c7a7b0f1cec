// Binds files in FROM: a quoted path, or a function such as read_csv with its options.
#pragma once

#include "plan/bind/binder.h"

MUST_USE bool bind_file(const Binder *binder, const AstTable *ast, Source *source);
MUST_USE bool bind_file_function(const Clause *clause, const AstExpr *call,
                                 const FileFormat *format, Source *source);
