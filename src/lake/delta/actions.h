// The actions of a commit or a checkpoint that bear on what a reader sees, and how JSON gives them.
// Damage fails with XX001.
// Ownership: the reader's arenas hold all that actions point to. Threads: one for each reader.
#pragma once

#include "base/array.h"
#include "sched/parallel.h"
#include "vector/json/scan.h"

typedef struct VectorDescriptor {
    char storage;     // 'u' for a file named by a UUID, 'p' for a path, and 'i' for inline.
    const char *text; // Which of those, encoded.
    int32_t offset, bytes;
    int64_t deleted_rows;
} VectorDescriptor;

// An `add`, or a `remove`, which has only its path and its vector.
typedef struct FileAction {
    const char *path;               // As delta_path_read gives it.
    const VectorDescriptor *vector; // May be NULL.
    bool is_removal;
    uint64_t bytes;
    TextCursor partition, stats; // Valid JSON, or empty.
} FileAction;

typedef struct Sidecar {
    const char *name;
    uint64_t bytes;
} Sidecar;

typedef struct Actions {
    ARRAY(FileAction) files;
    ARRAY(Sidecar) sidecars;
    TextCursor protocol, metadata; // Valid JSON, or empty.
} Actions;

typedef struct ActionReader {
    const char *root;       // The table's.
    const Workers *workers; // One file may be long enough to outlast the statement's time.
    Arena *arena;
    Arena *texts;   // For what a FileAction points to.
    Arena *scratch; // Reset between actions.
    Actions *out;
} ActionReader;

// Takes the next line that is not blank, which must be a JSON object. `*out` is empty at the end.
MUST_USE bool delta_take_line(TextCursor *text, TextCursor *out, Error *err);

// Adds those of a commit, or of a checkpoint in JSON.
MUST_USE bool actions_read_lines(const ActionReader *reader, TextCursor text, Error *err);

// Adds one, given as the name and the valid JSON of its member. Unknown ones are passed over.
MUST_USE bool actions_read_one(const ActionReader *reader, TextCursor name, TextCursor json,
                               Error *err);

// The parts of a FileAction as the log has them. Any may be empty.
typedef struct FileActionText {
    TextCursor path, stats;       // Without quotes and escapes.
    TextCursor partition, vector; // Valid JSON.
    int64_t bytes;
    bool is_removal;
} FileActionText;

MUST_USE bool actions_add_file(const ActionReader *reader, const FileActionText *text, Error *err);

// These make it borrow nothing but what lies in `arena`.
MUST_USE bool file_action_keep(FileAction *action, Arena *arena, Error *err);
MUST_USE bool cursor_keep(TextCursor *text, Arena *arena, Error *err);
