// A module that does nothing but depend on libcurl. See src/io/remote/curl_library.c.
#include <curl/curl.h>

__attribute__((visibility("default"))) char *(*const tarn_curl_version)(void) = curl_version;
