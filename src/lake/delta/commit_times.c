#include "lake/delta/commit_times.h"

#include <inttypes.h>

#include "io/ahead/read_files.h"
#include "lake/delta/actions.h"
#include "lake/document.h"
#include "vector/text/datetime_text.h"
#include "vector/text/text_format.h"
#include "vector/time/calendar.h"

// A search reads this many commits side by side, so three rounds cover 30,000 of them.
enum { PROBES_PER_ROUND = 32 };

typedef struct Commits {
    const DeltaLog *log;
    File **files;
    CommitInfo *infos;
    uint32_t count;
} Commits;

static int64_t clamp_time(Int128 time) {
    const int64_t first = DATE_FIRST * MICROSECONDS_PER_DAY, last = TIMESTAMP_INFINITY - 1;
    return (int64_t)MAX(first, MIN(time, last));
}

// Gives each its file's time.
static bool find_commits(DeltaLog *log, Commits *out, Error *err) {
    TRY(delta_log_list_all(log, err));
    *out = (Commits){.log = log, .count = log->commits.count};
    TRY(delta_log_find_files(log, log->commits, log->arena, &out->files, err));
    TRY(out->infos = arena_array(log->arena, out->count, sizeof *out->infos, err));
    for (uint32_t i = 0; i < out->count; i++) {
        Int128 time = (Int128)file_modified_ms(out->files[i]) * MICROSECONDS_PER_MILLISECOND;
        if (i > 0) time = MAX(time, (Int128)out->infos[i - 1].time + MICROSECONDS_PER_MILLISECOND);
        out->infos[i] = (CommitInfo){log->commits.items[i].version, clamp_time(time)};
    }
    return true;
}

// ---- Reading commitInfo

typedef struct InfoJob {
    File *const *files;
    CommitInfo *infos;
    Arena *arena;
} InfoJob;

static bool find_info(TextCursor text, TextCursor *out, Error *err) {
    for (TextCursor line;;) {
        TRY(delta_take_line(&text, &line, err));
        if (cursor_done(&line) || json_member(line, cursor_over("commitInfo"), true, out))
            return true;
    }
}

static bool read_info(void *context, uint32_t member, uint32_t index, StoredBytes bytes,
                      Error *err) {
    UNUSED(member);
    const InfoJob *job = context;
    CommitInfo *info = &job->infos[index];
    if (!find_info((TextCursor){bytes.data, bytes.data + bytes.length}, &info->json, err)) {
        error_context(err, "file \"%s\"", file_path(job->files[index]));
        return false;
    }
    Node stamp = {0};
    int64_t milliseconds;
    if (json_member(info->json, cursor_over("inCommitTimestamp"), true, &stamp.text) &&
        node_integer(&stamp, &milliseconds)) {
        info->time = clamp_time((Int128)milliseconds * MICROSECONDS_PER_MILLISECOND);
        info->has_own_time = true;
    }
    return cursor_keep(&info->json, job->arena, err);
}

// Downloads overlap, but one thread suffices for what is mostly a file's first line.
static bool read_infos(const DeltaLog *log, File *const *files, uint32_t count, CommitInfo *infos,
                       Error *err) {
    Workers alone = log->access->workers;
    alone.scheduler = NULL;
    alone.count = 1;
    InfoJob job = {files, infos, arena_child(log->arena, NULL, err)};
    return job.arena && delta_log_admit_files(log, files, count, log->arena, err) &&
           read_files(files, count, &alone, read_info, &job, log->arena, err);
}

bool delta_read_history(DeltaLog *log, CommitInfos *out, Error *err) {
    Commits commits;
    TRY(find_commits(log, &commits, err));
    CommitInfo *infos = arena_array(log->arena, commits.count, sizeof *infos, err);
    TRY(infos && read_infos(log, commits.files, commits.count, infos, err));
    bool is_recorded = true; // The times that commits record count only while all later ones do.
    for (uint32_t i = commits.count; i-- > 0;) {
        is_recorded &= infos[i].has_own_time;
        infos[i].version = commits.infos[i].version;
        if (!is_recorded) infos[i].time = commits.infos[i].time;
    }
    *out = (CommitInfos){infos, commits.count};
    return true;
}

// ---- Searching

// The commits from `high` on record times after the instant. Those below `low` do not.
typedef struct Search {
    uint32_t low, high;
    bool has_own_time; // The one just below `low`.
} Search;

// Reads `count` commits that lie evenly in the range, the last of them at its end.
static bool narrow(const Commits *commits, int64_t instant, uint32_t count, Search *search,
                   Error *err) {
    uint32_t places[PROBES_PER_ROUND];
    File *files[PROBES_PER_ROUND];
    CommitInfo infos[PROBES_PER_ROUND] = {0};
    for (uint32_t i = 0; i < count; i++) {
        places[i] =
            search->high - 1 - (uint32_t)((uint64_t)(search->high - search->low) * i / count);
        files[i] = commits->files[places[i]];
    }
    TRY(read_infos(commits->log, files, count, infos, err));
    for (uint32_t i = 0; i < count; i++) {
        if (!infos[i].has_own_time || infos[i].time <= instant) {
            search->low = places[i] + 1;
            search->has_own_time = infos[i].has_own_time;
            break;
        }
        search->high = places[i];
        commits->infos[places[i]].time = infos[i].time;
    }
    return true;
}

static bool fail_too_early(const Commits *commits, const TimeZone *zone, Error *err) {
    error_set(err, 0, SQLSTATE_INVALID_PARAMETER_VALUE,
              "the log of Delta table \"%s\" has no commit from that time or before",
              commits->log->name);
    if (commits->count == 0) return false;
    char time[TEXT_FIXED_MAX_BYTES + 1];
    *timestamp_write_styled(time, TYPE_TIMESTAMPTZ, commits->infos[0].time, TEXT_STYLE_IN(zone)) =
        '\0';
    error_hint(err, "Its oldest is version %" PRId64 ", of %s.", commits->infos[0].version, time);
    return false;
}

bool delta_version_at(DeltaLog *log, int64_t instant, const TimeZone *zone, int64_t *out,
                      Error *err) {
    Commits commits;
    TRY(find_commits(log, &commits, err));
    Search search = {.high = commits.count};
    // In most tables no commit records its time, which the newest alone shows.
    for (uint32_t probes = 1; search.low < search.high; probes = PROBES_PER_ROUND)
        TRY(narrow(&commits, instant, MIN(probes, search.high - search.low), &search, err));
    uint32_t count = search.low;
    while (!search.has_own_time && count > 0 && commits.infos[count - 1].time > instant)
        count--;
    if (count == 0) return fail_too_early(&commits, zone, err);
    *out = commits.infos[count - 1].version;
    return true;
}
