// A result's stream, with a place for the AdbcError that its reader may ask for.
#include <errno.h>
#include <stdlib.h>

#include "adbc/driver.h"
#include "library/parcel.h"
#include "library/result.h"

typedef struct Wrapper {
    ArrowArrayStream inner;
    const char *const *required;
    AdbcError error;
} Wrapper;

static void mark_required(ArrowSchema *schema, const char *const *required) {
    for (const char *const *name = required; *name; name++)
        if (strcmp(schema->name, *name) == 0) schema->flags &= ~ARROW_FLAG_NULLABLE;
    for (int64_t i = 0; i < schema->n_children; i++)
        mark_required(schema->children[i], required);
}

static void release(ArrowArrayStream *stream);

static Wrapper *wrapper_of(const ArrowArrayStream *stream) {
    return stream && stream->release == release ? stream->private_data : NULL;
}

static int get_schema(ArrowArrayStream *stream, ArrowSchema *out) {
    Wrapper *wrapper = wrapper_of(stream);
    int code = wrapper ? wrapper->inner.get_schema(&wrapper->inner, out) : EINVAL;
    if (code == 0 && wrapper->required) mark_required(out, wrapper->required);
    return code;
}

static int get_next(ArrowArrayStream *stream, ArrowArray *out) {
    Wrapper *wrapper = wrapper_of(stream);
    return wrapper ? wrapper->inner.get_next(&wrapper->inner, out) : EINVAL;
}

static const char *get_last_error(ArrowArrayStream *stream) {
    Wrapper *wrapper = wrapper_of(stream);
    return wrapper ? wrapper->inner.get_last_error(&wrapper->inner) : NULL;
}

static void release(ArrowArrayStream *stream) {
    Wrapper *wrapper = wrapper_of(stream);
    if (!wrapper) return;
    wrapper->inner.release(&wrapper->inner);
    if (wrapper->error.release) wrapper->error.release(&wrapper->error);
    free(wrapper);
    stream->release = NULL;
}

bool adbc_wrap_stream(ArrowArrayStream *stream, const char *const *required, Error *err) {
    Wrapper *wrapper = malloc(sizeof *wrapper);
    if (!wrapper) {
        stream->release(stream);
        return fail_out_of_memory(err);
    }
    *wrapper = (Wrapper){*stream, required, {.vendor_code = ADBC_ERROR_HAS_DETAILS}};
    *stream = (ArrowArrayStream){get_schema, get_next, get_last_error, release, wrapper};
    return true;
}

const AdbcError *adbc_stream_error(ArrowArrayStream *stream, AdbcStatus *status) {
    Wrapper *wrapper = wrapper_of(stream);
    const Error *failure = wrapper ? result_failure(&wrapper->inner) : NULL;
    if (!failure) return NULL;
    AdbcStatus found = adbc_report(false, failure, &wrapper->error);
    if (status) *status = found;
    return &wrapper->error;
}
