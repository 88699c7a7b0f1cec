// Binds files in FROM: a quoted path, or a function such as read_csv with its options.
#pragma once

#include "plan/bind/binder.h"

MUST_USE bool bind_file(const Binder *binder, const AstTable *ast, Source *source);
MUST_USE bool bind_file_function(const Clause *clause, const AstExpr *call,
                                 const FileFormat *format, Source *source);
// glob(pattern): a row for each file, as it is when the statement is bound.
MUST_USE bool bind_glob(const Clause *clause, const AstExpr *call, Source *source);

// As in DuckDB, FROM sales.csv and FROM "sales.csv" read a file. The binder's error says that no
// relation has the name, and stands if no file has it either.
MUST_USE bool bind_file_of_name(const Binder *binder, const AstTable *ast, Source *source);
