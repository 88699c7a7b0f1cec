// The keywords that PostgreSQL 15 restricts. Each list is in byte order.
#include "sql/keywords.h"

#include <stdlib.h>

static const char *const reserved_words[] = {
    "all",          "analyse",
    "analyze",      "and",
    "any",          "array",
    "as",           "asc",
    "asymmetric",   "both",
    "case",         "cast",
    "check",        "collate",
    "column",       "constraint",
    "create",       "current_catalog",
    "current_date", "current_role",
    "current_time", "current_timestamp",
    "current_user", "default",
    "deferrable",   "desc",
    "distinct",     "do",
    "else",         "end",
    "except",       "false",
    "fetch",        "for",
    "foreign",      "from",
    "grant",        "group",
    "having",       "in",
    "initially",    "intersect",
    "into",         "lateral",
    "leading",      "limit",
    "localtime",    "localtimestamp",
    "not",          "null",
    "offset",       "on",
    "only",         "or",
    "order",        "placing",
    "primary",      "references",
    "returning",    "select",
    "session_user", "some",
    "symmetric",    "table",
    "then",         "to",
    "trailing",     "true",
    "union",        "unique",
    "user",         "using",
    "variadic",     "when",
    "where",        "window",
    "with",
};

static const char *const column_words[] = {
    "between",    "bigint",       "bit",       "boolean",       "char",          "character",
    "coalesce",   "dec",          "decimal",   "exists",        "extract",       "float",
    "greatest",   "grouping",     "inout",     "int",           "integer",       "interval",
    "least",      "national",     "nchar",     "none",          "normalize",     "nullif",
    "numeric",    "out",          "overlay",   "position",      "precision",     "real",
    "row",        "setof",        "smallint",  "substring",     "time",          "timestamp",
    "treat",      "trim",         "values",    "varchar",       "xmlattributes", "xmlconcat",
    "xmlelement", "xmlexists",    "xmlforest", "xmlnamespaces", "xmlparse",      "xmlpi",
    "xmlroot",    "xmlserialize", "xmltable",
};

static const char *const function_words[] = {
    "authorization", "binary", "collation", "concurrently", "cross",   "current_schema",
    "freeze",        "full",   "ilike",     "inner",        "is",      "isnull",
    "join",          "left",   "like",      "natural",      "notnull", "outer",
    "overlaps",      "right",  "similar",   "tablesample",  "verbose",
};

static const char *const words_that_need_as[] = {
    "array",   "as",     "char",     "character", "create",    "day",     "except", "fetch",
    "filter",  "for",    "from",     "grant",     "group",     "having",  "hour",   "intersect",
    "into",    "isnull", "limit",    "minute",    "month",     "notnull", "offset", "on",
    "order",   "over",   "overlaps", "precision", "returning", "second",  "to",     "union",
    "varying", "where",  "window",   "with",      "within",    "without", "year",
};

static int compare_words(const void *word, const void *entry) {
    return strcmp(word, *(const char *const *)entry);
}

static bool is_listed(const char *word, const char *const *list, size_t count) {
    return bsearch(word, (const void *)list, count, sizeof *list, compare_words) != NULL;
}

WordClass keyword_class(const char *word) {
    if (is_listed(word, reserved_words, COUNT_OF(reserved_words))) return WORD_RESERVED;
    if (is_listed(word, column_words, COUNT_OF(column_words))) return WORD_COLUMN;
    if (is_listed(word, function_words, COUNT_OF(function_words))) return WORD_FUNCTION;
    return WORD_PLAIN;
}

bool keyword_needs_as(const char *word) {
    return is_listed(word, words_that_need_as, COUNT_OF(words_that_need_as));
}

static const char *earlier_after(const char *word, const char *best, const char *const *list,
                                 size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(list[i], word) > 0) return best && strcmp(best, list[i]) < 0 ? best : list[i];
    return best;
}

const char *keyword_after(const char *word) {
    const char *best = earlier_after(word, NULL, reserved_words, COUNT_OF(reserved_words));
    best = earlier_after(word, best, column_words, COUNT_OF(column_words));
    best = earlier_after(word, best, function_words, COUNT_OF(function_words));
    return earlier_after(word, best, words_that_need_as, COUNT_OF(words_that_need_as));
}
