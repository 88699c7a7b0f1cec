#include "lake/delta/log.h"

#include <inttypes.h>

#include "base/c_string.h"
#include "base/stable_sort.h"
#include "io/paths.h"
#include "lake/delta/delta.h"
#include "lake/delta/remote_log.h"
#include "parquet/bytes.h"
#include "vector/uuid.h"

enum { VERSION_DIGITS = 20, PART_DIGITS = 10 };

bool delta_log_new(const LakeAccess *access, const char *root, const char *name, Arena *arena,
                   DeltaLog *out, Error *err) {
    *out = (DeltaLog){.access = access, .root = root, .name = name, .arena = arena};
    const char *folder = path_join(root, "_delta_log", arena, err);
    return folder && lake_admit(access, folder, arena, &out->folder, err);
}

// ---- Names

// Takes a number of exactly that many digits, and the dot after it.
static bool take_padded(TextCursor *name, size_t digits, int64_t most, int64_t *out) {
    Int128 number;
    TRY(cursor_take_number(name, &number) == digits && number <= most && cursor_accept(name, '.'));
    *out = (int64_t)number;
    return true;
}

// What follows "checkpoint." in the name of a classic, a UUID-named or a multi-part one.
static bool read_checkpoint_ending(TextCursor ending, LogFile *file) {
    file->part = file->part_count = 1;
    if (strcmp(ending.at, "parquet") == 0) return true;
    if (strcspn(ending.at, ".") == UUID_TEXT_BYTES) {
        const char *format = ending.at + UUID_TEXT_BYTES;
        return strcmp(format, ".json") == 0 || strcmp(format, ".parquet") == 0;
    }
    int64_t part, part_count;
    TRY(take_padded(&ending, PART_DIGITS, INT32_MAX, &part));
    TRY(take_padded(&ending, PART_DIGITS, INT32_MAX, &part_count));
    file->part = (uint32_t)part;
    file->part_count = (uint32_t)part_count;
    return part >= 1 && part <= part_count && strcmp(ending.at, "parquet") == 0;
}

// Checksums, compactions and what writers leave behind are passed over.
static bool add_file(DeltaLog *log, LogFile file, Error *err) {
    TextCursor rest = cursor_over(file.name);
    if (!take_padded(&rest, VERSION_DIGITS, DELTA_MAX_VERSION, &file.version)) return true;
    if (strcmp(rest.at, "json") == 0) return ARRAY_PUSH(log->arena, &log->commits, file, err);
    if (!text_take_prefix(&rest.at, "checkpoint.")) return true;
    return !read_checkpoint_ending(rest, &file) ||
           ARRAY_PUSH(log->arena, &log->checkpoints, file, err);
}

// ---- Listing

static int compare_files(const void *left, const void *right) {
    const LogFile *a = left, *b = right;
    if (a->version != b->version) return a->version < b->version ? -1 : 1;
    if (a->part_count != b->part_count) return a->part_count < b->part_count ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void keep_complete_checkpoints(LogFiles *files) {
    stable_sort(files->items, files->count, sizeof(LogFile), compare_files);
    uint32_t kept = 0;
    for (uint32_t first = 0; first < files->count;) {
        const LogFile *start = &files->items[first];
        uint32_t count = start->part_count;
        bool is_complete = count <= files->count - first && start->part == 1 &&
                           start[count - 1].version == start->version &&
                           start[count - 1].part_count == count;
        if (is_complete) {
            memmove(&files->items[kept], start, count * sizeof *start);
            kept += count;
        }
        first += is_complete ? count : 1;
    }
    files->count = kept;
}

static bool list_local(DeltaLog *log, Error *err) {
    FolderEntries entries;
    TRY(path_list(log->access->io, log->folder, log->arena, &entries, err));
    for (uint32_t i = 0; i < entries.count; i++) {
        FolderEntry entry = entries.items[i];
        if (entry.kind == PATH_FOLDER) continue;
        TRY(add_file(log, (LogFile){.name = entry.name, .is_link = entry.kind != PATH_FILE}, err));
    }
    log->is_whole = true;
    return true;
}

static bool list_remote(DeltaLog *log, int64_t wanted_version, Error *err) {
    ObjectEntries entries;
    TRY(remote_log_list(log->access->io, log->folder, wanted_version, log->arena, &entries,
                        &log->is_whole, err));
    for (uint32_t i = 0; i < entries.count; i++) {
        ObjectEntry entry = entries.items[i];
        if (entry.is_folder) continue;
        TRY(add_file(log, (LogFile){.name = entry.name, .object = entry.info}, err));
    }
    return true;
}

static bool list(DeltaLog *log, int64_t wanted_version, Error *err) {
    log->commits = log->checkpoints = (LogFiles){0};
    TRY(path_is_url(log->folder) ? list_remote(log, wanted_version, err) : list_local(log, err));
    keep_complete_checkpoints(&log->checkpoints);
    if (!log->is_whole || log->commits.count > 0 || log->checkpoints.count > 0) return true;
    error_set(err, 0, SQLSTATE_UNDEFINED_FILE, "there is no Delta table at \"%s\"", log->name);
    error_hint(err, "Name the folder that holds _delta_log.");
    return false;
}

bool delta_log_list_all(DeltaLog *log, Error *err) {
    return log->is_whole || list(log, 0, err);
}

// ---- Segments

static int64_t last_version(LogFiles files) {
    return files.count > 0 ? files.items[files.count - 1].version : -1;
}

static int64_t newest_version(const DeltaLog *log) {
    return MAX(last_version(log->commits), last_version(log->checkpoints));
}

static LogFiles files_up_to(LogFiles files, int64_t version) {
    while (last_version(files) > version)
        files.count--;
    return files;
}

static LogFiles last_files(LogFiles files, uint32_t count) {
    return count == 0 ? (LogFiles){0} : (LogFiles){files.items + files.count - count, count};
}

// Starts from the newest checkpoint up to `newest_start`. If a commit is missing, this is false and
// `*missing` is the newest such.
static bool choose_segment(const DeltaLog *log, int64_t version, int64_t newest_start,
                           LogSegment *out, int64_t *missing) {
    LogFiles checkpoints = files_up_to(log->checkpoints, newest_start);
    LogFiles commits = files_up_to(log->commits, version);
    uint32_t count = 0;
    for (*missing = version; *missing > last_version(checkpoints); --*missing, count++)
        TRY(count < commits.count && commits.items[commits.count - 1 - count].version == *missing);
    uint32_t parts =
        checkpoints.count > 0 ? checkpoints.items[checkpoints.count - 1].part_count : 0;
    *out = (LogSegment){version, last_files(checkpoints, parts), last_files(commits, count)};
    return true;
}

static bool fail_unreachable(const DeltaLog *log, int64_t version, int64_t missing, Error *err) {
    if (log->checkpoints.count > 0 && version < log->checkpoints.items[0].version) {
        error_set(err, 0, SQLSTATE_INVALID_PARAMETER_VALUE,
                  "version %" PRId64 " of Delta table \"%s\" has been cleaned out of its log",
                  version, log->name);
        error_hint(err, "The oldest checkpoint is of version %" PRId64 ".",
                   log->checkpoints.items[0].version);
        return false;
    }
    return DAMAGED(err,
                   "cannot read version %" PRId64 " of Delta table \"%s\": commit %" PRId64
                   " is missing from its log",
                   version, log->name, missing);
}

bool delta_log_segment(DeltaLog *log, int64_t wanted, LogSegment *out, Error *err) {
    if (!log->is_whole) TRY(list(log, wanted == DELTA_NEWEST ? DELTA_MAX_VERSION : wanted, err));
    // A second listing takes in what a stale _last_checkpoint has hidden, and a commit that the
    // first has missed because it was made meanwhile.
    for (bool is_second = false;; is_second = true) {
        int64_t version = wanted == DELTA_NEWEST ? newest_version(log) : wanted;
        int64_t missing;
        if (version >= 0 && choose_segment(log, version, version, out, &missing)) return true;
        if (log->is_whole && version > newest_version(log)) {
            error_set(err, 0, SQLSTATE_INVALID_PARAMETER_VALUE,
                      "Delta table \"%s\" has no version %" PRId64, log->name, version);
            error_hint(err, "Its newest version is %" PRId64 ".", newest_version(log));
            return false;
        }
        if (is_second && version >= 0) return fail_unreachable(log, version, missing, err);
        TRY(list(log, 0, err));
    }
}

bool delta_log_extend_back(DeltaLog *log, LogSegment *segment, bool *has_moved, Error *err) {
    *has_moved = false;
    if (segment->checkpoint.count == 0) return true;
    TRY(delta_log_list_all(log, err));
    int64_t missing;
    *has_moved = choose_segment(log, segment->version, last_version(segment->checkpoint) - 1,
                                segment, &missing);
    return true;
}

// ---- Files

bool delta_log_find_files(const DeltaLog *log, LogFiles files, Arena *arena, File ***out,
                          Error *err) {
    TRY(*out = (File **)arena_array(arena, files.count, sizeof(File *), err));
    for (uint32_t i = 0; i < files.count; i++) {
        const LogFile *file = &files.items[i];
        const char *path = path_join(log->folder, file->name, arena, err);
        TRY(path && workers_check(&log->access->workers, err));
        if (file->is_link) TRY(lake_admit(log->access, path, arena, &path, err));
        TRY(file_find_known(log->access->io, path, file->object, arena, &(*out)[i], err));
    }
    return true;
}

bool delta_log_admit_files(const DeltaLog *log, File *const *files, uint32_t count, Arena *arena,
                           Error *err) {
    Arena *scratch = arena_child(arena, NULL, err);
    TRY(scratch);
    for (uint32_t i = 0; i < count; i++, arena_reset(scratch)) {
        const char *same;
        TRY(workers_check(&log->access->workers, err));
        TRY(lake_admit(log->access, file_path(files[i]), scratch, &same, err));
    }
    return true;
}
