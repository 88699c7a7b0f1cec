// Queries over any Parquet file must give rows or a clear error. Unlike a plain scan they believe
// its statistics, page indexes and Bloom filters, skip pages, and compute on dictionaries and runs.
// The first byte picks the query.
#include "sandbox.h"
#include "table/cache.h"

static const char *const queries[] = {
    "SELECT * FROM t WHERE c = '3'",
    "SELECT * FROM t WHERE c > '8' AND n < 35",
    "SELECT c FROM t WHERE n IN (17, 31) OR c IS NULL",
    "SELECT count(c), min(c), max(c), sum(n) FROM t",
    "SELECT c, count(*), sum(n + 1) FROM t GROUP BY c",
    "SELECT n, count(DISTINCT c) FROM t GROUP BY n",
    "SELECT * FROM t ORDER BY c DESC, n LIMIT 3",
    "SELECT c, rank() OVER (PARTITION BY c ORDER BY n) FROM t",
    "SELECT a.c, b.n FROM t AS a JOIN t AS b USING (c)",
    "SELECT a.c, b.c FROM t AS a LEFT JOIN t AS b USING (n)",
};

FUZZ_TARGET_WITH(parquet_query, MUTATE_IN_PLACE) {
    if (bytes == 0) return;
    InputFile input = input_file(data + 1, bytes - 1);
    Error err;
    const char *sql =
        arena_format(arena, &err, "WITH t AS NOT MATERIALIZED (FROM read_parquet('%s')) %s",
                     input.path, queries[data[0] % COUNT_OF(queries)]);
    REQUIRE(sql);
    // The second run fills the cache and reads from there.
    for (int run = 0; run < 2; run++)
        sandbox_run(VISITOR_OWNER, sql, strlen(sql));
    cache_drop_since(sandbox()->database->cache, 0);
    close(input.descriptor);
}
