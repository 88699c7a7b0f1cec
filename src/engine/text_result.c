#include "engine/text_result.h"

bool declare_text_columns(Statement *statement, const char *const *names, uint32_t count,
                          Error *err) {
    Field *columns = arena_array(statement->arena, count, sizeof *columns, err);
    statement->text_vectors = arena_array(statement->arena, count, sizeof(Vector), err);
    TRY(columns && statement->text_vectors);
    for (uint32_t i = 0; i < count; i++)
        columns[i] = (Field){.name = names[i], .type = type_of(TYPE_TEXT)};
    statement->columns = columns;
    statement->column_count = count;
    statement->returns_rows = true;
    return true;
}

bool set_text_rows(Statement *statement, const char *const *texts, uint32_t rows, Error *err) {
    size_t columns = statement->column_count;
    statement->cells = arena_buffer(statement->arena, rows * columns, sizeof(String), err);
    TRY(statement->cells);
    for (size_t i = 0; i < rows * columns; i++)
        statement->cells[i % columns * rows + i / columns] =
            string_make(texts[i], strlen(texts[i]));
    statement->text_row_count = rows;
    return true;
}

QueryStep next_text_batch(Statement *statement, Batch *out) {
    if (!statement->returns_rows) return QUERY_END; // Its count may be of rows that it wrote.
    uint32_t rows = (uint32_t)MIN(statement->text_row_count - statement->row_count, BATCH_MAX_ROWS);
    if (rows == 0) return QUERY_END;
    for (size_t i = 0; i < statement->column_count; i++) {
        String *values = statement->cells + i * statement->text_row_count + statement->row_count;
        statement->text_vectors[i] =
            (Vector){.type = statement->columns[i].type, .value_count = rows, .values = values};
    }
    *out = (Batch){statement->text_vectors, statement->column_count, rows};
    return QUERY_BATCH;
}
