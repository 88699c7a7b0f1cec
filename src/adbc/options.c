// The state and options of ADBC's objects.
#include <stdlib.h>

#include "adbc/driver.h"
#include "library/parcel.h"

static AdbcStatus check_allocated(const void *memory, AdbcError *error) {
    Error err;
    return adbc_report(memory || fail_out_of_memory(&err), &err, error);
}

AdbcStatus adbc_new_state(AdbcObject *object, size_t bytes, AdbcError *error) {
    if (!object) return adbc_fail_missing(error, "object to fill in");
    object->private_data = calloc(1, bytes);
    return check_allocated(object->private_data, error);
}

AdbcStatus adbc_keep_text(char **kept, const char *text, AdbcError *error) {
    free(*kept);
    *kept = text ? strdup(text) : NULL;
    return text ? check_allocated(*kept, error) : ADBC_OK;
}

static AdbcStatus fail_unset(const char *key, AdbcError *error) {
    return adbc_fail(error, ADBC_NOT_FOUND, "option \"%s\" has no such value", key ? key : "");
}

// A buffer that is too short is left alone, and the caller learns the length that it needs.
AdbcStatus adbc_give_text(const char *key, const char *text, char *value, size_t *length,
                          AdbcError *error) {
    if (!text) return fail_unset(key, error);
    if (!length) return adbc_fail_missing(error, "length");
    size_t bytes = strlen(text) + 1;
    if (value && bytes <= *length) memcpy(value, text, bytes);
    *length = bytes;
    return ADBC_OK;
}

AdbcStatus adbc_read_flag(const char *key, const char *value, bool *out, AdbcError *error) {
    bool flag = value && strcmp(value, "true") == 0;
    if (!value || strcmp(value, adbc_flag_text(flag)) != 0)
        return adbc_fail(error, ADBC_INVALID_ARGUMENT, "option \"%s\" must be true or false", key);
    *out = flag;
    return ADBC_OK;
}

AdbcStatus adbc_fail_unknown_option(const char *key, AdbcError *error) {
    return adbc_fail(error, ADBC_NOT_IMPLEMENTED, "unknown option \"%s\"", key);
}

// ---- Values that are not text

static AdbcStatus get_bytes(AdbcObject *self, const char *key, uint8_t *value, size_t *length,
                            AdbcError *error) {
    UNUSED(self), UNUSED(value), UNUSED(length);
    return fail_unset(key, error);
}

static AdbcStatus get_real(AdbcObject *self, const char *key, double *value, AdbcError *error) {
    UNUSED(self), UNUSED(value);
    return fail_unset(key, error);
}

static AdbcStatus get_integer(AdbcObject *self, const char *key, int64_t *value, AdbcError *error) {
    UNUSED(self), UNUSED(value);
    return fail_unset(key, error);
}

AdbcGetters adbc_getters(AdbcGetText *text) {
    return (AdbcGetters){text, get_bytes, get_real, get_integer};
}

static AdbcStatus fail_not_text(const char *key, AdbcError *error) {
    return adbc_fail(error, ADBC_NOT_IMPLEMENTED, "option \"%s\" must be given as text",
                     key ? key : "");
}

static AdbcStatus set_bytes(AdbcObject *self, const char *key, const uint8_t *value, size_t length,
                            AdbcError *error) {
    UNUSED(self), UNUSED(value), UNUSED(length);
    return fail_not_text(key, error);
}

static AdbcStatus set_real(AdbcObject *self, const char *key, double value, AdbcError *error) {
    UNUSED(self), UNUSED(value);
    return fail_not_text(key, error);
}

static AdbcStatus set_integer(AdbcObject *self, const char *key, int64_t value, AdbcError *error) {
    UNUSED(self), UNUSED(value);
    return fail_not_text(key, error);
}

AdbcSetters adbc_setters(void) {
    return (AdbcSetters){set_bytes, set_real, set_integer};
}
