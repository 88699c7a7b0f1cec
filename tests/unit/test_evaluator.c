// The evaluator against a plain interpreter, on what SQL cannot arrange: every encoding of the same
// rows, junk under NULLs, and dictionary entries that no row uses.
#include "fixture.h"

#include "expr/evaluator/evaluator.h"
#include "expr/function.h"
#include "expr/simplify/simplify.h"

enum { COLUMN_COUNT = 3, ENTRY_COUNT = 24, NULL_ENTRY = ENTRY_COUNT - 1 };

static ColumnId column_ids[COLUMN_COUNT] = {0, 1, 2};
static const ColumnList inputs = {.items = column_ids, .count = COLUMN_COUNT};
static const TypeId column_types[COLUMN_COUNT] = {TYPE_INT16, TYPE_INT32, TYPE_INT64};

typedef struct Generator {
    Fixture *fixture;
    ExprBuilder builder;
    uint64_t state;
} Generator;

static Generator generator_new(Fixture *fixture) {
    return (Generator){fixture, {.arena = &fixture->arena, .err = &fixture->err}, 0};
}

static uint32_t pick(Generator *g, uint32_t limit) {
    return (uint32_t)((hash_word(hash_word(++g->state)) >> 32) % limit);
}

static const Expr *built(const Generator *g, const Expr *expr) {
    CHECK_OK(g->fixture, expr);
    return expr;
}

static const Expr *integer(const Generator *g, int32_t number) {
    return built(g, build_constant(&g->builder, value_integer(type_of(TYPE_INT32), number)));
}

static const Expr *column(const Generator *g, ColumnId id) {
    return built(g, build_column(&g->builder, id, type_of(column_types[id])));
}

static const Expr *call(const Generator *g, const char *name, const Expr *a, const Expr *b) {
    return built(g, build_call(&g->builder, name, (const Expr *[]){a, b}, 2));
}

static const Expr *random_constant(Generator *g) {
    if (pick(g, 12) > 0) return integer(g, (int32_t)pick(g, 21) - 10);
    return built(g, build_null(&g->builder, type_of(TYPE_INT32)));
}

static const Expr *random_condition(Generator *g, unsigned depth);

static const Expr *random_number(Generator *g, unsigned depth) {
    static const char *const operators[] = {"+", "-", "*", "/", "%"};
    uint32_t kind = pick(g, depth == 0 ? 3 : 8);
    if (kind == 0) return random_constant(g);
    if (kind <= 2) return column(g, pick(g, COLUMN_COUNT));
    const Expr *args[5];
    for (size_t i = 0; i < (kind == 3 ? 5 : 3); i++)
        args[i] = kind == 3 && (i == 0 || i == 2) ? random_condition(g, depth - 1)
                                                  : random_number(g, depth - 1);
    if (kind == 3) return built(g, build_case(&g->builder, args, 5));
    if (kind == 4) return built(g, build_coalesce(&g->builder, args, 3));
    return call(g, operators[pick(g, COUNT_OF(operators))], args[0], args[1]);
}

static const Expr *random_junction(Generator *g, unsigned depth) {
    const Expr *args[40];
    uint32_t count = depth == 1 && pick(g, 10) == 0 ? COUNT_OF(args) : 2 + pick(g, 4);
    for (size_t i = 0; i < count; i++)
        args[i] = random_condition(g, depth - 1);
    return built(g, build_junction(&g->builder, pick(g, 2) ? EXPR_AND : EXPR_OR, args, count));
}

static const Expr *random_condition(Generator *g, unsigned depth) {
    uint32_t kind = pick(g, depth == 0 ? 6 : 11);
    if (kind > 6) return random_junction(g, depth);
    if (kind == 6) return built(g, build_not(&g->builder, random_condition(g, depth - 1)));
    const Expr *arg = random_number(g, depth > 0 ? depth - 1 : 0);
    if (kind == 5) return built(g, build_is_null(&g->builder, arg));
    if (kind < 4) {
        const Expr *other = kind == 0 ? random_number(g, 0) : random_constant(g);
        return built(g, build_compare(&g->builder, pick(g, COMPARE_NOT_DISTINCT + 1), arg, other));
    }
    const Expr *items[12];
    for (size_t i = 0; i < COUNT_OF(items); i++)
        items[i] = random_constant(g);
    return built(g, build_in(&g->builder, arg, items, 1 + pick(g, COUNT_OF(items))));
}

// What SQL says of one row. `fails` is set if evaluating from left to right raises an error.
typedef struct Outcome {
    bool fails, is_null;
    Int128 value;
} Outcome;

static Outcome interpret(const Expr *expr, const Batch *batch, uint32_t row);

static Outcome outcome_of(Value value) {
    return (Outcome){.is_null = value.is_null,
                     .value = value.is_null ? 0 : value_as_integer(&value)};
}

static Outcome interpret_call(const Expr *expr, Outcome a, Outcome b) {
    char symbol = expr->function->name[0];
    if (a.is_null || b.is_null) return (Outcome){.is_null = true};
    if (strchr("/%", symbol) && b.value == 0) return (Outcome){.fails = true};
    Int128 value;
    switch (symbol) {
    case '+': value = a.value + b.value; break;
    case '-': value = a.value - b.value; break;
    case '*': value = a.value * b.value; break;
    case '/': value = a.value / b.value; break;
    default: value = a.value % b.value; break;
    }
    Bounds bounds = bounds_of_type(expr->type);
    return (Outcome){.fails = value < bounds.min || value > bounds.max, .value = value};
}

static Outcome interpret_compare(CompareOp op, Outcome a, Outcome b) {
    bool same = a.is_null == b.is_null && (a.is_null || a.value == b.value);
    bool answers[] = {
        same,  !same, a.value<b.value, a.value <= b.value, a.value> b.value, a.value >= b.value,
        !same, same};
    return (Outcome){.is_null = op < COMPARE_DISTINCT && (a.is_null || b.is_null),
                     .value = answers[op]};
}

// AND, OR and IN look for a term with the value that decides them.
static Outcome interpret_search(const Expr *expr, const Batch *batch, uint32_t row) {
    bool is_in = expr->kind == EXPR_IN;
    Outcome subject = is_in ? interpret(expr->args[0], batch, row) : (Outcome){0};
    if (subject.fails) return subject;
    Outcome result = {.value = expr->kind == EXPR_AND};
    for (uint32_t i = is_in; i < expr->arg_count; i++) {
        Outcome term = interpret(expr->args[i], batch, row);
        if (is_in) term = interpret_compare(COMPARE_EQUAL, subject, term);
        if (term.fails || (!term.is_null && term.value != result.value)) return term;
        result.is_null |= term.is_null;
    }
    return result;
}

static Outcome interpret_choice(const Expr *expr, const Batch *batch, uint32_t row) {
    bool is_case = expr->kind == EXPR_CASE;
    for (uint32_t i = 0; i + 1 < expr->arg_count; i += is_case ? 2 : 1) {
        Outcome test = interpret(expr->args[i], batch, row);
        if (test.fails || (!is_case && !test.is_null)) return test;
        if (!test.is_null && test.value) return interpret(expr->args[i + 1], batch, row);
    }
    return interpret(expr->args[expr->arg_count - 1], batch, row);
}

static Outcome interpret(const Expr *expr, const Batch *batch, uint32_t row) {
    switch (expr->kind) {
    case EXPR_COLUMN: return outcome_of(vector_get(&batch->columns[expr->column], row));
    case EXPR_CONSTANT: return outcome_of(expr->value);
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_IN: return interpret_search(expr, batch, row);
    case EXPR_CASE:
    case EXPR_COALESCE: return interpret_choice(expr, batch, row);
    default: break;
    }
    Outcome a = interpret(expr->args[0], batch, row);
    Outcome b = expr->arg_count > 1 ? interpret(expr->args[1], batch, row) : a;
    if (a.fails || b.fails) return (Outcome){.fails = true};
    switch (expr->kind) {
    case EXPR_CALL: return interpret_call(expr, a, b);
    case EXPR_COMPARE: return interpret_compare(expr->op, a, b);
    case EXPR_NOT: return (Outcome){.is_null = a.is_null, .value = !a.value};
    case EXPR_IS_NULL: return (Outcome){.value = a.is_null};
    default: return a; // A cast, which only widens here.
    }
}

// Entry 0 is the type's least value, entry 1 is zero, and a zero lies under the NULL.
static Vector make_entries(Generator *g, TypeId id) {
    Fixture *f = g->fixture;
    Vector entries;
    CHECK_OK(f, vector_alloc(type_of(id), ENTRY_COUNT, &f->arena, &entries, &f->err));
    CHECK_OK(f, vector_add_validity(&entries, &f->arena, &f->err));
    for (int i = 0; i < ENTRY_COUNT; i++) {
        Int128 value = i % 2 ? i / 2 : -i / 2;
        if (i == 0) value = bounds_of_type(entries.type).min;
        storage_store_integer(type_storage(entries.type), entries.values, (size_t)i,
                              i == NULL_ENTRY ? 0 : value);
    }
    bitmap_clear(entries.validity, NULL_ENTRY);
    entries.encoding = ENCODING_DICTIONARY;
    entries.dictionary_id = vector_new_dictionary_id();
    return entries;
}

static Vector random_vector(Generator *g, Vector entries, uint32_t rows) {
    Fixture *f = g->fixture;
    uint32_t *codes = arena_buffer(&f->arena, rows, sizeof *codes, &f->err);
    uint32_t *run_ends = arena_buffer(&f->arena, rows, sizeof *run_ends, &f->err);
    CHECK_OK(f, codes && run_ends);
    uint32_t first = pick(g, 8) == 0 ? 0 : 1 + pick(g, 2);
    uint32_t end = ENTRY_COUNT - pick(g, 2);
    for (uint32_t row = 0; row < rows; row++)
        codes[row] = first + pick(g, end - first);
    entries.index = codes;
    Encoding encoding = pick(g, ENCODING_RUNS + 1);
    if (encoding == ENCODING_DICTIONARY) {
        if (pick(g, 4) == 0) entries.dictionary_id = 0;
        return entries;
    }
    uint32_t count = encoding == ENCODING_CONSTANT ? 1 : rows;
    if (encoding == ENCODING_RUNS) {
        count = 0;
        for (uint32_t row = 0; row < rows; run_ends[count++] = MIN(row, rows))
            row += 1 + pick(g, 9);
    }
    Vector vector;
    CHECK_OK(f, vector_flatten(&entries, count, &f->arena, &vector, &f->err));
    vector.encoding = encoding;
    vector.index = encoding == ENCODING_RUNS ? run_ends : NULL;
    return vector;
}

// Terms that cannot fail may go first, so tarn may avoid an error but must never add one.
static void check_values(Fixture *f, const Expr *expr, Evaluator *evaluator, const Batch *batch) {
    Vector result;
    bool ok = evaluator_run(evaluator, batch, &f->arena, &result, &f->err);
    Bounds bounds = expr_bounds(expr, NULL);
    bool any_fails = false;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        Outcome expected = interpret(expr, batch, row);
        any_fails |= expected.fails;
        if (!ok || expected.fails) continue;
        Outcome actual = outcome_of(vector_get(&result, row));
        assert_int_equal(actual.is_null, expected.is_null);
        if (expected.is_null) continue;
        assert_true(actual.value == expected.value);
        assert_true(actual.value >= bounds.min && actual.value <= bounds.max);
    }
    assert_true(ok || any_fails);
    assert_true(!any_fails || expr_can_fail(expr));
}

static void check_selection(Fixture *f, const Expr *expr, Filter *filter, const Batch *batch) {
    uint32_t *selection = arena_buffer(&f->arena, batch->row_count, sizeof *selection, &f->err);
    CHECK_OK(f, selection);
    uint32_t count;
    bool ok = filter_select(filter, batch, &f->arena, selection, &count, &f->err);
    bool any_fails = false;
    uint32_t next = 0;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        Outcome expected = interpret(expr, batch, row);
        bool selected = ok && next < count && selection[next] == row;
        next += selected;
        any_fails |= expected.fails;
        if (ok && !expected.fails) assert_int_equal(selected, !expected.is_null && expected.value);
    }
    assert_true(ok ? next == count : any_fails);
}

static void check_expression(Generator *g, const Expr *expr, const Expr *runs) {
    Fixture *f = g->fixture;
    Evaluator *evaluator;
    Filter *filter = NULL;
    CHECK_OK(f, evaluator_new(&runs, 1, inputs, &f->arena, &evaluator, &f->err));
    if (expr->type.id == TYPE_BOOL)
        CHECK_OK(f, filter_new(&runs, 1, inputs, &f->arena, &filter, &f->err));
    Vector entries[COLUMN_COUNT];
    Vector columns[COLUMN_COUNT];
    for (int round = 0; round < 6; round++) {
        Batch batch = {columns, COLUMN_COUNT, pick(g, 4) == 0 ? 1 + pick(g, 9) : 64 + pick(g, 70)};
        for (size_t i = 0; i < COLUMN_COUNT; i++) {
            if (round % 4 == 0) entries[i] = make_entries(g, column_types[i]);
            columns[i] = random_vector(g, entries[i], batch.row_count);
        }
        check_values(f, expr, evaluator, &batch);
        if (filter) check_selection(f, expr, filter, &batch);
    }
}

static void random_expressions_match_the_interpreter(void **state) {
    Fixture *f = *state;
    Generator g = generator_new(f);
    for (int i = 0; i < 2000; i++) {
        unsigned depth = 1 + pick(&g, 3);
        const Expr *expr = i % 3 ? random_condition(&g, depth) : random_number(&g, depth);
        const Expr *simplified;
        CHECK_OK(f, expr_simplify(expr, &f->arena, &simplified, &f->err));
        check_expression(&g, expr, i % 2 ? expr : simplified);
        arena_reset(&f->arena);
    }
}

static Vector run_on(Fixture *f, Evaluator *evaluator, Vector input, uint32_t rows) {
    Vector columns[COLUMN_COUNT] = {[1] = input};
    Vector result;
    CHECK_OK(f, evaluator_run(evaluator, &(Batch){columns, COLUMN_COUNT, rows}, &f->arena, &result,
                              &f->err));
    return result;
}

static void encodings_survive(void **state) {
    Fixture *f = *state;
    Generator g = generator_new(f);
    const Expr *expr = call(&g, "+", call(&g, "%", column(&g, 1), integer(&g, 5)), integer(&g, 1));
    Evaluator *evaluator;
    CHECK_OK(f, evaluator_new(&expr, 1, inputs, &f->arena, &evaluator, &f->err));
    static const uint32_t codes[ENTRY_COUNT] = {0};
    Vector input = make_entries(&g, TYPE_INT32);
    input.index = codes;

    assert_int_equal(run_on(f, evaluator, input, 1).dictionary_id, 0); // Too few rows to pay.
    uint64_t id = run_on(f, evaluator, input, ENTRY_COUNT).dictionary_id;
    assert_true(id != 0 && id != input.dictionary_id);
    assert_int_equal(run_on(f, evaluator, input, 1).dictionary_id, id);
    input.dictionary_id = vector_new_dictionary_id();
    assert_true(run_on(f, evaluator, input, ENTRY_COUNT).dictionary_id > input.dictionary_id);

    Vector runs = {.type = input.type, .values = input.values, .value_count = 2};
    runs.encoding = ENCODING_RUNS;
    runs.index = (const uint32_t[]){40, 100};
    assert_int_equal(run_on(f, evaluator, runs, 100).encoding, ENCODING_RUNS);
    Value seven = value_integer(input.type, 7);
    assert_int_equal(run_on(f, evaluator, vector_constant(&seven), 9).encoding, ENCODING_CONSTANT);
}

static void a_dictionary_may_be_larger_than_a_batch(void **state) {
    enum { ENTRIES = 3 * BATCH_MAX_ROWS + 5 };
    Fixture *f = *state;
    Generator g = generator_new(f);
    const char *prefix = "a prefix too long to be inline ";
    const Expr *text =
        built(&g, build_constant(&g.builder, value_string(type_of(TYPE_TEXT), prefix, 31)));
    const Expr *expr = call(&g, "||", text, column(&g, 1));
    Evaluator *evaluator;
    CHECK_OK(f, evaluator_new(&expr, 1, inputs, &f->arena, &evaluator, &f->err));
    static int32_t values[ENTRIES];
    static uint32_t codes[BATCH_MAX_ROWS] = {ENTRIES - 1};
    values[ENTRIES - 1] = 42;
    Vector input = {.type = type_of(TYPE_INT32), .values = values, .value_count = ENTRIES};
    input.encoding = ENCODING_DICTIONARY;
    input.index = codes;
    input.dictionary_id = vector_new_dictionary_id();
    run_on(f, evaluator, input, BATCH_MAX_ROWS);
    Vector result = run_on(f, evaluator, input, BATCH_MAX_ROWS);
    assert_int_equal(result.value_count, ENTRIES);
    String last = vector_get(&result, 0).as.string;
    assert_int_equal(last.length, 33);
    assert_memory_equal(string_text(&last), "a prefix too long to be inline 42", 33);
}

static void equal_parts_are_computed_once(void **state) {
    Fixture *f = *state;
    Generator g = generator_new(f);
    const Expr *exprs[] = {call(&g, "*", column(&g, 1), integer(&g, 3)),
                           call(&g, "*", column(&g, 1), integer(&g, 3)),
                           built(&g, build_call(&g.builder, "random", NULL, 0)),
                           built(&g, build_call(&g.builder, "random", NULL, 0))};
    Evaluator *evaluator;
    CHECK_OK(f, evaluator_new(exprs, COUNT_OF(exprs), inputs, &f->arena, &evaluator, &f->err));
    Vector columns[COLUMN_COUNT] = {
        [1] = {.type = type_of(TYPE_INT32), .value_count = 2, .values = (int32_t[]){1, 2}}};
    Vector out[COUNT_OF(exprs)];
    CHECK_OK(f,
             evaluator_run(evaluator, &(Batch){columns, COLUMN_COUNT, 2}, &f->arena, out, &f->err));
    assert_ptr_equal(out[0].values, out[1].values);
    assert_true(vector_get(&out[2], 0).as.f64 != vector_get(&out[3], 0).as.f64);
    assert_true(vector_get(&out[2], 0).as.f64 != vector_get(&out[2], 1).as.f64);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(random_expressions_match_the_interpreter),
        FIXTURE_TEST(encodings_survive),
        FIXTURE_TEST(a_dictionary_may_be_larger_than_a_batch),
        FIXTURE_TEST(equal_parts_are_computed_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
