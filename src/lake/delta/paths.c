#include "lake/delta/paths.h"

#include <strings.h>

#include "base/ascii.h"
#include "io/remote/url.h"
#include "parquet/bytes.h"

// A percent sign before anything but two hex digits stands for itself, as old writers meant it to.
static bool decode(const char *reference, Arena *arena, const char **out, Error *err) {
    char *next = arena_bytes(arena, strlen(reference) + 1, err);
    TRY(*out = next);
    for (const char *at = reference; *at; at++, next++) {
        int byte = *at == '%' ? ascii_hex_byte(at + 1) : -1;
        if (byte == 0) return DAMAGED(err, "the path \"%s\" holds a NUL", reference);
        *next = (char)(byte > 0 ? byte : *at);
        if (byte > 0) at += 2;
    }
    *next = '\0';
    return true;
}

bool delta_path_read(const char *root, const char *reference, Arena *arena, const char **out,
                     Error *err) {
    if (reference[0] == '\0') return DAMAGED(err, "a path is empty");
    const char *local = path_without_file_scheme(reference);
    if (local != reference && local[0] == '/') return decode(local, arena, out, err);
    *out = reference;
    if (!url_is_web(path_is_url(reference) ? reference : root))
        TRY(decode(reference, arena, out, err));
    if (**out != '/' || !path_is_url(root)) return true;
    *out = arena_format(arena, err, "%.*s%s", (int)url_origin_length(root), root, *out);
    return *out != NULL;
}

const char *delta_path_full(const char *root, const char *path, Arena *arena, Error *err) {
    return path[0] == '/' || path_is_url(path) ? path : path_join(root, path, arena, err);
}
