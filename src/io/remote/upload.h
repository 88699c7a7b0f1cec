// An object that is being written from start to end. A small one is sent in one request, and a
// large one in parts while it grows. It appears whole, or not at all.
// Ownership: the arena given to upload_new; releasing it aborts one that was not finished. Threads:
// one at a time.
#pragma once

#include "io/context.h"

typedef struct Upload Upload;

// Asks the store nothing.
MUST_USE bool upload_new(const IoContext *io, const char *url, Arena *arena, Upload **out,
                         Error *err);
MUST_USE bool upload_write(Upload *upload, const void *data, size_t bytes, Error *err);

// Says that no write will come for a while. If memory is short, it gives up what it holds.
MUST_USE bool upload_pause(Upload *upload, Error *err);

// Starts to send the last bytes, so that several uploads can end side by side.
MUST_USE bool upload_close(Upload *upload, Error *err);

// Closes it if need be, and waits until the object is there.
MUST_USE bool upload_finish(Upload *upload, Error *err);

// All that another process needs to finish an upload.
typedef struct UploadTicket {
    const char *id, *mark, *manifest;
} UploadTicket;

// Sends every byte, but leaves it to the ticket's holder to make the object appear, or to abort it.
// The ticket lasts as long as the upload.
MUST_USE bool upload_hand_over(Upload *upload, UploadTicket *out, Error *err);

// Makes a new upload the closed one that the ticket stands for.
MUST_USE bool upload_take_over(Upload *upload, UploadTicket ticket, Error *err);

// Waits for what is on its way, for as long as `io` allows.
MUST_USE bool upload_settle(const Upload *upload, const IoContext *io, Error *err);
