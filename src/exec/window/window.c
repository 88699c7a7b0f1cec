// Decides what a window's rows carry, and how each of its calls is computed.
#include "exec/window/window.h"

#include "plan/expr_set.h"

static bool place_outputs(Window *window, const Operator *shared, Error *err) {
    const PlanNode *node = shared->node;
    Arena *arena = shared->arena;
    for (uint32_t i = 0; i < window->arguments.count; i++)
        TRY(expr_collect_columns(window->arguments.items[i], arena, &window->carried, err));
    window->read_count = window->carried.count;

    ColumnList available = {0};
    for (uint32_t i = 0; i < node->window.calls.count; i++)
        TRY(ARRAY_PUSH(arena, &available, node->window.calls.items[i].output, err));
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        ColumnId output = node->outputs.items[i];
        if (column_list_has(available, output)) continue;
        window->hands_on_columns = true;
        if (!column_list_has(window->carried, output))
            TRY(ARRAY_PUSH(arena, &window->carried, output, err));
    }
    for (uint32_t i = 0; i < window->carried.count; i++)
        TRY(ARRAY_PUSH(arena, &available, window->carried.items[i], err));
    return column_positions(node->outputs, available, arena, &window->output_positions, err);
}

static bool init_sort(Window *window, const Operator *shared, Error *err) {
    const WindowPlan *plan = &shared->node->window;
    uint32_t key_count = plan->partition.count + plan->order.count;
    SortKey *keys = arena_array(shared->arena, key_count, sizeof *keys, err);
    TRY(keys);
    for (uint32_t i = 0; i < plan->partition.count; i++)
        keys[i].column = plan->partition.items[i];
    for (uint32_t i = 0; i < plan->order.count; i++)
        keys[plan->partition.count + i] = plan->order.items[i];
    SortRequest request = {.keys = keys,
                           .key_count = key_count,
                           .partition_key_count = plan->partition.count,
                           .outputs = window->carried,
                           .limit = plan->rank_limit > 0 ? plan->rank_limit : NO_LIMIT};
    for (uint32_t i = 0; i < plan->calls.count; i++)
        request.keeps_ties |= plan->calls.items[i].function.kind != WINDOW_ROW_NUMBER;
    return sort_init(&window->sort, shared, &request, err);
}

static bool only_counts_rows(const Window *window, const WindowPlan *plan) {
    for (uint32_t i = 0; i < plan->calls.count; i++) {
        WindowKind kind = plan->calls.items[i].function.kind;
        if (kind != WINDOW_ROW_NUMBER && kind != WINDOW_NTILE) return false;
    }
    for (uint32_t i = 0; i < window->arguments.count; i++)
        if (window->arguments.items[i]->kind != EXPR_CONSTANT) return false;
    return plan->partition.count == 0;
}

static bool init(Operator *shared, Error *err) {
    const WindowPlan *plan = &shared->node->window;
    Window *window = arena_alloc(shared->arena, sizeof *window, err);
    TRY(shared->global = window);
    window->routine_count = plan->calls.count;
    TRY(window->routines = arena_array(shared->arena, plan->calls.count, sizeof(Routine), err));
    ExprSet arguments = {0};
    for (uint32_t i = 0; i < plan->calls.count; i++)
        TRY(routine_init(&window->routines[i], &plan->calls.items[i], shared, &arguments, err));
    window->arguments = arguments.exprs;
    TRY(place_outputs(window, shared, err) && init_sort(window, shared, err));
    window->sort.reader_row_bytes = window->sort.row_words * sizeof(uint64_t);
    window->only_counts_rows = only_counts_rows(window, plan);
    return tape_store_init(&window->store, shared, err);
}

static void describe(const Operator *shared, Facts *out) {
    const Window *window = shared->global;
    sort_describe(shared, out);
    Buffer methods = buffer_new(out->arena);
    for (uint32_t i = 0; i < window->routine_count; i++)
        buffer_format(&methods, "%s%s", i > 0 ? ", " : "", window->routines[i].method->name);
    facts_add_buffer(out, "Methods", &methods);
}

const OperatorOps window_operator = {
    .init = init, .sink = &window_sink, .source = &window_source, .describe = describe};
