#include "base/long_bytes.h"

#include "base/cancel_watch.h"

#define STEP_BYTES (4 * MIB)

bool long_bytes_zero(void *target, size_t bytes, Error *err) {
    for (size_t done = 0; done < bytes; done += STEP_BYTES) {
        TRY(done == 0 || cancel_check_thread(err));
        memset((char *)target + done, 0, MIN(bytes - done, STEP_BYTES));
    }
    return true;
}

bool long_bytes_copy(void *target, const void *source, size_t bytes, Error *err) {
    for (size_t done = 0; done < bytes; done += STEP_BYTES) {
        TRY(done == 0 || cancel_check_thread(err));
        memcpy((char *)target + done, (const char *)source + done, MIN(bytes - done, STEP_BYTES));
    }
    return true;
}
