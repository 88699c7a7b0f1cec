// tarn.h, as a C program uses and misuses it. tests/library/test_adbc.py checks types against
// pyarrow.
#include <tarn.h>

#include "fixture.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct ArrowArray ArrowArray;
typedef struct ArrowSchema ArrowSchema;
typedef struct ArrowArrayStream Stream;

#define ENDLESS "SELECT * FROM generate_series(1, 1000000000000)"
// More than the batches that a stream holds ready.
#define MANY "SELECT * FROM generate_series(1::bigint, 1200000)"
#define SUM_OF_MANY (INT64_C(1200000) * 1200001 / 2)

static TarnDatabase database;
static TarnConnection connection;
static TarnError error;

#define OK(call)                                                                                   \
    do {                                                                                           \
        if (!(call)) fail_msg("%s: %s", error.sqlstate, error.message);                            \
    } while (0)

#define FAILS(call, code)                                                                          \
    do {                                                                                           \
        assert_false(call);                                                                        \
        assert_string_equal(error.sqlstate, code);                                                 \
    } while (0)

static int open_both(void **state) {
    UNUSED(state);
    const char *options[] = {"memory", "32m", "workers", "2", NULL};
    return !tarn_open(NULL, options, &database, &error) ||
           !tarn_connect(database, &connection, &error);
}

static int close_both(void **state) {
    UNUSED(state);
    tarn_disconnect(connection);
    tarn_close(database);
    return 0;
}

static bool execute(const char *sql) {
    return tarn_execute(connection, sql, NULL, 0, NULL, &error);
}

static Stream query(const char *sql) {
    Stream stream;
    OK(tarn_query(connection, sql, NULL, 0, &stream, &error));
    return stream;
}

static int64_t sum_batch(const ArrowArray *column) {
    int64_t sum = 0;
    for (int64_t row = 0; row < column->length; row++)
        sum += ((const int64_t *)column->buffers[1])[row];
    return sum;
}

// Of the first column, a bigint. Gives -1 and sets `error` if the stream fails.
static int64_t sum_stream(Stream stream) {
    int64_t sum = 0;
    ArrowArray batch;
    while (stream.get_next(&stream, &batch) == 0 && batch.release) {
        sum += sum_batch(batch.children[0]);
        batch.release(&batch);
    }
    if (tarn_stream_failed(&stream, &error)) sum = -1;
    stream.release(&stream);
    return sum;
}

static void parameters_are_read_as_literals(void **state) {
    UNUSED(state);
    const char *values[] = {"7", NULL, "'; --"};
    int64_t count;
    OK(execute("CREATE TEMP TABLE t (a bigint, b date, c text)"));
    OK(tarn_execute(connection, "INSERT INTO t VALUES ($1, $2, $3)", values, 3, &count, &error));
    assert_int_equal(count, 1);
    assert_int_equal(sum_stream(query("SELECT a FROM t WHERE b IS NULL AND c = '''; --'")), 7);
    FAILS(execute("SELECT $1"), "42P02");
    FAILS(tarn_execute(connection, "SELECT $2", values, 1, NULL, &error), "42P02");
    FAILS(tarn_execute(connection, "SELECT 1", values, 1, NULL, &error), "42P02");
}

static void errors_have_a_position_and_a_hint(void **state) {
    UNUSED(state);
    FAILS(execute("SELECT 'é'; SELECT round(true)"), "42883");
    assert_int_equal(error.position, 20);
    assert_true(error.hint[0] != '\0');
    assert_int_equal(sum_stream(query("SELECT 1 / (i - 1100000) FROM (" MANY ") t(i)")), -1);
    assert_string_equal(error.sqlstate, "22012");
}

static void misuse_is_an_error(void **state) {
    UNUSED(state);
    TarnDatabase other;
    Stream stream = query("");
    stream.release(&stream);
    ArrowArray batch;
    assert_int_equal(stream.get_next(&stream, &batch), EINVAL);
    FAILS(tarn_register(connection, "t", &stream, &error), "22023");
    FAILS(tarn_register(connection, "t", NULL, &error), "22023");
    FAILS(execute(NULL), "22023");
    FAILS(execute("SELECT '\xff'"), "22021");
    FAILS(execute("COPY (SELECT 1) TO STDOUT"), "0A000");
    FAILS(tarn_execute(connection, "SELECT $1", NULL, 1, NULL, &error), "22023");
    FAILS(tarn_query(connection, "SELECT 1", NULL, 0, NULL, &error), "22023");
    FAILS(tarn_open(NULL, (const char *[]){"colour", "red", NULL}, &other, &error), "22023");
    FAILS(tarn_open(NULL, (const char *[]){"workers", NULL}, &other, &error), "22023");
    FAILS(tarn_execute((TarnConnection){database.id}, "", NULL, 0, NULL, &error), "55000");
    close_both(NULL);
    tarn_cancel(connection);
    FAILS(execute("SELECT 1"), "55000");
    FAILS(tarn_connect(database, &connection, &error), "55000");
    assert_false(tarn_execute(connection, "SELECT 1", NULL, 0, NULL, NULL));
}

static void streams_and_batches_outlive_their_sources(void **state) {
    UNUSED(state);
    Stream stream = query(MANY);
    close_both(NULL);
    ArrowArray batch;
    ArrowSchema schema;
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    assert_int_equal(stream.get_schema(&stream, &schema), 0);
    ArrowArray column = *batch.children[0];
    batch.children[0]->release = NULL;
    batch.release(&batch);
    int64_t rest = sum_stream(stream);
    assert_int_equal(sum_batch(&column) + rest, SUM_OF_MANY);
    assert_string_equal(schema.children[0]->format, "l");
    column.release(&column);
    schema.release(&schema);
}

static void an_open_stream_survives_other_statements(void **state) {
    UNUSED(state);
    Stream first = query(MANY), second = query(MANY);
    FAILS(execute("SELECT 1 / 0"), "22012");
    OK(tarn_register(connection, "Copy of it", &second, &error));
    assert_int_equal(sum_stream(query("TABLE \"Copy of it\"")), SUM_OF_MANY);
    assert_int_equal(sum_stream(first), SUM_OF_MANY);
}

static void releasing_a_stream_leaves_its_transaction_sound(void **state) {
    UNUSED(state);
    Stream stream = query("BEGIN; CREATE TEMP TABLE t AS SELECT 5::bigint; " ENDLESS);
    stream.release(&stream);
    assert_int_equal(sum_stream(query("COMMIT; TABLE t")), 5);
}

static void *cancel_until_done(void *is_done) {
    while (!*(atomic_bool *)is_done) {
        tarn_cancel(connection);
        usleep(5000);
    }
    return NULL;
}

static void another_thread_can_cancel(void **state) {
    UNUSED(state);
    Stream stream = query(ENDLESS);
    tarn_cancel(connection);
    assert_int_equal(sum_stream(stream), -1);
    assert_string_equal(error.sqlstate, "57014");

    atomic_bool is_done = false;
    pthread_t thread;
    pthread_create(&thread, NULL, cancel_until_done, &is_done);
    bool ok = execute(ENDLESS);
    is_done = true;
    pthread_join(thread, NULL);
    FAILS(ok, "57014");
    OK(execute("SELECT 1"));
}

static void *run_deep_query(void *ok) {
    enum { DEPTH = 200 };
    char sql[2 * DEPTH + 16] = "SELECT ";
    char *at = (char *)memset(sql + strlen(sql), '(', DEPTH) + DEPTH;
    *at = '1';
    memset(at + 1, ')', DEPTH);
    close_both(NULL);
    *(bool *)ok = open_both(NULL) == 0 && execute(sql);
    return NULL;
}

static void a_small_stack_is_enough(void **state) {
    UNUSED(state);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 32 * KIB);
    pthread_t thread;
    bool ok = false;
    assert_int_equal(pthread_create(&thread, &attributes, run_deep_query, &ok), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    OK(ok);
}

static void a_limit_on_file_size_is_an_error_and_no_signal(void **state) {
    UNUSED(state);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, before.rlim_max});
    bool ok = execute("CREATE TABLE t AS SELECT 1 AS a");
    setrlimit(RLIMIT_FSIZE, &before);
    assert_false(ok);
    assert_non_null(strstr(error.message, strerror(EFBIG)));
    assert_true(signal(SIGXFSZ, SIG_DFL) == SIG_DFL);
}

static bool behaves_in_child(Stream inherited) {
    TRY(!execute("SELECT 1") && strcmp(error.sqlstate, "55000") == 0);
    TRY(sum_stream(inherited) == -1);
    close_both(NULL);
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__) || defined(EMULATED)
    return true; // Their runtimes and qemu cannot be trusted to start a thread here.
#else
    return open_both(NULL) == 0 && execute(MANY);
#endif
}

static void a_forked_child_gets_errors_and_can_start_afresh(void **state) {
    UNUSED(state);
    Stream stream = query(MANY);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(behaves_in_child(stream) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_int_equal(sum_stream(stream), SUM_OF_MANY);
}

// ---- A stream whose buffers have no padding, so that a sanitizer sees any read beyond them

static void *exact_copy(const void *data, size_t bytes) {
    void *copy = malloc(bytes);
    assert_non_null(copy);
    return memcpy(copy, data, bytes);
}

static void release_schema(ArrowSchema *schema) {
    schema->release = NULL;
}

static void release_array(ArrowArray *array) {
    array->release = NULL;
}

static void release_stream(Stream *stream) {
    stream->release = NULL;
}

static int give_schema(Stream *stream, ArrowSchema *out) {
    UNUSED(stream);
    static ArrowSchema word = {.format = "u", .name = "word"}, *columns[] = {&word};
    *out = (ArrowSchema){"+s", .n_children = 1, .children = columns, .release = release_schema};
    return 0;
}

static int give_batch(Stream *stream, ArrowArray *out) {
    static ArrowArray *column;
    static const void *no_bitmap[1];
    column = stream->private_data;
    stream->private_data = NULL;
    *out = (ArrowArray){3, 0, 0, 1, 1, no_bitmap, &column, NULL, column ? release_array : NULL};
    return 0;
}

static bool register_words(ArrowArray column) {
    Stream stream = {give_schema, give_batch, NULL, release_stream, &column};
    bool ok = tarn_register(connection, "words", &stream, &error);
    assert_null(stream.release);
    return ok;
}

static void registering_reads_only_what_is_there(void **state) {
    UNUSED(state);
    int32_t offsets[] = {0, 2, 2, 5};
    void *buffers[] = {exact_copy("\5", 1), exact_copy(offsets, sizeof offsets),
                       exact_copy("abcde", 5)};
    OK(register_words((ArrowArray){3, 1, 0, 3, 0, (const void **)buffers}));
    assert_int_equal(sum_stream(query("SELECT count(*) FROM words WHERE word IN ('ab', 'cde')")),
                     2);
    FAILS(register_words((ArrowArray){3, 1, 0, 2, 0, (const void **)buffers}), "22023");
    FAILS(register_words((ArrowArray){2, 1, 0, 3, 0, (const void **)buffers}), "22023");
    ((int32_t *)buffers[1])[1] = 9;
    FAILS(register_words((ArrowArray){3, 1, 0, 3, 0, (const void **)buffers}), "XX001");
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        free(buffers[i]);
}

#define CONNECTED_TEST(test) cmocka_unit_test_setup_teardown(test, open_both, close_both)

int main(void) {
    const struct CMUnitTest tests[] = {
        CONNECTED_TEST(parameters_are_read_as_literals),
        CONNECTED_TEST(errors_have_a_position_and_a_hint),
        CONNECTED_TEST(misuse_is_an_error),
        CONNECTED_TEST(streams_and_batches_outlive_their_sources),
        CONNECTED_TEST(an_open_stream_survives_other_statements),
        CONNECTED_TEST(releasing_a_stream_leaves_its_transaction_sound),
        CONNECTED_TEST(another_thread_can_cancel),
        CONNECTED_TEST(a_small_stack_is_enough),
        CONNECTED_TEST(a_limit_on_file_size_is_an_error_and_no_signal),
        CONNECTED_TEST(a_forked_child_gets_errors_and_can_start_afresh),
        CONNECTED_TEST(registering_reads_only_what_is_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
