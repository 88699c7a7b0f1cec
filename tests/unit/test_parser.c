// The parser: the shape of its trees, its errors and their positions, and its limits. Trees are
// compared in a prefix notation. Expected messages and positions are PostgreSQL 15's.
#include "base/buffer.h"
#include "fixture.h"
#include "sql/parser.h"

// ---- Printing trees

static void print_expr(Buffer *out, const AstExpr *expr);
static void print_query(Buffer *out, const AstQuery *query);

static void print_flag(Buffer *out, bool flag, const char *text) {
    if (flag) buffer_append_text(out, text);
}

static void print_names(Buffer *out, const AstNameList *names, const char *first,
                        const char *between) {
    for (uint32_t i = 0; i < names->count; i++)
        buffer_format(out, "%s%s", i ? between : first, names->items[i].text);
}

static void print_clause(Buffer *out, const char *label, const AstExpr *expr) {
    if (!expr) return;
    buffer_append_text(out, label);
    print_expr(out, expr);
}

static void print_list(Buffer *out, const char *label, const AstExprList *list) {
    for (uint32_t i = 0; i < list->count; i++)
        print_clause(out, i ? " " : label, list->items[i]);
}

static void print_order(Buffer *out, const AstSortList *keys) {
    for (uint32_t i = 0; i < keys->count; i++) {
        print_clause(out, i ? " " : " order ", keys->items[i].expr);
        print_flag(out, keys->items[i].descending, " desc");
        print_flag(out, keys->items[i].nulls == AST_NULLS_FIRST, " first");
        print_flag(out, keys->items[i].nulls == AST_NULLS_LAST, " last");
    }
}

static void print_type(Buffer *out, const AstType *type) {
    static const char *const fields[] = {"", "year", "month", "day", "hour", "minute", "second"};
    buffer_format(out, "::%s", type->name);
    for (uint32_t i = 0; i < type->modifier_count; i++)
        buffer_format(out, ",%d", type->modifiers[i]);
    if (type->first_field)
        buffer_format(out, ",%s-%s", fields[type->first_field], fields[type->last_field]);
    print_names(out, &type->member_names, "/", ",");
    for (uint32_t i = 0; i < type->members.count; i++)
        print_type(out, type->members.items[i]);
}

static void print_bound(Buffer *out, const AstFrameBound *bound) {
    static const char *const kinds[] = {" first", " before", " current", " after", " last"};
    print_clause(out, " ", bound->offset);
    buffer_append_text(out, kinds[bound->kind]);
}

static void print_window(Buffer *out, const AstWindow *window) {
    static const char *const units[] = {"", " rows", " range", " groups"};
    static const char *const exclusions[] = {"", " -row", " -group", " -ties"};
    buffer_format(out, " %s%s", window->name.text ? window->name.text : "over",
                  window->is_reference ? " " : "[");
    if (window->base.text) buffer_append_text(out, window->base.text);
    print_list(out, " partition ", &window->partition_by);
    print_order(out, &window->order_by);
    if (window->frame.unit != AST_FRAME_DEFAULT) {
        buffer_append_text(out, units[window->frame.unit]);
        print_bound(out, &window->frame.start);
        print_bound(out, &window->frame.end);
        buffer_append_text(out, exclusions[window->frame.exclusion]);
    }
    print_flag(out, !window->is_reference, "]");
}

static void print_star_options(Buffer *out, const AstStarOptions *options) {
    print_list(out, " exclude ", &options->exclude);
    for (uint32_t i = 0; i < options->replace.count; i++) {
        print_clause(out, " replace ", options->replace.items[i].expr);
        buffer_format(out, ":%s", options->replace.items[i].column.text);
    }
    for (uint32_t i = 0; i < options->rename.count; i++) {
        print_clause(out, " rename ", options->rename.items[i].column);
        buffer_format(out, ":%s", options->rename.items[i].name.text);
    }
}

static void print_call(Buffer *out, const AstExpr *expr) {
    const AstCall *call = expr->call;
    if (call->schema.text) buffer_format(out, "%s.", call->schema.text);
    buffer_format(out, "%s(", call->name.text);
    print_flag(out, call->star, "*");
    print_flag(out, call->distinct, "distinct ");
    print_list(out, "", &expr->args);
    print_names(out, &call->argument_names, " named ", ",");
    print_flag(out, call->variadic, "...");
    print_flag(out, call->within_group, " within");
    print_order(out, &call->order_by);
    print_clause(out, " filter ", call->filter);
    print_flag(out, call->ignore_nulls, " ignore");
    print_flag(out, call->respect_nulls, " respect");
    if (call->over) print_window(out, call->over);
    buffer_append_char(out, ')');
}

static void print_operation(Buffer *out, const AstExpr *expr) {
    static const char *const labels[] = {[AST_AND] = "and",
                                         [AST_OR] = "or",
                                         [AST_NOT] = "not",
                                         [AST_IS_NULL] = "null?",
                                         [AST_IS_TRUE] = "true?",
                                         [AST_IS_FALSE] = "false?",
                                         [AST_IS_UNKNOWN] = "unknown?",
                                         [AST_IS_DISTINCT] = "distinct?",
                                         [AST_BETWEEN] = "between",
                                         [AST_IN_LIST] = "in",
                                         [AST_CASE] = "case",
                                         [AST_ROW] = "row",
                                         [AST_SUBQUERY] = "value",
                                         [AST_EXISTS] = "exists",
                                         [AST_ANY] = "any",
                                         [AST_ALL] = "all",
                                         [AST_ANY_ELEMENT] = "any[]",
                                         [AST_ALL_ELEMENTS] = "all[]",
                                         [AST_ARRAY] = "array",
                                         [AST_ARRAY_QUERY] = "array",
                                         [AST_STRUCT] = "struct",
                                         [AST_MAP] = "map",
                                         [AST_SUBSCRIPT] = "at",
                                         [AST_SLICE] = "slice",
                                         [AST_FIELD] = "field",
                                         [AST_ALL_FIELDS] = "fields",
                                         [AST_LAMBDA] = "lambda",
                                         [AST_COLLATE] = "-collate",
                                         [AST_GROUPING] = "grouping",
                                         [AST_ROLLUP] = "rollup",
                                         [AST_CUBE] = "cube",
                                         [AST_GROUPING_SETS] = "sets"};
    buffer_format(out, "(%s%s%s", expr->negated ? "!" : "", expr->text ? expr->text : "",
                  labels[expr->kind] ? labels[expr->kind] : "");
    print_flag(out, expr->symmetric, "-symmetric");
    print_flag(out, expr->has_operand, "-of");
    print_flag(out, expr->try_cast, "try");
    print_flag(out, expr->bare_brackets, "-bare");
    print_flag(out, expr->has_low, "-from");
    print_flag(out, expr->has_high, "-to");
    if (expr->kind == AST_CAST) print_type(out, expr->type);
    if (expr->kind == AST_STRUCT || expr->kind == AST_FIELD || expr->kind == AST_LAMBDA)
        print_names(out, &expr->names, "/", ",");
    print_list(out, " ", &expr->args);
    if ((expr->kind >= AST_SUBQUERY && expr->kind <= AST_ALL) || expr->kind == AST_ARRAY_QUERY) {
        buffer_append_char(out, ' ');
        print_query(out, expr->query);
    }
    buffer_append_char(out, ')');
}

static void print_expr(Buffer *out, const AstExpr *expr) {
    switch (expr->kind) {
    case AST_NULL: buffer_append_text(out, "NULL"); break;
    case AST_BOOLEAN: buffer_append_text(out, expr->boolean ? "TRUE" : "FALSE"); break;
    case AST_INTEGER: buffer_append_text(out, expr->text); break;
    case AST_DECIMAL: buffer_format(out, "%sd", expr->text); break;
    case AST_STRING: buffer_format(out, "'%s'", expr->text); break;
    case AST_PARAMETER: buffer_format(out, "$%u", expr->parameter); break;
    case AST_COLUMN:
    case AST_STAR:
        print_names(out, &expr->names, "", ".");
        print_flag(out, expr->kind == AST_STAR, "*");
        if (expr->star_options) print_star_options(out, expr->star_options);
        break;
    case AST_CALL: print_call(out, expr); break;
    default: print_operation(out, expr);
    }
}

static void print_table(Buffer *out, const AstTable *table) {
    static const char *const joins[] = {"cross", "inner", "left", "right", "full", "semi", "anti"};
    const AstJoin *join = &table->join;
    print_flag(out, table->lateral, "lateral ");
    switch (table->kind) {
    case AST_TABLE_NAMED: print_names(out, &table->names, "", "."); break;
    case AST_TABLE_FILE: buffer_format(out, "<%s>", table->path); break;
    case AST_TABLE_FUNCTION: print_expr(out, table->function); break;
    case AST_TABLE_SUBQUERY: print_query(out, table->query); break;
    case AST_TABLE_PIVOT: print_table(out, table->pivot->input); break;
    case AST_TABLE_UNPIVOT: print_table(out, table->unpivot->input); break;
    case AST_TABLE_ROWS_FROM:
        for (uint32_t i = 0; i < table->functions.count; i++) {
            buffer_append_text(out, i ? " & " : "rows ");
            print_table(out, table->functions.items[i]);
        }
        break;
    case AST_TABLE_JOIN:
        buffer_format(out, "(%s%s ", join->natural ? "natural " : "", joins[join->kind]);
        print_table(out, join->left);
        buffer_append_char(out, ' ');
        print_table(out, join->right);
        print_clause(out, " on ", join->on);
        print_names(out, &join->using_columns, " using ", ",");
        if (join->using_alias.text) buffer_format(out, ":%s", join->using_alias.text);
        buffer_append_char(out, ')');
    }
    print_flag(out, table->with_ordinality, "#");
    if (table->alias.text) buffer_format(out, ":%s", table->alias.text);
    print_names(out, &table->column_aliases, "/", ",");
    for (uint32_t i = 0; i < table->column_types.count; i++)
        print_type(out, table->column_types.items[i]);
}

static void print_select(Buffer *out, const AstSelect *select) {
    buffer_append_text(out, select->distinct ? "distinct" : "select");
    print_list(out, "-on ", &select->distinct_on);
    for (uint32_t i = 0; i < select->items.count; i++) {
        const AstSelectItem *item = &select->items.items[i];
        print_clause(out, " ", item->expr);
        if (item->alias.text) buffer_format(out, ":%s", item->alias.text);
    }
    for (uint32_t i = 0; i < select->from.count; i++) {
        buffer_append_text(out, i ? ", " : " from ");
        print_table(out, select->from.items[i]);
    }
    print_clause(out, " where ", select->where);
    print_flag(out, select->grouped, " group");
    print_flag(out, select->group_by_all, "-all");
    print_flag(out, select->group_distinct, "-distinct");
    print_list(out, " ", &select->group_by);
    print_clause(out, " having ", select->having);
    for (uint32_t i = 0; i < select->windows.count; i++)
        print_window(out, select->windows.items[i]);
    print_clause(out, " qualify ", select->qualify);
}

static void print_query(Buffer *out, const AstQuery *query) {
    static const char *const operations[] = {"union", "intersect", "except"};
    static const char *const materialize[] = {"=", "=always", "=never"};
    buffer_append_text(out, query->recursive ? "{recursive " : "{");
    for (uint32_t i = 0; i < query->with.count; i++) {
        const AstCte *cte = &query->with.items[i];
        buffer_append_text(out, cte->name.text);
        print_names(out, &cte->columns, "/", ",");
        buffer_append_text(out, materialize[cte->materialize]);
        print_query(out, cte->query);
        buffer_append_char(out, ' ');
    }
    if (query->kind == AST_QUERY_SELECT) print_select(out, &query->select);
    if (query->kind == AST_QUERY_VALUES) print_list(out, "values ", &query->rows);
    if (query->kind == AST_QUERY_SET) {
        const AstSetOperation *set = &query->set;
        for (uint32_t i = 0; i < set->operands.count; i++) {
            if (i > 0)
                buffer_format(out, " %s%s%s ", operations[set->kind], set->all ? " all" : "",
                              set->by_name ? " by name" : "");
            print_query(out, set->operands.items[i]);
        }
    }
    print_order(out, &query->order_by);
    print_flag(out, query->order_by_all, " all");
    print_clause(out, query->with_ties ? " ties " : " limit ", query->limit);
    print_clause(out, " offset ", query->offset);
    buffer_append_char(out, '}');
}

static void print_statement(Buffer *out, const AstStatement *statement) {
    static const char *const kinds[] = {"",      "explain", "set",    "reset",   "show",
                                        "begin", "modes",   "commit", "rollback"};
    buffer_append_text(out, statement->start_transaction ? "start" : kinds[statement->kind]);
    print_flag(out, statement->local, " local");
    if (statement->setting.text) buffer_format(out, " %s", statement->setting.text);
    if (statement->value) buffer_format(out, "=%s", statement->value);
    for (uint32_t i = 0; i < statement->options.count; i++) {
        const AstOption *option = &statement->options.items[i];
        buffer_format(out, " %s", option->name.text);
        if (option->value) buffer_format(out, "=%s", option->value);
    }
    if (statement->body) statement = statement->body;
    if (statement->query) print_query(out, statement->query);
}

// ---- Checks

typedef struct Case {
    const char *sql, *expected;
} Case;

static bool try_parse(Fixture *f, const char *sql, AstStatementList *out) {
    return sql_parse(sql, strlen(sql), &f->arena, out, &f->err);
}

static const AstQuery *query_of(Fixture *f, const char *sql) {
    AstStatementList list;
    CHECK_OK(f, try_parse(f, sql, &list));
    assert_int_equal(list.count, 1);
    return list.items[0]->query;
}

// The statements' trees, or "SQLSTATE@position message".
static const char *outcome(Fixture *f, const char *sql) {
    Buffer out = buffer_new(&f->arena);
    AstStatementList list;
    if (try_parse(f, sql, &list)) {
        for (uint32_t i = 0; i < list.count; i++) {
            print_flag(&out, i > 0, "; ");
            print_statement(&out, list.items[i]);
        }
    } else {
        buffer_format(&out, "%s@%d %s", f->err.sqlstate, f->err.position, f->err.message);
    }
    return buffer_text(&out, &f->err);
}

static void check_statements(Fixture *f, const Case *cases, size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_string_equal(outcome(f, cases[i].sql), cases[i].expected);
}

static void check_select_lists(Fixture *f, const Case *cases, size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_string_equal(outcome(f, arena_format(&f->arena, &f->err, "select %s", cases[i].sql)),
                            arena_format(&f->arena, &f->err, "{select %s}", cases[i].expected));
}

// ---- Tests

static void literals_and_comments(void **state) {
    static const Case cases[] = {
        {"1, 1., .5, 1e3, 1.5E-3, $12, null, true", "1 1.d .5d 1e3d 1.5E-3d $12 NULL TRUE"},
        {"'it''s', 'a\\n', ''", "'it's' 'a\\n' ''"},
        {"E'\\t\\101\\x41\\q\\'\\\\\\xz'", "'\tAAq'\\xz'"},
        {"e'\\u00e9\\U0001F600\\ud83d\\ude00\\xe2\\x82\\xac'", "'é😀😀€'"},
        {"U&'\\00e9\\+01F600\\\\', u&'!20ac\\' UESCAPE '!'", "'é😀\\' '€\\'"},
        {"U&\"\\0041b\", \"a\"\"B\", Üb$1", "Ab a\"B Üb$1"},
        {"$$a'b$$, $x$ $$ $y$ $x$", "'a'b' ' $$ $y$ '"},
        {"'a' -- note\n 'b', E'a'\n'\\t', N'x'", "'ab' 'a\t' (::bpchar 'x')"},
        {"/* a /* nested */ comment */ 1 -- tail", "1"},
        {"a<-1, a!=b, a*-b, a@-b", "(< a -1) (<> a b) (* a (- b)) (@- a b)"},
        {"a+/* c */b, a||--c\nb, a<=+-+b", "(+ a b) (|| a b) (<= a (+ (- (+ b))))"},
    };
    check_select_lists(*state, cases, COUNT_OF(cases));
}

static void precedence(void **state) {
    static const Case cases[] = {
        {"a + b * c ^ d ^ e - f", "(- (+ a (* b (^ (^ c d) e))) f)"},
        {"a or b and not c = d or e", "(or a (and b (not (= c d))) e)"},
        {"-2 ^ 2, -a ^ 2, - -1, -(1.5), -1::int", "(^ -2 2) (^ (- a) 2) 1 -1.5d (- (::int4 1))"},
        {"a || b + c, @ a + b || c", "(|| a (+ b c)) (|| (@ (+ a b)) c)"},
        {"a = b is null = c", "(= (null? (= a b)) c)"},
        {"a is not true is false isnull notnull", "(!null? (null? (false? (!true? a))))"},
        {"not a is unknown, a = not b", "(not (unknown? a)) (= a (not b))"},
        {"a is not distinct from b = c", "(!distinct? a (= b c))"},
        {"a between b and c and d", "(and (between a b c) d)"},
        {"a not between symmetric b < c and d = e", "(= (!between-symmetric a (< b c) d) e)"},
        {"a = b like c || d", "(= a (~~ b (|| c d)))"},
        {"a not ilike b escape c", "(!~~* a like_escape(b c))"},
        {"a + b not in (1, 2) in (true)", "(in (!in (+ a b) 1 2) TRUE)"},
        {"a * b at time zone c ^ d", "(* a (^ timezone(c b) d))"},
        {"a not similar to b || c escape d", "(!~ a similar_to_escape((|| b c) d))"},
        {"a + b // c ** d == e collate x", "(= (+ a (// b (^ c d))) (x-collate e))"},
        {"not (a, b) overlaps row(c, d)", "(not overlaps(a b c d))"},
        {"a is not nfkc normalized", "(not is_normalized(a 'NFKC'))"},
        {"a operator(pg_catalog.*) b + c collate \"C\"", "(* a (+ b c))"},
    };
    check_select_lists(*state, cases, COUNT_OF(cases));
}

static void operands(void **state) {
    static const Case cases[] = {
        {"value, name, year, time, key, range, t.select",
         "value name year time key range t.select"},
        {"*, s.t.*, a b, a as from, a \"B\"", "* s.t* a:b a:from a:B"},
        {"1 and, 1 + 2 is, a like, a not, a at", "1:and (+ 1 2):is a:like a:not a:at"},
        {"case when a then 1 end", "(case a 1 NULL)"},
        {"case a when 1 then 2 when 3 then 4 else 5 end", "(case-of a 1 2 3 4 5)"},
        {"(a), (a, b), row(a), row()", "a (row a b) (row a) (row)"},
        {"((select 1)), ((select 1) + 2)", "(value {select 1}) (+ (value {select 1}) 2)"},
        {"((select 1) union select 2)", "(value {{select 1} union {select 2}})"},
        {"a not in ((select 1))", "(not (=any a {select 1}))"},
        {"a in ((select 1), 2)", "(in a (value {select 1}) 2)"},
        {"a < all (table t), a like some (select)",
         "(<all a {select * from t}) (~~any a {select})"},
        {"exists (values (1))", "(exists {values (row 1)})"},
    };
    check_select_lists(*state, cases, COUNT_OF(cases));
}

static void calls(void **state) {
    static const Case cases[] = {
        {"count(*) filter (where a), s.f(), left(a, 1)", "count(* filter a) s.f() left(a 1)"},
        {"f(distinct a, b order by c desc)", "f(distinct a b order c desc)"},
        {"f(a = 1, b => 2, c := 3)", "f((= a 1) 2 3 named b,c)"},
        {"extract(YEAR from a), position(a in b)", "extract('year' a) position(b a)"},
        {"substring(a from 2), substring(a for 3 from 2)", "substring(a 2) substring(a 2 3)"},
        {"substring(a for 3), substring(a, 2, 3)", "substring(a 1 (::int4 3)) substring(a 2 3)"},
        {"trim(a), trim(leading b from a), trim(trailing from a)", "btrim(a) ltrim(a b) rtrim(a)"},
        {"substring(a similar b escape c), normalize(a, nfd)",
         "substring(a b c) normalize(a 'NFD')"},
        {"f(a, variadic b), count(), grouping(a, b)", "f(a b...) count(*) (grouping a b)"},
        {"overlay(a placing b from 1 for 2), nullif(a, b)", "overlay(a b 1 2) nullif(a b)"},
        {"current_date, localtime(2), current_schema()",
         "current_date() localtime(2) current_schema()"},
    };
    check_select_lists(*state, cases, COUNT_OF(cases));
}

static void types(void **state) {
    static const Case cases[] = {
        {"cast(a as double precision), a::float(24)", "(::float8 a) (::float4 a)"},
        {"a::dec(5, -2), a::pg_catalog.text, a::s.t", "(::numeric,5,-2 a) (::text a) (::s.t a)"},
        {"a::char, char 'ab', a::character varying(3)",
         "(::bpchar,1 a) (::bpchar 'ab') (::varchar,3 a)"},
        {"timestamp(3) with time zone 'x', date 'x'", "(::timestamptz,3 'x') (::date 'x')"},
        {"time without time zone 'x', timestamptz(1) 'x'", "(::time 'x') (::timestamptz,1 'x')"},
        {"interval '3' month, interval '3' months",
         "(::interval,month-month '3') (::interval '3'):months"},
        {"a::int[3][], a::text array[2]", "(::[]::[]::int4 a) (::[]::text a)"},
        {"try_cast(a as struct(x int, y map(text, date)))",
         "(try::struct/x,y::int4::map::text::date a)"},
        {"a::interval day to second(2)", "(::interval,2,day-second a)"},
    };
    check_select_lists(*state, cases, COUNT_OF(cases));
}

static void from_clause(void **state) {
    static const Case cases[] = {
        {"* from d.s.t u (a, b), 'x.parquet' f", "* from d.s.t:u/a,b, <x.parquet>:f"},
        {"* from (select 1), ((select 2)) as s", "* from {select 1}, {select 2}:s"},
        {"* from ((select 1) limit 1) s", "* from {select 1 limit 1}:s"},
        {"* from f('p', a = 1, b => 2) t", "* from f('p' 1 2 named a,b):t"},
        {"* from a join b on x left outer join c using (k, l) as u",
         "* from (left (inner a b on x) c using k,l:u)"},
        {"* from a full join b right join c on x on y", "* from (full a (right b c on x) on y)"},
        {"* from a cross join b natural join c", "* from (natural inner (cross a b) c)"},
        {"* from ((select 1) s cross join lateral (select 2)) j (a)",
         "* from (cross {select 1}:s lateral {select 2}):j/a"},
        {"* from f() with ordinality t (a int, b text)", "* from f()#:t/a,b::int4::text"},
        {"* from lateral rows from (f() as (a int), g()) with ordinality",
         "* from lateral rows f()/a::int4 & g()#"},
        {"* from values (1), (2) t (a), u", "* from {values (row 1) (row 2)}:t/a, u"},
        {"* from only t, lateral s.f(1), values", "* from t, lateral s.f(1), values"},
    };
    check_select_lists(*state, cases, COUNT_OF(cases));
}

static void queries(void **state) {
    static const Case cases[] = {
        {"select distinct on (a) b where c group by (d, (e, f)), (), row(g) having h",
         "{distinct-on a b where c group d e f (row g) having h}"},
        {"select group by distinct a, rollup (b, (c, d)), grouping sets ((), cube (e))",
         "{select group-distinct a (rollup b (row c d)) (sets (row) (cube e))}"},
        {"select 1 union select 2 union select 3 union all by name select 4",
         "{{{select 1} union {select 2} union {select 3}} union all by name {select 4}}"},
        {"(select 1 union select 2 limit 1) union select 3",
         "{{{select 1} union {select 2} limit 1} union {select 3}}"},
        {"select group by ()", "{select group}"},
        {"select order by a nulls first, b using > nulls last offset 1 limit all",
         "{select order a first b desc last limit NULL offset 1}"},
        {"select offset 2 rows fetch next row only", "{select limit 1 offset 2}"},
        {"(select order by a) fetch first 3 rows with ties", "{select order a ties 3}"},
        {"select 1 except select 2 union all select 3 intersect select 4 limit 5",
         "{{{select 1} except {select 2}} union all {{select 3} intersect {select 4}} limit 5}"},
        {"with recursive a(x) as materialized (select), b as not materialized (select) table a",
         "{recursive a/x=always{select} b=never{select} select * from a}"},
        {"with recursive as (select) values (1, 2), (3, 4)",
         "{recursive={select} values (row 1 2) (row 3 4)}"},
    };
    check_statements(*state, cases, COUNT_OF(cases));
}

static void windows(void **state) {
    static const Case cases[] = {
        {"f() over w, f() over (w), f() over ()", "f( over w) f( over[w]) f( over[])"},
        {"f(a) filter (where b) over (partition by c, d order by e rows 1 preceding)",
         "f(a filter b over[ partition c d order e rows 1 before current])"},
        {"f() over (groups between current row and unbounded following exclude ties)",
         "f( over[ groups current last -ties])"},
        {"f() over (range between a + 1 following and b following exclude current row)",
         "f( over[ range (+ a 1) after b after -row])"},
        {"f(a ignore nulls) over w, f(a) respect nulls over w",
         "f(a ignore over w) f(a respect over w)"},
        {"f(a) within group (order by b desc)", "f(a within order b desc)"},
        {"a from t window w as (), v as (w order by a) qualify b",
         "a from t w[] v[w order a] qualify b"},
    };
    check_select_lists(*state, cases, COUNT_OF(cases));
}

static void nested_values(void **state) {
    static const Case cases[] = {
        {"array[[1], []], [[1]]", "(array (array 1) (array)) (array-bare (array-bare 1))"},
        {"array(select), {'A': 1, b: 2}, map {1: 2}",
         "(array {select}) (struct/A,b 1 2) (map 1 2)"},
        {"a[1][2:], a[:3], -a[1]::int",
         "(slice-from (at a 1) 2) (slice-to a 3) (- (::int4 (at a 1)))"},
        {"(a).b.*, f().c, t.a[1].b", "(fields (field/b a)) (field/c f()) (field/b (at t.a 1))"},
        {"a = any (b), a not like all (b)", "(=any[] a b) (!~~all[] a b)"},
        {"f(a, lambda x, i: x > i), f(x -> x + 1)", "f(a (lambda/x,i (> x i))) f((-> x (+ x 1)))"},
        {"[e for x in l if c]", "list_transform(list_filter(l (lambda/x c)) (lambda/x e))"},
    };
    check_select_lists(*state, cases, COUNT_OF(cases));
}

static void conveniences(void **state) {
    static const Case cases[] = {
        {"from t where a", "{select * from t where a}"},
        {"from t, u select distinct a", "{distinct a from t, u}"},
        {"select a, from t, group by a, order by a in (1,),",
         "{select a from t group a order (in a 1)}"},
        {"select a from t group by all qualify b order by all desc",
         "{select a from t group-all qualify b order * desc all}"},
        {"select * exclude (a, t.b) replace (1 as c) rename d as e, t.* exclude a",
         "{select * exclude a t.b replace 1:c rename d:e t* exclude a}"},
        {"select interval 3 weeks, interval (a) day, interval (2) '1'",
         "{select (* 3 (::interval '7 days')) (* trunc(a) (::interval '1 day')) (::interval,2 "
         "'1')}"},
        {"select where a > interval '3' days", "{select where (> a (* 3 (::interval '1 day')))}"},
    };
    check_statements(*state, cases, COUNT_OF(cases));
}

static void new_keywords_are_names(void **state) {
    static const Case cases[] = {
        {"qualify, 1 qualify, f(lambda, map), rollup, try_cast, t.* exclude",
         "qualify 1:qualify f(lambda map) rollup try_cast t*:exclude"},
        {"* from t qualify left join u qualify (a) on b",
         "* from (left t:qualify u:qualify/a on b)"},
        {"* from t qualify left(a, 1) = b", "* from t qualify (= left(a 1) b)"},
        {"f() ignore, f() over (order by rows rows unbounded + 1 preceding)",
         "f():ignore f( over[ order rows rows (+ unbounded 1) before current])"},
    };
    check_select_lists(*state, cases, COUNT_OF(cases));
}

static void statements(void **state) {
    static const Case cases[] = {
        {" ;; -- nothing", ""},
        {"select 1;; select ';';", "{select 1}; {select ';'}"},
        {"explain analyse verbose (select)", "explain analyze verbose{select}"},
        {"explain (analyze, costs off) select", "explain analyze costs=off{select}"},
        {"set A.b to -1.5, 'X', On; set local local = default",
         "set a.b=-1.5, X, on; set local local"},
        {"set session time zone 'UTC'; set time zone local", "set timezone=UTC; set timezone"},
        {"reset all; reset x; show all; show time zone", "reset; reset x; show; show timezone"},
        {"begin work; end; abort; commit and no chain", "begin; commit; rollback; commit"},
        {"start transaction isolation level repeatable read, read only not deferrable",
         "start transaction_isolation=repeatable read transaction_read_only=on "
         "transaction_deferrable=off"},
    };
    check_statements(*state, cases, COUNT_OF(cases));
}

static void errors(void **state) {
    static const Case cases[] = {
        {"select 'é€😀' FORM t", "42601@19 syntax error at or near \"t\""},
        {"select 1 +", "42601@11 syntax error at end of input"},
        {"select a < b < c", "42601@14 syntax error at or near \"<\""},
        {"select a like b in (c)", "42601@17 syntax error at or near \"in\""},
        {"select 1 Year", "42601@10 syntax error at or near \"Year\""},
        {"select 'a' 'b'", "42601@12 syntax error at or near \"'b'\""},
        {"select * from (t)", "42601@17 syntax error at or near \")\""},
        {"select ) 'open", "42601@8 syntax error at or near \")\""},
        {"select 'open", "42601@8 unterminated quoted string at or near \"'open\""},
        {"select /* /* */", "42601@8 unterminated /* comment at or near \"/* /* */\""},
        {"select $a$ $b$", "42601@8 unterminated dollar-quoted string at or near \"$a$ $b$\""},
        {"select \"\"", "42601@8 zero-length delimited identifier at or near \"\"\"\""},
        {"select 1__000", "42601@8 trailing junk after numeric literal at or near \"1__000\""},
        {"select '\xff'", "22021@0 invalid byte sequence for encoding \"UTF8\": 0xff"},
        {"select e'\\0'", "22021@0 invalid byte sequence for encoding \"UTF8\": 0x00"},
        {"(select limit 1) limit 2", "42601@24 multiple LIMIT clauses not allowed"},
        {"select f() over (rows 1 following)",
         "42P20@23 frame starting from following row cannot end with current row"},
        {"select f() over (rows between current row and 1 preceding)",
         "42P20@47 frame starting from current row cannot have preceding rows"},
        {"select f(distinct a) within group (order by a)",
         "42601@22 cannot use DISTINCT with WITHIN GROUP"},
        {"select f(variadic a, b)", "42601@20 syntax error at or near \",\""},
        {"select (1,)", "42601@11 syntax error at or near \")\""},
        {"select 1,, 2", "42601@10 syntax error at or near \",\""},
        {"select (a, b, c) overlaps (d, e)",
         "42601@8 wrong number of parameters on left side of OVERLAPS expression"},
        {"select 1; reindex table t", "0A000@11 REINDEX is not supported yet"},
    };
    check_statements(*state, cases, COUNT_OF(cases));
}

static void names_keep_their_spelling(void **state) {
    const AstQuery *query = query_of(*state, "select /* é */ \"Hits\".UserID");
    const AstName *names = query->select.items.items[0].expr->names.items;
    assert_true(names[0].quoted);
    assert_string_equal(names[0].text, "Hits");
    assert_false(names[1].quoted);
    assert_string_equal(names[1].text, "userid");
    assert_string_equal(names[1].spelling, "UserID");
    assert_int_equal(names[1].position, 23);
}

typedef struct Pattern {
    const char *head, *opening, *middle, *closing;
} Pattern;

static const char *repeat(Fixture *f, Pattern pattern, int times) {
    Buffer sql = buffer_new(&f->arena);
    buffer_append_text(&sql, pattern.head);
    for (int i = 0; i < times; i++)
        buffer_append_text(&sql, pattern.opening);
    buffer_append_text(&sql, pattern.middle);
    for (int i = 0; i < times; i++)
        buffer_append_text(&sql, pattern.closing);
    return buffer_text(&sql, &f->err);
}

static void depth_is_limited(void **state) {
    static const Pattern patterns[] = {
        {"select ", "(", "1", ")"},
        {"select ", "not ", "a", ""},
        {"select ", "+", "a", ""},
        {"select ", "f(", "1", ")"},
        {"select ", "(select ", "1", ")"},
        {"select ", "", "1", "+1"},
        {"select ", "", "1", "::int"},
        {"", "(", "select", ")"},
        {"", "with a as (", "select", ") select"},
        {"", "", "select", " union select except select"},
        {"select ", "[", "1", "]"},
        {"select ", "{a: ", "1", "}"},
        {"select ", "", "a", "[1].b"},
        {"select ", "f() over (order by ", "1", ")"},
        {"select ", "interval (", "1", ") day"},
        {"select 1::", "struct(a ", "int", ")"},
        {"select 1::", "", "int", "[]"},
        {"select group by ", "grouping sets (", "a", ")"},
        {"select from ", "(", "a cross join b", ")"},
        {"select from ", "a join ", "a", " on true"},
        {"select from ", "", "a", " cross join a"},
        {"select from ", "", "a", ", a"},
    };
    Fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        AstStatementList list;
        CHECK_OK(f, try_parse(f, repeat(f, patterns[i], SQL_MAX_DEPTH / 3), &list));
        assert_false(try_parse(f, repeat(f, patterns[i], 100 * SQL_MAX_DEPTH), &list));
        assert_string_equal(f->err.sqlstate, SQLSTATE_STATEMENT_TOO_COMPLEX);
    }
}

static void chains_add_up_through_subqueries(void **state) {
    Fixture *f = *state;
    const char *inner = repeat(f, (Pattern){"select (select ", "", "1", "+1"}, 600);
    assert_int_equal(query_of(f, repeat(f, (Pattern){inner, "", ")", "+1"}, 396))->height, 1000);
    AstStatementList list;
    assert_false(try_parse(f, repeat(f, (Pattern){inner, "", ")", "+1"}, 397), &list));
    assert_string_equal(f->err.sqlstate, SQLSTATE_STATEMENT_TOO_COMPLEX);
}

static void long_lists_stay_flat(void **state) {
    enum { ITEMS = 100000 };
    Fixture *f = *state;
    const AstQuery *query = query_of(f, repeat(f, (Pattern){"select ", "é or ", "z", ""}, ITEMS));
    const AstExprList *terms = &query->select.items.items[0].expr->args;
    assert_int_equal(query->height, 3);
    assert_int_equal(terms->count, ITEMS + 1);
    assert_int_equal(terms->items[ITEMS]->position, 8 + 5 * ITEMS);
    query = query_of(f, repeat(f, (Pattern){"values ", "(1), ", "(1)", ""}, ITEMS));
    assert_int_equal(query->rows.count, ITEMS + 1);
    query = query_of(f, repeat(f, (Pattern){"", "select union all ", "select", ""}, ITEMS / 10));
    assert_int_equal(query->height, 2);
    assert_int_equal(query->set.operands.count, ITEMS / 10 + 1);
}

// Each prefix sits in a block of its own size, so a sanitizer sees any read past its end.
static void every_prefix_parses_or_fails_cleanly(void **state) {
    static const char sql[] = "with a as (select e'\\u00e9\\x4' , U&'!0041' uescape '!', $q$é$q$, "
                              "1.5e+3 <= $1 /* c */, \"b\"::numeric(3) from f(x => 1)) table a";
    Fixture *f = *state;
    for (size_t length = 1; length < sizeof sql; length++) {
        char *prefix = malloc(length);
        assert_non_null(prefix);
        memcpy(prefix, sql, length);
        AstStatementList list;
        f->err = (Error){0};
        bool parsed = sql_parse(prefix, length, &f->arena, &list, &f->err);
        free(prefix);
        assert_int_equal(parsed, length == sizeof sql - 1);
        assert_int_equal(parsed, f->err.message[0] == '\0');
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(literals_and_comments),
        FIXTURE_TEST(precedence),
        FIXTURE_TEST(operands),
        FIXTURE_TEST(calls),
        FIXTURE_TEST(types),
        FIXTURE_TEST(from_clause),
        FIXTURE_TEST(queries),
        FIXTURE_TEST(windows),
        FIXTURE_TEST(nested_values),
        FIXTURE_TEST(conveniences),
        FIXTURE_TEST(new_keywords_are_names),
        FIXTURE_TEST(statements),
        FIXTURE_TEST(errors),
        FIXTURE_TEST(names_keep_their_spelling),
        FIXTURE_TEST(depth_is_limited),
        FIXTURE_TEST(chains_add_up_through_subqueries),
        FIXTURE_TEST(long_lists_stay_flat),
        FIXTURE_TEST(every_prefix_parses_or_fails_cleanly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
