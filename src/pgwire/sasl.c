// The client sends "n,,n=USER,r=NONCE", the server "r=NONCE,s=SALT,i=ITERATIONS", the client
// "c=BINDING,r=NONCE,p=PROOF", and the server "v=SIGNATURE".
#include "pgwire/sasl.h"

#include "base/big_endian.h"
#include "base/c_string.h"
#include "pgwire/messages.h"

enum { MAX_MESSAGE_BYTES = 4096, NONCE_BYTES = 18 };

#define MECHANISM "SCRAM-SHA-256"
#define BOUND_MECHANISM MECHANISM "-PLUS"

typedef struct Exchange {
    Wire *wire;
    Arena *arena;
    Error *err;
    ChannelBinding binding;
    Buffer bound; // What "c=" has to hold: the client's first words, and the binding if chosen.
    Buffer nonce; // The client's and then the server's.
    Buffer transcript; // What the proof signs.
} Exchange;

static bool fail_malformed(const Exchange *exchange, const char *reason) {
    return FAIL(exchange->err, SQLSTATE_PROTOCOL_VIOLATION, "malformed SCRAM message: %s", reason);
}

// `*out` is followed by a NUL.
static bool read_message(const Exchange *exchange, const char **out, size_t *length) {
    const char *bytes;
    TRY(wire_flush(exchange->wire, exchange->err));
    TRY(wire_borrow(exchange->wire, 5, &bytes, exchange->err));
    if (bytes[0] != 'p')
        return FAIL(exchange->err, SQLSTATE_PROTOCOL_VIOLATION,
                    "expected SASL response, got message type %d", (uint8_t)bytes[0]);
    *length = (size_t)load_be32(bytes + 1) - 4;
    if (*length > MAX_MESSAGE_BYTES) return fail_malformed(exchange, "its length is invalid");
    TRY(wire_borrow(exchange->wire, *length, &bytes, exchange->err));
    *out = arena_text(exchange->arena, bytes, *length, exchange->err);
    return *out != NULL;
}

static bool read_text(const Exchange *exchange, const char **out) {
    size_t length;
    TRY(read_message(exchange, out, &length));
    return strlen(*out) == length || fail_malformed(exchange, "it holds a NUL");
}

// ---- The first round

static bool offer_mechanisms(const Exchange *exchange) {
    static const char both[] = BOUND_MECHANISM "\0" MECHANISM "\0";
    size_t skipped = exchange->binding.bytes ? 0 : sizeof BOUND_MECHANISM;
    return send_authentication(exchange->wire, AUTHENTICATION_SASL, both + skipped,
                               sizeof both - skipped, exchange->err);
}

// The client names its mechanism, and sends its first message along unless it waits to be asked.
static bool read_choice(const Exchange *exchange, bool *binds, const char **first) {
    const char *body;
    size_t length;
    TRY(read_message(exchange, &body, &length));
    *binds = exchange->binding.bytes && strcmp(body, BOUND_MECHANISM) == 0;
    if (!*binds && strcmp(body, MECHANISM) != 0)
        return FAIL(exchange->err, SQLSTATE_PROTOCOL_VIOLATION,
                    "client selected an invalid SASL authentication mechanism");
    size_t head = strlen(body) + 1 + 4;
    if (length < head) return fail_malformed(exchange, "it is too short");
    uint32_t declared = load_be32(body + head - 4);
    if (declared == UINT32_MAX && length == head)
        return send_authentication(exchange->wire, AUTHENTICATION_SASL_CONTINUE, NULL, 0,
                                   exchange->err) &&
               read_text(exchange, first);
    *first = body + head;
    return (declared == length - head && strlen(*first) == declared) ||
           fail_malformed(exchange, "its length is invalid");
}

// "y" says that the client could bind but was offered no binding, so somebody has removed the
// offer.
static bool read_binding_flag(Exchange *exchange, bool binds, const char **text) {
    const char *start = *text;
    if (!binds && exchange->binding.bytes && *start == 'y')
        return FAIL(exchange->err, SQLSTATE_INVALID_AUTHORIZATION,
                    "SCRAM channel binding negotiation error");
    if (binds ? !text_take_prefix(text, "p=tls-server-end-point,,")
              : !text_take_prefix(text, "n,,") && !text_take_prefix(text, "y,,"))
        return fail_malformed(exchange, "its channel binding or authorization is not supported");
    buffer_append(&exchange->bound, start, (size_t)(*text - start));
    if (binds) buffer_append(&exchange->bound, exchange->binding.hash, exchange->binding.bytes);
    return true;
}

// The user's name here is ignored, as in PostgreSQL: the start-up packet gave it.
static bool read_first(Exchange *exchange) {
    bool binds;
    const char *text;
    TRY(read_choice(exchange, &binds, &text) && read_binding_flag(exchange, binds, &text));
    buffer_append_text(&exchange->transcript, text);
    if (!text_take_prefix(&text, "n=")) return fail_malformed(exchange, "expected a user");
    text += strcspn(text, ",");
    size_t length = text_take_prefix(&text, ",r=") ? strcspn(text, ",") : 0;
    for (size_t i = 0; i < length; i++)
        if ((uint8_t)text[i] <= ' ' || (uint8_t)text[i] > '~') length = 0;
    buffer_append(&exchange->nonce, text, length);
    return length > 0 || fail_malformed(exchange, "expected a nonce");
}

static bool send_challenge(Exchange *exchange, const Verifier *verifier) {
    uint8_t random[NONCE_BYTES];
    TRY(scram_random(random, sizeof random, exchange->err));
    scram_append_base64(&exchange->nonce, random, sizeof random);
    TRY(buffer_text(&exchange->nonce, exchange->err));
    Buffer challenge = buffer_new(exchange->arena);
    buffer_format(&challenge, "r=%s,s=", exchange->nonce.data);
    scram_append_base64(&challenge, verifier->salt, verifier->salt_bytes);
    buffer_format(&challenge, ",i=%u", verifier->iterations);
    TRY(buffer_text(&challenge, exchange->err));
    buffer_format(&exchange->transcript, ",%s,", challenge.data);
    return send_authentication(exchange->wire, AUTHENTICATION_SASL_CONTINUE, challenge.data,
                               challenge.length, exchange->err);
}

// ---- The second round

static bool read_proof(Exchange *exchange, ScramKey *proof) {
    const char *message;
    TRY(read_text(exchange, &message) && buffer_check(&exchange->bound, exchange->err));
    Buffer binding = buffer_new(exchange->arena);
    scram_append_base64(&binding, exchange->bound.data, exchange->bound.length);
    TRY(buffer_text(&binding, exchange->err));

    const char *text = message;
    if (!text_take_prefix(&text, "c="))
        return fail_malformed(exchange, "expected a channel binding");
    if (!text_take_prefix(&text, binding.data) || !text_take_prefix(&text, ","))
        return FAIL(exchange->err, SQLSTATE_INVALID_AUTHORIZATION,
                    "SCRAM channel binding check failed");
    if (!text_take_prefix(&text, "r=") || !text_take_prefix(&text, exchange->nonce.data) ||
        *text != ',')
        return fail_malformed(exchange, "its nonce is wrong");
    text = strrchr(text, ','); // Extensions may come before the proof.
    buffer_append(&exchange->transcript, message, (size_t)(text - message));
    if (!text_take_prefix(&text, ",p=") ||
        scram_read_base64(text, strlen(text), proof->bytes, SCRAM_KEY_BYTES) != SCRAM_KEY_BYTES)
        return fail_malformed(exchange, "expected a proof");
    return buffer_text(&exchange->transcript, exchange->err) != NULL;
}

static bool send_signature(const Exchange *exchange, const ScramKey *signature) {
    Buffer last = buffer_new(exchange->arena);
    buffer_append_text(&last, "v=");
    scram_append_base64(&last, signature->bytes, SCRAM_KEY_BYTES);
    return buffer_check(&last, exchange->err) &&
           send_authentication(exchange->wire, AUTHENTICATION_SASL_FINAL, last.data, last.length,
                               exchange->err);
}

bool sasl_exchange(Wire *wire, const Verifier *verifier, Arena *scratch, bool *is_right,
                   Error *err) {
    Buffer empty = buffer_new(scratch);
    Exchange exchange = {wire, scratch, err, .bound = empty, .nonce = empty, .transcript = empty};
    if (wire->tls) exchange.binding = tls_channel_binding(wire->tls);
    ScramKey proof;
    ScramKey signature;
    TRY(offer_mechanisms(&exchange) && read_first(&exchange));
    TRY(send_challenge(&exchange, verifier) && read_proof(&exchange, &proof));
    TRY(verifier_check_proof(verifier, exchange.transcript.data, &proof, is_right, &signature,
                             err));
    return !*is_right || send_signature(&exchange, &signature);
}
