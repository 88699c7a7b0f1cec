#include "io/remote/curl_library.h"

#include <dlfcn.h>
#include <pthread.h>

CurlLibrary curl;

// A wheel has a module beside tarn's library that leads to the libcurl which it bundles.
static const char *const library_names[] = {"$ORIGIN/libtarn_curl.so", "libcurl.so.4"};

static bool find_function(void *library, const char *name, void *out, Error *err) {
    void *address = dlsym(library, name);
    memcpy(out, (const void *)&address, sizeof address);
    return address || FAIL(err, SQLSTATE_SYSTEM_ERROR, "libcurl is too old: it has no %s", name);
}

static bool load(Error *err) {
    void *library = NULL;
    for (size_t i = 0; i < COUNT_OF(library_names) && !library; i++)
        library = dlopen(library_names[i], RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!library) {
        error_set(err, 0, SQLSTATE_SYSTEM_ERROR, "could not load libcurl: %s", dlerror());
        error_hint(err, "URLs need it. On Debian or Ubuntu, install the package libcurl4.");
        return false;
    }
#define FIND(name) TRY(find_function(library, "curl_" #name, (void *)&curl.name, err));
    CURL_FUNCTIONS(FIND)
#undef FIND
    return curl.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ||
           FAIL(err, SQLSTATE_SYSTEM_ERROR, "could not start libcurl");
}

bool curl_library_load(Error *err) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool is_loaded;
    pthread_mutex_lock(&lock);
    bool ok = is_loaded = is_loaded || load(err);
    pthread_mutex_unlock(&lock);
    return ok;
}
