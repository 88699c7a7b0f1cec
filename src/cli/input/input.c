#include "cli/input/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "cli/input/editor.h"
#include "cli/interrupt.h"
#include "io/system.h"
#include "vector/text/text_cursor.h"

#define READ_BYTES (64 * KIB)
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

Input input_new(int descriptor, const char *name, Arena *arena) {
    return (Input){.name = name, .descriptor = descriptor, .text = buffer_new(arena)};
}

bool input_of_file(const char *path, Arena *arena, Input *out, Error *err) {
    // Otherwise a named pipe without a writer would hold up Ctrl-C.
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor < 0)
        return FAIL(err, errno == ENOENT ? SQLSTATE_UNDEFINED_FILE : SQLSTATE_IO_ERROR,
                    "could not open \"%s\": %s", path, strerror(errno));
    *out = input_new(descriptor, path, arena);
    return descriptor_close_with(descriptor, arena, err);
}

bool input_of_text(const char *text, Arena *arena, Input *out, Error *err) {
    *out = input_new(-1, NULL, arena);
    out->has_ended = true;
    return input_insert(out, cursor_over(text), err);
}

static bool read_more(Input *input, Error *err) {
    char *room = buffer_room(&input->text, READ_BYTES);
    if (!room) return buffer_check(&input->text, err);
    TRY(interrupt_check(err));
    if (!interrupt_wait(input->descriptor)) return true;
    ssize_t count = read(input->descriptor, room, READ_BYTES);
    if (count < 0)
        return errno == EINTR || errno == EAGAIN ||
               FAIL(err, SQLSTATE_IO_ERROR, "could not read \"%s\": %s", input->name,
                    strerror(errno));
    input->text.length += (size_t)count;
    input->has_ended = count == 0;
    return true;
}

static size_t bytes_left(const Input *input) {
    return input->text.length - input->taken;
}

static bool fill(Input *input, const char *prompt, Error *err) {
    Buffer *text = &input->text;
    if (input->taken > 0) memmove(text->data, text->data + input->taken, bytes_left(input));
    text->length = bytes_left(input);
    input->taken = 0;
    if (!input->editor) return read_more(input, err);
    return editor_read(input->editor, prompt, text, &input->has_ended, err);
}

static TextCursor take(Input *input, size_t bytes) {
    const char *start = bytes > 0 ? input->text.data + input->taken : "";
    input->taken += bytes;
    return (TextCursor){start, start + bytes};
}

// With its line feed, which is not among the first `searched` bytes. 0 if no line is whole.
static size_t line_length(const Input *input, size_t searched) {
    if (searched == bytes_left(input)) return 0;
    const char *start = input->text.data + input->taken;
    const char *end = memchr(start + searched, '\n', bytes_left(input) - searched);
    return end ? (size_t)(end - start) + 1 : 0;
}

bool input_has_line(const Input *input) {
    return line_length(input, 0) > 0;
}

bool input_wait(const Input *input, uint32_t wait_ms) {
    struct pollfd source = {.fd = input->descriptor, .events = POLLIN};
    return input->editor || input->has_ended || bytes_left(input) > 0 ||
           poll(&source, 1, (int)wait_ms) > 0;
}

bool input_next_line(Input *input, const char *prompt, TextCursor *out, Error *err) {
    size_t length, searched = 0;
    while ((length = line_length(input, searched)) == 0 && !input->has_ended) {
        searched = bytes_left(input);
        TRY(fill(input, prompt, err));
    }
    *out = take(input, length > 0 ? length : bytes_left(input));
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (input->line == 0 && cursor_left(out) > mark && memcmp(out->at, BYTE_ORDER_MARK, mark) == 0)
        out->at += mark;
    input->line += !cursor_done(out);
    if (input->editor) input->has_ended = false; // A person can type on after Ctrl-D.
    return true;
}

bool input_next_bytes(Input *input, TextCursor *out, Error *err) {
    while (bytes_left(input) == 0 && !input->has_ended)
        TRY(fill(input, "", err));
    *out = take(input, bytes_left(input));
    return true;
}

bool input_insert(Input *input, TextCursor lines, Error *err) {
    size_t length = cursor_left(&lines);
    if (length > 0 && lines.end[-1] == '\n') length--;
    if (!buffer_room(&input->text, length + 1)) return buffer_check(&input->text, err);
    char *next = input->text.data + input->taken;
    memmove(next + length + 1, next, bytes_left(input));
    memcpy(next, lines.at, length);
    next[length] = '\n';
    input->text.length += length + 1;
    return true;
}

void input_discard(Input *input) {
    input->taken = 0;
    buffer_clear(&input->text);
}
