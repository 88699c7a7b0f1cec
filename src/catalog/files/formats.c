#include "catalog/files/formats.h"

#include <strings.h>

#include "io/paths.h"
#include "ipc/ipc.h"
#include "lake/delta/delta.h"
#include "lake/iceberg/foreign/functions.h"
#include "parquet/inspect/inspect.h"
#include "parquet/parquet.h"
#include "text/csv/csv.h"
#include "text/json/json_reader.h"
#include "xlsx/xlsx.h"

static const FileFormat formats[] = {
    {{"read_parquet", "parquet_scan"}, {"parquet", "parq", "pq"}, &parquet_reader},
    {{"parquet_schema"}, {NULL}, &parquet_schema_reader},
    {{"parquet_metadata"}, {NULL}, &parquet_metadata_reader},
    {{"parquet_file_metadata"}, {NULL}, &parquet_file_metadata_reader},
    {{"parquet_kv_metadata"}, {NULL}, &parquet_kv_metadata_reader},

    {{"read_csv", "read_csv_auto"}, {"csv", "tsv", "tab", "psv", "txt"}, &csv_reader},

    {{"read_json", "read_json_auto"}, {"json", "jsonl", "ndjson"}, &json_reader},
    {{"read_ndjson", "read_ndjson_auto"}, {"json", "jsonl", "ndjson"}, &ndjson_reader},
    {{"read_json_objects", "read_json_objects_auto"},
     {"json", "jsonl", "ndjson"},
     &json_objects_reader},
    {{"read_ndjson_objects"}, {"json", "jsonl", "ndjson"}, &ndjson_objects_reader},

    {{"read_xlsx"}, {"xlsx", "xlsm"}, &xlsx_reader},

    {{"read_arrow", "read_ipc"}, {"arrow", "arrows", "feather", "ipc"}, &arrow_reader},

    {{"iceberg_scan"}, .lake_function = iceberg_scan},
    {{"iceberg_snapshots"}, .lake_function = iceberg_snapshots},
    {{"delta_scan"}, .lake_function = delta_scan},
    {{"delta_history"}, .lake_function = delta_history},
};

const FileFormat *format_default(void) {
    return &formats[0];
}

const FileFormat *format_of_function(const char *name) {
    for (const FileFormat *format = formats; format < formats + COUNT_OF(formats); format++)
        for (size_t i = 0; i < COUNT_OF(format->functions) && format->functions[i]; i++)
            if (strcmp(name, format->functions[i]) == 0) return format;
    return NULL;
}

static bool has_ending(const FileFormat *format, const char *path) {
    static const char *const compressions[] = {"gz", "gzip", "zst", "zstd"};
    size_t length = strlen(path);
    for (size_t i = 0; i < COUNT_OF(compressions); i++)
        if (path_take_ending(path, &length, compressions[i])) break;
    for (size_t i = 0; i < COUNT_OF(format->endings) && format->endings[i]; i++)
        if (path_take_ending(path, &length, format->endings[i])) return true;
    return false;
}

const FileFormat *format_of_path(const char *path) {
    for (const FileFormat *format = formats; format < formats + COUNT_OF(formats); format++)
        if (has_ending(format, path)) return format;
    return NULL;
}

bool format_reads_path(const FileFormat *format, const char *path) {
    return has_ending(format->endings[0] ? format : format_default(), path);
}
