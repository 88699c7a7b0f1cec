// COPY's part of the protocol, as a channel for the engine.
// Ownership: the client. Threads: the client's.
#pragma once

#include "engine/copy/channel.h"
#include "pgwire/wire.h"

typedef struct CopyLink {
    CopyChannel channel;
    Wire *wire;
    size_t unread_bytes; // Of the CopyData message that is being read.
} CopyLink;

CopyLink copy_link_new(Wire *wire);

// A COPY may fail in the middle of a message. This drops the rest, and is due before the next one.
MUST_USE bool copy_link_catch_up(CopyLink *link, Error *err);
