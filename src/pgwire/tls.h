// TLS 1.2 and later, on sockets that do not block. OpenSSL starts up only when a context is made.
// Threads: any for a context; one for a session.
#pragma once

#include <sys/types.h>

#include "base/error.h"

typedef struct ssl_ctx_st TlsContext; // A certificate and its key.
typedef struct ssl_st TlsSession;     // It holds its context.

// Both are PEM files.
MUST_USE bool tls_context_load(const char *cert_file, const char *key_file, TlsContext **out,
                               Error *err);
void tls_context_release(TlsContext *context); // Takes NULL.

MUST_USE bool tls_session_new(TlsContext *context, int socket, TlsSession **out, Error *err);

// Says goodbye if that needs no wait.
void tls_session_close(TlsSession *session);

// These give a positive number once they have done something. Otherwise `*awaited` is the event of
// poll() after which to try again, or 0 if the session is over.
ssize_t tls_accept(TlsSession *session, short *awaited);
ssize_t tls_receive(TlsSession *session, void *data, size_t bytes, short *awaited);
ssize_t tls_send(TlsSession *session, const void *data, size_t bytes, short *awaited);

// Whether it has taken bytes from the socket that it has not handed on.
bool tls_has_pending(const TlsSession *session);

// The names are static.
void tls_describe(const TlsSession *session, const char **version, const char **cipher, int *bits);

// Why the last call failed.
const char *tls_failure(void);

typedef struct ChannelBinding {
    uint8_t hash[64];
    unsigned bytes; // 0 if there is none.
} ChannelBinding;

// The type tls-server-end-point of RFC 5929, which not every certificate has.
ChannelBinding tls_channel_binding(const TlsSession *session);
