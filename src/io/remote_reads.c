#include "io/remote_reads.h"

#include "base/clock.h"
#include "io/ahead/read_set.h"

void remote_reads_init(RemoteReads *reads, const IoContext *io, bool has_version,
                       Account *account) {
    *reads = (RemoteReads){.io = *io,
                           .disk_cache = has_version ? io->commons->disk_cache : NULL,
                           .account = account,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .counters.parent = io->counters};
    reads->io.counters = &reads->counters;
}

static bool fetch(const File *file, uint64_t offset, size_t bytes, uint8_t *out, Error *err) {
    RemoteReads *reads = file_remote_reads(file);
    uint64_t start_ns = clock_now_ns();
    Arena arena;
    arena_init(&arena, reads->account);
    ObjectCall *call;
    bool is_read = file_start_read(file, offset, bytes, out, (IoNotice){0}, &arena, &call, err) &&
                   file_finish_read(file, call, err);
    arena_release(&arena);
    reads->waited_ns += clock_now_ns() - start_ns;
    if (is_read && reads->disk_cache) disk_cache_write(reads->disk_cache, file, offset, bytes, out);
    return is_read;
}

bool remote_read(const File *file, uint64_t offset, size_t needed, size_t capacity, uint8_t *out,
                 size_t *length, Error *err) {
    RemoteReads *reads = file_remote_reads(file);
    for (*length = 0; *length < needed;) {
        uint64_t at = offset + *length;
        size_t room = capacity - *length, count;
        TRY(read_sets_serve(file, at, room, out + *length, &count, err));
        if (count == 0 && reads->disk_cache) {
            count = disk_cache_read(reads->disk_cache, file, at, room, out + *length);
            reads->disk_bytes += count;
        }
        if (count == 0) TRY(fetch(file, at, count = room, out + *length, err));
        *length += count;
    }
    return true;
}

bool file_has_at_hand(const File *file, uint64_t offset, uint64_t bytes) {
    const RemoteReads *reads = file_remote_reads(file);
    return !reads || read_sets_cover(file, offset, bytes) ||
           (reads->disk_cache && disk_cache_holds(reads->disk_cache, file, offset, bytes));
}

void traffic_collect(Traffic *traffic, const File *file) {
    RemoteReads *reads = file_remote_reads(file);
    if (!reads) return;
    traffic->is_remote = true;
    traffic->requests += atomic_exchange(&reads->counters.requests, 0);
    traffic->fetched_bytes += atomic_exchange(&reads->counters.received_bytes, 0);
    traffic->disk_bytes += atomic_exchange(&reads->disk_bytes, 0);
    traffic->waited_ns += atomic_exchange(&reads->waited_ns, 0);
}

void traffic_describe(const Traffic *traffic, Facts *out) {
    if (!traffic->is_remote) return;
    facts_add_count(out, "Requests", traffic->requests);
    facts_add_bytes(out, "Bytes fetched", traffic->fetched_bytes);
    if (traffic->disk_bytes > 0) facts_add_bytes(out, "Bytes from disk cache", traffic->disk_bytes);
    facts_add(out, "Network wait", FACT_NANOSECONDS, (double)traffic->waited_ns);
}
