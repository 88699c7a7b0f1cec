#include "suite.h"

#include "base/buffer.h"
#include "io/store/store.h"

// If the line opens a section, adds that and sets `*text` to where its text belongs.
static bool open_section(Suite *suite, const char *line, Arena *arena, const char ***text,
                         Error *err) {
    static const char file_mark[] = "-- file ", case_mark[] = "-- case ", link_mark[] = "-- link ";
    Case *current = suite->cases.count ? &suite->cases.items[suite->cases.count - 1] : NULL;
    *text = NULL;
    if (strncmp(line, file_mark, strlen(file_mark)) == 0) {
        TRY(ARRAY_PUSH(arena, &suite->files, (InputFile){.path = line + strlen(file_mark)}, err));
        *text = &suite->files.items[suite->files.count - 1].text;
    } else if (strncmp(line, case_mark, strlen(case_mark)) == 0) {
        TRY(ARRAY_PUSH(arena, &suite->cases, (Case){.name = line + strlen(case_mark)}, err));
        *text = &suite->cases.items[suite->cases.count - 1].sql;
    } else if (strncmp(line, link_mark, strlen(link_mark)) == 0) {
        const char *path = path_join(suite->folder, line + strlen(link_mark), arena, err);
        TRY(path && ARRAY_PUSH(arena, &suite->links, path, err));
    } else if (strcmp(line, "-- setup") == 0) {
        *text = &suite->setup;
    } else if (strcmp(line, "-- cases") == 0) {
        *text = &suite->case_query;
    } else if (strcmp(line, "-- session") == 0) {
        *text = current ? &current->session : &suite->session;
    } else if (strcmp(line, "-- server") == 0) {
        suite->is_server = true;
    } else if (current && strcmp(line, "-- simple") == 0) {
        current->protocol = PROTOCOL_SIMPLE;
    } else if (current && strcmp(line, "-- extended") == 0) {
        current->protocol = PROTOCOL_EXTENDED;
    } else if (current && strcmp(line, "-- stdin") == 0) {
        *text = &current->standard_input;
    } else if (current && strcmp(line, "-- state") == 0) {
        *text = &current->state;
    } else if (current && strcmp(line, "-- invariant") == 0) {
        *text = &current->state;
        current->is_upkeep = true;
    }
    return true;
}

bool suite_read(const char *path, Arena *arena, Suite *out, Error *err) {
    StoredBytes stored;
    TRY(store_read(NULL, path, arena, &stored, err));
    char *rest = arena_text(arena, stored.data, stored.length, err);
    TRY(rest);
    const char *whole = path_absolute(path, arena, err);
    TRY(whole);
    *out = (Suite){.folder = arena_text(arena, whole, (size_t)(strrchr(whole, '/') - whole), err)};
    TRY(out->folder);
    const char **text = NULL;
    Buffer lines = buffer_new(arena);
    for (const char *line; (line = strsep(&rest, "\n"));) {
        const char **opened;
        TRY(open_section(out, line, arena, &opened, err));
        if (opened) {
            text = opened;
            lines = buffer_new(arena);
        } else if (text && *line && strncmp(line, "--", 2) != 0) {
            buffer_format(&lines, "%s\n", line);
            TRY(*text = buffer_text(&lines, err));
        }
    }
    return true;
}
