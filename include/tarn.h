// tarn, an analytical SQL engine, as a library. Results are streams of Arrow's C stream interface.
//
// A function that can fail returns false and fills in `error`, which may be NULL. Any thread may
// call any function; calls on one connection take turns. Databases, connections, streams and
// batches may be closed in any order, and each keeps alive what it needs. All text is UTF-8.
// The library never exits, prints or handles a signal. In the child of a fork(), the parent's
// handles and streams count as closed, and new ones work.
#ifndef TARN_H
#define TARN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TARN_API __attribute__((visibility("default")))

// ---- Arrow's C interfaces. Their specification fixes the layouts and the guards.

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};
#endif

// ---- Handles and errors

// Handles are plain values. An id is never used twice, so one that is closed or zero is an error.
typedef struct TarnDatabase {
    uint64_t id;
} TarnDatabase;

typedef struct TarnConnection {
    uint64_t id;
} TarnConnection;

typedef struct TarnError {
    char sqlstate[6]; // PostgreSQL's code, such as "42P01".
    char message[512];
    char hint[256];   // May be empty.
    int32_t position; // A character of the SQL text, counted from 1, or 0 for none.
} TarnError;

// Such as "0.1.0".
TARN_API const char *tarn_version(void);

// ---- Databases and connections

// Opens the folder of tables at `location`. With NULL, the files in the working directory are the
// tables, and what is stored lasts only as long as the database.
//
// `options` is NULL, or names and values in turn with a NULL after the last: "memory" ("4g",
// "25%"), "workers", "spill_directory", "spill_limit" and "read_only".
TARN_API bool tarn_open(const char *location, const char *const *options, TarnDatabase *out,
                        TarnError *error);

// Its connections go on working.
TARN_API void tarn_close(TarnDatabase database);

// A connection has its own settings, temporary tables and transaction.
TARN_API bool tarn_connect(TarnDatabase database, TarnConnection *out, TarnError *error);

// Its streams go on working. A transaction that is still open is rolled back.
TARN_API void tarn_disconnect(TarnConnection connection);

// ---- Statements

// Runs `sql` to its end. `parameters` are the values of $1, $2 and so on: each is read as a quoted
// literal would be, and NULL is SQL's NULL. Without parameters, `sql` may hold several statements,
// which outside BEGIN and COMMIT make one transaction.
//
// `row_count`, unless it is NULL, gets the number of rows that the last statement changed or
// returned, or -1 if it has no such number.
TARN_API bool tarn_execute(TarnConnection connection, const char *sql,
                           const char *const *parameters, size_t parameter_count,
                           int64_t *row_count, TarnError *error);

// The same, but gives the last statement's rows as a stream, which the caller releases. A query
// runs only a little ahead of its reader, so get_next can fail too, and releasing the stream stops
// it. If the connection is used meanwhile, the query first runs to its end, and its rows are kept.
TARN_API bool tarn_query(TarnConnection connection, const char *sql, const char *const *parameters,
                         size_t parameter_count, struct ArrowArrayStream *out, TarnError *error);

// Whether a stream from tarn_query has failed. If so, fills in `error`.
TARN_API bool tarn_stream_failed(const struct ArrowArrayStream *stream, TarnError *error);

// Copies the rows of `stream` into the temporary table `name`, which replaces any of that name.
// It reads the stream on the calling thread, and releases it whether or not it succeeds.
TARN_API bool tarn_register(TarnConnection connection, const char *name,
                            struct ArrowArrayStream *stream, TarnError *error);

// Makes whatever the connection is running fail with "57014", and returns at once. Later calls are
// not affected. It is for another thread, and not for a signal handler.
TARN_API void tarn_cancel(TarnConnection connection);

#ifdef __cplusplus
}
#endif

#endif
