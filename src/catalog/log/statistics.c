#include "catalog/log/statistics.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "vector/json/scan.h"

// As in PostgreSQL, a column with more distinct values than this goes on gaining them.
static const double GROWING_SHARE = 0.1;

// A table that has grown more than this since is better judged by a sample.
static const double MAX_GROWTH = 4;

const char *statistics_write(LakeColumns columns, int64_t rows, const int64_t *distinct,
                             Arena *arena, Error *err) {
    Buffer json = buffer_new(arena);
    buffer_format(&json, "{\"rows\":%" PRId64 ",\"distinct\":{", rows);
    for (uint32_t i = 0; i < columns.count; i++)
        buffer_format(&json, "%s\"%d\":%" PRId64, i ? "," : "", columns.items[i].id.id,
                      distinct[i]);
    buffer_append_text(&json, "}}");
    return buffer_text(&json, err);
}

static double read_count(TextCursor object, const char *key) {
    TextCursor value;
    if (!json_member(object, cursor_over(key), true, &value)) return 0;
    return (double)strtoll(value.at, NULL, 10);
}

void statistics_estimate(const char *text, LakeColumns columns, uint64_t rows, double *out) {
    TextCursor json = cursor_over(text), counts;
    double rows_then = read_count(json, "rows"), rows_now = (double)rows;
    if (rows_then < 1 || rows_now > rows_then * MAX_GROWTH) return;
    if (!json_member(json, cursor_over("distinct"), true, &counts)) return;
    for (uint32_t i = 0; i < columns.count; i++) {
        char key[sizeof "-2147483648"];
        (void)snprintf(key, sizeof key, "%d", columns.items[i].id.id);
        double distinct = read_count(counts, key);
        if (distinct > rows_then * GROWING_SHARE) distinct *= rows_now / rows_then;
        if (distinct > 0) out[i] = fmin(distinct, rows_now);
    }
}
