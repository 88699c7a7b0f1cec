// The other end of COPY FROM STDIN and COPY TO STDOUT: the shell's own input and output, or the
// file of a \copy.
// Threads: one.
#pragma once

#include "cli/input/input.h"
#include "cli/output/destination.h"
#include "engine/copy/channel.h"
#include "io/output.h"

typedef struct CopyStreams {
    CopyChannel channel;

    // The shell sets these before a statement.
    Input *input;
    bool is_inline; // The input has statements too, so text in it ends at a line of \. alone.
    Destination *destination;
    Output *file; // If set, it takes the destination's place.

    bool is_reading, reads_lines, has_ended;
    TextCursor unread;
} CopyStreams;

CopyStreams copy_streams_new(void);
