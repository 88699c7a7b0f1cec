#include "lake/iceberg/foreign/find_metadata.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/c_string.h"
#include "io/remote/url.h"
#include "io/store/store.h"
#include "lake/place.h"

#define HINT_NAME "version-hint.text"
#define METADATA_ENDING ".metadata.json"
#define DIGITS "0123456789"

enum { MAX_HINT_BYTES = 255 };

typedef struct Search {
    const LakeAccess *access;
    const char *name;    // The table's, for messages.
    const char *folder;  // Its `metadata`.
    const char *formats; // Of names, with commas between: the version, and then ".gz" or nothing.
    Arena *arena;
    Error *err;
} Search;

static bool is_metadata_name(const char *name) {
    return text_ends_with(name, METADATA_ENDING) || text_ends_with(name, METADATA_ENDING ".gz");
}

static bool is_number(const char *text) {
    return text[0] && !text[strspn(text, DIGITS)];
}

// `*out` is NULL if there is no such file.
static bool find_file(const Search *search, const char *name, const char **out) {
    const char *path = path_join(search->folder, name, search->arena, search->err);
    PathKind kind;
    TRY(path && lake_admit(search->access, path, search->arena, out, search->err));
    TRY(path_kind(search->access->io, *out, &kind, search->err));
    if (kind != PATH_FILE) *out = NULL;
    return true;
}

// ---- By a version's name

static const char *format_name(const Search *search, const char *format, size_t length,
                               const char *version, const char *codec) {
    Buffer name = buffer_new(search->arena);
    const char *parts[] = {version, codec};
    size_t used = 0;
    for (size_t at = 0; at < length; at++) {
        if (used < COUNT_OF(parts) && strncmp(format + at, "%s", 2) == 0) {
            buffer_append_text(&name, parts[used++]);
            at++;
        } else {
            buffer_append_char(&name, format[at]);
        }
    }
    return buffer_text(&name, search->err);
}

static bool find_named(const Search *search, const char *version, const char **out) {
    static const char *const codecs[] = {"", ".gz"};
    if (is_metadata_name(version)) return find_file(search, version, out);
    *out = NULL;
    for (const char *format = search->formats; *format && !*out; format += *format == ',') {
        size_t length = strcspn(format, ",");
        for (size_t i = 0; i < COUNT_OF(codecs) && !*out; i++) {
            const char *name = format_name(search, format, length, version, codecs[i]);
            TRY(name && find_file(search, name, out));
        }
        format += length;
    }
    return true;
}

// ---- By a listing

// Takes v3.metadata.json and 00003-UUID.metadata.json. Negative for any other name.
static int64_t number_of_name(const char *name) {
    enum { MAX_DIGITS = 18 };
    if (!is_metadata_name(name)) return -1;
    name += name[0] == 'v';
    size_t digits = strspn(name, DIGITS);
    bool is_numbered = digits > 0 && (name[digits] == '.' || name[digits] == '-') &&
                       digits - strspn(name, "0") <= MAX_DIGITS;
    return is_numbered ? strtoll(name, NULL, 10) : -1;
}

// The one with that number, or with the highest if it is negative.
static bool find_listed(const Search *search, int64_t wanted, const char **out) {
    const char *folder;
    FolderEntries entries;
    TRY(lake_admit(search->access, search->folder, search->arena, &folder, search->err));
    TRY(path_list(search->access->io, folder, search->arena, &entries, search->err));
    const char *best = NULL, *rival = NULL;
    int64_t highest = -1;
    for (uint32_t i = 0; i < entries.count; i++) {
        int64_t number = number_of_name(entries.items[i].name);
        if (number < MAX(highest, 0) || (wanted >= 0 && number != wanted)) continue;
        rival = number == highest ? best : NULL;
        best = entries.items[i].name;
        highest = number;
    }
    *out = NULL;
    if (!rival)
        return !best || (*out = path_join(folder, best, search->arena, search->err)) != NULL;
    error_set(search->err, 0, SQLSTATE_AMBIGUOUS_PARAMETER,
              "cannot tell whether \"%s\" or \"%s\" is the metadata of table \"%s\"", rival, best,
              search->name);
    error_hint(search->err, "Give the path of the file that its catalog names.");
    return false;
}

static bool find_version(const Search *search, const char *version, const char **out) {
    TRY(find_named(search, version, out));
    if (!*out && is_number(version)) TRY(find_listed(search, strtoll(version, NULL, 10), out));
    return *out || FAIL(search->err, SQLSTATE_UNDEFINED_FILE,
                        "table \"%s\" has no metadata of version \"%s\"", search->name, version);
}

// ---- By a hint

// What is no hint is not quoted, because it may be any file at all.
static bool read_hint(const Search *search, const char *path, const char **out) {
    static const char allowed[] = DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_.";
    const char *name = url_shown(path, search->arena, search->err);
    StoredBytes bytes;
    TRY(name && store_read(search->access->io, path, search->arena, &bytes, search->err));
    size_t length = strspn(bytes.data, allowed);
    if (length == 0 || length > MAX_HINT_BYTES ||
        length + strspn(bytes.data + length, " \t\r\n") != bytes.length)
        return FAIL(search->err, SQLSTATE_DATA_CORRUPTED, "file \"%s\" does not name a version",
                    name);
    *out = arena_text(search->arena, bytes.data, length, search->err);
    return *out != NULL;
}

// A commit is done before the hint is written, so there may be later versions.
static bool follow_hint(const Search *search, const char *hint, const char **out) {
    const char *version;
    TRY(read_hint(search, hint, &version) && find_version(search, version, out));
    if (!is_number(version)) return true;
    for (uint64_t number = strtoull(version, NULL, 10) + 1;; number++) {
        const char *later;
        TRY(version = arena_format(search->arena, search->err, "%" PRIu64, number));
        TRY(find_named(search, version, &later));
        if (!later) return true;
        *out = later;
    }
}

static bool find_in_folder(const Search *search, const char *version, const char **out) {
    bool is_latest = strcmp(version, "?") == 0;
    if (!is_latest && !text_ends_with(version, ".text") && !text_ends_with(version, ".txt"))
        return find_version(search, version, out);
    const char *hint;
    TRY(find_file(search, is_latest ? HINT_NAME : version, &hint));
    if (hint) return follow_hint(search, hint, out);
    if (!is_latest)
        return FAIL(search->err, SQLSTATE_UNDEFINED_FILE, "table \"%s\" has no file \"%s\"",
                    search->name, version);
    TRY(find_listed(search, -1, out));
    if (*out) return true;
    error_set(search->err, 0, SQLSTATE_UNDEFINED_FILE, "there is no Iceberg table at \"%s\"",
              search->name);
    error_hint(search->err, "Name the folder that has the folder \"metadata\", or a file in that.");
    return false;
}

// ---- The call

static bool read_version(FileOptions *options, Arena *arena, const char **out, Error *err) {
    const FileOption *option;
    TRY(option_find(options, "version", &option));
    if (!option || !type_is_integer(option->value.type))
        return option_text(options, "version", out);
    *out = arena_format(arena, err, "%" PRId64, (int64_t)value_as_integer(&option->value));
    return *out != NULL;
}

static const char *folder_above(const char *path, Arena *arena, Error *err) {
    const char *slash = strrchr(path, '/');
    if (!slash) return strcmp(path, ".") == 0 ? ".." : ".";
    return arena_text(arena, path, (size_t)MAX(slash - path, 1), err);
}

bool find_metadata(const LakeCall *call, const char *function, Arena *arena, FoundMetadata *out,
                   Error *err) {
    static const char *const codecs[] = {"none", "gzip", NULL};
    Search search = {&call->access, call->name, .arena = arena, .err = err,
                     .formats = "v%s%s" METADATA_ENDING ",%s%s" METADATA_ENDING};
    const char *version = NULL;
    int codec; // The contents show it.
    TRY(read_version(call->options, arena, &version, err));
    TRY(option_text(call->options, "version_name_format", &search.formats));
    TRY(option_choice(call->options, "metadata_compression_codec", codecs, &codec));
    TRY(options_check_used(call->options, function));

    const char *location = call->location;
    if (!text_ends_with(location, ".json") && !text_ends_with(location, ".json.gz")) {
        out->folder = location;
        TRY(search.folder = path_join(location, "metadata", arena, err));
        return find_in_folder(&search, version ? version : "?", &out->path);
    }
    if (version)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                    "option \"version\" needs a table's folder, not one of its metadata files");
    out->path = location;
    const char *metadata = folder_above(location, arena, err);
    return metadata && (out->folder = folder_above(metadata, arena, err)) != NULL;
}
