// SUMMARIZE is one aggregation over the query's rows. Each statistic is a list with an element for
// each of the query's columns, and the lists are unnested side by side.
#include "plan/bind/from/system_table.h"
#include "sql/identifier.h"
#include "sql/parser.h"

// The query is bound twice, so summaries of summaries double the work. One counts as these nodes.
enum { SUMMARY_NODES = 4000 };

typedef enum Applies { TO_ALL, TO_ORDERED, TO_NUMBERS_AND_DATES, TO_NUMBERS } Applies;

typedef struct Statistic {
    const char *name, *type;
    Applies applies;
    const char *expression; // `#` stands for the column.
} Statistic;

static const Statistic statistics[] = {
    {"min", "text", TO_ORDERED, "min(#)"},
    {"max", "text", TO_ORDERED, "max(#)"},
    {"approx_unique", "bigint", TO_ORDERED, "approx_count_distinct(#)"},
    {"avg", "text", TO_NUMBERS, "avg(#::float8)"},
    {"std", "text", TO_NUMBERS, "stddev_samp(#::float8)"},
    {"q25", "text", TO_NUMBERS_AND_DATES, "approx_quantile(#, 0.25)"},
    {"q50", "text", TO_NUMBERS_AND_DATES, "approx_quantile(#, 0.5)"},
    {"q75", "text", TO_NUMBERS_AND_DATES, "approx_quantile(#, 0.75)"},
    {"count", "bigint", TO_ALL, "count(*)"},
    {"null_percentage", "numeric(9, 2)", TO_ALL,
     "100 * (count(*) - count(#))::float8 / nullif(count(*), 0)"},
};

static bool applies(const Binder *binder, const Statistic *statistic, Type type) {
    bool is_date = type.id == TYPE_DATE || type_is_timestamp(type);
    if (statistic->applies == TO_NUMBERS_AND_DATES && is_date) return true;
    if (statistic->applies != TO_ORDERED)
        return statistic->applies == TO_ALL || type_is_number(type);
    Error ignored;
    ExprBuilder builder = builder_at(binder, 0);
    builder.err = &ignored;
    return build_check_comparable(&builder, type, true);
}

static void write_statistic(const Binder *binder, const Statistic *statistic,
                            const NamedColumns *list, Buffer *sql) {
    buffer_append_text(sql, ", unnest([");
    for (uint32_t i = 0; i < list->columns.count; i++) {
        const Expr *column = list->columns.items[i].expr;
        bool is_known = column && applies(binder, statistic, column->type);
        buffer_append_char(sql, '(');
        for (const char *at = is_known ? statistic->expression : "NULL"; *at; at++) {
            if (*at == '#')
                buffer_format(sql, "c%u", i);
            else
                buffer_append_char(sql, *at);
        }
        buffer_format(sql, ")::%s,", statistic->type);
    }
    buffer_format(sql, "]) AS %s", statistic->name);
}

static void write_element(const char *text, Buffer *sql) {
    sql_quote(cursor_over(text), '\'', sql);
    buffer_append_char(sql, ',');
}

// Over a subquery that stands in for the real one.
static void write_summary(const Binder *binder, const NamedColumns *list, Buffer *sql) {
    buffer_append_text(sql, "SELECT unnest([");
    for (uint32_t i = 0; i < list->columns.count; i++)
        write_element(list->columns.items[i].name, sql);
    buffer_append_text(sql, "]) AS column_name, unnest([");
    for (uint32_t i = 0; i < list->columns.count; i++) {
        const Expr *column = list->columns.items[i].expr;
        write_element(column ? type_name(column->type).text : "unsupported", sql);
    }
    buffer_append_text(sql, "]) AS column_type");
    for (size_t i = 0; i < COUNT_OF(statistics); i++)
        write_statistic(binder, &statistics[i], list, sql);
    buffer_append_text(sql, " FROM (SELECT) AS summarized(");
    for (uint32_t i = 0; i < list->columns.count; i++)
        buffer_format(sql, "c%u,", i);
    buffer_append_text(sql, ") GROUP BY ()");
}

bool bind_summary(Binder *binder, AstQuery *query, const Scope *outer, Source *source) {
    BoundQuery bound;
    TRY(count_repeated_nodes(binder, SUMMARY_NODES, query->position));
    TRY(bind_from_query(binder, query, outer, &bound));
    NamedColumns list = bound.columns;
    if (list.columns.count == 0)
        return fail_unsupported(binder, query->position, "SUMMARIZE of no columns");
    Buffer sql = buffer_new(binder->planner->arena);
    write_summary(binder, &list, &sql);
    AstStatementList parsed;
    TRY(buffer_check(&sql, binder->err));
    TRY(sql_parse(sql.data, sql.length, binder->planner->arena, &parsed, binder->err));
    AstQuery *summary = parsed.items[0]->query;
    summary->select.from.items[0]->query = query;

    TRY(bind_from_query(binder, summary, outer, &bound));
    source->node = bound.node;
    for (uint32_t i = 0; i < bound.columns.columns.count; i++)
        TRY(PLAN_PUSH(binder->planner, &source->columns, bound.columns.columns.items[i]));
    return true;
}
