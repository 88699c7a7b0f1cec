// Prints the most common values in one column of a Parquet file.
//
//     cc top_values.c $(pkg-config --cflags --libs tarn) -o top_values
//     ./top_values trips.parquet city
#include <inttypes.h>
#include <stdio.h>
#include <tarn.h>

// The first column is text and the second a bigint, and neither has a NULL.
static void print_batch(const struct ArrowArray *batch) {
    const int32_t *offsets = batch->children[0]->buffers[1];
    const char *text = batch->children[0]->buffers[2];
    const int64_t *counts = batch->children[1]->buffers[1];
    for (int64_t row = 0; row < batch->length; row++)
        printf("%.*s\t%" PRId64 "\n", offsets[row + 1] - offsets[row], text + offsets[row],
               counts[row]);
}

static bool print_top_values(TarnConnection connection, const char *path, const char *column,
                             TarnError *error) {
    const char *sql = "SELECT value::text, count(*) "
                      "FROM (SELECT COLUMNS('^' || $2 || '$') FROM read_parquet($1)) AS t(value) "
                      "WHERE value IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10";
    const char *parameters[] = {path, column};
    struct ArrowArrayStream stream;
    if (!tarn_query(connection, sql, parameters, 2, &stream, error)) return false;

    struct ArrowArray batch;
    while (stream.get_next(&stream, &batch) == 0 && batch.release) {
        print_batch(&batch);
        batch.release(&batch);
    }
    bool has_failed = tarn_stream_failed(&stream, error);
    stream.release(&stream);
    return !has_failed;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: top_values FILE COLUMN\n");
        return 2;
    }
    TarnDatabase database = {0};
    TarnConnection connection = {0};
    TarnError error;
    bool ok = tarn_open(NULL, NULL, &database, &error) &&
              tarn_connect(database, &connection, &error) &&
              print_top_values(connection, argv[1], argv[2], &error);
    if (!ok) fprintf(stderr, "%s: %s\n", error.sqlstate, error.message);
    tarn_disconnect(connection);
    tarn_close(database);
    return ok ? 0 : 1;
}
