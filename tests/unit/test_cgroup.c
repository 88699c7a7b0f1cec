// The limits of control groups, read from made-up folders.
#include "fixture.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/cgroup.h"

typedef struct TextFile {
    const char *path, *text;
} TextFile;

static void write_file(Fixture *fixture, const char *root, TextFile file) {
    char *path = arena_format(&fixture->arena, &fixture->err, "%s/%s", root, file.path);
    for (char *slash = path + strlen(root); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    FILE *stream = fopen(path, "we");
    assert_non_null(stream);
    assert_true(fprintf(stream, "%s\n", file.text) > 0);
    assert_int_equal(fclose(stream), 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    UNUSED(status), UNUSED(kind), UNUSED(walk);
    return remove(path);
}

static void check_limits(Fixture *fixture, const TextFile *files, size_t memory_bytes,
                         uint32_t cpu_count) {
    char root[] = P_tmpdir "/tarn-XXXXXX";
    assert_non_null(mkdtemp(root));
    for (; files->path; files++)
        write_file(fixture, root, *files);
    CgroupLimits limits = cgroup_limits(root, root);
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    assert_int_equal(limits.memory_bytes, memory_bytes);
    assert_int_equal(limits.cpu_count, cpu_count);
}

static void version_2_takes_the_lowest_of_all_ancestors(void **state) {
    static const TextFile files[] = {
        {"cgroup", "0::/pods/one"},
        {"pods/memory.max", "1073741824"},
        {"pods/cpu.max", "max 100000"},
        {"pods/one/memory.max", "max"},
        {"pods/one/memory.high", "2147483648"},
        {"pods/one/cpu.max", "250000 100000"},
        {"pods/other/memory.max", "4096"},
        {0},
    };
    check_limits(*state, files, GIB, 3);
}

static void a_namespace_has_its_group_at_the_top(void **state) {
    static const TextFile files[] = {
        {"cgroup", "0::/"},
        {"memory.high", "536870912"},
        {"cpu.max", "50000 100000"},
        {0},
    };
    check_limits(*state, files, 512 * MIB, 1);
}

static void version_1_has_a_folder_for_each_controller(void **state) {
    static const TextFile files[] = {
        {"cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n3:memory:/jobs/a:b\n0::/"},
        {"memory/memory.limit_in_bytes", "9223372036854771712"},
        {"memory/jobs/a:b/memory.limit_in_bytes", "268435456"},
        {"cpu/cpu.cfs_quota_us", "200000"},
        {"cpu/cpu.cfs_period_us", "100000"},
        {0},
    };
    check_limits(*state, files, 256 * MIB, 2);
}

static void what_is_absent_or_garbled_sets_no_limit(void **state) {
    static const TextFile files[] = {
        {"cgroup", "nonsense\n1:cpu:/\n0::/"},
        {"cpu/cpu.cfs_quota_us", "-1"},
        {"cpu/cpu.cfs_period_us", "100000"},
        {"cpu.max", "100000"},
        {"memory.max", "plenty"},
        {0},
    };
    check_limits(*state, files, SIZE_MAX, UINT32_MAX);
    check_limits(*state, &(TextFile){0}, SIZE_MAX, UINT32_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(version_2_takes_the_lowest_of_all_ancestors),
        FIXTURE_TEST(a_namespace_has_its_group_at_the_top),
        FIXTURE_TEST(version_1_has_a_folder_for_each_controller),
        FIXTURE_TEST(what_is_absent_or_garbled_sets_no_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
