// The process's standard input and output as the other end of COPY.
#pragma once

#include "cli/printer.h"
#include "engine/copy/channel.h"

typedef struct StandardStreams {
    CopyChannel channel;
    Printer *printer; // Output goes through it, and so keeps its place among the results.
} StandardStreams;

StandardStreams standard_streams_new(Printer *printer);
