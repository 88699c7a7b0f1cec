// What a suite runs in: the working directory, a database with one worker over it, and a
// connection. A fault in the test's own work ends the process.
// Threads: the main one.
#pragma once

#include "engine/connection.h"
#include "suite.h"

typedef struct World {
    const Suite *suite;
    Database *database;
    Account account; // The connection's.
    Arena arena;
    Connection *connection;
    struct Front *front; // NULL unless the suite is for a server.
} World;

// A digest of the rows and tags that statements give, or their error.
typedef struct Answer {
    bool ok;
    uint64_t digest;
    Error err;
} Answer;

_Noreturn void give_up(const char *what, const Error *err);

// Fills the working directory, which is empty, and runs the suite's setup.
void world_create(World *world, const Suite *suite);

// Empties the directory. Returns whether all memory had gone back to the pool.
bool world_destroy(World *world);

// Starts cold, with nothing in the column cache. `session` may be NULL.
void world_connect(World *world, const char *session);

// Returns whether the connection has let go of all its memory, cache entries and spill space.
bool world_disconnect(World *world);

// `standard_input` may be NULL.
Answer world_run(World *world, const char *sql, const char *standard_input);

// Adds the cases that the suite's query gives to the suite.
void world_add_cases(World *world, Suite *suite, Arena *arena);

// A digest of the names and sizes of the files under the working directory.
uint64_t files_digest(void);

uint32_t open_descriptor_count(void);
