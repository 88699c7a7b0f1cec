// The parser must turn any text into trees, or into an error whose position lies in the text.
#include "sql/parser.h"
#include "target.h"

FUZZ_TARGET(sql) {
    Error err = {0};
    AstStatementList statements = {0};
    if (sql_parse((const char *)data, bytes, arena, &statements, &err)) return;
    require_clear_error(&err);
    REQUIRE(err.position >= 0 && (size_t)err.position <= bytes + 1);
}
