// Lets tests fail or watch the operations by which tables change the file system.
//
//     TARN_IO_FAULT=kill:N   the process dies just before its Nth operation
//     TARN_IO_FAULT=stop:N   it stops there until it gets SIGCONT
//     TARN_IO_FAULT=full:N   from there on, whatever needs space fails with ENOSPC
//     TARN_IO_FAULT=fail:N   that one operation fails with EIO
//     TARN_IO_TRACE=FILE     each operation that succeeds adds a line to FILE
//
// Threads: any.
#pragma once

#include "base/base.h"

typedef enum IoOperation {
    IO_CREATE,
    IO_WRITE,
    IO_SYNC,
    IO_LINK,
    IO_RENAME,
    IO_MAKE_FOLDER,
    IO_DELETE,
} IoOperation;

// Comes before the operation. If it is to fail, sets errno and returns false.
MUST_USE bool fault_allows(IoOperation operation);

// Comes after it has succeeded, and returns true. `target` is for a link or a rename, or NULL.
bool fault_trace(IoOperation operation, const char *path, const char *target);
