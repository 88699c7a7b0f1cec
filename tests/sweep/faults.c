#include "faults.h"

#include <dirent.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/hash.h"

typedef enum Call {
    CALL_ALLOCATE,
    CALL_READ,
    CALL_WRITE,
    CALL_RENAME,
    CALL_REMOVE,
    CALL_CHECK
} Call;

// The innermost frames are those of must_fail and of the wrapper, and one more under ASan.
#ifdef __SANITIZE_ADDRESS__
enum { OWN_FRAMES = 3 };
#else
enum { OWN_FRAMES = 2 };
#endif
enum { MAX_CALLS = 1 << 20, MAX_FRAMES = OWN_FRAMES + MAX_SITE_DEPTH };

static struct {
    atomic_bool is_armed;
    FaultKind kind;
    uint64_t number;
    uint32_t survey_depth;
    atomic_bool *cancelled;

    _Atomic uint64_t call_count;
    uint64_t sites[MAX_CALLS];
    bool hit_removal;
    void *stack[MAX_FRAMES];
    int frame_count;
} fault;

static _Thread_local bool thread_is_exempt;

const char *fault_name(FaultKind kind) {
    static const char *const names[] = {"memory", "memory-lasting", "file", "disk-full", "cancel"};
    return names[kind];
}

bool fault_explains(FaultKind kind, const Error *err) {
    switch (kind) {
    case FAULT_FILE_ONCE: return error_is(err, SQLSTATE_IO_ERROR);
    case FAULT_DISK_FULL: return error_is(err, SQLSTATE_DISK_FULL);
    case FAULT_CANCEL: return error_is(err, SQLSTATE_QUERY_CANCELED);
    default: return error_is(err, SQLSTATE_OUT_OF_MEMORY);
    }
}

void fault_arm(FaultKind kind, uint64_t number, atomic_bool *cancelled) {
    fault.kind = kind;
    fault.number = number;
    fault.survey_depth = 0;
    fault.cancelled = cancelled;
    fault.call_count = 0;
    fault.hit_removal = false;
    fault.frame_count = 0;
    fault.is_armed = true;
}

void fault_arm_survey(FaultKind kind, uint32_t depth) {
    fault_arm(kind, UINT64_MAX, NULL);
    fault.survey_depth = depth;
}

FaultReport fault_disarm(void) {
    fault.is_armed = false;
    return (FaultReport){.call_count = MIN(fault.call_count, MAX_CALLS),
                         .sites = fault.sites,
                         .has_fired = fault.call_count >= fault.number,
                         .hit_removal = fault.hit_removal};
}

void fault_set_exempt(bool is_exempt) {
    thread_is_exempt = is_exempt;
}

void fault_print_stack(void) {
    if (fault.frame_count <= OWN_FRAMES) return;
    backtrace_symbols_fd(fault.stack + OWN_FRAMES, fault.frame_count - OWN_FRAMES, STDERR_FILENO);
}

static bool concerns(FaultKind kind, Call call) {
    switch (kind) {
    case FAULT_FILE_ONCE: return call != CALL_ALLOCATE && call != CALL_CHECK;
    case FAULT_DISK_FULL: return call == CALL_WRITE || call == CALL_RENAME;
    case FAULT_CANCEL: return call == CALL_CHECK;
    default: return call == CALL_ALLOCATE;
    }
}

// Counts the call. If it is to fail, sets errno.
static NO_INLINE bool must_fail(Call call) {
    if (!fault.is_armed || thread_is_exempt || !concerns(fault.kind, call)) return false;
    uint64_t number = ++fault.call_count;
    if (fault.survey_depth > 0 && number <= MAX_CALLS) {
        void *frames[MAX_FRAMES];
        int count = backtrace(frames, OWN_FRAMES + (int)fault.survey_depth);
        fault.sites[number - 1] = hash_bytes(frames, (size_t)count * sizeof *frames, fault.kind);
    }
    // On a full disk, a rename can still take back an earlier one, whose old entry is free.
    bool is_lasting = fault.kind == FAULT_MEMORY_LASTING ||
                      (fault.kind == FAULT_DISK_FULL && call != CALL_RENAME);
    if (is_lasting ? number < fault.number : number != fault.number) return false;
    if (number == fault.number) {
        fault.frame_count = backtrace(fault.stack, MAX_FRAMES);
        fault.hit_removal = call == CALL_REMOVE;
    }
    errno = call == CALL_ALLOCATE ? ENOMEM : fault.kind == FAULT_DISK_FULL ? ENOSPC : EIO;
    return true;
}

// Declares real_NAME and begins wrapped_NAME. CMakeLists.txt finds the lines that start with WRAP.
#define WRAP(name, Result, parameters)                                                             \
    Result real_##name parameters __asm__("__real_" #name);                                        \
    Result wrapped_##name parameters __asm__("__wrap_" #name);                                     \
    Result wrapped_##name parameters

// ---- Memory

static NO_INLINE void *refuse(Error *err) {
    error_set(err, 0, SQLSTATE_OUT_OF_MEMORY, "out of memory: the sweep has refused it");
    return NULL;
}

#define WRAP_TAKER(name, parameters, arguments)                                                    \
    WRAP(name, void *, parameters) {                                                               \
        return must_fail(CALL_ALLOCATE) ? refuse(err) : real_##name arguments;                     \
    }

// clang-format off
WRAP_TAKER(pool_take, (Pool *pool, size_t bytes, Error *err), (pool, bytes, err))
WRAP_TAKER(pool_take_lasting, (Pool *pool, size_t bytes, Error *err), (pool, bytes, err))
WRAP_TAKER(arena_alloc, (Arena *arena, size_t bytes, Error *err), (arena, bytes, err))
WRAP_TAKER(arena_bytes, (Arena *arena, size_t bytes, Error *err), (arena, bytes, err))
WRAP_TAKER(arena_child, (Arena *arena, Account *account, Error *err), (arena, account, err))
WRAP_TAKER(arena_array, (Arena *arena, size_t count, size_t bytes, Error *err),
           (arena, count, bytes, err))
WRAP_TAKER(arena_buffer, (Arena *arena, size_t count, size_t bytes, Error *err),
           (arena, count, bytes, err))
WRAP_TAKER(arena_copy, (Arena *arena, const void *source, size_t bytes, Error *err),
           (arena, source, bytes, err))
WRAP_TAKER(arena_text, (Arena *arena, const char *text, size_t length, Error *err),
           (arena, text, length, err))
// clang-format on

WRAP(arena_defer, bool, (Arena * arena, void (*cleanup)(void *), void *context, Error *err)) {
    if (!must_fail(CALL_ALLOCATE)) return real_arena_defer(arena, cleanup, context, err);
    cleanup(context);
    return refuse(err) != NULL;
}

WRAP(arena_keep_text, bool, (Arena * arena, const char **text, Error *err)) {
    if (!*text || !must_fail(CALL_ALLOCATE)) return real_arena_keep_text(arena, text, err);
    *text = refuse(err);
    return false;
}

PRINTF_LIKE(3, 4)
char *wrapped_arena_format(Arena *arena, Error *err, const char *format,
                           ...) __asm__("__wrap_arena_format");

WRAP(arena_format, char *, (Arena * arena, Error *err, const char *format, ...)) {
    if (must_fail(CALL_ALLOCATE)) return refuse(err);
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) return refuse(err);
    char *kept = real_arena_text(arena, text, (size_t)length, err);
    free(text);
    return kept;
}

WRAP(malloc, void *, (size_t bytes)) {
    return must_fail(CALL_ALLOCATE) ? NULL : real_malloc(bytes);
}

WRAP(calloc, void *, (size_t count, size_t bytes)) {
    return must_fail(CALL_ALLOCATE) ? NULL : real_calloc(count, bytes);
}

// Returning memory to the system after each failure would take most of a sweep's time.
WRAP(pool_trim, void, (Pool * pool, size_t resident_bytes)) {
    UNUSED(pool);
    UNUSED(resident_bytes);
}

static size_t bytes_left_in_pool;

WRAP(pool_destroy, void, (Pool * pool)) {
    bytes_left_in_pool = pool_stats(pool).used_bytes;
    if (bytes_left_in_pool == 0) real_pool_destroy(pool);
}

size_t fault_bytes_left_in_pool(void) {
    return bytes_left_in_pool;
}

// ---- Files

#define WRAP_IO(name, call, Result, parameters, arguments)                                         \
    WRAP(name, Result, parameters) {                                                               \
        return must_fail(call) ? -1 : real_##name arguments;                                       \
    }

// clang-format off
WRAP_IO(stat, CALL_READ, int, (const char *path, struct stat *out), (path, out))
WRAP_IO(lstat, CALL_READ, int, (const char *path, struct stat *out), (path, out))
WRAP_IO(fstat, CALL_READ, int, (int file, struct stat *out), (file, out))
WRAP_IO(read, CALL_READ, ssize_t, (int file, void *out, size_t bytes), (file, out, bytes))
WRAP_IO(pread, CALL_READ, ssize_t, (int file, void *out, size_t bytes, off_t offset),
        (file, out, bytes, offset))
WRAP_IO(write, CALL_WRITE, ssize_t, (int file, const void *data, size_t bytes), (file, data, bytes))
WRAP_IO(pwrite, CALL_WRITE, ssize_t, (int file, const void *data, size_t bytes, off_t offset),
        (file, data, bytes, offset))
WRAP_IO(ftruncate, CALL_WRITE, int, (int file, off_t bytes), (file, bytes))
WRAP_IO(mkdir, CALL_WRITE, int, (const char *path, mode_t mode), (path, mode))
WRAP_IO(link, CALL_WRITE, int, (const char *path, const char *target), (path, target))
WRAP_IO(linkat, CALL_WRITE, int, (int at, const char *path, int to, const char *target, int flags),
        (at, path, to, target, flags))
WRAP_IO(rename, CALL_RENAME, int, (const char *path, const char *target), (path, target))
WRAP_IO(renameat2, CALL_RENAME, int,
        (int at, const char *path, int to, const char *target, unsigned flags),
        (at, path, to, target, flags))
WRAP_IO(unlink, CALL_REMOVE, int, (const char *path), (path))
WRAP_IO(rmdir, CALL_REMOVE, int, (const char *path), (path))
WRAP_IO(remove, CALL_REMOVE, int, (const char *path), (path))
// clang-format on

WRAP(open, int, (const char *path, int flags, ...)) {
    bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = creates ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return must_fail(creates ? CALL_WRITE : CALL_READ) ? -1 : real_open(path, flags, mode);
}

WRAP(opendir, DIR *, (const char *path)) {
    return must_fail(CALL_READ) ? NULL : real_opendir(path);
}

WRAP(readdir, struct dirent *, (DIR * stream)) {
    return must_fail(CALL_READ) ? NULL : real_readdir(stream);
}

// Nothing here outlives the process, so a sync only has to be able to fail.
WRAP(fsync, int, (int file)) {
    UNUSED(file);
    return must_fail(CALL_WRITE) ? -1 : 0;
}

WRAP(syncfs, int, (int file)) {
    UNUSED(file);
    return must_fail(CALL_WRITE) ? -1 : 0;
}

// ---- Cancellation

WRAP(cancel_is_requested, bool, (const atomic_bool *cancelled)) {
    if (must_fail(CALL_CHECK)) *fault.cancelled = true;
    return real_cancel_is_requested(cancelled);
}
