#include "lake/iceberg/write/data_target.h"

#include "expr/function.h"
#include "lake/iceberg/write/row_groups.h"
#include "table/write/partition_split.h"
#include "vector/order_key.h"

// Their uploads overlap.
enum { FILES_ENDED_TOGETHER = 32 };

typedef struct OpenFile {
    Arena arena;
    Output *output; // NULL between files.
    void *file;
    const char *path;
    Value *partition;
    Buffer last_key;
} OpenFile;

typedef struct DataTarget {
    DataTargetRequest request;
    RowGroupEncoder encoder;
    const char *folder;

    Arena *arena; // With the rest, for whoever appends.
    KeyNumbers partitions;
    Buffer partition_key;
    ARRAY(OpenFile *) files; // By their partitions' numbers.
    uint64_t rows;
} DataTarget;

static bool encode(void *context, const Batch *batches, uint32_t count, Arena *scratch,
                   Arena *arena, void **piece, Error *err) {
    const DataTarget *target = context;
    RowGroups *groups = *piece = arena_alloc(arena, sizeof *groups, err);
    return groups &&
           row_group_encoder_encode(&target->encoder, batches, count, scratch, arena, groups, err);
}

static void release_file(void *file) {
    arena_release(&((OpenFile *)file)->arena);
}

static bool find_file(DataTarget *target, const Value *partition, OpenFile **out, Error *err) {
    Buffer *key = &target->partition_key;
    key->length = 0;
    for (uint32_t i = 0; i < target->request.definition->partitioning.count; i++) {
        buffer_append_char(key, (char)partition[i].is_null);
        if (!partition[i].is_null) order_key_append(partition[i].type, &partition[i].as, key);
    }
    uint32_t number;
    TRY(buffer_check(key, err));
    TRY(key_number(&target->partitions, string_make(key->data, key->length), target->arena, &number,
                   err));
    if (number == target->files.count) {
        OpenFile *file = arena_alloc(target->arena, sizeof *file, err);
        TRY(file);
        arena_init(&file->arena, target->arena->account);
        TRY(arena_defer(target->arena, release_file, file, err));
        TRY(ARRAY_PUSH(target->arena, &target->files, file, err));
    }
    *out = target->files.items[number];
    return true;
}

static bool begin_file(const DataTarget *target, const Value *partition, OpenFile *file,
                       Error *err) {
    uint32_t count = target->request.definition->partitioning.count;
    TRY(file->partition = arena_array(&file->arena, count, sizeof(Value), err));
    for (uint32_t i = 0; i < count; i++) {
        file->partition[i] = partition[i];
        TRY(value_keep(&file->partition[i], &file->arena, err));
    }
    file->last_key = buffer_new(&file->arena);
    TRY(staging_create(target->request.staging, target->folder, ".parquet", &file->arena,
                       &file->output, &file->path, err));
    return parquet_writer.begin_file(target->encoder.writer, file->output, &file->arena,
                                     &file->file, err);
}

static bool start_ending_file(OpenFile *file, Error *err) {
    return parquet_writer.end_file(file->file, err) && output_start_finish(file->output, err);
}

static bool finish_ending_file(const DataTarget *target, OpenFile *file, Error *err) {
    const DataTargetRequest *request = &target->request;
    const char *relative_path = file->path + strlen(request->place->root) + 1;
    FileSummary summary;
    DataFile *described;
    TRY(parquet_file_summary(file->file, &file->arena, &summary, err));
    TRY(output_finish(file->output, err));
    TRY(data_file_describe(request->definition, relative_path, &summary, file->partition,
                           target->arena, &described, err));
    described->is_sorted = request->definition->order.count > 0;
    arena_release(&file->arena);
    file->output = NULL;
    return ARRAY_PUSH(target->arena, request->written, described, err);
}

static bool end_file(const DataTarget *target, OpenFile *file, Error *err) {
    return start_ending_file(file, err) && finish_ending_file(target, file, err);
}

static bool append_group(DataTarget *target, const RowGroup *group, Error *err) {
    OpenFile *file;
    TRY(find_file(target, group->partition, &file, err));
    if (file->output) {
        String last_key = string_make(file->last_key.data, file->last_key.length);
        if (string_compare(&group->first_key, &last_key) < 0) TRY(end_file(target, file, err));
    }
    if (!file->output) TRY(begin_file(target, group->partition, file, err));
    TRY(parquet_writer.append(file->file, group->encoded, err));
    if (output_size(file->output) >= target->request.file_bytes) return end_file(target, file, err);

    file->last_key.length = 0;
    buffer_append(&file->last_key, string_text(&group->last_key), group->last_key.length);
    TRY(buffer_check(&file->last_key, err));
    // There may be more partitions than descriptors.
    return target->request.definition->partitioning.count == 0 || output_pause(file->output, err);
}

static bool append(void *context, const void *piece, uint64_t rows, Error *err) {
    DataTarget *target = context;
    const RowGroups *groups = piece;
    target->rows += rows;
    for (uint32_t i = 0; i < groups->count; i++)
        TRY(append_group(target, &groups->items[i], err));
    return true;
}

static bool publish(void *context, uint64_t *rows, Error *err) {
    const DataTarget *target = context;
    *rows = target->rows;
    OpenFile *const *files = target->files.items;
    for (uint32_t first = 0; first < target->files.count; first += FILES_ENDED_TOGETHER) {
        uint32_t end = MIN(first + FILES_ENDED_TOGETHER, target->files.count);
        TRY(session_check_cancelled(target->request.session, err));
        for (uint32_t i = first; i < end; i++)
            if (files[i]->output) TRY(start_ending_file(files[i], err));
        for (uint32_t i = first; i < end; i++)
            if (files[i]->output) TRY(finish_ending_file(target, files[i], err));
    }
    return true;
}

const char *data_folder(const LakePlace *place, Arena *arena, Error *err) {
    return arena_format(arena, err, "%s/%s/data", place->root, place->folder);
}

bool data_target_new(const DataTargetRequest *request, Arena *arena, RowTarget *out, Error *err) {
    DataTarget *target = arena_alloc(arena, sizeof *target, err);
    TRY(target);
    target->request = *request;
    TRY(row_group_encoder_new(request->definition, request->session, arena, &target->encoder, err));
    TRY(target->folder = data_folder(request->place, arena, err));
    TRY(target->arena = arena_child(arena, NULL, err));
    target->partition_key = buffer_new(target->arena);
    *out = (RowTarget){.context = target,
                       .size = target->encoder.size,
                       .takes_dictionaries = !target->encoder.arranges,
                       .encode = encode,
                       .append = append,
                       .publish = publish};
    return true;
}
