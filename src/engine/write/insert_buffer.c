#include "engine/write/insert_buffer.h"

#include "engine/write/change_target.h"
#include "lake/iceberg/write/data_target.h"

#define MAX_BUFFERED_BYTES (16 * MIB)

// The part of the memory budget that one connection's waiting rows may take.
enum { BUDGET_SHARE = 32 };

typedef struct BufferedTable {
    Transaction *transaction;
    int64_t id;
    MemoryWriter *rows;
} BufferedTable;

typedef struct InsertBuffer {
    Arena home; // Holds this struct.
    Account account;
    Arena arena;
    ARRAY(BufferedTable) tables;
} InsertBuffer;

// ---- Gathering

static bool new_buffer(Connection *connection, Error *err) {
    Arena home;
    arena_init(&home, connection->account);
    InsertBuffer *buffer = connection->insert_buffer = arena_alloc(&home, sizeof *buffer, err);
    TRY(buffer);
    buffer->home = home;
    account_init(&buffer->account, connection->account->pool, connection->account);
    arena_init(&buffer->arena, &buffer->account);
    return true;
}

void insert_buffer_drop(Connection *connection) {
    InsertBuffer *buffer = connection->insert_buffer;
    if (!buffer) return;
    connection->insert_buffer = NULL;
    arena_release(&buffer->arena);
    Arena home = buffer->home;
    arena_release(&home);
}

// The first is written at once, since it is often the only one.
bool insert_buffer_takes(const AstStatement *ast, const StoredObject *table) {
    return ast_inserts_values(ast) && transaction_has_written(table);
}

bool insert_buffer_open(Connection *connection, const StoredWrite *write,
                        const ChangeSubject *subject, MemoryWriter **out, Error *err) {
    const StoredObject *table = write->table.object;
    *out = NULL;
    if (!connection->insert_buffer) TRY(new_buffer(connection, err));
    InsertBuffer *buffer = connection->insert_buffer;
    for (uint32_t i = 0; i < buffer->tables.count; i++)
        if (buffer->tables.items[i].id == table->id) *out = buffer->tables.items[i].rows;
    if (*out) return true;
    TRY(subject_row_writer(subject, &buffer->arena, out, err));
    BufferedTable added = {.transaction = write->transaction, .id = table->id, .rows = *out};
    return ARRAY_PUSH(&buffer->arena, &buffer->tables, added, err);
}

// ---- Writing

static bool write_piece(const RowTarget *target, const MemoryRows *rows, const MemoryPart *part,
                        uint32_t first, uint32_t end, Arena *arena, Error *err) {
    ARRAY(Batch) batches = {0};
    for (uint32_t row = first; row < end; row += BATCH_MAX_ROWS) {
        Batch batch;
        TRY(memory_part_read(rows, part, row, MIN(end - row, BATCH_MAX_ROWS), arena, &batch, err));
        TRY(ARRAY_PUSH(arena, &batches, batch, err));
    }
    Arena *scratch = arena_child(arena, NULL, err);
    void *piece;
    return scratch &&
           target->encode(target->context, batches.items, batches.count, scratch, arena, &piece,
                          err) &&
           target->append(target->context, piece, end - first, err);
}

static bool write_rows(const RowTarget *target, const MemoryRows *rows, Arena *arena, Error *err) {
    Arena *piece_arena = arena_child(arena, NULL, err);
    TRY(piece_arena);
    uint32_t piece_rows = (uint32_t)MIN(target->size.rows, SEGMENT_ROWS);
    for (uint32_t i = 0; i < rows->parts.count; i++) {
        const MemoryPart *part = &rows->parts.items[i];
        for (uint32_t first = 0; first < part->row_count; first += piece_rows) {
            uint32_t end = MIN(first + piece_rows, part->row_count);
            TRY(write_piece(target, rows, part, first, end, piece_arena, err));
            arena_reset(piece_arena);
        }
    }
    return true;
}

static bool write_table(Connection *connection, const BufferedTable *table, Arena *arena,
                        Error *err) {
    ExprSession session = statement_session(connection);
    StoredWrite write = {.transaction = table->transaction};
    const MemoryRows *rows;
    TRY(memory_writer_finish(table->rows, &rows, err));
    TRY(transaction_open_table(write.transaction, transaction_find_id(write.transaction, table->id),
                               connection->database->cache, arena, &write.table, err));
    return stored_write_begin(&write, &session, arena, err) &&
           write_rows(&write.target, rows, arena, err) && stored_write_finish(&write, false, err);
}

bool insert_buffer_write(Connection *connection, Error *err) {
    InsertBuffer *buffer = connection->insert_buffer;
    bool ok = true;
    for (uint32_t i = 0; ok && buffer && i < buffer->tables.count; i++)
        ok = write_table(connection, &buffer->tables.items[i], &buffer->arena, err);
    insert_buffer_drop(connection);
    return ok;
}

static bool is_full(const Connection *connection) {
    size_t share = pool_budget(connection->database->pool) / BUDGET_SHARE;
    return connection->insert_buffer->account.used_bytes > MIN(share, MAX_BUFFERED_BYTES);
}

bool insert_buffer_prepare_for(Connection *connection, const AstStatement *ast, Error *err) {
    if (!connection->insert_buffer) return true;
    switch (ast->kind) {
    case AST_STATEMENT_SET:
    case AST_STATEMENT_SHOW:
    case AST_STATEMENT_DEALLOCATE:
    case AST_STATEMENT_FETCH:
    case AST_STATEMENT_COMMIT:
    case AST_STATEMENT_ROLLBACK:
    case AST_STATEMENT_ROLLBACK_TO: return true;
    default:
        return (ast_inserts_values(ast) && !is_full(connection)) ||
               insert_buffer_write(connection, err);
    }
}
