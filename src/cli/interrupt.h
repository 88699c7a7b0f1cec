// Ctrl-C and other signals. Any thread may get one, so the handlers only note it and end the wait
// of the thread that reads input.
#pragma once

#include "engine/connection.h"

// From now on Ctrl-C cancels what `connection` runs. Unless a person is at the prompt, a second one
// ends the process. If one is, SIGTERM and SIGHUP cancel too, and are final.
MUST_USE bool interrupt_catch(Connection *connection, bool is_interactive, Arena *arena,
                              Error *err);

// Fails with 57014 if there has been one since interrupt_forget.
MUST_USE bool interrupt_check(Error *err);
bool interrupt_is_pending(void);
void interrupt_forget(void);

// Whether the process has been asked to end.
bool interrupt_is_final(void);

// Waits until `descriptor` can be read, which gives true, or a signal comes.
bool interrupt_wait(int descriptor);

// False if Ctrl-C has come, which ends the sleep.
bool interrupt_sleep(uint32_t wait_ms);

// For other handlers of signals: ends that wait.
void interrupt_wake(void);
