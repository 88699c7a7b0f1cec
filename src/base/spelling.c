#include "base/spelling.h"

#include <ctype.h>

enum { MAX_NAME_BYTES = 128, MAX_EDITS = 3 };

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// The fewest insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t rows[3][MAX_NAME_BYTES + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replaced = above[j - 1] + !same_letter(a[i - 1], b[j - 1]);
            row[j] = MIN(replaced, MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

bool spelling_consider(Spelling *spelling, const char *candidate) {
    size_t written_length = strlen(spelling->written);
    size_t length = strlen(candidate);
    if (MAX(written_length, length) > MAX_NAME_BYTES) return false;
    size_t distance = edit_distance(spelling->written, written_length, candidate, length);
    size_t allowed = MIN(MAX_EDITS, (written_length + 1) / 3);
    if (distance > allowed || (spelling->best && distance >= spelling->distance)) return false;
    spelling->best = candidate;
    spelling->distance = distance;
    return true;
}
