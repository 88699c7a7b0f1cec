// A File reads one version of a file or fails, and refuses what is not a regular file.
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fixture.h"
#include "io/file.h"

static void remove_path(void *path) {
    (void)remove(path);
}

static const char *new_path(Fixture *fixture) {
    char *path = arena_format(&fixture->arena, &fixture->err, "%s/tarn-XXXXXX", P_tmpdir);
    CHECK_OK(fixture, path);
    assert_int_equal(close(mkstemp(path)), 0);
    CHECK_OK(fixture, arena_defer(&fixture->arena, remove_path, path, &fixture->err));
    return path;
}

static void write_text(const char *path, const char *text) {
    FILE *stream = fopen(path, "w");
    assert_true(stream && fputs(text, stream) >= 0 && fclose(stream) == 0);
}

static File *find(Fixture *fixture, const char *path) {
    File *file;
    CHECK_OK(fixture, file_find(NULL, path, &fixture->arena, &file, &fixture->err));
    return file;
}

static void a_change_while_open_fails_the_read(void **state) {
    Fixture *fixture = *state;
    const char *path = new_path(fixture);
    write_text(path, "abcdef");
    File *file = find(fixture, path);
    char bytes[3];
    CHECK_OK(fixture, file_open(file, &fixture->arena, &fixture->err));
    CHECK_OK(fixture, file_read(file, 2, sizeof bytes, bytes, &fixture->err));
    assert_memory_equal(bytes, "cde", sizeof bytes);

    const char *versions[] = {"longer than before", "x"};
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        write_text(path, versions[i]);
        assert_false(file_read(file, 2, sizeof bytes, bytes, &fixture->err));
        assert_non_null(strstr(fixture->err.message, "changed"));
    }
}

static void a_fifo_is_refused_without_waiting(void **state) {
    Fixture *fixture = *state;
    const char *path = new_path(fixture);
    write_text(path, "abc");
    File *file = find(fixture, path);
    assert_true(remove(path) == 0 && mkfifo(path, 0600) == 0);
    assert_false(file_open(file, &fixture->arena, &fixture->err));
    assert_non_null(strstr(fixture->err.message, "changed"));
    assert_false(file_find(NULL, path, &fixture->arena, &file, &fixture->err));
    assert_string_equal(fixture->err.sqlstate, SQLSTATE_WRONG_OBJECT_TYPE);
    assert_false(file_find(NULL, P_tmpdir, &fixture->arena, &file, &fixture->err));
    assert_non_null(strstr(fixture->err.message, "folder"));
}

static int lowest_free_descriptor(void) {
    int descriptor = dup(STDERR_FILENO);
    close(descriptor);
    return descriptor;
}

static void holders_share_one_descriptor(void **state) {
    Fixture *fixture = *state;
    File *file = find(fixture, new_path(fixture));
    Arena *holder = arena_child(&fixture->arena, NULL, &fixture->err);
    CHECK_OK(fixture, holder);
    int while_closed = lowest_free_descriptor();
    CHECK_OK(fixture, file_open(file, holder, &fixture->err));
    int while_open = lowest_free_descriptor();
    CHECK_OK(fixture, file_open(file, holder, &fixture->err));
    assert_int_equal(lowest_free_descriptor(), while_open);
    arena_release(holder);
    assert_int_equal(lowest_free_descriptor(), while_closed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_change_while_open_fails_the_read),
        FIXTURE_TEST(a_fifo_is_refused_without_waiting),
        FIXTURE_TEST(holders_share_one_descriptor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
