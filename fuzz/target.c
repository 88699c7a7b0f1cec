#include "target.h"

#include <sys/mman.h>

const Target *fuzz_targets;

void target_run(const Target *target, const uint8_t *data, size_t bytes) {
    static Pool *pool;
    Error err;
    require_success(pool || pool_create(64 * MIB, &pool, &err), &err);
    Account account;
    account_init(&account, pool, NULL);
    Arena arena;
    arena_init(&arena, &account);
    target->run(data, bytes, &arena);
    arena_release(&arena);
    REQUIRE(pool_stats(pool).used_bytes == 0);
}

void require_clear_error(const Error *err) {
    REQUIRE(strlen(err->sqlstate) == 5 && *err->message);
    require_success(!error_is(err, SQLSTATE_INTERNAL_ERROR), err);
}

InputFile input_file(const void *data, size_t bytes) {
    InputFile file = {.descriptor = memfd_create("input", MFD_CLOEXEC)};
    REQUIRE(file.descriptor >= 0 && write(file.descriptor, data, bytes) == (ssize_t)bytes);
    (void)snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}

typedef enum EditKind { EDIT_SET, EDIT_ADD, EDIT_INSERT, EDIT_REMOVE, EDIT_KINDS } EditKind;

void apply_edits(Buffer *text, size_t start, const uint8_t *edits, size_t bytes) {
    for (; bytes >= EDIT_BYTES && text->length > start; edits += EDIT_BYTES, bytes -= EDIT_BYTES) {
        if (!buffer_room(text, 1)) return;
        size_t place = start + (size_t)(edits[1] | edits[2] << 8) % (text->length - start);
        char *at = text->data + place;
        EditKind kind = edits[0] % EDIT_KINDS;
        if (kind == EDIT_INSERT) memmove(at + 1, at, text->length++ - place);
        if (kind == EDIT_REMOVE)
            memmove(at, at + 1, --text->length - place);
        else
            *at = (char)(edits[3] + (kind == EDIT_ADD ? *at : 0));
    }
}
