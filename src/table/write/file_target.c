// Stores a query's rows in one file.
#include "table/write/row_target.h"

typedef struct FileTarget {
    const FileWriter *format;
    const void *writer;
    Output *output;
    void *file;
    uint64_t rows;
} FileTarget;

static bool encode(void *context, const Batch *batches, uint32_t count, Arena *scratch,
                   Arena *arena, void **piece, Error *err) {
    const FileTarget *target = context;
    return target->format->encode(target->writer, batches, count, scratch, arena, piece, err);
}

static bool append(void *context, const void *piece, uint64_t rows, Error *err) {
    FileTarget *target = context;
    target->rows += rows;
    return target->format->append(target->file, piece, err);
}

static bool publish(void *context, uint64_t *rows, Error *err) {
    const FileTarget *target = context;
    *rows = target->rows;
    return target->format->end_file(target->file, err) && output_publish(target->output, err);
}

static bool prepare(const FileWriter *format, const WriteRequest *request, Arena *arena,
                    RowTarget *out, Error *err) {
    FileTarget *target = arena_alloc(arena, sizeof *target, err);
    TRY(target);
    target->format = format;
    *out = (RowTarget){.context = target, .encode = encode, .append = append, .publish = publish};
    out->takes_dictionaries = format->takes_dictionaries;
    TRY(format->prepare(request, arena, &target->writer, &out->size, err));
    return options_check_used(request->options, "COPY");
}

bool file_target_new(const IoContext *io, const FileWriter *format, const WriteRequest *request,
                     const char *path, Arena *arena, RowTarget *out, Error *err) {
    TRY(prepare(format, request, arena, out, err));
    FileTarget *target = out->context;
    Arena *file_arena = arena_child(arena, NULL, err); // The workers use it.
    TRY(file_arena && output_create(io, path, file_arena, &target->output, err));
    return format->begin_file(target->writer, target->output, file_arena, &target->file, err);
}

bool relayed_target_new(OutputRelay relay, const FileWriter *format, const WriteRequest *request,
                        Arena *arena, RowTarget *out, Error *err) {
    TRY(prepare(format, request, arena, out, err));
    FileTarget *target = out->context;
    Arena *file_arena = arena_child(arena, NULL, err);
    TRY(file_arena && output_create_relayed(relay, file_arena, &target->output, err));
    return format->begin_file(target->writer, target->output, file_arena, &target->file, err);
}
