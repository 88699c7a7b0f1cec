// The reference's entries for the calls that the binder handles itself.
#include "expr/reference.h"

#define GENERAL "General"
#define NESTED "Arrays, structs and maps"
#define TABLES "Table functions"

// clang-format off
const ReferenceEntry reference_forms[] = {
    {GENERAL, "coalesce", "ifnull nvl", "(x any...) -> any",
     "The first argument that is not NULL. The later ones are not evaluated. The other names take two.",
     "coalesce(NULL, 2, 3)", "2"},
    {GENERAL, "if", "iif", "(condition boolean, yes any, no any) -> any",
     "`yes` if the condition is true, and otherwise `no`.", "if(1 > 2, 'a', 'b')", "b"},
    {GENERAL, "try", NULL, "(x any) -> any",
     "`x`, or NULL where a value makes it fail, with an SQLSTATE of class 22. Errors within an "
     "aggregate, a subquery or a volatile call are not caught.", "coalesce(try(1 / 0), -1)", "-1"},
    {GENERAL, "current_database", "current_catalog", "() -> text",
     "The name of the database that the client connected to.", "current_database()", "tarn"},
    {GENERAL, "current_schema", NULL, "() -> text", "The first schema on the search path.", "current_schema", "public"},
    {GENERAL, "current_user", "current_role session_user user", "-> text",
     "The name of the connection's user.", "current_user = session_user", "t"},
    {GENERAL, "version", NULL, "() -> text",
     "The version of PostgreSQL that tarn follows, and its own.", "version() LIKE '%tarn%'", "t"},

    {NESTED, "list_transform", "list_apply apply", "(list array, lambda x[, i]: value) -> array",
     "The lambda's value for each element `x`, whose position is `i`.",
     "list_transform([1, 2], lambda x: x * 10)", "{10,20}"},
    {NESTED, "list_filter", "filter", "(list array, lambda x[, i]: condition) -> array",
     "The elements for which the lambda is true.", "list_filter([1, 2, 3], lambda x: x <> 2)",
     "{1,3}"},
    {NESTED, "list_reduce", "reduce", "(list array, lambda so_far, x: value) -> any",
     "Folds the elements into one value, from the left.",
     "list_reduce([1, 2, 3], lambda a, x: a * 10 + x)", "123"},
    {NESTED, "list_sum", NULL, "(list array) -> any",
     "The sum of the elements. Other aggregates can follow `list_` too.", "list_sum([1, 2])", "3"},
    {NESTED, "struct_pack", NULL, "(name := value any...) -> record", "A struct with these fields.",
     "(struct_pack(a := 1, b := 2)).b", "2"},
    {NESTED, "struct_insert", NULL, "(s record, name := value any...) -> record",
     "The struct with more fields.", "struct_insert({'a': 1}, b := 2)", "(1,2)"},

    {"Aggregates", "grouping", "grouping_id", "(key any...) -> integer",
     "A bit for each key, set if the row's grouping set leaves it out. The last is the lowest.",
     "SELECT grouping(x) FROM (VALUES (5)) t(x) GROUP BY ROLLUP (x) ORDER BY 1", "0\n1"},

    {TABLES, "generate_series", NULL, "(first any, last any, step any = 1) -> setof any",
     "Numbers or timestamps from `first` up to and including `last`. Also in a select list.",
     "generate_series(1, 5, 2)", "1\n3\n5"},
    {TABLES, "range", NULL, "([first any,] last any, step any = 1) -> setof any",
     "The same without `last`, and from 0 unless `first` is given. Its column is `value`.",
     "SELECT value FROM range(2)", "0\n1"},
    {TABLES, "unnest", NULL, "(list array...) -> setof any",
     "A row for each element. In FROM, several lists go side by side. Also in a select list.",
     "unnest([7, 8])", "7\n8"},
    {TABLES, "json_to_record", "jsonb_to_record", "(j json) -> record",
     "An object's members as the columns that follow `AS`.",
     "SELECT a FROM json_to_record('{\"a\": 1}') AS t(a integer)", "1"},
    {TABLES, "json_to_recordset", "jsonb_to_recordset", "(j json) -> setof record",
     "The same for each object of an array.",
     "SELECT a FROM json_to_recordset('[{\"a\": 1}, {\"a\": 2}]') AS t(a integer)", "1\n2"},
    {TABLES, "read_parquet", NULL, "(path text) -> setof record",
     "The rows of the Parquet files that a path or a glob names.", NULL, NULL},
    {TABLES, "glob", NULL, "(pattern text) -> setof record",
     "The path of each file that matches, in the column `file`.",
     "SELECT count(file) FROM glob('absent/*.csv')", "0"},
    {TABLES, "tarn_functions", NULL, "() -> setof record",
     "This reference: `topic`, `name`, `aliases`, `signature`, `doc`, `example` and `result`.",
     "SELECT topic FROM tarn_functions() WHERE name = 'ntile'", "Window functions"},
    {0},
};
// clang-format on
