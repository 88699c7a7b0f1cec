// One request as libcurl carries it out, an attempt at a time: what is sent, where the reply goes,
// and whether to try again.
// Threads: the network's, from the first attempt to the last.
#pragma once

#include "base/buffer.h"
#include "io/remote/curl_library.h"
#include "io/remote/http.h"

typedef struct TransferSettings {
    uint32_t max_attempts, stall_ms;
    const char *ca_file, *ca_folder; // NULL for libcurl's own.
} TransferSettings;

// From the environment.
MUST_USE bool transfer_settings_read(Arena *arena, TransferSettings *out, Error *err);

typedef struct Transfer {
    HttpRequest request; // A redirect changes it.
    const TransferSettings *settings;
    IoCounters *counters;
    Arena arena;
    uint32_t failures, redirects, sends;
    uint64_t first_start_ns;
    uint64_t next_start_ns; // The next attempt is not made before then.

    // Of the current attempt.
    CURL *easy;
    struct curl_slist *header_lines;
    char reason[CURL_ERROR_SIZE];
    HttpResponse response;
    Buffer body;
    uint64_t body_offset; // Of the next byte that comes, within the whole resource.
    bool has_body_begun;
    bool is_satisfied; // It was broken off because the rest is not wanted.
    uint64_t moved_bytes, moved_ns;

    bool has_failed;
    Error error;
} Transfer;

// Makes `easy`, whose private pointer is `owner`. On failure the transfer has ended.
MUST_USE bool transfer_begin_attempt(Transfer *transfer, void *owner);

bool transfer_is_stalled(const Transfer *transfer, uint64_t now_ns);

// Frees `easy`, and says whether there is to be another attempt.
bool transfer_end_attempt(Transfer *transfer, CURLcode result);
