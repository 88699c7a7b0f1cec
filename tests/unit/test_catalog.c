// The catalog: table names, globs and the file-access policy, in a temporary folder. Each Parquet
// file has one column, whose one-letter name shows which file was opened.
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "catalog/catalog.h"
#include "fixture.h"
#include "io/glob.h"
#include "sql/parser.h"

static char root[] = "/tmp/tarn-catalog-XXXXXX";

static void write_file(const char *path, const void *bytes, size_t length) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
}

static void write_parquet(const char *path, char column) {
    char bytes[] = "PAR1"
                   "\x15\x02\x19\x2c"            // Version 1, and two schema elements:
                   "\x48\x01r\x15\x02\x00"       // the root, with one child,
                   "\x15\x02\x25\x00\x18\x01?\0" // and a required INT32.
                   "\x16\x00\x19\x0c\x00"        // No rows and no row groups.
                   "\x17\0\0\0PAR1";
    *(char *)memchr(bytes, '?', sizeof bytes) = column;
    write_file(path, bytes, sizeof bytes - 1);
}

// The working directory is root/work.
static int make_folders(void **state) {
    UNUSED(state);
    static const char *const folders[] = {"work",
                                          "work/data",
                                          "work/data/parts",
                                          "work/data/parts/deep",
                                          "work/data/empty",
                                          "work/data/both",
                                          "work-outside",
                                          "lake"};
    assert_non_null(mkdtemp(root));
    assert_int_equal(chdir(root), 0);
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        assert_int_equal(mkdir(folders[i], 0700), 0);
    assert_int_equal(chdir("work"), 0);
    write_parquet("data/hits.parquet", 'h');
    write_parquet("data/HITS.parquet", 'H');
    write_parquet("data/Visits.parquet", 'v');
    write_parquet("data/twin.parquet", 't');
    write_parquet("data/Case.parquet", 'c');
    write_parquet("data/CASE.parquet", 'C');
    write_parquet("data/both.parquet", 'b');
    write_parquet("data/both/1.parquet", 'b');
    write_parquet("data/parts/2.parquet", 'p');
    write_parquet("data/parts/1.parquet", 'p');
    write_parquet("data/parts/deep/3.parquet", 'd');
    write_file("data/parts/.partial.parquet", "x", 1);
    write_file("data/parts/_SUCCESS", "x", 1);
    write_parquet("top[1].parquet", 'k');
    write_parquet("config.yaml", 's');
    write_parquet("../lake/twin.parquet", 'l');
    write_parquet("../work-outside/o.parquet", 'o');
    assert_int_equal(symlink("../work-outside", "exit"), 0);
    assert_int_equal(symlink("../work-outside/none.parquet", "dangling"), 0);
    assert_int_equal(symlink("data/hits.parquet", "shortcut"), 0);
    assert_int_equal(symlink("loop", "loop"), 0);
    return link("config.yaml", "data/secret.parquet");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    UNUSED(status);
    UNUSED(kind);
    UNUSED(walk);
    return remove(path);
}

static int remove_folders(void **state) {
    UNUSED(state);
    return chdir("/") || nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static CatalogSession open_session(Fixture *f, FileAccess access) {
    Catalog *catalog;
    const char *lake = arena_format(&f->arena, &f->err, "file://%s/lake", root);
    CHECK_OK(f, catalog_create(NULL, &f->arena, &catalog, &f->err));
    CHECK_OK(f, catalog_add_datastore(catalog, "lake", lake, false, &f->err));
    CHECK_OK(f, catalog_add_datastore(catalog, "local", "./data", true, &f->err));
    CHECK_OK(f, catalog_add_datastore(catalog, "absent", "nowhere", false, &f->err));
    CHECK_OK(f, catalog_protect_file(catalog, "config.yaml", &f->err));
    return (CatalogSession){.catalog = catalog, .file_access = access, .database = "shop"};
}

// The column of what `source` names in FROM, or the SQLSTATE.
static const char *open_source(Fixture *f, const CatalogSession *session, const char *source) {
    const char *sql = arena_format(&f->arena, &f->err, "select from %s", source);
    AstStatementList list;
    CHECK_OK(f, sql && sql_parse(sql, strlen(sql), &f->arena, &list, &f->err));
    const AstTable *from = list.items[0]->query->select.from.items[0];
    const Table *table;
    const char *path = from->path;
    FileRequest request = {.patterns = {.items = &path, .count = 1},
                           .options = {.arena = &f->arena, .err = &f->err}};
    bool opened = from->kind == AST_TABLE_FILE
                      ? catalog_open_files(session, &request, &f->arena, &table, &f->err)
                      : catalog_open_table(session, &from->names, &f->arena, &table, &f->err);
    return opened ? table->columns[0].name : f->err.sqlstate;
}

typedef struct Case {
    const char *source, *expected;
} Case;

static void check_sources(Fixture *f, FileAccess access, const Case *cases, size_t count) {
    CatalogSession session = open_session(f, access);
    for (size_t i = 0; i < count; i++) {
        const char *found = open_source(f, &session, cases[i].source);
        if (strcmp(found, cases[i].expected) != 0)
            fail_msg("%s gave %s, not %s", cases[i].source, found, cases[i].expected);
    }
}

static void names_match_exactly_first(void **state) {
    static const Case cases[] = {
        {"hits", "h"},         {"HITS", "H"},         {"Hits", "h"},      {"\"HITS\"", "H"},
        {"visits", "v"},       {"\"VISITS\"", "v"},   {"PARTS", "p"},     {"\"Case\"", "c"},
        {"\"case\"", "42P09"}, {"\"both\"", "42P09"}, {"empty", "42P01"}, {"hit", "42P01"},
    };
    check_sources(*state, FILE_ACCESS_CONFINED, cases, COUNT_OF(cases));
}

static void qualifiers_choose_the_datastore(void **state) {
    static const Case cases[] = {
        {"twin", "t"},           {"public.twin", "t"},         {"MAIN.twin", "t"},
        {"local.twin", "t"},     {"shop.public.twin", "t"},    {"shop.twin", "t"},
        {"lake.twin", "l"},      {"Lake.main.twin", "l"},      {"lake.hits", "42P01"},
        {"other.twin", "42P01"}, {"lake.other.twin", "42P01"}, {"absent.twin", "42P01"},
        {"a.b.c.d", "42601"},
    };
    check_sources(*state, FILE_ACCESS_CONFINED, cases, COUNT_OF(cases));
}

static void names_stay_in_the_datastore(void **state) {
    static const Case cases[] = {
        {"\"..\"", "42P01"},         {"\".\"", "42P01"},  {"\"../top[1]\"", "42P01"},
        {"\"parts/deep\"", "42P01"}, {"\"h*\"", "42P01"},
    };
    check_sources(*state, FILE_ACCESS_UNRESTRICTED, cases, COUNT_OF(cases));
}

static void tables_come_and_go(void **state) {
    Fixture *f = *state;
    CatalogSession session = open_session(f, FILE_ACCESS_CONFINED);
    write_parquet("data/fresh.parquet", 'f');
    assert_string_equal(open_source(f, &session, "fresh"), "f");
    assert_int_equal(remove("data/fresh.parquet"), 0);
    assert_string_equal(open_source(f, &session, "public.Fresh"), "42P01");
    assert_string_equal(f->err.message, "relation \"public.fresh\" does not exist");
    assert_int_equal(f->err.position, 13);
}

static void unrestricted_sessions_read_anything(void **state) {
    static const Case cases[] = {
        {"'../work-outside/o.parquet'", "o"},
        {"'exit/*.parquet'", "o"},
        {"'config.yaml'", "s"},
        {"'top[1].parquet'", "k"},
        {"'dangling'", "58P01"},
        {"'data/parts'", "p"},
        {"'data/empty'", "58P01"},
        {"'data/*.csv'", "58P01"},
        {"''", "58P01"},
        {"'loop'", "58P01"},
        {"'s3://bucket/key'", "0A000"},
    };
    check_sources(*state, FILE_ACCESS_UNRESTRICTED, cases, COUNT_OF(cases));
}

static void confined_sessions_read_under_their_roots(void **state) {
    static const Case cases[] = {
        {"'data/hits.parquet'", "h"},
        {"'shortcut'", "h"},
        {"'../lake/*.parquet'", "l"},
        {"'data/none.parquet'", "58P01"},
        // Neither answer shows whether a folder outside exists.
        {"'../work-outside/../work/shortcut'", "h"},
        {"'../none/../work/shortcut'", "h"},
    };
    check_sources(*state, FILE_ACCESS_CONFINED, cases, COUNT_OF(cases));
}

static void confined_sessions_learn_nothing_else(void **state) {
    static const char *const sources[] = {"'../work-outside/o.parquet'",
                                          "'../work-outside/none'",
                                          "'../none/*'",
                                          "'../*/twin.parquet'",
                                          "'exit/o.parquet'",
                                          "'exit/none'",
                                          "'exit/*.csv'",
                                          "'ex*/o.parquet'",
                                          "'exit/../x'",
                                          "'dangling'",
                                          "'loop'",
                                          "'config.yaml'",
                                          "'data/../*.yaml'",
                                          "'data/secret.parquet'",
                                          "secret"};
    Fixture *f = *state;
    CatalogSession session = open_session(f, FILE_ACCESS_CONFINED);
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        assert_string_equal(open_source(f, &session, sources[i]), "42501");
        assert_null(strstr(f->err.message, "work-outside/none.parquet")); // A link's target.
    }
    const char *url = arena_format(&f->arena, &f->err, "'file://%s/work-outside/o.parquet'", root);
    assert_string_equal(open_source(f, &session, url), "42501");
}

static void globs_give_sorted_files(void **state) {
    static const Case cases[] = {
        {"data/parts/*.parquet", " data/parts/1.parquet data/parts/2.parquet"},
        {"d?ta/*/[1].parquet", " data/both/1.parquet data/parts/1.parquet"},
        {"**/[23].parquet", " data/parts/2.parquet data/parts/deep/3.parquet"},
        {"**/**/3.parquet", " data/parts/deep/3.parquet"},
        {"data/parts/deep/**", " data/parts/deep/3.parquet"},
        {"**/o.parquet", ""},
        {"data/{parts/{2,1,9},hits}.parquet",
         " data/hits.parquet data/parts/1.parquet data/parts/2.parquet"},
        {"data/parts/_*", " data/parts/_SUCCESS"},
    };
    Fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Glob glob = {.arena = &f->arena, .err = &f->err};
        MatchList paths;
        bool is_literal;
        CHECK_OK(f, glob_expand(&glob, cases[i].source, &paths, &is_literal));
        Buffer joined = buffer_new(&f->arena);
        for (uint32_t p = 0; p < paths.count; p++)
            buffer_format(&joined, " %s", paths.items[p].name);
        assert_string_equal(buffer_text(&joined, &f->err), cases[i].expected);
    }
}

static void bad_datastores_are_refused(void **state) {
    static const Case cases[] = {{"s3://bucket", "0A000"}, {"", "22023"}, {"config.yaml", "42809"}};
    Fixture *f = *state;
    Catalog *catalog;
    CHECK_OK(f, catalog_create(NULL, &f->arena, &catalog, &f->err));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(catalog_add_datastore(catalog, "a", cases[i].source, true, &f->err));
        assert_string_equal(f->err.sqlstate, cases[i].expected);
    }
    assert_string_equal(open_source(f, &(CatalogSession){.catalog = catalog}, "hits"), "42P01");
    CHECK_OK(f, catalog_add_datastore(catalog, "a", "data", false, &f->err));
    assert_false(catalog_add_datastore(catalog, "a", "data", false, &f->err));
    assert_string_equal(f->err.sqlstate, "42710");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(names_match_exactly_first),
        FIXTURE_TEST(qualifiers_choose_the_datastore),
        FIXTURE_TEST(names_stay_in_the_datastore),
        FIXTURE_TEST(tables_come_and_go),
        FIXTURE_TEST(unrestricted_sessions_read_anything),
        FIXTURE_TEST(confined_sessions_read_under_their_roots),
        FIXTURE_TEST(confined_sessions_learn_nothing_else),
        FIXTURE_TEST(globs_give_sorted_files),
        FIXTURE_TEST(bad_datastores_are_refused),
    };
    return cmocka_run_group_tests(tests, make_folders, remove_folders);
}
