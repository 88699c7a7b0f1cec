// A local file is written without a name (O_TMPFILE), so even a killed process leaves nothing. On
// a file system that cannot do that, it has a hidden name until it is published.
#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/c_string.h"
#include "io/fault.h"
#include "io/paths.h"
#include "io/remote/upload.h"
#include "io/system.h"

#define GATHER_BYTES (64 * KIB)
#define WRITEBACK_BYTES (8 * MIB)
#define HIDDEN_PREFIX ".tarn-"
enum { NEW_FILE_MODE = 0666, PRIVATE_FILE_MODE = 0600, PERMISSION_BITS = 0777 };

typedef enum OutputKind { OUTPUT_UNNAMED, OUTPUT_HIDDEN, OUTPUT_STREAM, OUTPUT_STAGED } OutputKind;

struct Output {
    OutputKind kind;
    const char *label, *path, *folder;
    const char *hidden_path;
    bool hidden_path_exists;
    int descriptor;    // -1 if it is closed.
    OutputRelay relay; // Of a stream that has no descriptor.
    Upload *upload;    // Of an object, which needs none of the rest.
    bool finishes_upload;
    uint64_t written_bytes, writeback_bytes;
    Arena gather_arena;
    char *gathered; // NULL until it is needed.
    size_t gathered_bytes;
};

void output_sync_folder(const char *folder) {
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return;
    (void)fsync(descriptor);
    close(descriptor);
}

// ---- Creating

static void drop(void *context) {
    Output *output = context;
    if (output->descriptor >= 0) close(output->descriptor);
    if (output->hidden_path_exists) unlink(output->hidden_path);
    arena_release(&output->gather_arena);
}

static bool new_output(const char *label, Arena *arena, Output **out, Error *err) {
    Output *output = *out = arena_alloc(arena, sizeof *output, err);
    TRY(output);
    output->label = label;
    output->descriptor = -1;
    arena_init(&output->gather_arena, arena->account);
    return arena_defer(arena, drop, output, err);
}

static bool check_open(const Output *output, Error *err) {
    return output->descriptor >= 0 || io_fail("create file", output->label, err);
}

// An unnamed file gets its name through /proc.
typedef struct DescriptorPath {
    char text[32];
} DescriptorPath;

static DescriptorPath descriptor_path(int descriptor) {
    DescriptorPath path;
    (void)snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

static bool open_temporary(Output *output, mode_t mode, Arena *arena, Error *err) {
    TRY(path_resolve(output->label, arena, &output->path, err));
    errno = ELOOP;
    if (!output->path) return io_fail("create file", output->label, err);
    const char *hidden_name = path_unique_name(HIDDEN_PREFIX, arena, err);
    TRY(hidden_name && (output->folder = path_parent(output->path, arena, err)));
    TRY(output->hidden_path = path_join(output->folder, hidden_name, arena, err));

    output->descriptor = open(output->folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
    if (output->descriptor >= 0) {
        if (access(descriptor_path(output->descriptor).text, F_OK) == 0) return true;
        close(output->descriptor);
    }
    output->kind = OUTPUT_HIDDEN;
    output->descriptor = open(output->hidden_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    output->hidden_path_exists = output->descriptor >= 0;
    return check_open(output, err);
}

static bool open_stream(Output *output, Error *err) {
    output->kind = OUTPUT_STREAM;
    // Opening it anew would start again at the top of a file that the shell has redirected it to.
    if (strcmp(output->label, "/dev/stdout") == 0)
        output->descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else
        output->descriptor = open(output->label, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    return check_open(output, err);
}

bool output_create_for_upload(Upload *upload, Arena *arena, Output **out, Error *err) {
    TRY(new_output(NULL, arena, out, err));
    (*out)->upload = upload;
    return true;
}

static bool create_object(const IoContext *io, const char *url, Arena *arena, Output **out,
                          Error *err) {
    Upload *upload;
    TRY(upload_new(io, url, arena, &upload, err) &&
        output_create_for_upload(upload, arena, out, err));
    (*out)->finishes_upload = true;
    return true;
}

bool output_create(const IoContext *io, const char *path, Arena *arena, Output **out, Error *err) {
    if (path_is_url(path)) return create_object(io, path, arena, out, err);
    TRY(new_output(path, arena, out, err));
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists && errno != ENOENT) return io_fail("create file", path, err);
    if (!*path || path[strlen(path) - 1] == '/' || (exists && S_ISDIR(old.st_mode)))
        return FAIL(err, SQLSTATE_WRONG_OBJECT_TYPE, "cannot write \"%s\": it is a folder", path);
    if (!exists) return open_temporary(*out, NEW_FILE_MODE, arena, err);

    bool names_descriptor = strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/stderr") == 0;
    if (names_descriptor || !S_ISREG(old.st_mode)) return open_stream(*out, err);
    if (access(path, W_OK) != 0) return io_fail("replace file", path, err);
    TRY(open_temporary(*out, old.st_mode & PERMISSION_BITS, arena, err));
    // Whoever could read the old file can read the new one, as far as this process may arrange it.
    if (fchown((*out)->descriptor, old.st_uid, old.st_gid) != 0 &&
        fchown((*out)->descriptor, (uid_t)-1, old.st_gid) != 0)
        old.st_mode &= ~(mode_t)S_IRWXG;
    (void)fchmod((*out)->descriptor, old.st_mode & PERMISSION_BITS);
    return true;
}

bool output_create_private(const char *path, Arena *arena, Output **out, Error *err) {
    if (path_is_url(path))
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "cannot keep secrets in \"%s\": it is not a local file", path);
    return new_output(path, arena, out, err) && open_temporary(*out, PRIVATE_FILE_MODE, arena, err);
}

bool output_is_hidden(const char *path) {
    return text_starts_with(path_last_name(path), HIDDEN_PREFIX);
}

bool output_create_staged(const IoContext *io, const char *path, const char *label, Arena *arena,
                          Output **out, Error *err) {
    if (path_is_url(path)) return create_object(io, path, arena, out, err);
    TRY(new_output(label, arena, out, err));
    Output *output = *out;
    output->kind = OUTPUT_STAGED;
    output->path = path;
    if (fault_allows(IO_CREATE))
        output->descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
    return check_open(output, err) && fault_trace(IO_CREATE, path, NULL);
}

bool output_create_relayed(OutputRelay relay, Arena *arena, Output **out, Error *err) {
    TRY(new_output("stdout", arena, out, err));
    (*out)->kind = OUTPUT_STREAM;
    (*out)->relay = relay;
    return true;
}

// ---- Writing

static bool write_through(Output *output, const char *data, size_t bytes, Error *err) {
    if (bytes == 0) return true;
    if (output->relay.write) {
        output->written_bytes += bytes;
        return output->relay.write(output->relay.context, data, bytes, err);
    }
    if (output->descriptor < 0)
        output->descriptor = open(output->path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
    TRY(check_open(output, err));
    if (!fault_allows(IO_WRITE)) return io_fail("write file", output->label, err);
    for (size_t done = 0; done < bytes;) {
        ssize_t count = write(output->descriptor, data + done, bytes - done);
        if (count < 0 && errno != EINTR) return io_fail("write file", output->label, err);
        if (count > 0) done += (size_t)count;
    }
    output->written_bytes += bytes;
    fault_trace(IO_WRITE, output->label, NULL);

    // The disk works while the query does, which leaves little for the final sync.
    uint64_t dirty_bytes = output->written_bytes - output->writeback_bytes;
    if (dirty_bytes < WRITEBACK_BYTES) return true;
    (void)sync_file_range(output->descriptor, (off_t)output->writeback_bytes, (off_t)dirty_bytes,
                          SYNC_FILE_RANGE_WRITE);
    output->writeback_bytes = output->written_bytes;
    return true;
}

static bool flush(Output *output, Error *err) {
    size_t bytes = output->gathered_bytes;
    output->gathered_bytes = 0;
    return write_through(output, output->gathered, bytes, err);
}

bool output_write(Output *output, const void *data, size_t bytes, Error *err) {
    if (bytes == 0) return true;
    if (output->upload) {
        output->written_bytes += bytes;
        return upload_write(output->upload, data, bytes, err);
    }
    if (bytes > GATHER_BYTES - output->gathered_bytes) TRY(flush(output, err));
    if (bytes > GATHER_BYTES) return write_through(output, data, bytes, err);
    if (!output->gathered)
        TRY(output->gathered = arena_bytes(&output->gather_arena, GATHER_BYTES, err));
    memcpy(output->gathered + output->gathered_bytes, data, bytes);
    output->gathered_bytes += bytes;
    return true;
}

uint64_t output_size(const Output *output) {
    return output->written_bytes + output->gathered_bytes;
}

bool output_pause(Output *output, Error *err) {
    if (output->upload) return upload_pause(output->upload, err);
    assert(output->kind == OUTPUT_STAGED);
    TRY(flush(output, err));
    arena_release(&output->gather_arena);
    output->gathered = NULL;
    int descriptor = output->descriptor;
    output->descriptor = -1;
    return descriptor < 0 || close(descriptor) == 0 || io_fail("write file", output->label, err);
}

bool output_start_finish(Output *output, Error *err) {
    return output->finishes_upload ? upload_close(output->upload, err) : output_pause(output, err);
}

bool output_finish(Output *output, Error *err) {
    return output->finishes_upload ? upload_finish(output->upload, err) : output_pause(output, err);
}

// ---- Publishing

static bool link_as(const Output *output, const char *path) {
    return linkat(AT_FDCWD, descriptor_path(output->descriptor).text, AT_FDCWD, path,
                  AT_SYMLINK_FOLLOW) == 0;
}

// A link cannot take another file's place, so that goes by way of the hidden name.
static bool give_name(Output *output) {
    if (output->kind == OUTPUT_UNNAMED) {
        if (link_as(output, output->path)) return true;
        TRY(errno == EEXIST && link_as(output, output->hidden_path));
        output->hidden_path_exists = true;
    }
    TRY(rename(output->hidden_path, output->path) == 0);
    output->hidden_path_exists = false;
    return true;
}

bool output_publish(Output *output, Error *err) {
    if (output->upload) return upload_finish(output->upload, err);
    assert(output->kind != OUTPUT_STAGED);
    TRY(flush(output, err));
    if (output->kind == OUTPUT_STREAM) return true;
    if (fsync(output->descriptor) != 0) return io_fail("write file", output->label, err);
    if (!give_name(output)) return io_fail("create file", output->label, err);
    output_sync_folder(output->folder);
    return true;
}
