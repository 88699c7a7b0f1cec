#include "engine/copy/copy_out.h"

#include "engine/copy/channel.h"
#include "engine/write/job.h"
#include "text/write/text_writer.h"

// The reader gets nothing until a piece is whole, and the piece's rows are held meanwhile.
#define MAX_PIECE_BYTES (8 * MIB)

typedef struct CopyOut {
    Job job;
    Statement *change; // May be NULL.
    CopyChannel *channel;
    const FileWriter *format;
    const void *writer;
    Arena *scratch;

    // For a format that is sent row by row.
    Buffer text;
    size_t *row_ends;

    // For one that is sent as a file would be written.
    PieceSize limit, held;
    ARRAY(Batch) batches; // In `scratch`.
    Output *output;
    void *file;
} CopyOut;

static bool send_run(void *context, const char *data, size_t bytes, Error *err) {
    CopyChannel *channel = context;
    return bytes == 0 || channel->write(channel, (CopyRuns){data, &bytes, 1}, err);
}

static bool take_batch(void *context, const Batch *batch, Error *err) {
    Job *job = context;
    return job->take(job, batch, err);
}

static bool take_all(CopyOut *copy, JobStep *end, Error *err) {
    Job *job = &copy->job;
    if (!copy->change) return job_run(job, NULL, end, err);
    return statement_drain(copy->change, take_batch, job, err) && end(job, err);
}

// ---- Row by row

static bool send_rows(Job *job, const Batch *batch, Error *err) {
    CopyOut *copy = (CopyOut *)job;
    if (batch->row_count == 0) return true;
    TextRows out = {&copy->text, copy->row_ends};
    arena_reset(copy->scratch);
    TRY(text_writer_write(copy->writer, batch, job->statement->row_count == 0, copy->scratch, out,
                          err));
    job->statement->row_count += batch->row_count;
    copy->text.length = 0;
    CopyRuns runs = {copy->text.data, copy->row_ends, batch->row_count};
    return copy->channel->write(copy->channel, runs, err);
}

static bool end_rows(Job *job, Error *err) {
    CopyOut *copy = (CopyOut *)job;
    const Buffer *closing = &((const TextWriter *)copy->writer)->closing;
    buffer_append(&copy->text, closing->data, closing->length);
    return buffer_check(&copy->text, err) &&
           send_run(copy->channel, copy->text.data, copy->text.length, err) &&
           copy->channel->end_writing(copy->channel, err);
}

// Drivers expect the binary format's header in one run with its first row, as PostgreSQL sends it.
static bool begin_rows(CopyOut *copy, Error *err) {
    Arena *arena = copy->job.statement->arena;
    const Buffer *opening = &((const TextWriter *)copy->writer)->opening;
    copy->text = buffer_new(arena);
    copy->job.take = send_rows;
    TRY(copy->row_ends = arena_buffer(arena, BATCH_MAX_ROWS, sizeof(size_t), err));
    if (copy->format == &postgres_binary_writer)
        buffer_append(&copy->text, opening->data, opening->length);
    else
        TRY(send_run(copy->channel, opening->data, opening->length, err));
    return take_all(copy, end_rows, err);
}

// ---- Piece by piece

static bool send_piece(CopyOut *copy, Error *err) {
    if (copy->batches.count == 0) return true;
    Arena *scratch = arena_child(copy->scratch, NULL, err);
    void *piece;
    TRY(scratch && copy->format->encode(copy->writer, copy->batches.items, copy->batches.count,
                                        scratch, copy->scratch, &piece, err));
    TRY(copy->format->append(copy->file, piece, err));
    arena_reset(copy->scratch);
    memset(&copy->batches, 0, sizeof copy->batches);
    copy->held = (PieceSize){0};
    return true;
}

static bool hold_rows(Job *job, const Batch *batch, Error *err) {
    CopyOut *copy = (CopyOut *)job;
    job->statement->row_count += batch->row_count;
    for (uint32_t row = 0; row < batch->row_count;) {
        uint32_t count = (uint32_t)MIN(batch->row_count - row, copy->limit.rows - copy->held.rows);
        Batch kept;
        TRY(batch_slice(batch, row, count, copy->scratch, &kept, err));
        TRY(batch_copy(&kept, copy->scratch, &kept, err));
        TRY(ARRAY_PUSH(copy->scratch, &copy->batches, kept, err));
        row += count;
        copy->held.rows += count;
        copy->held.bytes += batch_bytes(&kept);
        if (copy->held.rows == copy->limit.rows || copy->held.bytes >= copy->limit.bytes)
            TRY(send_piece(copy, err));
    }
    return true;
}

static bool end_pieces(Job *job, Error *err) {
    CopyOut *copy = (CopyOut *)job;
    return send_piece(copy, err) && copy->format->end_file(copy->file, err) &&
           output_publish(copy->output, err) && copy->channel->end_writing(copy->channel, err);
}

static bool begin_pieces(CopyOut *copy, Error *err) {
    Arena *arena = copy->job.statement->arena;
    copy->limit.bytes = MIN(copy->limit.bytes, MAX_PIECE_BYTES);
    copy->job.take = hold_rows;
    return output_create_relayed((OutputRelay){send_run, copy->channel}, arena, &copy->output,
                                 err) &&
           copy->format->begin_file(copy->writer, copy->output, arena, &copy->file, err) &&
           take_all(copy, end_pieces, err);
}

// ---- Either way

bool start_copy_out(Statement *statement, Statement *change, const FileWriter *format,
                    const WriteRequest *request, Error *err) {
    Arena *arena = statement->arena;
    CopyOut *copy = arena_alloc(arena, sizeof *copy, err);
    TRY(copy);
    *copy = (CopyOut){.job.statement = statement,
                      .change = change,
                      .channel = statement->connection->copy_channel,
                      .format = format};
    statement->job = &copy->job;
    TRY(copy->scratch = arena_child(arena, NULL, err));
    TRY(format->prepare(request, arena, &copy->writer, &copy->limit, err));
    TRY(options_check_used(request->options, "COPY"));

    bool has_rows = text_writer_is_plain(format, copy->writer);
    CopyLayout layout = {.direction = COPY_OUT,
                         .is_binary = !has_rows || format == &postgres_binary_writer,
                         .column_count = request->column_count};
    TRY(copy->channel->begin(copy->channel, layout, err));
    return has_rows ? begin_rows(copy, err) : begin_pieces(copy, err);
}
