// What the database holds, as ADBC lays it out. The answers are queries over information_schema.
#include <strings.h>

#include "adbc/driver.h"
#include "library/describe.h"
#include "library/result.h"

enum { DEPTH_ALL, DEPTH_CATALOGS, DEPTH_SCHEMAS, DEPTH_TABLES, DEPTH_COLUMNS };

// As information_schema has them.
static const char *const table_type_names[] = {"BASE TABLE", "VIEW", "LOCAL TEMPORARY"};

static const char *const required_fields[] = {
    "table_name", "table_type",     "column_name", "constraint_type", "constraint_column_names",
    "fk_table",   "fk_column_name", NULL};

// $1 is the depth, $2 to $5 are patterns, and the rest are table types. tarn has no keys, so a
// table has no constraints. Columns are not read unless they are wanted, since that opens files.
static const char objects_query[] =
    "WITH column_lists AS ("
    "  SELECT table_schema, table_name, array_agg({"
    "    'column_name': column_name::text,"
    "    'ordinal_position': ordinal_position::int,"
    "    'remarks': col_description(format('%I.%I', table_schema, table_name)::regclass,"
    "                               ordinal_position::int),"
    "    'xdbc_data_type': NULL::smallint,"
    "    'xdbc_type_name': data_type::text,"
    "    'xdbc_column_size': coalesce(character_maximum_length, numeric_precision)::int,"
    "    'xdbc_decimal_digits': numeric_scale::smallint,"
    "    'xdbc_num_prec_radix': numeric_precision_radix::smallint,"
    "    'xdbc_nullable': (is_nullable = 'YES')::int::smallint,"
    "    'xdbc_column_def': column_default::text,"
    "    'xdbc_sql_data_type': NULL::smallint,"
    "    'xdbc_datetime_sub': NULL::smallint,"
    "    'xdbc_char_octet_length': character_octet_length::int,"
    "    'xdbc_is_nullable': is_nullable::text,"
    "    'xdbc_scope_catalog': NULL::text,"
    "    'xdbc_scope_schema': NULL::text,"
    "    'xdbc_scope_table': NULL::text,"
    "    'xdbc_is_autoincrement': false,"
    "    'xdbc_is_generatedcolumn': false} ORDER BY ordinal_position) AS items"
    "  FROM information_schema.columns"
    "  WHERE $1::int > 3 AND table_schema NOT IN ('pg_catalog', 'information_schema')"
    "    AND table_schema LIKE $3 AND table_name LIKE $4 AND column_name LIKE $5"
    "  GROUP BY table_schema, table_name),"
    "table_lists AS ("
    "  SELECT table_schema, array_agg({"
    "    'table_name': table_name::text,"
    "    'table_type': table_type::text,"
    "    'table_columns': CASE WHEN $1::int > 3 THEN coalesce(items, '{}') END,"
    "    'table_constraints': CASE WHEN $1::int > 3 THEN '{}'::struct("
    "      constraint_name text, constraint_type text, constraint_column_names text[],"
    "      constraint_column_usage struct("
    "        fk_catalog text, fk_db_schema text, fk_table text, fk_column_name text)[])[] END"
    "    } ORDER BY table_name) AS items"
    "  FROM information_schema.tables LEFT JOIN column_lists USING (table_schema, table_name)"
    "  WHERE table_name LIKE $4 AND table_type IN ($6, $7, $8)"
    "  GROUP BY table_schema),"
    "schema_list AS ("
    "  SELECT array_agg({"
    "    'db_schema_name': schema_name::text,"
    "    'db_schema_tables': CASE WHEN $1::int > 2 THEN coalesce(items, '{}') END"
    "    } ORDER BY schema_name) AS items"
    "  FROM information_schema.schemata LEFT JOIN table_lists ON table_schema = schema_name"
    "  WHERE schema_name LIKE $3 AND schema_name NOT IN ('pg_catalog', 'information_schema'))"
    "SELECT current_database()::text AS catalog_name,"
    "  CASE WHEN $1::int > 1 THEN coalesce(items, '{}') END AS catalog_db_schemas "
    "FROM schema_list WHERE current_database() LIKE $2";

static AdbcStatus answer(const AdbcObject *connection, QueryText query, ArrowArrayStream *out,
                         AdbcError *error) {
    if (!out) return adbc_fail_missing(error, "stream to fill in");
    Error err = {0};
    int64_t row_count;
    bool ok = result_run(adbc_session_id(connection), &query, out, &row_count, &err) &&
              adbc_wrap_stream(out, required_fields, &err);
    err.position = 0;
    return adbc_report(ok, &err, error);
}

static const char *pattern_or_any(const char *pattern) {
    return pattern ? pattern : "%";
}

static const char *type_if_wanted(size_t index, const char *const *wanted) {
    for (const char *const *name = wanted; name && *name; name++)
        if (strcasecmp(*name, table_type_names[index]) == 0) return table_type_names[index];
    return wanted ? NULL : table_type_names[index];
}

AdbcStatus adbc_get_objects(AdbcObject *connection, int depth, const char *catalog,
                            const char *schema, const char *table, const char **table_types,
                            const char *column, ArrowArrayStream *out, AdbcError *error) {
    if (depth < DEPTH_ALL || depth > DEPTH_COLUMNS)
        return adbc_fail(error, ADBC_INVALID_ARGUMENT, "there is no depth %d", depth);
    char depth_text[] = {(char)('0' + (depth == DEPTH_ALL ? DEPTH_COLUMNS : depth)), '\0'};
    const char *parameters[] = {depth_text,
                                pattern_or_any(catalog),
                                pattern_or_any(schema),
                                pattern_or_any(table),
                                pattern_or_any(column),
                                type_if_wanted(0, table_types),
                                type_if_wanted(1, table_types),
                                type_if_wanted(2, table_types)};
    return answer(connection, (QueryText){objects_query, parameters, COUNT_OF(parameters)}, out,
                  error);
}

AdbcStatus adbc_get_table_types(AdbcObject *self, ArrowArrayStream *stream, AdbcError *error) {
    QueryText query = {"SELECT unnest(ARRAY[$1, $2, $3]) AS table_type", table_type_names,
                       COUNT_OF(table_type_names)};
    return answer(self, query, stream, error);
}

AdbcStatus adbc_get_table_schema(AdbcObject *connection, const char *catalog, const char *schema,
                                 const char *table, ArrowSchema *out, AdbcError *error) {
    if (!table || !*table) return adbc_fail_missing(error, "table's name");
    if (!out) return adbc_fail_missing(error, "schema to fill in");
    Error err = {0};
    TableName name = {catalog, schema, table};
    return adbc_report(describe_table(adbc_session_id(connection), name, out, &err), &err, error);
}
