// Arrow's IPC format: files, which are also Feather files, and streams.
#pragma once

#include "table/file_reader.h"
#include "table/write/file_writer.h"

// It tells a file from a stream by the first bytes.
extern const FileReader arrow_reader;

extern const FileWriter arrow_file_writer, arrow_stream_writer;
