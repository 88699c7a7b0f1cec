// Explains a call that no function fits, and suggests what was meant.
#include <stdio.h>

#include "base/spelling.h"
#include "expr/aggregates/ops.h"
#include "expr/build/overload.h"
#include "expr/window.h"

// Functions of PostgreSQL and DuckDB that tarn lacks. A name that ends in `_` stands for all that
// begin so.
// clang-format off
static const char *const unsupported_functions[] = {
    "abbrev", "approx_top_k", "area", "arg_max_null", "arg_min_null", "broadcast", "center",
    "convert", "crosstab", "currval", "daterange", "favg", "fill", "from_json", "fsum", "has_",
    "hashtext", "host", "inet_", "int4range", "int8range", "isempty", "json_contains",
    "json_merge_patch", "json_populate_record", "json_populate_recordset", "json_pretty",
    "json_structure", "json_transform", "jsonb_path_", "jsonb_populate_record",
    "jsonb_populate_recordset", "kahan_sum", "lastval", "list_grade_up", "lo_", "lower_inc",
    "lower_inf", "masklen", "md5_number", "netmask", "network", "nextafter", "nextval", "numrange",
    "parse_dirname", "parse_filename", "parse_path", "pg_", "phraseto_tsquery", "plainto_tsquery",
    "point", "polygon", "query_to_xml", "range_agg", "range_merge", "sem", "setseed", "setval",
    "setweight", "signbit", "st_", "struct_concat", "struct_keys", "struct_update", "sumkahan",
    "timeofday", "to_ascii", "to_tsquery", "to_tsvector", "ts_", "tsrange", "tstzrange",
    "txid_", "union_", "upper_inc", "upper_inf", "websearch_to_tsquery",
    "xml_", "xmlagg", "xmlcomment", "xpath", "xpath_exists",
};
// clang-format on

static bool is_unsupported(const char *name) {
    for (size_t i = 0; i < COUNT_OF(unsupported_functions); i++) {
        const char *known = unsupported_functions[i];
        size_t length = strlen(known);
        if (strncmp(known, name, length) == 0 && (!name[length] || known[length - 1] == '_'))
            return true;
    }
    return false;
}

static void describe_call(const char *name, const Expr *const *args, uint32_t count, Buffer *out) {
    if (function_is_operator(name) && count > 0) {
        if (count > 1) buffer_format(out, "%s ", type_label(args[0]->type).text);
        buffer_format(out, "%s %s", name, type_label(args[count - 1]->type).text);
        return;
    }
    buffer_format(out, "%s(", name);
    for (uint32_t i = 0; i < count; i++)
        buffer_format(out, "%s%s", i > 0 ? ", " : "", type_label(args[i]->type).text);
    buffer_append_char(out, ')');
}

// Other dialects' functions, and the ones that do their work here.
static const char *counterpart(const char *name) {
    static const char *const pairs[][2] = {
        {"charindex", "strpos"},    {"date_format", "strftime"}, {"date_parse", "strptime"},
        {"dateadd", "date_add"},    {"format_date", "strftime"}, {"from_unixtime", "to_timestamp"},
        {"getdate", "now"},         {"isnull", "coalesce"},      {"parse_date", "strptime"},
        {"proper", "initcap"},      {"str_to_date", "strptime"}, {"title", "initcap"},
        {"unix_timestamp", "epoch"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (strcmp(name, pairs[i][0]) == 0) return pairs[i][1];
    return NULL;
}

static void hint_spelling(const char *name, Error *err) {
    Spelling spelling = spelling_new(name);
    spelling_consider(&spelling, "coalesce");
    spelling_consider(&spelling, "generate_series");
    for (const AggregateFunction *const *table = aggregate_tables; *table; table++)
        for (const AggregateFunction *function = *table; function->name; function++)
            spelling_consider(&spelling, function->name);
    FunctionCursor cursor = {0};
    for (const Function *function; (function = function_next(&cursor, NULL));)
        if (!function_is_operator(function->name)) spelling_consider(&spelling, function->name);
    for (const WindowFunction *function = window_functions; function->name; function++)
        spelling_consider(&spelling, function->name);
    const char *meant = counterpart(name) ? counterpart(name) : spelling.best;
    if (!meant)
        error_hint(err, "No function has this name. FROM tarn_functions() lists those that exist.");
    else if (counterpart(name) || spelling.distance > 0)
        error_hint(err, "Did you mean \"%s\"?", meant);
}

// Lists as many signatures as the hint has room for.
static void hint_signatures(const Function *first, Error *err) {
    const char *name = first->alias_of ? first->alias_of : first->name;
    char list[sizeof err->hint - sizeof "It takes , and more."] = "";
    size_t length = 0;
    bool has_more = false;
    FunctionCursor cursor = {0};
    for (const Function *row; !has_more && (row = function_next(&cursor, name));) {
        if (row->alias_of) continue;
        int width = (int)strcspn(row->signature, ")") + 1;
        has_more = length + (size_t)width + sizeof " or " > sizeof list;
        if (!has_more)
            length += (size_t)snprintf(list + length, sizeof list - length, "%s%.*s",
                                       length > 0 ? " or " : "", width, row->signature);
    }
    if (length > 0) error_hint(err, "It takes %s%s.", list, has_more ? ", and more" : "");
}

void overload_error(const ExprBuilder *builder, const char *name, const Expr *const *args,
                    uint32_t count, bool is_ambiguous) {
    Error *err = builder->err;
    const Function *first = function_next(&(FunctionCursor){0}, name);
    if (!first && is_unsupported(name)) {
        error_set(err, builder->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                  "function %s is not supported", name);
        return;
    }
    Buffer buffer = buffer_new(builder->arena);
    describe_call(name, args, count, &buffer);
    const char *call = buffer_text(&buffer, err);
    if (!call) return;

    const char *sqlstate = is_ambiguous ? SQLSTATE_AMBIGUOUS_FUNCTION : SQLSTATE_UNDEFINED_FUNCTION;
    const char *fault = is_ambiguous ? "is not unique" : "does not exist";
    bool is_operator = function_is_operator(name);
    if (is_operator)
        error_set(err, builder->position, sqlstate, "operator %s: %s", fault, call);
    else
        error_set(err, builder->position, sqlstate, "function %s %s", call, fault);

    const char *kind = is_operator ? "operator" : "function";
    if (is_ambiguous) {
        error_hint(err, "More than one %s fits. Cast the arguments to choose one.", kind);
        return;
    }
    error_hint(err, "No %s has this name and these argument types. A cast may help.", kind);
    if (!is_operator && first) hint_signatures(first, err);
    if (!is_operator && !first) hint_spelling(name, err);
}
