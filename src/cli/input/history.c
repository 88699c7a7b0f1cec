#include "cli/input/history.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sql/redact.h"

enum { MAX_ENTRIES = 2000 };
#define MAX_ENTRY_BYTES (64 * KIB)

static History *new_entries(void) {
    History *entries = history_init();
    HistEvent event;
    if (!entries) return NULL;
    history(entries, &event, H_SETSIZE, MAX_ENTRIES);
    history(entries, &event, H_SETUNIQUE, 1);
    return entries;
}

static void free_entries(void *entries) {
    history_end(entries);
}

// Gives -1 unless the file is an ordinary one that is empty or holds a history.
static int lock_and_load(const char *path, int flags, History *entries) {
    int descriptor = open(path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, S_IRUSR | S_IWUSR);
    if (descriptor < 0) return -1;
    struct stat status;
    HistEvent event;
    if (flock(descriptor, LOCK_EX) == 0 && fstat(descriptor, &status) == 0 &&
        S_ISREG(status.st_mode) &&
        (status.st_size == 0 || history(entries, &event, H_LOAD, path) >= 0))
        return descriptor;
    close(descriptor);
    return -1;
}

bool shell_history_open(Arena *arena, ShellHistory *out, Error *err) {
    *out = (ShellHistory){new_entries(), getenv("TARN_HISTORY")};
    if (!out->entries) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "out of memory for the history");
    TRY(arena_defer(arena, free_entries, out->entries, err));
    const char *home = getenv("HOME");
    if (!out->path && home) TRY(out->path = arena_format(arena, err, "%s/.tarn_history", home));
    int descriptor = out->path ? lock_and_load(out->path, O_RDONLY, out->entries) : -1;
    if (descriptor >= 0) close(descriptor);
    return true;
}

// The file is read afresh, so that what other shells have added stays.
static void add_to_file(const char *path, const char *entry) {
    History *entries = new_entries();
    if (!entries) return;
    int descriptor = lock_and_load(path, O_RDWR | O_CREAT, entries);
    HistEvent event;
    if (descriptor >= 0) {
        if (fchmod(descriptor, S_IRUSR | S_IWUSR) == 0 &&
            history(entries, &event, H_ENTER, entry) > 0)
            history(entries, &event, H_SAVE, path);
        close(descriptor);
    }
    history_end(entries);
}

void shell_history_add(const ShellHistory *past, const char *entry) {
    size_t length = strlen(entry);
    if (length == 0 || sql_public_length(entry, length) < length) return;
    HistEvent event;
    history(past->entries, &event, H_ENTER, entry);
    if (past->path && length <= MAX_ENTRY_BYTES) add_to_file(past->path, entry);
}
