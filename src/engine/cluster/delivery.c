// Makes a task's row target from its destination.
#include "catalog/files/file_writers.h"
#include "catalog/log/log.h"
#include "catalog/transaction/pending.h"
#include "engine/arrow_column.h"
#include "engine/cluster/destination.h"
#include "engine/write/change_target.h"
#include "ipc/ipc.h"
#include "lake/iceberg/write/data_target.h"

// ---- A stream

static bool send_bytes(void *context, const char *data, size_t bytes, Error *err) {
    const Delivery *delivery = context;
    return delivery->writer.write(delivery->writer.context, 0, data, bytes, err);
}

typedef struct StreamTarget {
    RowTarget stream;
    WriteRequest request;
} StreamTarget;

static bool convert_and_encode(void *context, const Batch *batches, uint32_t count, Arena *scratch,
                               Arena *arena, void **piece, Error *err) {
    const StreamTarget *target = context;
    const WriteRequest *request = &target->request;
    Batch *converted = arena_copy(scratch, batches, count * sizeof *batches, err);
    TRY(converted);
    for (Batch *batch = converted; batch < converted + count; batch++) {
        TRY(batch->columns =
                arena_copy(scratch, batch->columns, batch->column_count * sizeof(Vector), err));
        for (uint32_t i = 0; i < request->column_count; i++)
            TRY(values_for_arrow(&batch->columns[i], batch->row_count, request->columns[i].type,
                                 request->style.zone, scratch, err));
    }
    return target->stream.encode(target->stream.context, converted, count, scratch, arena, piece,
                                 err);
}

static bool append_to_stream(void *context, const void *piece, uint64_t rows, Error *err) {
    const RowTarget *stream = &((StreamTarget *)context)->stream;
    return stream->append(stream->context, piece, rows, err);
}

static bool end_stream(void *context, uint64_t *rows, Error *err) {
    const RowTarget *stream = &((StreamTarget *)context)->stream;
    return stream->publish(stream->context, rows, err);
}

static bool begin_stream(Delivery *delivery, const Statement *task, Error *err) {
    Arena *arena = task->arena;
    StreamTarget *target = arena_alloc(arena, sizeof *target, err);
    Field *columns = arena_copy(arena, task->columns, task->column_count * sizeof *columns, err);
    TRY(target && columns);
    for (uint32_t i = 0; i < task->column_count; i++)
        TRY(column_for_arrow(&columns[i], arena, err));
    target->request = (WriteRequest){.columns = columns,
                                     .column_count = task->column_count,
                                     .path = "",
                                     .style = task->plan->session->style};
    WriteRequest request = target->request;
    request.options = &(FileOptions){.arena = arena, .err = err};
    TRY(relayed_target_new((OutputRelay){send_bytes, delivery}, &arrow_stream_writer, &request,
                           arena, &target->stream, err));
    delivery->target = (RowTarget){.context = target,
                                   .size = target->stream.size,
                                   .encode = convert_and_encode,
                                   .append = append_to_stream,
                                   .publish = end_stream};
    return true;
}

// ---- A folder

static bool begin_folder(Delivery *delivery, const Statement *task, Error *err) {
    Arena *arena = task->arena;
    FolderDestination folder = delivery->destination->folder;
    FileOptions options = {.arena = arena, .err = err};
    options.list.items = folder.request.options->list.items;
    options.list.count = folder.request.options->list.count;
    folder.request.options = &options;
    folder.request.style = task->plan->session->style;
    const FileWriter *format;
    Arena *folder_arena = arena_child(arena, NULL, err); // The workers use it.
    TRY(folder_arena && catalog_find_writer(folder.request.path, &options, &format));
    TRY(output_folder_join(task->catalog.io, folder.address, folder.request.path, folder_arena,
                           &delivery->folder, err));
    Partitioning partitioning = {.mode = folder.partitioning.mode,
                                 .columns = folder.partitioning.columns,
                                 .cancelled = &task->connection->cancelled,
                                 .shared = delivery->folder,
                                 .writer = delivery->task,
                                 .writer_count = delivery->task_count};
    return partitioned_target_new(format, &folder.request, &partitioning, arena, &delivery->target,
                                  err);
}

// ---- A table

typedef struct TableTarget {
    ChangeTarget changes; // It checks the rows, and hands them on.
    ChangeSubject subject;
    LakePlace place;
    RowTarget files;
} TableTarget;

static bool end_files(void *context, uint64_t *rows, Error *err) {
    const TableTarget *target = context;
    return target->files.publish(target->files.context, rows, err);
}

static bool describe_table(const TableDestination *table, Arena *arena, ChangeSubject *out,
                           Error *err) {
    static const AstColumn required = {.not_null = true};
    LakeColumns columns = table->definition->columns;
    *out = (ChangeSubject){.name = table->name, .column_count = columns.count};
    TRY(out->columns = arena_array(arena, columns.count, sizeof(TargetColumn), err));
    for (uint32_t i = 0; i < columns.count; i++) {
        const LakeColumn *column = &columns.items[i];
        out->columns[i] =
            (TargetColumn){column->name, column->type, column->is_required ? &required : NULL};
    }
    return true;
}

// Staging would otherwise make the datastore's folders on a disk that the driver never sees.
static bool check_reachable(const LakePlace *place, Arena *arena, Error *err) {
    if (path_is_url(place->root)) return true;
    const char *store = path_join(place->root, STORE_FOLDER, arena, err);
    PathKind kind;
    TRY(store && path_kind(NULL, store, &kind, err));
    return kind == PATH_FOLDER ||
           FAIL(err, SQLSTATE_UNDEFINED_FILE, "could not find the datastore \"%s\"", place->root);
}

static bool begin_table(Delivery *delivery, const Statement *task, Error *err) {
    const TableDestination *table = &delivery->destination->table;
    Arena *arena = task->arena;
    TableTarget *target = arena_alloc(arena, sizeof *target, err);
    TRY(target && describe_table(table, arena, &target->subject, err));
    target->place = (LakePlace){table->place.root, table->place.folder, .io = task->catalog.io};
    Writer writer = table->writer;
    TRY(check_reachable(&target->place, arena, err) && random_id(&writer.attempt, err));
    TRY(staging_new(task->catalog.io, writer, table->syncs, arena, &delivery->staging, err));
    DataTargetRequest request = {.place = &target->place,
                                 .definition = table->definition,
                                 .staging = delivery->staging,
                                 .file_bytes = table->file_bytes,
                                 .session = task->plan->session,
                                 .written = &delivery->report->data_files};
    TRY(data_target_new(&request, arena, &target->files, err));
    target->changes.kind = AST_STATEMENT_INSERT;
    target->changes.subject = &target->subject;
    target->changes.files = &target->files;
    delivery->target = change_row_target(&target->changes);
    delivery->target.publish = end_files;
    return true;
}

// ---- Any

bool delivery_begin(Delivery *delivery, Statement *task, Error *err) {
    switch (delivery->destination->kind) {
    case DESTINATION_NONE: return true;
    case DESTINATION_STREAM: TRY(begin_stream(delivery, task, err)); break;
    case DESTINATION_FOLDER: TRY(begin_folder(delivery, task, err)); break;
    case DESTINATION_TABLE: TRY(begin_table(delivery, task, err)); break;
    case DESTINATION_TARGET: delivery->target = *delivery->destination->target; break;
    }
    task->target = &delivery->target;
    return true;
}

// Only the machine that has written a file can make it durable.
bool delivery_finish(Delivery *delivery, Error *err) {
    if (delivery->folder)
        return output_folder_hand_over(delivery->folder, &delivery->report->handed_files, err);
    if (!delivery->staging) return true;
    TRY(staging_sync(delivery->staging, err));
    staging_keep(delivery->staging);
    return true;
}
