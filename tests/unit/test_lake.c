// Long histories of commits, and damage at every byte of the metadata. test_iceberg.py checks the
// format itself against pyiceberg.
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "fixture.h"
#include "lake/iceberg/file_stats.h"
#include "lake/iceberg/manifest/manifest.h"
#include "lake/iceberg/write/commit.h"

typedef struct History {
    Fixture *fixture;
    char root[32];
    LakePlace place;
    LakeDefinition definition;
    int64_t time_ms;
    LakeCommit last; // These two last until the next commit.
    const LakeVersion *version;
    Arena *arena;
} History;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    UNUSED(status), UNUSED(kind), UNUSED(walk);
    return remove(path);
}

static void remove_folder(void *path) {
    assert_int_equal(nftw(path, remove_entry, 4, FTW_DEPTH), 0);
}

static void save(const History *history, const MetadataFile *file) {
    char path[256];
    (void)snprintf(path, sizeof path, "%s/%s", history->root, file->path);
    FILE *stream = fopen(path, "wx");
    assert_non_null(stream);
    assert_int_equal(fwrite(file->data, 1, file->bytes, stream), file->bytes);
    assert_int_equal(fclose(stream), 0);
}

// Gives the number of bytes written, or 0 if the commit fails.
static size_t commit(History *history, LakeChanges changes) {
    Fixture *fixture = history->fixture;
    Error *err = &fixture->err;
    changes.name_prefix = "test";
    changes.time_ms = ++history->time_ms;
    Arena *old = history->arena;
    Arena *arena = arena_child(&fixture->arena, NULL, err);
    if (!lake_commit(&history->place, history->version, &changes, arena, &history->last, err))
        return 0;
    size_t bytes = 0;
    for (uint32_t i = 0; i < history->last.files.count; i++) {
        save(history, &history->last.files.items[i]);
        bytes += history->last.files.items[i].bytes;
    }
    const char *path = history->last.files.items[history->last.files.count - 1].path;
    CHECK_OK(fixture, lake_version_read(&history->place, path, arena, &history->version, err));
    history->arena = arena;
    if (old) arena_release(old);
    return bytes;
}

static History *start_history(Fixture *fixture, const char *most_snapshots) {
    Arena *arena = &fixture->arena;
    Error *err = &fixture->err;
    History *history = arena_alloc(arena, sizeof *history, err);
    *history = (History){fixture, "/tmp/tarn-lake-XXXXXX", {history->root, "."}};
    assert_non_null(mkdtemp(history->root));
    CHECK_OK(fixture, arena_defer(arena, remove_folder, history->root, err));
    assert_int_equal(mkdir(arena_format(arena, err, "%s/metadata", history->root), 0700), 0);
    LakeDefinition *definition = &history->definition;
    LakeColumn column = {.name = "n", .type = type_of(TYPE_INT64)};
    CHECK_OK(fixture, ARRAY_PUSH(arena, &definition->columns, column, err));
    CHECK_OK(fixture, ARRAY_PUSH(arena, &definition->partitioning, (PartitionField){1}, err));
    CHECK_OK(fixture, lake_property_set(&definition->properties, "tarn.max-snapshots",
                                        most_snapshots, arena, err));
    CHECK_OK(fixture, lake_definition_complete(definition, arena, err));
    assert_true(commit(history, (LakeChanges){.definition = definition}) > 0);
    return history;
}

static const char *file_name(const History *history, int64_t number) {
    return arena_format(&history->fixture->arena, &history->fixture->err, "data/%ld", (long)number);
}

// Its one row holds `number`.
static size_t add_file(History *history, int64_t number) {
    Fixture *fixture = history->fixture;
    String bound = string_make((const char *)&number, sizeof number);
    LeafSummary leaf = {1, .value_count = 1, .has_bounds = true, .min = bound, .max = bound};
    FileSummary summary = {.bytes = 100, .rows = 1, .leaves = &leaf, .leaf_count = 1};
    Value partition = value_integer(type_of(TYPE_INT64), number);
    DataFile *file;
    CHECK_OK(fixture, data_file_describe(&history->definition, file_name(history, number), &summary,
                                         &partition, &fixture->arena, &file, &fixture->err));
    return commit(history, (LakeChanges){.added = {(const DataFile **)&file, 1}});
}

static size_t remove_file(History *history, int64_t number) {
    const char *path = file_name(history, number);
    return commit(history, (LakeChanges){.removed = {&path, 1}});
}

static DataFiles current_files(const History *history) {
    Fixture *fixture = history->fixture;
    DataFiles files = {0};
    CHECK_OK(fixture,
             lake_snapshot_files(&history->place, history->version, history->version->current,
                                 history->arena, &files, &fixture->err));
    return files;
}

static void commits_cost_the_same_after_many(void **state) {
    enum { ROUND = 128, ROUNDS = 9 };
    History *history = start_history(*state, "5");
    size_t bytes[ROUNDS] = {0};
    for (int64_t i = 0; i < (int64_t)ROUND * ROUNDS; i++)
        bytes[i / ROUND] += add_file(history, i);
    assert_true(bytes[ROUNDS - 1] < bytes[0] * 11 / 10);
    assert_int_equal(history->version->snapshots.count, 5);
    assert_int_equal(history->version->current->total_rows, ROUND * ROUNDS);

    DataFiles files = current_files(history);
    assert_int_equal(files.count, ROUND * ROUNDS);
    for (uint32_t i = 0; i < files.count; i++) {
        ChunkStats stats;
        data_file_stats(files.items[i], history->definition.columns.items, &stats);
        assert_string_equal(files.items[i]->path, file_name(history, i));
        assert_int_equal(files.items[i]->sequence, i + 1);
        assert_true(stats.has_min && stats.min.as.i64 == i && !stats.may_have_nulls);
    }
}

static void a_file_can_be_removed_only_once(void **state) {
    History *history = start_history(*state, "100");
    for (int64_t i = 0; i < 20; i++)
        add_file(history, i);
    assert_true(remove_file(history, 3) > 0 && remove_file(history, 19) > 0);
    assert_int_equal(remove_file(history, 3), 0);
    assert_string_equal(history->fixture->err.sqlstate, "40001");
    DataFiles files = current_files(history);
    assert_int_equal(files.count, 18);
    assert_string_equal(files.items[3]->path, "data/4");
}

static bool refers_to(const History *history, const char *path) {
    PathList paths = {0};
    CHECK_OK(history->fixture,
             lake_version_references(&history->place, history->version, history->arena, &paths,
                                     &history->fixture->err));
    uint32_t times = 0;
    for (uint32_t i = 0; i < paths.count; i++)
        times += strcmp(paths.items[i], path) == 0;
    assert_in_range(times, 0, 1);
    return times == 1;
}

static void a_removed_file_is_needed_until_its_snapshots_expire(void **state) {
    History *history = start_history(*state, "100");
    add_file(history, 0);
    add_file(history, 1);
    remove_file(history, 0);
    int64_t removed_ms = history->time_ms;
    commit(history, (LakeChanges){.expire_before_ms = removed_ms});
    assert_int_equal(history->version->snapshots.count, 2);
    assert_true(refers_to(history, "data/0"));
    commit(history, (LakeChanges){.expire_before_ms = INT64_MAX});
    assert_int_equal(history->version->snapshots.count, 1);
    assert_true(!refers_to(history, "data/0") && refers_to(history, "data/1"));
    assert_true(refers_to(history, history->version->current->manifest_list));
}

// Damage must be an error, unless it changes nothing that a scan uses.
static void check_damaged_manifest(const History *history, Bytes contents, Arena *arena) {
    Error err;
    DataFiles files;
    if (!manifest_parse(history->version, &(Manifest){0}, contents, arena, arena, &files, &err)) {
        assert_true(error_is(&err, "XX001") || error_is(&err, "0A000"));
        return;
    }
    assert_int_equal(files.count, 1);
    assert_non_null(strstr(files.items[0]->path, "data/7"));
    assert_true(files.items[0]->rows == 1 && files.items[0]->partition->as.i64 == 7);
}

static void damage_to_a_manifest_is_noticed(void **state) {
    History *history = start_history(*state, "100");
    Fixture *fixture = history->fixture;
    add_file(history, 7);
    MetadataFile file = history->last.files.items[0];
    Arena *arena = arena_child(&fixture->arena, NULL, &fixture->err);
    for (size_t at = 0; at < file.bytes; at++) {
        uint8_t *bytes = arena_buffer(arena, file.bytes, 1, &fixture->err);
        memcpy(bytes, file.data, file.bytes);
        check_damaged_manifest(history, (Bytes){bytes, bytes + at}, arena);
        bytes[at] ^= (uint8_t)(1 << at % 8);
        check_damaged_manifest(history, (Bytes){bytes, bytes + file.bytes}, arena);
        arena_reset(arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(commits_cost_the_same_after_many),
        FIXTURE_TEST(a_file_can_be_removed_only_once),
        FIXTURE_TEST(a_removed_file_is_needed_until_its_snapshots_expire),
        FIXTURE_TEST(damage_to_a_manifest_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
