#include "world.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zip.h>

#include "base/hash.h"
#include "engine/copy/channel.h"
#include "engine/script.h"
#include "faults.h"
#include "front.h"
#include "io/output.h"
#include "io/store/store.h"
#include "table/cache.h"
#include "vector/text/text_format.h"

#define STORE_FOLDER "store"
#define SPILL_FOLDER "store/spill"
enum { MAX_DESCRIPTORS = 32 };

void give_up(const char *what, const Error *err) {
    (void)fprintf(stderr, "%s\nfailed with %s: %s\n", what, err->sqlstate, err->message);
    exit(EXIT_FAILURE);
}

// ---- The client

typedef struct Client {
    ResultSink sink;
    CopyChannel channel;
    const Statement *statement;
    const char *unread;
    bool is_ordered;
    uint64_t digest;
    Buffer row;
} Client;

static void digest_row(Client *client, const char *text, size_t length) {
    uint64_t seed = client->is_ordered ? client->digest : 0;
    client->digest += hash_bytes(text, length, seed);
}

static bool begin_result(ResultSink *sink, const Statement *statement, Error *err) {
    UNUSED(err);
    ((Client *)sink)->statement = statement;
    return true;
}

static bool take_rows(ResultSink *sink, const Batch *batch, Error *err) {
    Client *client = (Client *)sink;
    const Statement *statement = client->statement;
    fault_set_exempt(true);
    for (uint32_t row = 0; row < batch->row_count; row++) {
        client->row.length = 0;
        for (uint32_t i = 0; i < statement->column_count; i++) {
            Type type = statement->columns[i].type;
            const void *cell = result_cell(&batch->columns[i], type_width(type), row);
            if (cell) text_format(type, cell, &statement->session.style, &client->row);
            buffer_append_char(&client->row, cell ? '|' : '\0');
        }
        digest_row(client, client->row.data, client->row.length);
    }
    fault_set_exempt(false);
    return buffer_check(&client->row, err);
}

static bool end_result(ResultSink *sink, const Statement *statement, Error *err) {
    UNUSED(err);
    CommandTag tag = statement_tag(statement);
    digest_row((Client *)sink, tag.text, strlen(tag.text));
    return true;
}

static bool watch(ResultSink *sink, Error *err) {
    UNUSED(sink);
    UNUSED(err);
    return true;
}

static Client *client_of(CopyChannel *channel) {
    return (Client *)((char *)channel - offsetof(Client, channel));
}

static bool begin_copy(CopyChannel *channel, CopyLayout layout, Error *err) {
    UNUSED(layout);
    return watch(&client_of(channel)->sink, err);
}

static bool read_copy(CopyChannel *channel, char *out, size_t bytes, uint32_t wait_ms,
                      size_t *length, bool *has_ended, Error *err) {
    UNUSED(wait_ms);
    UNUSED(err);
    Client *client = client_of(channel);
    *length = strnlen(client->unread, bytes);
    *has_ended = *length == 0;
    memcpy(out, client->unread, *length);
    client->unread += *length;
    return true;
}

static bool write_copy(CopyChannel *channel, CopyRuns runs, Error *err) {
    UNUSED(err);
    for (size_t i = 0, start = 0; i < runs.count; start = runs.ends[i++])
        digest_row(client_of(channel), runs.data + start, runs.ends[i] - start);
    return true;
}

static bool end_copy(CopyChannel *channel, Error *err) {
    return watch(&client_of(channel)->sink, err);
}

static bool ends_with_order(const char *sql) {
    const char *line_end = memrchr(sql, '\n', strlen(sql) - 1);
    return line_end && strncmp(line_end + 1, "ORDER BY", strlen("ORDER BY")) == 0;
}

Answer world_run(World *world, const char *sql, const char *standard_input) {
    Arena arena;
    arena_init(&arena, &world->account);
    Client client = {.sink = {begin_result, take_rows, end_result, watch},
                     .channel = {begin_copy, read_copy, write_copy, end_copy},
                     .unread = standard_input ? standard_input : "",
                     .is_ordered = ends_with_order(sql),
                     .row = buffer_new(&arena)};
    Answer answer = {0};
    world->connection->copy_channel = &client.channel;
    answer.ok = script_run(world->connection, sql, strlen(sql), &client.sink, &answer.err);
    answer.digest = client.digest;
    world->connection->copy_channel = NULL;
    arena_release(&arena);
    return answer;
}

// ---- Connections

static void run_surely(World *world, const char *sql) {
    if (!sql) return;
    Answer answer = world_run(world, sql, NULL);
    if (!answer.ok) give_up(sql, &answer.err);
}

static void open_connection(World *world) {
    ConnectionOptions options = {
        .user = "tarn", .database_name = "tarn", .file_access = FILE_ACCESS_UNRESTRICTED};
    account_init(&world->account, world->database->pool, NULL);
    arena_init(&world->arena, &world->account);
    Error err;
    if (!connection_open(world->database, &options, &world->arena, &world->connection, &err))
        give_up("connecting", &err);
}

void world_connect(World *world, const char *session) {
    cache_drop_since(world->database->cache, 0);
    cache_forget_visits(world->database->cache);
    open_connection(world);
    run_surely(world, "SET hash_seed = 1"); // So that a number names the same call each time.
    run_surely(world, world->suite->session);
    run_surely(world, session);
}

bool world_disconnect(World *world) {
    arena_release(&world->arena);
    Database *database = world->database;
    return world->account.used_bytes == 0 && cache_pinned_bytes(database->cache) == 0 &&
           database->spill_folder.used_bytes == 0;
}

typedef struct CaseSink {
    ResultSink sink;
    Suite *suite;
    Arena *arena;
} CaseSink;

static bool ignore_statement(ResultSink *sink, const Statement *statement, Error *err) {
    UNUSED(statement);
    return watch(sink, err);
}

static bool take_cases(ResultSink *sink, const Batch *batch, Error *err) {
    CaseSink *cases = (CaseSink *)sink;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        const String *cell = result_cell(batch->columns, sizeof *cell, row);
        const char *sql = arena_text(cases->arena, string_text(cell), cell->length, err);
        Case found = {.name = sql, .sql = sql};
        TRY(sql && ARRAY_PUSH(cases->arena, &cases->suite->cases, found, err));
    }
    return true;
}

void world_add_cases(World *world, Suite *suite, Arena *arena) {
    CaseSink cases = {{ignore_statement, take_cases, ignore_statement, watch}, suite, arena};
    const char *sql = suite->case_query;
    Error err;
    open_connection(world);
    if (!script_run(world->connection, sql, strlen(sql), &cases.sink, &err)) give_up(sql, &err);
    arena_release(&world->arena);
}

// ---- The database and its files

static bool write_member(const char *archive_path, const char *name, const char *text, Error *err) {
    zip_t *archive = zip_open(archive_path, ZIP_CREATE, NULL);
    zip_source_t *source = archive ? zip_source_buffer(archive, text, strlen(text), 0) : NULL;
    if (source && zip_file_add(archive, name, source, 0) >= 0 && zip_close(archive) == 0)
        return true;
    return FAIL(err, SQLSTATE_IO_ERROR, "could not add \"%s\" to \"%s\"", name, archive_path);
}

static bool write_input(const InputFile *file, Arena *arena, Error *err) {
    static const char ending[] = ".xlsx/";
    const char *found = strstr(file->path, ending);
    if (found) {
        const char *name = found + strlen(ending);
        const char *archive = arena_text(arena, file->path, (size_t)(name - file->path) - 1, err);
        return archive && write_member(archive, name, file->text, err);
    }
    const char *slash = strrchr(file->path, '/');
    if (slash) {
        const char *folder = arena_text(arena, file->path, (size_t)(slash - file->path), err);
        TRY(folder && store_make_folder(NULL, folder, arena, &(PathList){0}, err));
    }
    Output *output;
    return output_create(NULL, file->path, arena, &output, err) &&
           output_write(output, file->text, strlen(file->text), err) && output_publish(output, err);
}

void world_create(World *world, const Suite *suite) {
    static const Datastore store = {
        .name = "default", .location = STORE_FOLDER, .is_default = true};
    DatabaseOptions options = {.memory_bytes = 256 * MIB,
                               .workers = 1,
                               .datastores = &store,
                               .datastore_count = 1,
                               .spill_directory = SPILL_FOLDER};
    Error err;
    world->suite = suite;
    if (mkdir(STORE_FOLDER, S_IRWXU) != 0 || mkdir(SPILL_FOLDER, S_IRWXU) != 0) abort();
    if (!database_open(&options, &world->database, &err)) give_up("opening the database", &err);
    world->front =
        suite->is_server ? front_open(world->database, STORE_FOLDER "/users.yaml") : NULL;
    open_connection(world);
    for (uint32_t i = 0; i < suite->files.count; i++) {
        const InputFile *file = &suite->files.items[i];
        if (!write_input(file, &world->arena, &err)) give_up(file->path, &err);
    }
    for (uint32_t i = 0; i < suite->links.count; i++)
        if (symlink(suite->links.items[i], strrchr(suite->links.items[i], '/') + 1) != 0) abort();
    run_surely(world, suite->setup);
    arena_release(&world->arena);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    UNUSED(status);
    UNUSED(kind);
    return place->level == 0 ? 0 : remove(path);
}

bool world_destroy(World *world) {
    if (world->front) front_close(world->front);
    database_close(world->database);
    if (nftw(".", remove_entry, MAX_DESCRIPTORS, FTW_DEPTH | FTW_PHYS) != 0) abort();
    return fault_bytes_left_in_pool() == 0;
}

static uint64_t digest_so_far;

static int digest_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    UNUSED(place);
    if (kind == FTW_F) digest_so_far += hash_bytes(path, strlen(path), (uint64_t)status->st_size);
    return 0;
}

uint64_t files_digest(void) {
    digest_so_far = 0;
    if (nftw(".", digest_entry, MAX_DESCRIPTORS, FTW_PHYS) != 0) abort();
    return digest_so_far;
}

uint32_t open_descriptor_count(void) {
    uint32_t count = 0;
    for (int descriptor = 0; descriptor < MAX_DESCRIPTORS; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}
