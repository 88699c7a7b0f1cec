// Cryptographic digests, through OpenSSL, a fast hash and random identifiers.
#include <openssl/evp.h>
#include <openssl/rand.h>

#include "expr/functions/hooks.h"
#include "expr/functions/text/encoding.h"
#include "expr/functions/text_result.h"
#include "vector/order_key.h"

typedef enum Algorithm { MD5, SHA_1, SHA_224, SHA_256, SHA_384, SHA_512 } Algorithm;

typedef struct Digest {
    EVP_MD *method;
    EVP_MD_CTX *context;
} Digest;

static bool fail_in_library(const char *what, Error *err) {
    return FAIL(err, SQLSTATE_INTERNAL_ERROR, "OpenSSL could not compute %s", what);
}

static void free_digest(void *context) {
    Digest *digest = context;
    EVP_MD_CTX_free(digest->context);
    EVP_MD_free(digest->method);
}

static bool prepare_digest(const Expr *call, Arena *arena, void **prepared, Error *err) {
    static const char *const names[] = {"MD5", "SHA1", "SHA224", "SHA256", "SHA384", "SHA512"};
    Digest *digest = arena_alloc(arena, sizeof *digest, err);
    TRY(digest && arena_defer(arena, free_digest, digest, err));
    digest->method = EVP_MD_fetch(NULL, names[call->function->variant], NULL);
    digest->context = EVP_MD_CTX_new();
    *prepared = digest;
    return (digest->method && digest->context) || fail_in_library(call->function->name, err);
}

// In steps, so that long values can be cancelled.
static bool feed_digest(const Call *call, const String *string) {
    enum { STEP_BYTES = 4096 };
    const Digest *digest = call->prepared;
    for (size_t done = 0; done < string->length; done += STEP_BYTES) {
        TRY(done == 0 || call_check_cancelled(call));
        size_t bytes = MIN(string->length - done, STEP_BYTES);
        if (!EVP_DigestUpdate(digest->context, string_text(string) + done, bytes))
            return fail_in_library(call->expr->function->name, call->err);
    }
    return true;
}

// A result of type text is in hexadecimal.
static bool digest_row(const Call *call, size_t row, Buffer *out) {
    const Digest *digest = call->prepared;
    uint8_t bytes[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    if (!EVP_DigestInit_ex2(digest->context, digest->method, NULL))
        return fail_in_library(call->expr->function->name, call->err);
    TRY(feed_digest(call, &CALL_ARG(String, call, 0, row)));
    if (!EVP_DigestFinal_ex(digest->context, bytes, &length))
        return fail_in_library(call->expr->function->name, call->err);
    if (call->result->type.id == TYPE_TEXT)
        append_hex(out, bytes, length, false);
    else
        buffer_append(out, bytes, length);
    return true;
}
WRITING_KERNEL(digest)

// A quoted literal is bytea, as in PostgreSQL. Text, which PostgreSQL refuses, gives hexadecimal.
static bool bind_sha256(BIND_PARAMETERS) {
    *result = type_of(type_is_text(args[0]->type) ? TYPE_TEXT : TYPE_BYTEA);
    if (args[0]->type.id != TYPE_UNKNOWN && cast_context(args[0]->type, *result) != CAST_IMPLICIT)
        return FAIL_AT(builder->err, builder->position, SQLSTATE_UNDEFINED_FUNCTION,
                       "function sha256(%s) does not exist", type_id_name(args[0]->type.id));
    args[0] = build_cast(builder, args[0], *result, CAST_IMPLICIT);
    return args[0] != NULL;
}

// By order keys, which are equal for equal values.
static bool hash(const Call *call) {
    Buffer key = buffer_new(call->scratch);
    for (size_t row = 0; row < call->rows; row++) {
        key.length = 0;
        for (size_t arg = 0; arg < call->arg_count; arg++) {
            Value value = vector_get(&call->args[arg], (uint32_t)row);
            buffer_append_char(&key, (char)value.is_null);
            if (!value.is_null) order_key_append(value.type, &value.as, &key);
        }
        TRY(buffer_check(&key, call->err));
        uint64_t bits = hash_word(hash_bytes(key.data, key.length, 0));
        CALL_RESULT(uint64_t, call, row) = bits ^ bits >> 32; // `hash(x) % n` takes the low bits.
    }
    return true;
}

static bool bind_hash(BIND_PARAMETERS) {
    for (uint32_t i = 0; i < count; i++)
        TRY(build_common_type(builder, &args[i], 1, function->name) &&
            build_check_comparable(builder, args[i]->type, false));
    return true;
}

// Version 4 and the variant of RFC 9562.
static bool random_uuid(const Call *call) {
    UInt128 *uuids = call->result->values;
    if (RAND_bytes((uint8_t *)uuids, (int)(call->rows * sizeof *uuids)) != 1)
        return fail_in_library("random bytes", call->err);
    UInt128 mask = (UInt128)0xF << 76 | (UInt128)3 << 62;
    UInt128 fixed = (UInt128)4 << 76 | (UInt128)2 << 62;
    for (size_t row = 0; row < call->rows; row++)
        uuids[row] = (uuids[row] & ~mask) | fixed;
    return true;
}

#define DIGEST(algorithm) .kernel = digest, .prepare = prepare_digest, .variant = (algorithm)

// clang-format off
const Function digest_functions[] = {
    {.name = "md5", .signature = "(s text) -> text", DIGEST(MD5),
     .doc = "The MD5 digest, in hexadecimal.",
     .example = "md5('abc')", .result = "900150983cd24fb0d6963f7d28e17f72"},
    {.name = "md5", .signature = "(s bytea) -> text", DIGEST(MD5),
     .example = "left(md5('abc'::bytea), 8)", .result = "90015098"},
    {.name = "sha1", .signature = "(s text) -> text", DIGEST(SHA_1),
     .doc = "The SHA-1 digest, in hexadecimal.", .example = "left(sha1('abc'), 8)", .result = "a9993e36"},
    {.name = "sha1", .signature = "(s bytea) -> text", DIGEST(SHA_1),
     .example = "left(sha1('abc'::bytea), 8)", .result = "a9993e36"},
    {.name = "sha224", .signature = "(s bytea) -> bytea", DIGEST(SHA_224),
     .doc = "The SHA-224 digest.", .example = "substr(sha224('abc'), 1, 4)", .result = "\\x23097d22"},
    {.name = "sha256", .signature = "(s any) -> any", DIGEST(SHA_256), .bind = bind_sha256,
     .doc = "The SHA-256 digest of a bytea or a literal as bytea, or of text in hexadecimal.",
     .example = "substr(sha256('abc'), 1, 4)", .result = "\\xba7816bf"},
    {.name = "sha384", .signature = "(s bytea) -> bytea", DIGEST(SHA_384),
     .doc = "The SHA-384 digest.", .example = "substr(sha384('abc'), 1, 4)", .result = "\\xcb00753f"},
    {.name = "sha512", .signature = "(s bytea) -> bytea", DIGEST(SHA_512),
     .doc = "The SHA-512 digest.", .example = "substr(sha512('abc'), 1, 4)", .result = "\\xddaf35a1"},
    {.name = "hash", .signature = "(x any...) -> ubigint", .kernel = hash, .bind = bind_hash,
     .flags = FUNCTION_HANDLES_NULLS,
     .doc = "A fast hash, the same for equal values of one type. It is not DuckDB's number, and may "
            "change with tarn's version.",
     .example = "hash(0::float8) = hash('-0'::float8)", .result = "t"},
    {.name = "gen_random_uuid", .signature = "() -> uuid", .kernel = random_uuid,
     .flags = FUNCTION_VOLATILE, .doc = "A random UUID of version 4.",
     .example = "substr(gen_random_uuid()::text, 15, 1)", .result = "4"},
    {.name = "uuid", .alias_of = "gen_random_uuid"},
    {.name = "uuidv4", .alias_of = "gen_random_uuid"},
    {0},
};
// clang-format on
