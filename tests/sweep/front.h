// A server without a listener. It gives a database its users, and serves one client at a time over
// a pair of sockets. The administrator `tarn` needs no password.
// Threads: the main one.
#pragma once

#include "world.h"

typedef struct Front Front;

// There is one at a time.
Front *front_open(Database *database, const char *users_file);
void front_close(Front *front);

// Logs in, sends the case and leaves. The answer is the first error, or a digest of the results.
Answer front_run(Front *front, const Case *subject);
