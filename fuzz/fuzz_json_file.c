// read_json, with the decompression and the encodings beneath it. The first byte chooses an option.
#include "rowwise.h"
#include "text/json/json_reader.h"

FUZZ_TARGET(json_file) {
    if (bytes == 0) return;
    read_as_file(&json_reader, data[0] & 1 ? "ignore_errors" : NULL, data + 1, bytes - 1, arena);
}
