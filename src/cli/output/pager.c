#include "cli/output/pager.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "cli/output/terminal.h"
#include "cli/program.h"

// Long lines scroll sideways, and a result that fits the screen is only printed.
static const char *pager_line(void) {
    return environment_or("PAGER", "less -FSX");
}

Pager pager_new(Arena *arena) {
    Pager pager = {.destination = destination_new(-1, arena)};
    pager.destination.is_paged = true;
    return pager;
}

bool pager_start(Pager *pager, Error *err) {
    if (pager->child) return true;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL(err, SQLSTATE_SYSTEM_ERROR, "could not start the pager: %s", strerror(errno));
    terminal_clear_status();
    bool ok = program_start(pager_line(), NULL, ends[0], &pager->child, err);
    close(ends[0]);
    if (ok)
        pager->destination.descriptor = ends[1];
    else
        close(ends[1]);
    return ok;
}

bool pager_finish(Pager *pager, Error *err) {
    pid_t child = pager->child;
    destination_discard(&pager->destination);
    if (!child) return true;
    close(pager->destination.descriptor);
    pager->destination.descriptor = -1;
    pager->child = 0;
    return program_finish(pager_line(), child, err);
}
