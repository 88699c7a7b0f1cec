// Rows of INSERT ... VALUES that wait in memory, so that a transaction of many small inserts writes
// few files. They are written before a savepoint, a commit or any statement that could see them, so
// every rollback drops them all.
// Ownership: the connection. Threads: the connection's, and the workers of its INSERT.
#pragma once

#include "engine/write/stored.h"
#include "plan/change.h"
#include "table/memory/memory.h"

bool insert_buffer_takes(const AstStatement *ast, const StoredObject *table);

// Gives the writer to which such a statement adds its rows.
MUST_USE bool insert_buffer_open(Connection *connection, const StoredWrite *write,
                                 const ChangeSubject *subject, MemoryWriter **out, Error *err);

// Comes before a statement is planned. Writes the rows unless the statement lets them wait.
MUST_USE bool insert_buffer_prepare_for(Connection *connection, const AstStatement *ast,
                                        Error *err);

MUST_USE bool insert_buffer_write(Connection *connection, Error *err);
void insert_buffer_drop(Connection *connection);
