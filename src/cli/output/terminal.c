#include "cli/output/terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/output/display.h"

#define ERASE_TO_END "\033[K"

enum { USUAL_WIDTH = 80 };

static bool has_status;

bool terminal_is_capable(int descriptor) {
    const char *kind = getenv("TERM");
    return kind && *kind && strcmp(kind, "dumb") != 0 && isatty(descriptor);
}

Styles terminal_styles(int descriptor) {
    const char *no_color = getenv("NO_COLOR");
    if ((no_color && *no_color) || !terminal_is_capable(descriptor))
        return (Styles){"", "", "", ""};
    return (Styles){.bold = "\033[1m", .faint = "\033[2m", .red = "\033[1;31m", .plain = "\033[0m"};
}

size_t terminal_width(int descriptor) {
    struct winsize size;
    return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : USUAL_WIDTH;
}

void terminal_show_status(const char *text) {
    if (tcgetpgrp(STDERR_FILENO) != getpgrp()) return; // A job in the background keeps quiet.
    size_t bytes = display_fit(text, strlen(text), terminal_width(STDERR_FILENO) - 1);
    (void)fprintf(stderr, "\r%.*s" ERASE_TO_END, (int)bytes, text);
    has_status = true;
}

void terminal_clear_status(void) {
    if (has_status) (void)fputs("\r" ERASE_TO_END, stderr);
    has_status = false;
}
