// The Parquet writer as C calls it: field ids, required columns, and the finished file's summary.
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fixture.h"
#include "parquet/write/writer.h"
#include "table/origin.h"
#include "vector/packed.h"

enum { ROWS = 2, SCORE_ID = 7, TAGS_ID = 8, TAG_ID = 9 };

typedef struct Writing {
    Field columns[2]; // A double that is required, and a list of text.
    const void *writer;
} Writing;

static void prepare(Fixture *fixture, Writing *out) {
    static const FieldId element = {TAG_ID};
    static const FieldId ids[] = {{SCORE_ID}, {TAGS_ID, &element}};
    static const Origin required = {.is_required = true};
    static const Origin *const origins[] = {&required, NULL};
    *out = (Writing){{{"score", type_of(TYPE_FLOAT64)}, {"tags"}}};
    CHECK_OK(fixture,
             type_list(type_of(TYPE_TEXT), &fixture->arena, &out->columns[1].type, &fixture->err));
    ParquetWriteOptions options = parquet_write_defaults();
    options.field_ids = ids;
    WriteRequest request = {.columns = out->columns, .column_count = 2, .origins = origins};
    PieceSize size;
    CHECK_OK(fixture, parquet_writer_create(&request, &options, &fixture->arena, &out->writer,
                                            &size, &fixture->err));
}

// Each row has the score, and a list of the tag and a NULL.
static bool encode(Fixture *fixture, const Writing *writing, Value score, const char *tag,
                   void **piece) {
    Value tags = {.type = writing->columns[1].type};
    ListBuilder list = list_builder_new(type_of(TYPE_TEXT), &fixture->arena);
    String text = string_make(tag, strlen(tag));
    list_builder_add(&list, &text);
    list_builder_add(&list, NULL);
    CHECK_OK(fixture, list_builder_finish(&list, &fixture->arena, &tags.as.string, &fixture->err));
    Batch batch = {(Vector[]){vector_constant(&score), vector_constant(&tags)}, 2, ROWS};
    return parquet_writer.encode(writing->writer, &batch, 1, &fixture->arena, &fixture->arena,
                                 piece, &fixture->err);
}

static void summarizes_all_row_groups(void **state) {
    static const double scores[] = {2.5, NAN, -1};
    static const char *const tags[] = {"m", "a", "z"};
    Fixture *fixture = *state;
    Error *err = &fixture->err;
    char path[] = "/tmp/tarn-writer-XXXXXX";
    assert_int_equal(close(mkstemp(path)), 0);
    Writing writing;
    Output *output;
    void *file;
    prepare(fixture, &writing);
    CHECK_OK(fixture, output_create(NULL, path, &fixture->arena, &output, err));
    CHECK_OK(fixture,
             parquet_writer.begin_file(writing.writer, output, &fixture->arena, &file, err));
    for (size_t i = 0; i < COUNT_OF(scores); i++) {
        void *piece;
        CHECK_OK(fixture, encode(fixture, &writing, value_float(type_of(TYPE_FLOAT64), scores[i]),
                                 tags[i], &piece));
        CHECK_OK(fixture, parquet_writer.append(file, piece, err));
    }
    FileSummary summary;
    CHECK_OK(fixture, parquet_writer.end_file(file, err) && output_publish(output, err));
    CHECK_OK(fixture, parquet_file_summary(file, &fixture->arena, &summary, err));
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(unlink(path), 0);

    assert_int_equal(summary.bytes, status.st_size);
    assert_true(summary.rows == 6 && summary.leaf_count == 2);
    const LeafSummary *score = &summary.leaves[0];
    assert_true(score->field_id == SCORE_ID && !score->is_repeated && score->has_bounds);
    assert_true(score->value_count == 6 && score->null_count == 0 && score->nan_count == 2);
    assert_memory_equal(string_text(&score->min), &scores[2], sizeof(double));
    assert_memory_equal(string_text(&score->max), &scores[0], sizeof(double));
    const LeafSummary *tag = &summary.leaves[1];
    assert_true(tag->field_id == TAG_ID && tag->is_repeated);
    assert_true(tag->value_count == 12 && tag->null_count == 6);
    assert_true(*string_text(&tag->min) == 'a' && *string_text(&tag->max) == 'z');
}

static void refuses_null_in_a_required_column(void **state) {
    Fixture *fixture = *state;
    Writing writing;
    void *piece;
    prepare(fixture, &writing);
    assert_false(encode(fixture, &writing, value_null(type_of(TYPE_FLOAT64)), "a", &piece));
    assert_true(error_is(&fixture->err, SQLSTATE_NOT_NULL_VIOLATION));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(summarizes_all_row_groups),
        FIXTURE_TEST(refuses_null_in_a_required_column),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
