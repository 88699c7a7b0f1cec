// What a server keeps in place of a password, by SCRAM-SHA-256 (RFC 5802 and 7677). It can check a
// client's proof, but does not give the password away. No error quotes a password or a verifier.
// Threads: any.
#pragma once

#include "base/buffer.h"

enum { SCRAM_KEY_BYTES = 32, SCRAM_MAX_SALT_BYTES = 64 };

typedef struct ScramKey {
    uint8_t bytes[SCRAM_KEY_BYTES];
} ScramKey;

typedef struct Verifier {
    uint32_t iterations, salt_bytes;
    uint8_t salt[SCRAM_MAX_SALT_BYTES];
    ScramKey stored_key, server_key;
} Verifier;

// These two start a verifier, with keys that no proof fits. The second's salt is always the same
// for one name and seed, and cannot be told from a random one without the seed.
MUST_USE bool verifier_salt_at_random(Verifier *out, Error *err);
MUST_USE bool verifier_salt_by_name(const ScramKey *seed, const char *name, Verifier *out,
                                    Error *err);

MUST_USE bool verifier_set_password(Verifier *verifier, const char *password, Arena *scratch,
                                    Error *err);

// Reads PostgreSQL's form, SCRAM-SHA-256$ITERATIONS:SALT$STORED_KEY:SERVER_KEY, or Pivot's,
// pivot-scram-sha-256$ITERATIONS:SALT$SALTED_PASSWORD.
MUST_USE bool verifier_parse(const char *text, Verifier *out, Error *err);
bool verifier_is_meant(const char *text); // Whether it starts as one of those does.

// In PostgreSQL's form.
void verifier_write(const Verifier *verifier, Buffer *out);

// `transcript` is the RFC's AuthMessage. `signature` proves the server to the client in turn.
MUST_USE bool verifier_check_proof(const Verifier *verifier, const char *transcript,
                                   const ScramKey *proof, bool *is_right, ScramKey *signature,
                                   Error *err);

MUST_USE bool scram_random(void *out, size_t bytes, Error *err);
void scram_append_base64(Buffer *out, const void *data, size_t bytes);

// Gives the number of bytes, or 0 unless the text is base64 of 1 to `capacity` bytes, which is at
// most SCRAM_MAX_SALT_BYTES.
size_t scram_read_base64(const char *text, size_t length, uint8_t *out, size_t capacity);
