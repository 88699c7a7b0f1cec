// The bytes of lists and structs, and the ways of writing and reading them.
#include "fixture.h"
#include "vector/packed.h"

static const char alphabet[] = "abcdefghijklmnopqrstuvwxyz";

// Every fifth value is NULL. Text runs from empty to longer than fits inline.
static Vector sample(Fixture *fixture, Type type, uint32_t count) {
    Vector values;
    CHECK_OK(fixture, vector_alloc(type, count, &fixture->arena, &values, &fixture->err));
    CHECK_OK(fixture, vector_add_validity(&values, &fixture->arena, &fixture->err));
    for (uint32_t i = 0; i < count; i++) {
        if (packed_width(type) == 0)
            ((String *)values.values)[i] = string_make(alphabet, i % sizeof alphabet);
        else
            storage_store_integer(type_storage(type), values.values, i, i + 1);
        bitmap_put(values.validity, i, i % 5 != 4);
    }
    return values;
}

static void assert_same_values(const Vector *a, const Vector *b) {
    assert_int_equal(a->value_count, b->value_count);
    for (uint32_t i = 0; i < a->value_count; i++) {
        Value left = vector_get(a, i);
        Value right = vector_get(b, i);
        assert_true(value_identical(&left, &right));
    }
}

static void check_lists(Fixture *fixture, Type element) {
    static const uint32_t offsets[] = {0, 0, 1, 4, 12, 21, 21, 100};
    enum { LISTS = COUNT_OF(offsets) - 1 };
    Arena *arena = &fixture->arena;
    Error *err = &fixture->err;
    Vector elements = sample(fixture, element, offsets[LISTS]);
    String packed[LISTS];
    CHECK_OK(fixture, packed_lists_pack(&elements, offsets, LISTS, arena, packed, err));

    ListBuilder builder = list_builder_new(element, arena);
    for (size_t i = 0; i < LISTS; i++) {
        String built;
        list_builder_add_values(&builder, &elements, offsets[i], offsets[i + 1] - offsets[i]);
        CHECK_OK(fixture, list_builder_finish(&builder, arena, &built, err));
        assert_true(string_equal(&built, &packed[i]));
    }

    Vector lists = {.value_count = LISTS, .values = packed};
    Vector unpacked;
    uint32_t *found = NULL;
    CHECK_OK(fixture, type_list(element, arena, &lists.type, err));
    CHECK_OK(fixture, packed_lists_unpack(&lists, arena, &found, &unpacked, err));
    assert_memory_equal(found, offsets, sizeof offsets);
    assert_same_values(&unpacked, &elements);
}

static void both_ways_of_writing_lists_agree_and_read_back(void **state) {
    const Type types[] = {type_of(TYPE_INT8), type_of(TYPE_INT64), type_numeric(38, 0),
                          type_of(TYPE_TEXT)};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        check_lists(*state, types[i]);
}

static void a_list_has_the_documented_layout(void **state) {
    Fixture *fixture = *state;
    ListBuilder builder = list_builder_new(type_of(TYPE_INT16), &fixture->arena);
    list_builder_add(&builder, NULL);
    list_builder_add(&builder, &(int16_t){7});
    String list;
    CHECK_OK(fixture, list_builder_finish(&builder, &fixture->arena, &list, &fixture->err));
    static const char expected[] = {5, 0, 0, 0, 2, 0, 0, 7, 0};
    assert_int_equal(list.length, sizeof expected);
    assert_memory_equal(string_text(&list), expected, sizeof expected);
}

static void every_field_of_a_wide_struct_reads_back(void **state) {
    enum { FIELDS = 11, ROWS = 30 };
    Fixture *fixture = *state;
    Arena *arena = &fixture->arena;
    Field fields[FIELDS];
    Vector columns[FIELDS];
    for (size_t i = 0; i < FIELDS; i++) {
        fields[i] = (Field){"f", type_of(i % 3 == 1 ? TYPE_TEXT : TYPE_INT32)};
        columns[i] = sample(fixture, fields[i].type, ROWS);
        bitmap_clear(columns[i].validity, i);
    }
    String packed[ROWS];
    Vector records = {.value_count = ROWS, .values = packed};
    CHECK_OK(fixture, type_struct(fields, FIELDS, arena, &records.type, &fixture->err));
    CHECK_OK(fixture,
             packed_structs_pack(records.type, columns, ROWS, arena, packed, &fixture->err));
    for (uint32_t i = 0; i < FIELDS; i++) {
        Vector field;
        CHECK_OK(fixture, packed_structs_unpack(&records, i, arena, &field, &fixture->err));
        assert_same_values(&field, &columns[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(both_ways_of_writing_lists_agree_and_read_back),
        FIXTURE_TEST(a_list_has_the_documented_layout),
        FIXTURE_TEST(every_field_of_a_wide_struct_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
