// The wheel's `tarn`: finds the library in the Python package and runs the command inside it.
// A run path cannot do that, because the package's folder is named after Python's version.
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "entry.h"

// Where installers put packages, seen from the folder of commands.
static const char *const package_folders[] = {
    "../lib*/python3*/*-packages", // A virtual environment, the user's folder or the system's.
    "..",                          // pip install --target.
    "../..",                       // The unpacked wheel, to which uv may link.
};

// Several Pythons may share the commands, each with its own version of tarn.
#define LIBRARY "tarn-" TARN_VERSION ".dist-info/../tarn/libtarn.so"

static int fail(const char *cause) {
    (void)fprintf(stderr, "tarn: could not load the engine: %s\n", cause);
    return EXIT_FAILURE;
}

// The folder of this program, as a pattern that matches only itself.
static int own_folder_pattern(char pattern[2 * PATH_MAX]) {
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    while (length > 0 && path[length - 1] != '/')
        length--;
    int used = 0;
    for (ssize_t i = 0; i < length; i++) {
        if (strchr("*?[\\", path[i])) pattern[used++] = '\\';
        pattern[used++] = path[i];
    }
    return used;
}

static int run(const char *library_path, int argc, char **argv) {
    void *library = dlopen(library_path, RTLD_LAZY);
    CommandMain *command = library ? (CommandMain *)dlsym(library, "tarn_command") : NULL;
    return command ? command(argc, argv) : fail(dlerror());
}

int main(int argc, char **argv) {
    char pattern[3 * PATH_MAX];
    int used = own_folder_pattern(pattern);
    if (used == 0) return fail("/proc is not mounted");
    for (size_t i = 0; i < sizeof package_folders / sizeof *package_folders; i++) {
        (void)snprintf(pattern + used, PATH_MAX, "%s/" LIBRARY, package_folders[i]);
        glob_t found;
        if (glob(pattern, 0, NULL, &found) == 0) return run(found.gl_pathv[0], argc, argv);
    }
    return fail("its Python package is not beside this command; reinstall it with pip");
}
