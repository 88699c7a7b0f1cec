// On a disk, a number is a byte of the folder, under a read lock that belongs to one descriptor.
#include "io/store/claims.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/paths.h"
#include "io/system.h"

// ---- In memory

typedef struct HeldClaim {
    struct HeldClaim *next;
    const Claims *holder;
    int64_t number;
} HeldClaim;

static bool is_in_memory(const Claims *claims) {
    return claims->descriptor < 0;
}

static bool hold_in_memory(const Claims *claims, int64_t number, Error *err) {
    HeldClaim *claim = malloc(sizeof *claim);
    if (!claim) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not start a transaction");
    ClaimPlace *place = claims->place;
    pthread_mutex_lock(&place->lock);
    *claim = (HeldClaim){place->held, claims, number};
    place->held = claim;
    pthread_mutex_unlock(&place->lock);
    return true;
}

static void drop_in_memory(const Claims *claims, int64_t first, int64_t last) {
    ClaimPlace *place = claims->place;
    pthread_mutex_lock(&place->lock);
    for (HeldClaim **link = &place->held; *link;) {
        HeldClaim *claim = *link;
        if (claim->holder == claims && claim->number >= first && claim->number <= last) {
            *link = claim->next;
            free(claim);
        } else {
            link = &claim->next;
        }
    }
    pthread_mutex_unlock(&place->lock);
}

static int64_t lowest_in_memory(const Claims *claims, int64_t first, int64_t last) {
    int64_t lowest = -1;
    pthread_mutex_lock(&claims->place->lock);
    for (const HeldClaim *claim = claims->place->held; claim; claim = claim->next)
        if (claim->holder != claims && claim->number >= first && claim->number <= last)
            lowest = last = claim->number;
    pthread_mutex_unlock(&claims->place->lock);
    return lowest;
}

// ---- In either place

bool claims_open(ClaimPlace *place, Claims *out, Error *err) {
    *out = (Claims){.place = place, .descriptor = -1};
    if (path_is_url(place->folder)) return true;
    out->descriptor = open(place->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (out->descriptor >= 0) return true;
    out->place = NULL;
    return errno == ENOENT || errno == ENOTDIR || io_fail("open folder", place->folder, err);
}

void claims_close(Claims *claims) {
    if (!claims->place) return;
    if (is_in_memory(claims))
        drop_in_memory(claims, 0, INT64_MAX);
    else
        close(claims->descriptor);
    claims->place = NULL;
}

static bool set_lock(const Claims *claims, int64_t number, short type) {
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = number, .l_len = 1};
    return fcntl(claims->descriptor, F_OFD_SETLK, &lock) == 0;
}

bool claims_hold(const Claims *claims, int64_t number, Error *err) {
    if (is_in_memory(claims)) return hold_in_memory(claims, number, err);
    // Where there are no locks, claims_lowest fails, so nothing relies on their absence.
    return set_lock(claims, number, F_RDLCK) || errno == EINVAL || errno == EOPNOTSUPP ||
           io_fail("lock folder", claims->place->folder, err);
}

void claims_drop(const Claims *claims, int64_t number) {
    if (is_in_memory(claims))
        drop_in_memory(claims, number, number);
    else
        (void)set_lock(claims, number, F_UNLCK);
}

bool claims_lowest(const Claims *claims, int64_t first, int64_t last, int64_t *out, Error *err) {
    if (is_in_memory(claims)) {
        *out = lowest_in_memory(claims, first, last);
        return true;
    }
    *out = -1;
    while (first <= last) {
        struct flock lock = {
            .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = first, .l_len = last - first + 1};
        if (fcntl(claims->descriptor, F_OFD_GETLK, &lock) != 0)
            return io_fail("see the locks on folder", claims->place->folder, err);
        if (lock.l_type == F_UNLCK) break;
        *out = MAX(first, lock.l_start); // The kernel names any one of the locks in the range.
        last = *out - 1;
    }
    return true;
}
