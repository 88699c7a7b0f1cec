// A number is a byte of the folder, under a read lock that belongs to one open descriptor.
#include "io/claims.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "io/output.h"

bool claims_open(const char *folder, Claims *out, Error *err) {
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    *out = (Claims){.folder = descriptor >= 0 ? folder : NULL, .descriptor = descriptor};
    return descriptor >= 0 || errno == ENOENT || errno == ENOTDIR ||
           output_fail("open folder", folder, err);
}

void claims_close(Claims *claims) {
    if (claims->folder) close(claims->descriptor);
    claims->folder = NULL;
}

static bool set_lock(const Claims *claims, int64_t number, short type) {
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = number, .l_len = 1};
    return fcntl(claims->descriptor, F_OFD_SETLK, &lock) == 0;
}

bool claims_hold(const Claims *claims, int64_t number, Error *err) {
    // Where there are no locks, claims_lowest fails, so nothing relies on their absence.
    return set_lock(claims, number, F_RDLCK) || errno == EINVAL || errno == EOPNOTSUPP ||
           output_fail("lock folder", claims->folder, err);
}

void claims_drop(const Claims *claims, int64_t number) {
    (void)set_lock(claims, number, F_UNLCK);
}

bool claims_lowest(const Claims *claims, int64_t first, int64_t last, int64_t *out, Error *err) {
    *out = -1;
    while (first <= last) {
        struct flock lock = {
            .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = first, .l_len = last - first + 1};
        if (fcntl(claims->descriptor, F_OFD_GETLK, &lock) != 0)
            return output_fail("see the locks on folder", claims->folder, err);
        if (lock.l_type == F_UNLCK) break;
        *out = MAX(first, lock.l_start); // The kernel names any one of the locks in the range.
        last = *out - 1;
    }
    return true;
}
