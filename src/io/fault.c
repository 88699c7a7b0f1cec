#include "io/fault.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum FaultKind { FAULT_NONE, FAULT_KILL, FAULT_STOP, FAULT_FULL, FAULT_FAIL } FaultKind;

static pthread_once_t configured = PTHREAD_ONCE_INIT;
static FaultKind fault_kind;
static uint64_t faulty_number;
static int trace_descriptor = -1;
static _Atomic uint64_t operation_count;

static void configure(void) {
    static const char *const prefixes[] = {[FAULT_KILL] = "kill:",
                                           [FAULT_STOP] = "stop:",
                                           [FAULT_FULL] = "full:",
                                           [FAULT_FAIL] = "fail:"};
    const char *fault = secure_getenv("TARN_IO_FAULT");
    for (FaultKind kind = FAULT_KILL; fault && kind <= FAULT_FAIL; kind++) {
        size_t length = strlen(prefixes[kind]);
        if (strncmp(fault, prefixes[kind], length) != 0) continue;
        fault_kind = kind;
        faulty_number = strtoull(fault + length, NULL, 10);
    }
    const char *trace = secure_getenv("TARN_IO_TRACE");
    if (trace) trace_descriptor = open(trace, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

static bool fail_with(int code) {
    errno = code;
    return false;
}

bool fault_allows(IoOperation operation) {
    pthread_once(&configured, configure);
    if (fault_kind == FAULT_NONE) return true;
    uint64_t number = atomic_fetch_add(&operation_count, 1) + 1;
    if (fault_kind == FAULT_FULL)
        return number < faulty_number || operation == IO_DELETE || fail_with(ENOSPC);
    if (number != faulty_number) return true;
    if (fault_kind == FAULT_FAIL) return fail_with(EIO);
    (void)raise(fault_kind == FAULT_KILL ? SIGKILL : SIGSTOP);
    return true;
}

bool fault_trace(IoOperation operation, const char *path, const char *target) {
    static const char *const names[] = {
        [IO_CREATE] = "create", [IO_WRITE] = "write",   [IO_SYNC] = "sync",
        [IO_LINK] = "link",     [IO_RENAME] = "rename", [IO_MAKE_FOLDER] = "mkdir",
        [IO_DELETE] = "delete"};
    if (trace_descriptor >= 0)
        dprintf(trace_descriptor, "%s\t%s\t%s\n", names[operation], path, target ? target : "");
    return true;
}
