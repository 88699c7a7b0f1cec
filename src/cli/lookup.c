#include "cli/lookup.h"

#include "cli/interrupt.h"
#include "cli/output/terminal.h"
#include "vector/text/text_format.h"

typedef struct Collector {
    ResultSink sink;
    const TimeZone *zone;
    Arena *arena;
    TextList *cells;
} Collector;

static bool bind_values(Connection *connection, Lookup lookup, Portal **out, Error *err) {
    const Prepared *prepared;
    TRY(prepared_find(connection, "", &prepared, err));
    TRY(portal_create_for(connection, "", prepared, out, err));
    for (uint32_t i = 0; i < MIN(prepared->parameter_count, COUNT_OF(lookup.values)); i++) {
        const char *text = lookup.values[i];
        Value *value = &(*out)->values[i];
        *value = value_null(prepared->parameter_types[i]);
        if (text)
            TRY(prepared_read_text(connection, prepared, i, text, strlen(text), &(*out)->arena,
                                   value, err));
    }
    return true;
}

static bool run(Connection *connection, Lookup lookup, ResultSink *sink, Error *err) {
    const Type types[] = {type_of(TYPE_TEXT), type_of(TYPE_TEXT)};
    TRY(script_prepare(connection, "", lookup.sql, strlen(lookup.sql), types, COUNT_OF(types), sink,
                       err));
    Portal *portal;
    if (!bind_values(connection, lookup, &portal, err)) {
        script_note_failure(connection);
        return false;
    }
    return script_bind(portal, sink, err) && script_execute(portal, 0, true, sink, err) &&
           script_sync(connection, sink, err);
}

bool lookup_print(Shell *shell, Lookup lookup, Error *err) {
    PrintOptions users_own = shell->print;
    shell->print.max_rows = 0;
    shell->print.null_text = "";
    shell->progress = progress_bar_start();
    bool ok = run(shell->connection, lookup, &shell->sink, err);
    terminal_clear_status();
    shell->print = users_own;
    return ok;
}

static bool note_zone(ResultSink *sink, const Statement *statement, Error *err) {
    UNUSED(err);
    ((Collector *)sink)->zone = statement->session.style.zone;
    return true;
}

static bool collect_rows(ResultSink *sink, const Batch *batch, Error *err) {
    Collector *collector = (Collector *)sink;
    Buffer text = buffer_new(collector->arena);
    for (uint32_t row = 0; row < batch->row_count; row++) {
        for (const Vector *column = batch->columns; column < batch->columns + batch->column_count;
             column++) {
            const void *value = result_cell(column, type_width(column->type), row);
            text.length = 0;
            if (value) text_format(column->type, value, TEXT_STYLE_IN(collector->zone), &text);
            const char *cell = buffer_text(&text, err);
            TRY(cell && arena_keep_text(collector->arena, &cell, err));
            TRY(ARRAY_PUSH(collector->arena, collector->cells, cell, err));
        }
    }
    return true;
}

static bool watch(ResultSink *sink, Error *err) {
    UNUSED(sink);
    return interrupt_check(err);
}

bool lookup_cells(Connection *connection, Lookup lookup, Arena *arena, TextList *out, Error *err) {
    *out = (TextList){0};
    Collector collector = {
        {note_zone, collect_rows, note_zone, watch}, .arena = arena, .cells = out};
    return run(connection, lookup, &collector.sink, err);
}
