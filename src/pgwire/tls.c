#include "pgwire/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>

void tls_describe(const TlsSession *session, const char **version, const char **cipher, int *bits) {
    *version = SSL_get_version(session);
    *cipher = SSL_get_cipher_name(session);
    *bits = SSL_get_cipher_bits(session, NULL);
}

const char *tls_failure(void) {
    unsigned long code = ERR_peek_error();
    const char *reason = ERR_GET_LIB(code) == ERR_LIB_SYS ? strerror(ERR_GET_REASON(code))
                                                          : ERR_reason_error_string(code);
    return reason ? reason : "the data ended early";
}

// ---- Contexts

// OpenSSL would otherwise ask at the terminal.
// NOLINTNEXTLINE(readability-non-const-parameter): the type is OpenSSL's.
static int refuse_passphrase(char *room, int bytes, int is_writing, void *was_asked) {
    UNUSED(room);
    UNUSED(bytes);
    UNUSED(is_writing);
    if (was_asked) *(bool *)was_asked = true;
    return -1;
}

// Database connections last long, so resuming them is not worth keys and a cache of its own.
static void set_policy(SSL_CTX *context) {
    if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION)
        SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION |
                                     SSL_OP_NO_TICKET | SSL_OP_CIPHER_SERVER_PREFERENCE);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                  SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_read_ahead(context, 1); // One read for a record, instead of two.
    SSL_CTX_set_default_passwd_cb(context, refuse_passphrase);
}

static bool load_files(SSL_CTX *context, const char *cert_file, const char *key_file, Error *err) {
    bool needs_passphrase = false;
    SSL_CTX_set_default_passwd_cb_userdata(context, &needs_passphrase);
    bool has_key = SSL_CTX_use_PrivateKey_file(context, key_file, SSL_FILETYPE_PEM) == 1;
    SSL_CTX_set_default_passwd_cb_userdata(context, NULL);
    if (!has_key)
        return FAIL(err, SQLSTATE_CONFIG_FILE_ERROR, "could not load the private key \"%s\": %s",
                    key_file, needs_passphrase ? "it needs a passphrase" : tls_failure());
    if (SSL_CTX_use_certificate_chain_file(context, cert_file) != 1)
        return FAIL(err, SQLSTATE_CONFIG_FILE_ERROR, "could not load the certificate \"%s\": %s",
                    cert_file, tls_failure());
    return SSL_CTX_check_private_key(context) == 1 ||
           FAIL(err, SQLSTATE_CONFIG_FILE_ERROR, "\"%s\" is not the key of the certificate \"%s\"",
                key_file, cert_file);
}

bool tls_context_load(const char *cert_file, const char *key_file, TlsContext **out, Error *err) {
    ERR_clear_error();
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    if (!context)
        return FAIL(err, SQLSTATE_SYSTEM_ERROR, "could not set up TLS: %s", tls_failure());
    set_policy(context);
    if (!load_files(context, cert_file, key_file, err)) {
        SSL_CTX_free(context);
        return false;
    }
    *out = context;
    return true;
}

void tls_context_release(TlsContext *context) {
    SSL_CTX_free(context);
}

// ---- Sessions

bool tls_session_new(TlsContext *context, int socket, TlsSession **out, Error *err) {
    SSL *session = SSL_new(context);
    if (!session || SSL_set_fd(session, socket) != 1) {
        SSL_free(session);
        return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not start a TLS session");
    }
    *out = session;
    return true;
}

void tls_session_close(TlsSession *session) {
    if (SSL_is_init_finished(session)) (void)SSL_shutdown(session);
    SSL_free(session);
}

static ssize_t outcome(const SSL *session, int result, short *awaited) {
    int reason = SSL_get_error(session, result);
    *awaited = 0;
    if (reason == SSL_ERROR_WANT_READ) *awaited = POLLIN;
    if (reason == SSL_ERROR_WANT_WRITE) *awaited = POLLOUT;
    return result;
}

ssize_t tls_accept(TlsSession *session, short *awaited) {
    ERR_clear_error();
    return outcome(session, SSL_accept(session), awaited);
}

ssize_t tls_receive(TlsSession *session, void *data, size_t bytes, short *awaited) {
    ERR_clear_error();
    return outcome(session, SSL_read(session, data, (int)MIN(bytes, INT32_MAX)), awaited);
}

ssize_t tls_send(TlsSession *session, const void *data, size_t bytes, short *awaited) {
    ERR_clear_error();
    return outcome(session, SSL_write(session, data, (int)MIN(bytes, INT32_MAX)), awaited);
}

bool tls_has_pending(const TlsSession *session) {
    return SSL_has_pending(session);
}

ChannelBinding tls_channel_binding(const TlsSession *session) {
    ChannelBinding binding = {0};
    X509 *certificate = SSL_get_certificate(session);
    int digest = NID_undef;
    if (certificate) (void)X509_get_signature_info(certificate, &digest, NULL, NULL, NULL);
    if (digest == NID_md5 || digest == NID_sha1) digest = NID_sha256;
    const EVP_MD *method = EVP_get_digestbynid(digest);
    if (!method || !X509_digest(certificate, method, binding.hash, &binding.bytes))
        binding.bytes = 0;
    return binding;
}
