// Reads files of JSON: lines, an array, or values one after another (docs/files/json.md).
#pragma once

#include "table/file_reader.h"

extern const FileReader json_reader;
extern const FileReader ndjson_reader; // Takes a line that is an array for one record.

// These give each record as one json.
extern const FileReader json_objects_reader;
extern const FileReader ndjson_objects_reader;
