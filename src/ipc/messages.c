#include "ipc/messages.h"

#include "base/cancel.h"

#define FEATHER_1_MAGIC "FEA1"

static bool cut_short(Error *err) {
    return ipc_damaged(err, "the file is cut short, or is not an Arrow file");
}

static bool read_within(const File *file, uint64_t offset, size_t bytes, void *out, Error *err) {
    if (offset > file_size(file) || bytes > file_size(file) - offset) return cut_short(err);
    return file_read(file, offset, bytes, out, err);
}

static bool read_root(const File *file, uint64_t offset, size_t bytes, Arena *arena, FlatTable *out,
                      Error *err) {
    if (bytes > file_size(file) - offset) return cut_short(err);
    FlatBuffer *buffer = arena_alloc(arena, sizeof *buffer, err);
    char *data = arena_bytes(arena, bytes, err);
    TRY(buffer && data && file_read(file, offset, bytes, data, err));
    *buffer = (FlatBuffer){.bytes = (const uint8_t *)data, .size = bytes};
    *out = flat_root(buffer);
    return true;
}

// ---- One message

static void read_header(IpcMetadata *out) {
    IpcMessage *message = &out->message;
    out->records = out->header;
    if (out->kind == IPC_DICTIONARY_BATCH) {
        message->is_dictionary = true;
        message->dictionary_id = flat_integer(out->header, DICTIONARY_ID, sizeof(int64_t), 0);
        message->is_delta = flat_integer(out->header, DICTIONARY_IS_DELTA, 1, false) != 0;
        out->records = flat_table(out->header, DICTIONARY_DATA);
    }
    message->rows = flat_integer(out->records, RECORDS_ROWS, sizeof(int64_t), 0);
    message->is_compressed = flat_table(out->records, RECORDS_COMPRESSION).at != 0;
}

bool ipc_read_metadata(const File *file, uint64_t offset, Arena *arena, IpcMetadata *out,
                       Error *err) {
    *out = (IpcMetadata){.message.offset = offset};
    uint32_t size;
    TRY(read_within(file, offset, sizeof size, &size, err));
    if (size == IPC_MARK) // Writers before Arrow 0.15 had none.
        TRY(read_within(file, offset += sizeof size, sizeof size, &size, err));
    if (size == 0) return true;

    FlatTable root;
    TRY(read_root(file, offset += sizeof size, size, arena, &root, err));
    IpcMessage *message = &out->message;
    message->body_offset = offset + size;
    message->body_bytes = (uint64_t)flat_integer(root, MESSAGE_BODY_BYTES, sizeof(int64_t), 0);
    out->version = flat_integer(root, MESSAGE_VERSION, sizeof(int16_t), 0);
    out->kind = flat_integer(root, MESSAGE_HEADER_KIND, 1, 0);
    out->header = flat_table(root, MESSAGE_HEADER);
    if (out->kind != IPC_SCHEMA) read_header(out);
    if (root.buffer->is_damaged || !out->header.at || out->kind == 0 || message->rows < 0)
        return ipc_damaged(err, "a message's metadata is damaged");
    if (out->version != IPC_VERSION_4 && out->version != IPC_VERSION_5)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "version %d of Arrow's metadata is not supported", (int)out->version + 1);
    if (message->rows > INT32_MAX)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "a batch has more than %d rows",
                    INT32_MAX);
    return message->body_bytes <= file_size(file) - message->body_offset || cut_short(err);
}

// ---- All of them

typedef struct Survey {
    const File *file;
    const atomic_bool *cancelled;
    Arena *arena, *scratch;
    IpcContents *contents;
    Error *err;
} Survey;

static bool next_metadata(const Survey *survey, uint64_t offset, IpcMetadata *out) {
    TRY(cancel_check(survey->cancelled, survey->err));
    arena_reset(survey->scratch);
    return ipc_read_metadata(survey->file, offset, survey->scratch, out, survey->err);
}

static bool add_message(const Survey *survey, const IpcMetadata *metadata) {
    if (metadata->kind != IPC_RECORD_BATCH && metadata->kind != IPC_DICTIONARY_BATCH)
        return ipc_damaged(survey->err, "a message is neither a record batch nor a dictionary");
    return ARRAY_PUSH(survey->arena, &survey->contents->messages, metadata->message, survey->err);
}

static bool survey_stream(const Survey *survey) {
    IpcMetadata metadata;
    TRY(next_metadata(survey, 0, &metadata));
    if (metadata.kind != IPC_SCHEMA)
        return ipc_damaged(survey->err, "the stream does not begin with a schema");
    TRY(ipc_schema_read(metadata.header, survey->arena, &survey->contents->schema, survey->err));
    for (;;) {
        uint64_t offset = metadata.message.body_offset + metadata.message.body_bytes;
        if (offset == file_size(survey->file)) return true;
        TRY(next_metadata(survey, offset, &metadata));
        if (metadata.kind == 0) return true;
        TRY(add_message(survey, &metadata));
    }
}

static bool survey_blocks(const Survey *survey, FlatTable footer, unsigned field) {
    FlatVector blocks = flat_vector(footer, field, sizeof(IpcBlock));
    if (footer.buffer->is_damaged) return ipc_damaged(survey->err, "the footer is damaged");
    for (size_t i = 0; i < blocks.count; i++) {
        IpcMetadata metadata;
        int64_t offset = flat_word(blocks, i * sizeof(IpcBlock) / sizeof(int64_t));
        TRY(next_metadata(survey, (uint64_t)offset, &metadata) && add_message(survey, &metadata));
        if (metadata.message.is_dictionary != (field == FOOTER_DICTIONARIES))
            return ipc_damaged(survey->err, "the footer is damaged");
    }
    return true;
}

// In a file, all dictionaries hold for all batches, wherever they lie.
static bool survey_file(const Survey *survey, Arena *footer_arena) {
    char ending[sizeof(uint32_t) + IPC_MAGIC_BYTES];
    uint64_t footer_end = file_size(survey->file) - sizeof ending;
    TRY(read_within(survey->file, footer_end, sizeof ending, ending, survey->err));
    uint32_t size = load_u32(ending);
    if (memcmp(ending + sizeof size, IPC_MAGIC, IPC_MAGIC_BYTES) != 0 || size > footer_end)
        return cut_short(survey->err);
    FlatTable footer;
    TRY(read_root(survey->file, footer_end - size, size, footer_arena, &footer, survey->err));
    TRY(ipc_schema_read(flat_table(footer, FOOTER_SCHEMA), survey->arena, &survey->contents->schema,
                        survey->err));
    return survey_blocks(survey, footer, FOOTER_DICTIONARIES) &&
           survey_blocks(survey, footer, FOOTER_BATCHES);
}

bool ipc_read_contents(const File *file, const atomic_bool *cancelled, Arena *arena, Arena *scratch,
                       IpcContents *out, Error *err) {
    *out = (IpcContents){0};
    Survey survey = {file, cancelled, arena, arena_child(scratch, NULL, err), out, err};
    char magic[IPC_MAGIC_BYTES];
    TRY(survey.scratch && read_within(file, 0, sizeof magic, magic, err));
    if (memcmp(magic, FEATHER_1_MAGIC, strlen(FEATHER_1_MAGIC)) == 0)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "version 1 of Feather is not supported");
    return memcmp(magic, IPC_MAGIC, sizeof magic) == 0 ? survey_file(&survey, scratch)
                                                       : survey_stream(&survey);
}
