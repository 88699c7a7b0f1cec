// \? and \h: the shell's commands, and an outline of each statement.
#include <strings.h>

#include "cli/backslash/backslash.h"
#include "cli/lookup.h"

enum { USAGE_COLUMNS = 23, TOPIC_COLUMNS = 16, TOPICS_PER_LINE = 5 };

const Syntax syntaxes[] = {
    {"ALTER TABLE", "ALTER TABLE name ADD COLUMN column type | DROP COLUMN column\n"
                    "  | RENAME COLUMN column TO new_name | RENAME TO new_name"},
    {"ANALYZE", "ANALYZE [table]"},
    {"BEGIN", "BEGIN [ISOLATION LEVEL level] [READ ONLY]"},
    {"COMMENT", "COMMENT ON {TABLE | VIEW | COLUMN} name IS 'text'"},
    {"COMMIT", "COMMIT"},
    {"COMPACT", "COMPACT table [FINAL]"},
    {"COPY", "COPY {table [(columns)] | (query)} TO {'file' | STDOUT} [(option value, ...)]\n"
             "COPY table [(columns)] FROM {'file' | STDIN} [(option value, ...)]\n"
             "Options: FORMAT {parquet | csv | tsv | text | json | arrow}, HEADER, DELIMITER,\n"
             "  NULL, COMPRESSION, PARTITION_BY (columns) and more"},
    {"CREATE SCHEMA", "CREATE SCHEMA [IF NOT EXISTS] name"},
    {"CREATE TABLE", "CREATE [OR REPLACE] [TEMP] TABLE [IF NOT EXISTS] name\n"
                     "  (column type [NOT NULL] [DEFAULT value], ...)\n"
                     "  [PARTITIONED BY (terms)] [SORTED BY (columns)]\n"
                     "CREATE [OR REPLACE] [TEMP] TABLE name AS query"},
    {"CREATE VIEW", "CREATE [OR REPLACE] [TEMP] VIEW name [(columns)] AS query"},
    {"DELETE", "DELETE FROM table [USING tables] [WHERE condition] [RETURNING expressions]"},
    {"DESCRIBE", "DESCRIBE {table | 'file' | query}"},
    {"DROP", "DROP {TABLE | VIEW | SCHEMA} [IF EXISTS] name, ... [CASCADE]"},
    {"EXECUTE", "EXECUTE name [(values)]"},
    {"EXPLAIN", "EXPLAIN [ANALYZE | (ANALYZE, FORMAT {text | json | html})] query"},
    {"INSERT", "INSERT INTO table [(columns) | BY NAME] {VALUES (values), ... | query}\n"
               "  [RETURNING expressions]"},
    {"MERGE", "MERGE INTO table USING source ON condition\n"
              "  WHEN MATCHED [AND condition] THEN {UPDATE SET column = value, ... | DELETE}\n"
              "  WHEN NOT MATCHED [AND condition] THEN INSERT [(columns)] VALUES (values)"},
    {"PREPARE", "PREPARE name [(types)] AS statement"},
    {"RESET", "RESET {setting | ALL}"},
    {"ROLLBACK", "ROLLBACK [TO savepoint]"},
    {"SAVEPOINT", "SAVEPOINT name"},
    {"SELECT", "[WITH [RECURSIVE] name AS (query), ...]\n"
               "SELECT [DISTINCT [ON (expressions)]] {* | expression [AS name]}, ...\n"
               "  [FROM {table | 'file' | (query) | function(...)} [JOIN ... ON condition], ...]\n"
               "  [WHERE condition] [GROUP BY expressions] [HAVING condition]\n"
               "  [{UNION | INTERSECT | EXCEPT} [ALL] query]\n"
               "  [ORDER BY expression [DESC], ...] [LIMIT count] [OFFSET count]"},
    {"SET", "SET [LOCAL] setting = value"},
    {"SHOW", "SHOW {setting | ALL | TABLES}"},
    {"SUMMARIZE", "SUMMARIZE {table | 'file' | query}"},
    {"TRUNCATE", "TRUNCATE table, ..."},
    {"UPDATE", "UPDATE table SET column = value, ... [FROM tables] [WHERE condition]\n"
               "  [RETURNING expressions]"},
    {"VACUUM", "VACUUM [table]"},
    {0},
};

bool show_commands(BackslashCall *call, Error *err) {
    Destination *out = &call->shell->standard_output;
    for (const Backslash *command = backslashes; command->name; command++)
        buffer_format(&out->text, "  \\%s %-*s %s\n", command->name,
                      USAGE_COLUMNS - (int)strlen(command->name), command->usage, command->summary);
    buffer_append_text(
        &out->text,
        "A statement ends with a semicolon. Tab completes, Ctrl-R searches the history,\n"
        "and Ctrl-C cancels. In a PATTERN, * stands for any text.\n");
    return destination_flush(out, err);
}

static void list_topics(Buffer *out) {
    for (const Syntax *syntax = syntaxes; syntax->name; syntax++) {
        bool ends_line = (syntax - syntaxes + 1) % TOPICS_PER_LINE == 0 || !syntax[1].name;
        buffer_format(out, "%-*s%s", ends_line ? 0 : TOPIC_COLUMNS, syntax->name,
                      ends_line ? "\n" : "");
    }
    buffer_append_text(
        out, "Type \\h and one of these or a function, or \\? for the shell's commands.\n");
}

static bool explain_function(const BackslashCall *call, Buffer *out, Error *err) {
    Lookup lookup = {
        "SELECT concat(name, signature, E'\\n  ', doc, E'\\n  ' || example || ' gives ' || result)"
        " FROM (" FUNCTIONS_BY_NAME ") WHERE name = lower($1)",
        {call->rest}};
    TextList entries;
    TRY(lookup_cells(call->shell->connection, lookup, call->arena, &entries, err));
    for (uint32_t i = 0; i < entries.count; i++)
        buffer_format(out, "%s\n", entries.items[i]);
    return true;
}

// The topic is the first words of the name, or goes on after it, as DROP TABLE does.
static bool is_about(const char *topic, const char *name) {
    size_t common = MIN(strlen(topic), strlen(name));
    if (strncasecmp(topic, name, common) != 0) return false;
    return (!topic[common] || topic[common] == ' ') && (!name[common] || name[common] == ' ');
}

bool show_syntax(BackslashCall *call, Error *err) {
    Destination *out = &call->shell->standard_output;
    if (!*call->rest) list_topics(&out->text);
    for (const Syntax *syntax = syntaxes; syntax->name; syntax++)
        if (is_about(call->rest, syntax->name)) buffer_format(&out->text, "%s\n", syntax->text);
    if (out->text.length > 0) return destination_flush(out, err);
    TRY(explain_function(call, &out->text, err));
    if (out->text.length > 0) return destination_flush(out, err);
    error_set(err, 0, SQLSTATE_UNDEFINED_OBJECT, "there is no help on \"%s\"", call->rest);
    error_hint(err, "Type \\h for the statements, or \\df for the functions.");
    return false;
}
