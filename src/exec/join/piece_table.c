#include "exec/join/piece_table.h"

bool piece_table_open(PieceTable *table, const Op *op, uint64_t probe_rows, Error *err) {
    const Join *whole = op->global;
    Arena *arena = table->arena;
    arena_release(arena);
    table->shared = (Operator){.plan = op->shared->plan,
                               .node = op->shared->node,
                               .options = op->shared->options,
                               .max_tasks = 1,
                               .morsel_rows = op->shared->morsel_rows,
                               .global = &table->join,
                               .arena = arena};
    table->wiring = (JoinWiring){.outputs = whole->wiring->outputs,
                                 .checked = whole->wiring->checked,
                                 .has_null_key = whole->wiring->has_null_key};
    table->join = *whole;
    table->join.wiring = &table->wiring;
    table->join.expected_probe_rows = (double)probe_rows;
    table->build = (Op){.shared = &table->shared,
                        .global = &table->join,
                        .pipeline = op->pipeline,
                        .arena = arena,
                        .scratch = op->scratch};
    table->probe = table->build;
    table->phase = (FinishPhase){0};
    table->next_phase_index = 0;
    return join_init_storage(&table->shared, err) && join_sink.init_local(&table->build, err);
}

bool piece_table_add(PieceTable *table, RowSpan rows, Error *err) {
    return join_store_packed(&table->build, spooled_values(rows), err);
}

bool piece_table_index(PieceTable *table, bool *is_complete, Error *err) {
    Op *op = &table->build;
    *is_complete = false;
    if (table->next_phase_index < table->phase.count)
        return table->phase.run(op, table->next_phase_index++, err);
    table->phase = (FinishPhase){0};
    table->next_phase_index = 0;
    TRY(join_sink.finish(&op, 1, &table->phase, err));
    *is_complete = table->phase.count == 0;
    return !*is_complete || join_transform.init_local(&table->probe, err);
}

void piece_table_close(PieceTable *table) {
    arena_release(table->arena);
}
