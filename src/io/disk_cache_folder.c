#include "io/disk_cache_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/arena_lock.h"
#include "base/clock.h"
#include "base/stable_sort.h"
#include "io/paths.h"
#include "io/store/store.h"
#include "io/system.h"

#define LEDGER_NAME "tarn-cache.ledger"
#define ENTRY_PREFIX "tarn-"

enum { PRIVATE_FOLDER_MODE = 0700, PRIVATE_FILE_MODE = 0600 };
enum { WORD_DIGITS = 16, MAX_TURN_WAIT_MS = 200 };

// Removing entries takes a listing of them all, so it frees this part of the limits at once.
enum { SLACK_DIVISOR = 10 };

// ---- Names

static void append_check(EntryName *name, size_t length) {
    uint64_t check = XXH64(name->text, length, 0);
    snprintf(name->text + length, sizeof name->text - length, "%016" PRIx64, check);
}

EntryName cache_entry_name(FileIdentity identity) {
    EntryName name = {ENTRY_PREFIX};
    size_t length = strlen(name.text);
    for (size_t i = 0; i < COUNT_OF(identity.words); i++, length += WORD_DIGITS)
        snprintf(name.text + length, sizeof name.text - length, "%016" PRIx64, identity.words[i]);
    append_check(&name, length);
    return name;
}

static bool parse_entry_name(const char *text, EntryName *out) {
    size_t length = strlen(ENTRY_PREFIX) + 2 * sizeof(FileIdentity);
    TRY(strlen(text) == length + WORD_DIGITS);
    memcpy(out->text, text, length);
    append_check(out, length);
    return strcmp(out->text, text) == 0;
}

static bool is_own_file(const struct stat *status) {
    return S_ISREG(status->st_mode) && status->st_uid == geteuid() && status->st_nlink == 1;
}

int cache_folder_open_file(const CacheFolder *folder, const char *name, int flags,
                           uint64_t *bytes) {
    flags |= O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;
    int descriptor = openat(folder->descriptor, name, flags, PRIVATE_FILE_MODE);
    if (descriptor < 0) return -1;
    struct stat status;
    if (fstat(descriptor, &status) == 0 && is_own_file(&status)) {
        *bytes = (uint64_t)status.st_size;
        return descriptor;
    }
    close(descriptor);
    errno = EPERM;
    return -1;
}

// ---- Removing entries

typedef struct Entry {
    EntryName name;
    struct timespec used;
    uint64_t bytes;
} Entry;

typedef ARRAY(Entry) Entries;

static bool list_entries(const CacheFolder *folder, Arena *arena, Entries *out) {
    int descriptor = openat(folder->descriptor, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    TRY(descriptor >= 0);
    DIR *listing = fdopendir(descriptor);
    if (!listing) {
        close(descriptor);
        return false;
    }
    bool is_whole = true;
    for (const struct dirent *found; is_whole && (found = readdir(listing));) {
        Entry entry;
        struct stat status;
        if (!parse_entry_name(found->d_name, &entry.name) ||
            fstatat(descriptor, found->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !is_own_file(&status))
            continue;
        entry.used = status.st_mtim;
        entry.bytes = (uint64_t)status.st_size;
        Error ignored;
        is_whole = ARRAY_PUSH(arena, out, entry, &ignored);
    }
    closedir(listing);
    return is_whole;
}

static int compare_uses(const void *a, const void *b) {
    struct timespec left = ((const Entry *)a)->used, right = ((const Entry *)b)->used;
    if (left.tv_sec != right.tv_sec) return left.tv_sec > right.tv_sec ? 1 : -1;
    return (left.tv_nsec > right.tv_nsec) - (left.tv_nsec < right.tv_nsec);
}

static bool is_within(CacheUsage usage, CacheUsage limit) {
    return usage.bytes <= limit.bytes && usage.objects <= limit.objects;
}

static CacheUsage limit_of(const CacheFolder *folder) {
    return (CacheUsage){folder->options.max_bytes, folder->options.max_objects};
}

static CacheUsage with_slack(CacheUsage limit) {
    return (CacheUsage){limit.bytes - limit.bytes / SLACK_DIVISOR,
                        limit.objects - limit.objects / SLACK_DIVISOR};
}

static CacheUsage usage_sum(CacheUsage a, CacheUsage b) {
    return (CacheUsage){a.bytes + b.bytes, a.objects + b.objects};
}

// Counts the entries anew, and removes the oldest until they and `added` are within `goal`.
static bool trim(CacheTurn *turn, CacheUsage goal, CacheUsage added, const char *spared) {
    Arena arena;
    arena_init(&arena, turn->folder->account);
    Entries entries = {0};
    bool is_listed = list_entries(turn->folder, &arena, &entries);
    if (is_listed) {
        turn->usage = (CacheUsage){.objects = entries.count};
        for (uint32_t i = 0; i < entries.count; i++)
            turn->usage.bytes += entries.items[i].bytes;
        stable_sort(entries.items, entries.count, sizeof(Entry), compare_uses);
        for (uint32_t i = 0; i < entries.count; i++) {
            const Entry *entry = &entries.items[i];
            if (is_within(usage_sum(turn->usage, added), goal)) break;
            if (strcmp(entry->name.text, spared) == 0 ||
                unlinkat(turn->folder->descriptor, entry->name.text, 0) != 0)
                continue;
            turn->usage.bytes -= entry->bytes;
            turn->usage.objects--;
        }
    }
    arena_release(&arena);
    return is_listed;
}

// ---- The ledger

typedef struct Ledger {
    CacheUsage usage;
    uint64_t check;
} Ledger;

static uint64_t check_of(CacheUsage usage) {
    return XXH64(&usage, sizeof usage, 0);
}

static bool read_ledger(CacheTurn *turn) {
    Ledger ledger;
    TRY(pread(turn->ledger, &ledger, sizeof ledger, 0) == (ssize_t)sizeof ledger);
    turn->usage = ledger.usage;
    return ledger.check == check_of(ledger.usage);
}

static bool write_ledger(const CacheTurn *turn) {
    Ledger ledger = {turn->usage, check_of(turn->usage)};
    return pwrite(turn->ledger, &ledger, sizeof ledger, 0) == (ssize_t)sizeof ledger;
}

static bool lock_ledger(int ledger) {
    for (uint64_t end_ms = clock_now_ms() + MAX_TURN_WAIT_MS;
         flock(ledger, LOCK_EX | LOCK_NB) != 0;) {
        TRY(errno == EWOULDBLOCK && clock_now_ms() < end_ms);
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS / 4}, NULL);
    }
    return true;
}

bool cache_turn_begin(CacheFolder *folder, CacheTurn *out) {
    pthread_mutex_lock(&folder->turn_lock);
    uint64_t bytes;
    *out =
        (CacheTurn){folder, cache_folder_open_file(folder, LEDGER_NAME, O_RDWR | O_CREAT, &bytes)};
    if (out->ledger >= 0 && lock_ledger(out->ledger) &&
        (read_ledger(out) || trim(out, limit_of(folder), (CacheUsage){0}, "")))
        return true;
    cache_turn_end(out);
    return false;
}

void cache_turn_end(CacheTurn *turn) {
    if (turn->ledger >= 0) close(turn->ledger);
    pthread_mutex_unlock(&turn->folder->turn_lock);
}

bool cache_turn_reserve(CacheTurn *turn, CacheUsage added, const char *spared) {
    CacheUsage limit = limit_of(turn->folder);
    if (!is_within(usage_sum(turn->usage, added), limit))
        TRY(trim(turn, with_slack(limit), added, spared));
    TRY(is_within(usage_sum(turn->usage, added), limit));
    turn->usage = usage_sum(turn->usage, added);
    return write_ledger(turn);
}

void cache_turn_shrink(CacheTurn *turn) {
    if (trim(turn, with_slack(turn->usage), (CacheUsage){0}, "")) write_ledger(turn);
}

// ---- Opening

static void close_folder(void *context) {
    close(((CacheFolder *)context)->descriptor);
}

bool cache_folder_open(CacheFolder *folder, DiskCacheOptions options, Arena *arena, Error *err) {
    const char *path = options.folder;
    const char *parent = path_parent(path, arena, err);
    TRY(parent && store_make_folder(NULL, parent, arena, &(PathList){0}, err));
    if (mkdir(path, PRIVATE_FOLDER_MODE) != 0 && errno != EEXIST)
        return io_fail("create the disk cache", path, err);
    *folder = (CacheFolder){.options = options,
                            .account = arena->account,
                            .descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (folder->descriptor < 0) return io_fail("open the disk cache", path, err);
    TRY(arena_defer(arena, close_folder, folder, err));
    if (faccessat(folder->descriptor, ".", W_OK, AT_EACCESS) != 0)
        return io_fail("write to the disk cache", path, err);
    TRY(arena_lock_init(arena, &folder->turn_lock, err));

    // The limits may be lower than before, and a loss of power may have left the ledger behind.
    CacheTurn turn;
    if (!cache_turn_begin(folder, &turn)) return true;
    if (trim(&turn, limit_of(folder), (CacheUsage){0}, "")) write_ledger(&turn);
    cache_turn_end(&turn);
    return true;
}
