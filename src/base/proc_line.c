#include "base/proc_line.h"

#include <stdio.h>

Line proc_line(const char *folder, const char *name, unsigned number) {
    Line path;
    Line line = {0};
    if (snprintf(path.text, sizeof path.text, "%s/%s", folder, name) >= PATH_MAX) return line;
    FILE *file = fopen(path.text, "re");
    if (!file) return line;
    bool found = true;
    for (unsigned i = 0; found && i <= number; i++)
        found = fgets(line.text, sizeof line.text, file) != NULL;
    (void)fclose(file);
    line.text[found ? strcspn(line.text, "\n") : 0] = '\0';
    return line;
}
