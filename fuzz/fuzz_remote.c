// Any bytes may come as a URL, a header, a service's reply or a file of credentials. It uses no
// network.
#include "io/remote/flat_document.h"
#include "io/remote/listing.h"
#include "io/remote/url.h"
#include "target.h"

static void try_documents(const char *data, size_t bytes, Arena *arena) {
    Error err;
    ListingPage page;
    if (!listing_read_page(data, bytes, arena, &page, &err)) require_clear_error(&err);
    FlatDocument document;
    if (!flat_document_read_json(data, bytes, arena, &document, &err)) require_clear_error(&err);
    if (!flat_document_read_ini(data, arena, &document, &err)) require_clear_error(&err);
    for (uint32_t i = 0; i < document.count; i++)
        REQUIRE(!strchr(document.items[i].name, '=') && !strchr(document.items[i].text, '\n'));
}

static void try_range(const char *text) {
    HttpHeader header = {"Content-Range", text};
    HttpResponse response = {.status = HTTP_PARTIAL_CONTENT, .headers = {&header, 1, 1}};
    HttpExtent extent = http_extent(&response);
    REQUIRE(extent.offset <= INT64_MAX && extent.size <= INT64_MAX);
}

static void try_url(const char *text, Arena *arena) {
    Error err;
    char *encoded = (char *)url_encode(text, "", arena, &err);
    if (!encoded) return;
    url_decode(encoded);
    REQUIRE(strcmp(encoded, text) == 0);

    ObjectName name;
    const char *normal, *shown = url_shown(text, arena, &err);
    if (!shown || !url_split(text, arena, &name, &err) ||
        !url_normalize(text, arena, &normal, &err)) {
        require_clear_error(&err);
        return;
    }
    if (name.service == SERVICE_WEB)
        REQUIRE(!strchr(shown, '?') && !memchr(shown, '@', url_origin_length(shown)));
    else if (normal)
        REQUIRE(!strstr(normal, "/../") && url_is_within(text, normal) &&
                !strpbrk(name.bucket, "@:?#"));
}

FUZZ_TARGET(remote) {
    Error err;
    const char *text = arena_text(arena, (const char *)data, bytes, &err);
    REQUIRE(text);
    try_documents(text, bytes, arena);
    try_range(text);
    try_url(text, arena);
}
