#include "lake/delta/remote_log.h"

#include <inttypes.h>

#include "base/transient.h"
#include "io/paths.h"
#include "io/remote/url.h"
#include "io/store/store.h"
#include "lake/delta/delta.h"
#include "lake/delta/paths.h"
#include "lake/document.h"

#define VERSION_FORMAT "%020" PRId64

// Some servers answer every name with one page, and a search of theirs would never end.
#define IMPOSSIBLE_NAME "99999999999999999999.json"

// Most logs have a checkpoint every ten commits, so the first round usually reaches the end.
enum { FIRST_ROUND_NAMES = 12, MAX_ROUND_NAMES = 96, MAX_HINTED_PARTS = 10000 };

// What _last_checkpoint says. Zeroed if it is missing or makes no sense.
typedef struct Hint {
    int64_t version;
    int32_t parts;
    const char *path; // Of a UUID-named checkpoint, or NULL.
} Hint;

typedef struct Search {
    const IoContext *io;
    const char *folder;
    ObjectEntries found;
    Arena *arena, *scratch;
    Error *err;
} Search;

static bool read_hint(const Search *search, Hint *out) {
    Document document = {search->arena, search->err};
    const char *path = path_join(search->folder, "_last_checkpoint", search->arena, search->err);
    StoredBytes text;
    Node root;
    *out = (Hint){0};
    bool is_sound =
        path && store_read(search->io, path, search->arena, &text, search->err) &&
        document_parse(text.data, text.length, search->arena, &root, search->err) &&
        document_long(&document, &root, "version", REQUIRED, &out->version) &&
        document_int(&document, &root, "parts", OPTIONAL, &out->parts) &&
        document_text(&document, node_member(&root, "v2Checkpoint"), "path", OPTIONAL, &out->path);
    TRY(is_sound || !error_is_transient(search->err));
    if (!is_sound || out->version < 0 || out->version > DELTA_MAX_VERSION) *out = (Hint){0};
    return true;
}

// ---- On a web server

// Asks for all the names at once, and adds those that exist.
static bool ask(Search *search, PathList names) {
    Error *err = search->err;
    Arena *scratch = search->scratch;
    ObjectCall **calls = (ObjectCall **)arena_array(scratch, names.count, sizeof(void *), err);
    TRY(calls);
    for (uint32_t i = 0; i < names.count; i++) {
        const char *url = path_join(search->folder, names.items[i], scratch, err);
        TRY(url && object_start_stat(search->io, url, scratch, &calls[i], err));
    }
    for (uint32_t i = 0; i < names.count; i++) {
        ObjectResult result;
        if (!object_finish(calls[i], &result, err)) {
            TRY(error_is(err, SQLSTATE_UNDEFINED_FILE));
            continue;
        }
        ObjectEntry entry = {.name = names.items[i], .info = result.info};
        if (strcmp(entry.name, IMPOSSIBLE_NAME) == 0)
            return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                        "cannot find a Delta log on a web server that answers for any name");
        TRY(arena_keep_text(search->arena, &entry.info.etag, err));
        TRY(ARRAY_PUSH(search->arena, &search->found, entry, err));
    }
    arena_reset(scratch);
    return true;
}

static bool add_name(const Search *search, const char *name, PathList *names) {
    return name && ARRAY_PUSH(search->arena, names, name, search->err);
}

static bool name_checkpoint(const Search *search, Hint hint, PathList *names) {
    Arena *arena = search->arena;
    if (hint.path) return add_name(search, path_last_name(hint.path), names);
    if (hint.parts <= 1 || hint.parts > MAX_HINTED_PARTS)
        return add_name(
            search,
            arena_format(arena, search->err, VERSION_FORMAT ".checkpoint.parquet", hint.version),
            names);
    for (int32_t part = 1; part <= hint.parts; part++) {
        const char *name =
            arena_format(arena, search->err, VERSION_FORMAT ".checkpoint.%010d.%010d.parquet",
                         hint.version, part, hint.parts);
        TRY(add_name(search, name, names));
    }
    return true;
}

// Asks for `names`, and for the commits from `*next` on until a round's last is missing. Leaves
// `*next` after those that it has asked for.
static bool ask_for_commits(Search *search, PathList names, int64_t *next) {
    for (uint32_t round = FIRST_ROUND_NAMES;; round = MIN(2 * round, MAX_ROUND_NAMES)) {
        const char *name = NULL;
        for (uint32_t i = 0; i < round; i++) {
            name = arena_format(search->arena, search->err, VERSION_FORMAT ".json", (*next)++);
            TRY(add_name(search, name, &names));
        }
        TRY(ask(search, names));
        ObjectEntries found = search->found;
        if (found.count == 0 || found.items[found.count - 1].name != name) return true;
        names = (PathList){0};
    }
}

static bool search_web_server(Search *search, Hint hint, bool is_whole) {
    PathList names = {0};
    TRY(search->scratch = arena_child(search->arena, NULL, search->err));
    TRY(add_name(search, IMPOSSIBLE_NAME, &names) && name_checkpoint(search, hint, &names));
    int64_t next = is_whole ? 0 : hint.version;
    TRY(ask_for_commits(search, names, &next));
    if (next > hint.version + 1) return true;
    next = MAX(next, hint.version); // The first commits have been cleaned up.
    return ask_for_commits(search, (PathList){0}, &next);
}

bool remote_log_list(const IoContext *io, const char *folder, int64_t wanted_version, Arena *arena,
                     ObjectEntries *out, bool *is_whole, Error *err) {
    Search search = {.io = io, .folder = folder, .arena = arena, .err = err};
    bool is_web = url_is_web(folder);
    Hint hint = {0};
    if (is_web || wanted_version > 0) TRY(read_hint(&search, &hint));
    *is_whole = hint.version == 0 || hint.version > wanted_version;
    if (is_web) {
        TRY(search_web_server(&search, hint, *is_whole));
        *out = search.found;
        return true;
    }
    ObjectListing listing = {.folder = folder};
    if (!*is_whole) TRY(listing.after = arena_format(arena, err, VERSION_FORMAT, hint.version));
    return object_list(io, listing, arena, out, err);
}

bool remote_log_hinted_version(const IoContext *io, const char *folder, Arena *arena, int64_t *out,
                               Error *err) {
    Hint hint;
    TRY(read_hint(&(Search){.io = io, .folder = folder, .arena = arena, .err = err}, &hint));
    *out = hint.version;
    return true;
}
