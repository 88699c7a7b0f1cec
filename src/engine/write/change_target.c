#include "engine/write/change_target.h"

// For rows that go to no file.
#define PIECE_BYTES (4 * MIB)

typedef ARRAY(Batch) Batches;

typedef struct ChangePiece {
    uint64_t changed_rows, new_rows;
    Batches held, returned;
    void *encoded; // By `files`, or NULL.
} ChangePiece;

static uint32_t row_width(const ChangeTarget *target) {
    return target->kind == AST_STATEMENT_DELETE ? 0 : target->subject->column_count;
}

static bool keep_listed(Batch *batch, const uint32_t *rows, uint32_t count, Arena *scratch,
                        Error *err) {
    if (count == 0) batch->row_count = 0;
    return count == batch->row_count || batch_select(batch, rows, count, scratch, batch, err);
}

static bool mark_old_rows(const ChangeTarget *target, Batch *batch, Arena *scratch, Error *err) {
    const Vector *address = batch->columns + target->subject->returned_count + row_width(target);
    uint32_t rows = batch->row_count, count = 0;
    uint32_t *fresh = arena_buffer(scratch, rows, sizeof *fresh, err);
    Vector files, positions;
    TRY(fresh && vector_flatten(&address[0], rows, scratch, &files, err));
    TRY(vector_flatten(&address[1], rows, scratch, &positions, err));
    TRY(row_marks_add(target->marks, &files, &positions, rows, fresh, &count, err));
    if (count == rows || target->kind != AST_STATEMENT_MERGE)
        return keep_listed(batch, fresh, count, scratch, err);
    error_set(err, 0, SQLSTATE_CARDINALITY_VIOLATION,
              "MERGE command cannot affect row a second time");
    error_hint(err, "Give each row of the table at most one match in the source.");
    return false;
}

static bool drop_deletions(Batch *batch, Arena *scratch, Error *err) {
    uint32_t *kept = arena_buffer(scratch, batch->row_count, sizeof *kept, err), count = 0;
    Vector has_row;
    TRY(kept && vector_flatten(&batch->columns[batch->column_count - 1], batch->row_count, scratch,
                               &has_row, err));
    for (uint32_t row = 0; row < batch->row_count; row++) {
        kept[count] = row;
        count += ((const bool *)has_row.values)[row];
    }
    return keep_listed(batch, kept, count, scratch, err);
}

static bool check_not_null(const ChangeSubject *subject, const Batch *batch, Arena *scratch,
                           Error *err) {
    for (uint32_t i = 0; i < subject->column_count; i++) {
        const AstColumn *definition = subject->columns[i].definition;
        if (!definition || !definition->not_null || !batch->columns[i].validity) continue;
        VectorView view;
        TRY(vector_view(&batch->columns[i], batch->row_count, scratch, &view, err));
        for (uint32_t row = 0; row < batch->row_count; row++)
            if (!validity_get(view.validity, view_position(&view, row)))
                return FAIL(err, SQLSTATE_NOT_NULL_VIOLATION,
                            "null value in column \"%s\" of relation \"%s\" violates not-null "
                            "constraint",
                            subject->columns[i].name, subject->name);
    }
    return true;
}

// Dropping rows leaves selections, which a target that splits its rows cannot take.
static bool flatten_selections(Batch *batch, Arena *scratch, Error *err) {
    for (Vector *column = batch->columns; column < batch->columns + batch->column_count; column++)
        if (column->encoding == ENCODING_DICTIONARY)
            TRY(vector_flatten(column, batch->row_count, scratch, column, err));
    return true;
}

// Leaves the batch's new rows in `*batch`.
static bool take_batch(const ChangeTarget *target, Batch *batch, Arena *scratch, Arena *arena,
                       ChangePiece *piece, Error *err) {
    if (target->marks) TRY(mark_old_rows(target, batch, scratch, err));
    piece->changed_rows += batch->row_count;
    if (batch->row_count == 0) return true;
    if (target->returned) {
        Batch returned = {batch->columns, target->subject->returned_count, batch->row_count}, copy;
        TRY(batch_copy(&returned, arena, &copy, err));
        TRY(ARRAY_PUSH(arena, &piece->returned, copy, err));
    }
    if (target->kind == AST_STATEMENT_MERGE) TRY(drop_deletions(batch, scratch, err));
    if (target->kind == AST_STATEMENT_DELETE) batch->row_count = 0;
    if (batch->row_count == 0) return true;

    batch->columns += target->subject->returned_count;
    batch->column_count = row_width(target);
    TRY(check_not_null(target->subject, batch, scratch, err));
    return !target->files || target->files->takes_dictionaries ||
           flatten_selections(batch, scratch, err);
}

static bool may_hold(ChangeTarget *target, Batches batches) {
    if (!target->files || !target->held) return target->held != NULL;
    size_t bytes = 0;
    for (uint32_t i = 0; i < batches.count; i++)
        bytes += batch_bytes(&batches.items[i]);
    return atomic_fetch_add(&target->offered_bytes, bytes) + bytes <= target->max_held_bytes;
}

static bool encode(void *context, const Batch *batches, uint32_t count, Arena *scratch,
                   Arena *arena, void **out, Error *err) {
    ChangeTarget *target = context;
    ChangePiece *piece = *out = arena_alloc(arena, sizeof *piece, err);
    TRY(piece);
    Batches new_rows = {0};
    for (uint32_t i = 0; i < count; i++) {
        Batch batch = batches[i];
        TRY(take_batch(target, &batch, scratch, arena, piece, err));
        piece->new_rows += batch.row_count;
        if (batch.row_count > 0) TRY(ARRAY_PUSH(scratch, &new_rows, batch, err));
    }
    if (new_rows.count == 0) return true;
    if (!may_hold(target, new_rows))
        return target->files->encode(target->files->context, new_rows.items, new_rows.count,
                                     scratch, arena, &piece->encoded, err);
    for (uint32_t i = 0; i < new_rows.count; i++) {
        Batch copy;
        TRY(batch_copy(&new_rows.items[i], arena, &copy, err));
        TRY(ARRAY_PUSH(arena, &piece->held, copy, err));
    }
    return true;
}

static bool add_batches(MemoryWriter *writer, Batches batches, Error *err) {
    for (uint32_t i = 0; i < batches.count; i++)
        TRY(memory_writer_add(writer, &batches.items[i], err));
    return true;
}

static bool append(void *context, const void *encoded, uint64_t rows, Error *err) {
    UNUSED(rows);
    ChangeTarget *target = context;
    const ChangePiece *piece = encoded;
    target->changed_rows += piece->changed_rows;
    TRY(add_batches(target->returned, piece->returned, err));
    TRY(add_batches(target->held, piece->held, err));
    return !piece->encoded ||
           target->files->append(target->files->context, piece->encoded, piece->new_rows, err);
}

bool subject_row_writer(const ChangeSubject *subject, Arena *arena, MemoryWriter **out,
                        Error *err) {
    TableColumn *columns = arena_array(arena, subject->column_count, sizeof *columns, err);
    TRY(columns);
    for (uint32_t i = 0; i < subject->column_count; i++)
        columns[i] =
            (TableColumn){.name = subject->columns[i].name, .type = subject->columns[i].type};
    return memory_writer_new(columns, subject->column_count, arena, out, err);
}

RowTarget change_row_target(ChangeTarget *target) {
    RowTarget out = {
        .context = target, .size = {SEGMENT_ROWS, PIECE_BYTES}, .encode = encode, .append = append};
    if (target->files && target->kind != AST_STATEMENT_DELETE) {
        out.size = target->files->size;
        out.takes_dictionaries = target->files->takes_dictionaries;
    }
    return out;
}
