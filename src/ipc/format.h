// The numbers of Arrow's IPC format, from its Schema.fbs, Message.fbs and File.fbs.
//
//     stream    messages, the first of them a schema; then a mark and a size of 0, or just the end
//     message   a mark; the size of the metadata; the metadata; the body
//     file      the magic, padded to 8 bytes; a stream; the footer; its size; the magic
#pragma once

#include "base/error.h"

#define IPC_MAGIC "ARROW1"
#define IPC_MARK UINT32_MAX

enum { IPC_MAGIC_BYTES = 6, IPC_ALIGNMENT = 8 };
enum { IPC_VERSION_4 = 3, IPC_VERSION_5 = 4 };
enum { IPC_NOT_COMPRESSED = -1 }; // In place of a compressed buffer's size.

typedef enum IpcHeader { IPC_SCHEMA = 1, IPC_DICTIONARY_BATCH, IPC_RECORD_BATCH } IpcHeader;
typedef enum IpcCodec { IPC_LZ4, IPC_ZSTD, IPC_NO_CODEC } IpcCodec;

// Each table's fields.
enum { MESSAGE_VERSION, MESSAGE_HEADER_KIND, MESSAGE_HEADER, MESSAGE_BODY_BYTES };
enum { FOOTER_VERSION, FOOTER_SCHEMA, FOOTER_DICTIONARIES, FOOTER_BATCHES };
enum { SCHEMA_ENDIANNESS, SCHEMA_FIELDS };
enum {
    COLUMN_NAME,
    COLUMN_NULLABLE,
    COLUMN_KIND,
    COLUMN_TYPE,
    COLUMN_DICTIONARY,
    COLUMN_CHILDREN,
    COLUMN_METADATA
};
enum { PAIR_KEY, PAIR_VALUE };
enum { ENCODING_ID, ENCODING_CODE_TYPE };
enum { DICTIONARY_ID, DICTIONARY_DATA, DICTIONARY_IS_DELTA };
enum { RECORDS_ROWS, RECORDS_NODES, RECORDS_BUFFERS, RECORDS_COMPRESSION, RECORDS_VIEW_BUFFERS };
enum { COMPRESSION_CODEC, COMPRESSION_METHOD };

typedef struct IpcNode {
    int64_t length, null_count;
} IpcNode;

// Within a message's body.
typedef struct IpcRange {
    int64_t offset, bytes;
} IpcRange;

// Where a file's footer says that a message lies.
typedef struct IpcBlock {
    int64_t offset;
    int64_t metadata_bytes; // With the mark and the size. Its upper half is padding.
    int64_t body_bytes;
} IpcBlock;

static inline bool ipc_damaged(Error *err, const char *what) {
    return FAIL(err, SQLSTATE_DATA_CORRUPTED, "%s", what);
}
