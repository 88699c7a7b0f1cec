#include "pgwire/gate.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "engine/access/user_store.h"
#include "pgwire/messages.h"
#include "pgwire/sasl.h"

struct Gate {
    Database *database;
    bool is_loopback; // The server stays where it started, whatever a later configuration says.
    ScramKey salt_seed;
    atomic_bool requires_tls;
    pthread_mutex_t lock;
    TlsContext *tls; // Under the lock. NULL if TLS is not offered.
};

// ---- Configuration

static bool load_tls(const AccessConfig *access, TlsContext **out, Error *err) {
    *out = NULL;
    return !access->tls_cert || tls_context_load(access->tls_cert, access->tls_key, out, err);
}

bool gate_check(const Config *config, Error *err) {
    TlsContext *tls;
    TRY(load_tls(&config->access, &tls, err));
    tls_context_release(tls);
    return true;
}

bool gate_reload(Gate *gate, const Config *config, Error *err) {
    const AccessConfig *access = &config->access;
    TlsContext *tls;
    TRY(load_tls(access, &tls, err));
    bool allows_trust = gate->is_loopback || access->allow_remote_trust;
    if (!user_store_load(gate->database->user_store, access, allows_trust, err)) {
        tls_context_release(tls);
        return false;
    }
    pthread_mutex_lock(&gate->lock);
    tls_context_release(gate->tls);
    gate->tls = tls;
    gate->requires_tls = access->requires_tls;
    pthread_mutex_unlock(&gate->lock);
    return true;
}

bool gate_open(const Config *config, Database *database, Gate **out, Error *err) {
    const AccessConfig *access = &config->access;
    (void)signal(SIGPIPE, SIG_IGN); // OpenSSL writes to sockets with write().
    for (uint32_t i = 0; i < access->allowed_paths.count; i++)
        TRY(catalog_allow_root(database->catalog, access->allowed_paths.items[i], err));
    TRY(user_store_open(database, err));
    Gate *gate = malloc(sizeof *gate);
    if (!gate) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not create the server");
    *gate = (Gate){.database = database,
                   .is_loopback = config->bind.is_loopback,
                   .salt_seed = access->salt_seed,
                   .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!gate_reload(gate, config, err)) {
        gate_close(gate);
        return false;
    }
    *out = gate;
    return true;
}

void gate_close(Gate *gate) {
    if (gate) tls_context_release(gate->tls);
    free(gate);
}

// ---- Clients

bool gate_offer_tls(Gate *gate, Wire *wire, Error *err) {
    TlsSession *session = NULL;
    pthread_mutex_lock(&gate->lock);
    bool ok = !gate->tls || tls_session_new(gate->tls, wire->socket, &session, err);
    pthread_mutex_unlock(&gate->lock);
    TRY(ok);
    buffer_append_char(&wire->output, session ? 'S' : 'N');
    return session ? wire_encrypt(wire, session, err) : wire_flush(wire, err);
}

static bool has_passwords(const Users *users) {
    for (uint32_t i = 0; i < users->list.count; i++)
        if (users->list.items[i].method == AUTH_SCRAM) return true;
    return false;
}

// Whoever has no password, or does not exist, goes through the same steps with a made-up verifier.
static bool check_password(const Gate *gate, Wire *wire, const char *name, const User *user,
                           Arena *scratch, Error *err) {
    Verifier verifier;
    TRY(verifier_salt_by_name(&gate->salt_seed, name, &verifier, err));
    bool has_password = user && user->method == AUTH_SCRAM;
    if (has_password) verifier = user->verifier;
    bool is_right;
    TRY(sasl_exchange(wire, &verifier, scratch, &is_right, err));
    return (is_right && has_password) ||
           FAIL(err, SQLSTATE_INVALID_PASSWORD, "password authentication failed for user \"%s\"",
                name);
}

bool gate_authenticate(Gate *gate, Wire *wire, const char *name, Arena *scratch, int64_t *user_id,
                       Error *err) {
    if (gate->requires_tls && !wire->tls) {
        error_set(err, 0, SQLSTATE_INVALID_AUTHORIZATION, "this server requires TLS");
        error_hint(err, "Connect with sslmode=require or stricter.");
        return false;
    }
    const Users *users;
    TRY(catalog_hold_users(gate->database->catalog, scratch, &users, err));
    const User *user = users_find(users, name);
    if (!user && !has_passwords(users)) { // There is no wrong password to look like.
        error_set(err, 0, SQLSTATE_INVALID_AUTHORIZATION, "role \"%s\" does not exist", name);
        error_hint(err, "The server has only the users that its configuration names.");
        return false;
    }
    if (!user || user->method != AUTH_TRUST)
        TRY(check_password(gate, wire, name, user, scratch, err));
    if (!user->can_login)
        return FAIL(err, SQLSTATE_INVALID_AUTHORIZATION, "role \"%s\" is not permitted to log in",
                    name);
    *user_id = user->id;
    return send_authentication(wire, AUTHENTICATION_OK, NULL, 0, err);
}
