#include "engine/cluster/order.h"

#include "base/clock.h"
#include "engine/stages/staged.h"

// ---- As bytes

static bool carry_order(Crate *crate, TaskOrder *order) {
    return crate_destination(crate, &order->destination) && CRATE_NUMBER(crate, order->task) &&
           CRATE_NUMBER(crate, order->task_count) &&
           CRATE_UP_TO(crate, order->output_count, MAX_PARTITIONS) &&
           CRATE_LIST(crate, order->stream_counts, crate_u32_item) &&
           crate_bytes(crate, &order->fragment, &order->fragment_bytes);
}

bool order_write(const TaskOrder *order, Arena *arena, Buffer *out, Error *err) {
    Crate crate = crate_begin(out, arena, err);
    return carry_order(&crate, (TaskOrder *)order) && crate_seal(&crate);
}

// ---- Running

// It lies in the task's arena, since the workers may use it until that is released.
typedef struct Run {
    const TaskOrder *order;
    const TaskPort *port;
    TaskIo io;
    Delivery delivery;
    TaskReport report;
    uint64_t start_ns;
} Run;

static bool count_and_write(void *context, uint32_t output, const void *data, size_t bytes,
                            Error *err) {
    Run *run = context;
    if (output >= run->order->output_count)
        return FAIL(err, SQLSTATE_INTERNAL_ERROR, "a task has written to an output that it lacks");
    run->report.sent_bytes += bytes;
    return run->port->writer.write(run->port->writer.context, output, data, bytes, err);
}

static bool group_inputs(Run *run, Arena *arena, Error *err) {
    const TaskOrder *order = run->order;
    size_t wanted = 0;
    for (uint32_t i = 0; i < order->stream_counts.count; i++)
        wanted += order->stream_counts.items[i];
    if (wanted != run->port->stream_count)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "the task takes %zu inputs, but got %zu",
                    wanted, run->port->stream_count);
    ExchangeInput *inputs = arena_array(arena, order->stream_counts.count, sizeof *inputs, err);
    TRY(inputs);
    const ExchangeStream *next = run->port->streams;
    for (uint32_t i = 0; i < order->stream_counts.count; i++) {
        inputs[i] = (ExchangeInput){next, order->stream_counts.items[i]};
        next += inputs[i].stream_count;
    }
    run->io = (TaskIo){inputs, order->stream_counts.count, {count_and_write, run}};
    return true;
}

static bool begin_run(const TaskOrder *order, const TaskPort *port, Arena *arena, Run **out,
                      Error *err) {
    Run *run = *out = arena_alloc(arena, sizeof *run, err);
    TRY(run);
    *run = (Run){.order = order, .port = port, .start_ns = clock_now_ns()};
    TRY(group_inputs(run, arena, err));
    run->delivery = (Delivery){.destination = &order->destination,
                               .task = order->task,
                               .task_count = order->task_count,
                               .writer = run->io.writer,
                               .report = &run->report};
    return port->begin(port->writer.context, order->output_count, err);
}

static bool complete_run(Run *run, Statement *task, Error *err) {
    TRY(delivery_begin(&run->delivery, task, err) && statement_drain(task, NULL, NULL, err));
    TRY(delivery_finish(&run->delivery, err));
    run->report.totals = task_totals(task);
    run->report.result_rows = task->row_count;
    run->report.elapsed_ns = clock_now_ns() - run->start_ns;
    Crate crate = crate_begin(run->port->report, task->arena, err);
    return crate_task_report(&crate, &run->report) && crate_seal(&crate);
}

bool order_run(Connection *connection, const void *bytes, size_t length, const TaskPort *port,
               Arena *arena, Error *err) {
    TaskOrder *order = arena_alloc(arena, sizeof *order, err);
    Crate crate;
    TRY(order && crate_open(bytes, length, arena, &crate, err));
    TRY(carry_order(&crate, order) && crate_close(&crate));
    Run *run;
    Statement *task;
    TRY(begin_run(order, port, arena, &run, err));
    TaskRequest request = {order->fragment, order->fragment_bytes, run->io};
    return task_start(connection, &request, arena, &task, err) && complete_run(run, task, err);
}

bool order_run_on_driver(const Staged *staged, uint32_t stage, const TaskOrder *order,
                         const TaskPort *port, Arena *arena, Error *err) {
    Run *run;
    Statement *task;
    return begin_run(order, port, arena, &run, err) &&
           staged_start_on_driver(staged, stage, &run->io, arena, &task, err) &&
           complete_run(run, task, err);
}
