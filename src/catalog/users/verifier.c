#include "catalog/users/verifier.h"

#include <ctype.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <stdlib.h>

#include "base/c_string.h"
#include "catalog/users/saslprep.h"
#include "io/system.h"
#include "vector/text/text_cursor.h"

// As in PostgreSQL and Pivot.
enum { ITERATIONS = 4096, SALT_BYTES = 16 };

static const char postgres_prefix[] = "SCRAM-SHA-256$";
static const char pivot_prefix[] = "pivot-scram-sha-256$";

// ---- Primitives

static bool fail_in_openssl(Error *err) {
    return FAIL(err, SQLSTATE_SYSTEM_ERROR, "OpenSSL could not compute SHA-256");
}

static bool hash_key(const void *data, size_t bytes, ScramKey *out, Error *err) {
    return EVP_Digest(data, bytes, out->bytes, NULL, EVP_sha256(), NULL) || fail_in_openssl(err);
}

static bool sign(const ScramKey *key, const char *text, ScramKey *out, Error *err) {
    return HMAC(EVP_sha256(), key->bytes, SCRAM_KEY_BYTES, (const uint8_t *)text, strlen(text),
                out->bytes, NULL) ||
           fail_in_openssl(err);
}

// The fuzzer of the wire protocol puts its own in this one's place.
bool scram_random(void *out, size_t bytes, Error *err) {
    return random_fill(out, bytes, err);
}

void scram_append_base64(Buffer *out, const void *data, size_t bytes) {
    char *room = buffer_room(out, divide_up(bytes, 3) * 4 + 1);
    if (room) out->length += (size_t)EVP_EncodeBlock((uint8_t *)room, data, (int)bytes);
}

size_t scram_read_base64(const char *text, size_t length, uint8_t *out, size_t capacity) {
    uint8_t padded[SCRAM_MAX_SALT_BYTES + 2];
    if (length == 0 || length % 4 != 0 || length / 4 * 3 > sizeof padded) return 0;
    size_t padding = text[length - 1] != '=' ? 0 : text[length - 2] != '=' ? 1 : 2;
    size_t bytes = length / 4 * 3 - padding;
    if (bytes > capacity || memchr(text, '=', length - padding)) return 0;
    if (EVP_DecodeBlock(padded, (const uint8_t *)text, (int)length) != (int)(bytes + padding))
        return 0;
    memcpy(out, padded, bytes);
    return bytes;
}

// ---- Making one

bool verifier_salt_at_random(Verifier *out, Error *err) {
    *out = (Verifier){.iterations = ITERATIONS, .salt_bytes = SALT_BYTES};
    return scram_random(out->salt, SALT_BYTES, err);
}

bool verifier_salt_by_name(const ScramKey *seed, const char *name, Verifier *out, Error *err) {
    ScramKey digest;
    TRY(sign(seed, name, &digest, err));
    *out = (Verifier){.iterations = ITERATIONS, .salt_bytes = SALT_BYTES};
    memcpy(out->salt, digest.bytes, SALT_BYTES);
    return true;
}

static bool derive_keys(const ScramKey *salted_password, Verifier *out, Error *err) {
    ScramKey client_key;
    return sign(salted_password, "Client Key", &client_key, err) &&
           hash_key(client_key.bytes, SCRAM_KEY_BYTES, &out->stored_key, err) &&
           sign(salted_password, "Server Key", &out->server_key, err);
}

bool verifier_set_password(Verifier *verifier, const char *password, Arena *scratch, Error *err) {
    TRY(saslprep(password, scratch, &password, err));
    ScramKey salted;
    if (!PKCS5_PBKDF2_HMAC(password, (int)strlen(password), verifier->salt,
                           (int)verifier->salt_bytes, (int)verifier->iterations, EVP_sha256(),
                           SCRAM_KEY_BYTES, salted.bytes))
        return fail_in_openssl(err);
    return derive_keys(&salted, verifier, err);
}

// ---- As text

bool verifier_is_meant(const char *text) {
    return text_take_prefix(&text, postgres_prefix) || text_take_prefix(&text, pivot_prefix);
}

// Reads up to the character `end`, and passes it.
static size_t take_base64(const char **text, char end, uint8_t *out, size_t capacity) {
    const char *start = *text;
    const char *stop = strchr(start, end);
    if (!stop) return 0;
    *text = stop + 1;
    return scram_read_base64(start, (size_t)(stop - start), out, capacity);
}

static bool take_key(const char **text, char end, ScramKey *out) {
    return take_base64(text, end, out->bytes, SCRAM_KEY_BYTES) == SCRAM_KEY_BYTES;
}

static bool take_salt(const char **text, Verifier *out) {
    char *end;
    unsigned long iterations = strtoul(*text, &end, 10);
    TRY(isdigit((unsigned char)**text) && *end == ':' && iterations > 0 && iterations <= INT32_MAX);
    *text = end + 1;
    out->iterations = (uint32_t)iterations;
    out->salt_bytes = (uint32_t)take_base64(text, '$', out->salt, sizeof out->salt);
    return out->salt_bytes > 0;
}

bool verifier_parse(const char *text, Verifier *out, Error *err) {
    *out = (Verifier){0};
    ScramKey salted;
    if (text_take_prefix(&text, pivot_prefix)) {
        if (take_salt(&text, out) && take_key(&text, '\0', &salted))
            return derive_keys(&salted, out, err);
    } else if (text_take_prefix(&text, postgres_prefix) && take_salt(&text, out) &&
               take_key(&text, ':', &out->stored_key) && take_key(&text, '\0', &out->server_key)) {
        return true;
    }
    error_set(err, 0, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid SCRAM-SHA-256 verifier");
    error_hint(err, "Give %sITERATIONS:SALT$KEY:KEY or %sITERATIONS:SALT$KEY.", postgres_prefix,
               pivot_prefix);
    return false;
}

void verifier_write(const Verifier *verifier, Buffer *out) {
    buffer_format(out, "%s%u:", postgres_prefix, verifier->iterations);
    scram_append_base64(out, verifier->salt, verifier->salt_bytes);
    buffer_append_char(out, '$');
    scram_append_base64(out, verifier->stored_key.bytes, SCRAM_KEY_BYTES);
    buffer_append_char(out, ':');
    scram_append_base64(out, verifier->server_key.bytes, SCRAM_KEY_BYTES);
}

// ---- Checking

bool verifier_check_proof(const Verifier *verifier, const char *transcript, const ScramKey *proof,
                          bool *is_right, ScramKey *signature, Error *err) {
    ScramKey client_key;
    ScramKey stored_key;
    TRY(sign(&verifier->stored_key, transcript, &client_key, err));
    for (size_t i = 0; i < SCRAM_KEY_BYTES; i++)
        client_key.bytes[i] ^= proof->bytes[i];
    TRY(hash_key(client_key.bytes, SCRAM_KEY_BYTES, &stored_key, err));
    *is_right = CRYPTO_memcmp(stored_key.bytes, verifier->stored_key.bytes, SCRAM_KEY_BYTES) == 0;
    return sign(&verifier->server_key, transcript, signature, err);
}
