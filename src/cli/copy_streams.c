#include "cli/copy_streams.h"
#include "vector/text/text_cursor.h"

#include <stdio.h>

static bool begin(CopyChannel *channel, CopyLayout layout, Error *err) {
    CopyStreams *streams = (CopyStreams *)channel;
    if (layout.direction == COPY_OUT)
        return !layout.is_binary || streams->file ||
               destination_admit_binary(streams->destination, err);
    if (streams->input->editor && layout.is_binary)
        return FAIL(err, SQLSTATE_WRONG_OBJECT_TYPE, "cannot read binary data from a terminal");
    if (streams->input->editor && !input_has_line(streams->input))
        (void)fputs("Enter the rows, and then \\. on a line of its own.\n", stderr);
    streams->is_reading = true;
    streams->reads_lines = streams->is_inline && !layout.is_binary;
    streams->has_ended = false;
    streams->unread = cursor_over("");
    return true;
}

static bool is_end_mark(TextCursor line) {
    return cursor_is_word(line, "\\.") || cursor_is_word(line, "\\.\n") ||
           cursor_is_word(line, "\\.\r\n");
}

static bool take_more(CopyStreams *streams, Error *err) {
    TextCursor *unread = &streams->unread;
    TRY(streams->reads_lines ? input_next_line(streams->input, ">> ", unread, err)
                             : input_next_bytes(streams->input, unread, err));
    if (streams->reads_lines && is_end_mark(*unread)) unread->at = unread->end;
    streams->has_ended = cursor_done(unread);
    return true;
}

static bool read_input(CopyChannel *channel, char *out, size_t bytes, uint32_t wait_ms,
                       size_t *length, bool *has_ended, Error *err) {
    CopyStreams *streams = (CopyStreams *)channel;
    *length = 0;
    bool needs_more = cursor_done(&streams->unread) && !streams->has_ended;
    if (needs_more && !input_wait(streams->input, wait_ms)) return true;
    do {
        if (cursor_done(&streams->unread) && !streams->has_ended) TRY(take_more(streams, err));
        size_t count = MIN(cursor_left(&streams->unread), bytes - *length);
        memcpy(out + *length, streams->unread.at, count);
        streams->unread.at += count;
        *length += count;
    } while (*length < bytes && !streams->has_ended && input_has_line(streams->input));
    *has_ended = *length == 0 && streams->has_ended;
    return true;
}

static bool write_output(CopyChannel *channel, CopyRuns runs, Error *err) {
    CopyStreams *streams = (CopyStreams *)channel;
    size_t bytes = runs.ends[runs.count - 1];
    if (streams->file) return output_write(streams->file, runs.data, bytes, err);
    buffer_append(&streams->destination->text, runs.data, bytes);
    return destination_flush_if_full(streams->destination, err);
}

static bool end_writing(CopyChannel *channel, Error *err) {
    CopyStreams *streams = (CopyStreams *)channel;
    return streams->file ? output_publish(streams->file, err)
                         : destination_flush(streams->destination, err);
}

CopyStreams copy_streams_new(void) {
    return (CopyStreams){.channel = {begin, read_input, write_output, end_writing}};
}
