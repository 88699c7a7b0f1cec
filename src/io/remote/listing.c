#include "io/remote/listing.h"

#include "base/buffer.h"
#include "base/c_string.h"
#include "base/stable_sort.h"
#include "io/remote/curl_library.h"
#include "io/remote/environment.h"
#include "io/remote/exchange.h"
#include "io/remote/flat_document.h"
#include "io/remote/url.h"

#define ROOT "ListBucketResult"
enum { MAX_PAGE_KEYS = 1000 }; // Neither S3 nor GCS gives more.

// ---- A page

static bool fail_as_invalid(Error *err) {
    return FAIL(err, SQLSTATE_IO_ERROR, "the reply is not a valid listing");
}

// `fields` are those of one Contents or CommonPrefixes.
static bool read_entry(FlatDocument fields, bool is_folder, Arena *arena, ObjectEntry *out,
                       Error *err) {
    *out = (ObjectEntry){.is_folder = is_folder};
    out->name = is_folder ? flat_document_find(fields, "CommonPrefixes", "Prefix")
                          : flat_document_find(fields, "Contents", "Key");
    if (!out->name || is_folder) return out->name || fail_as_invalid(err);
    const char *size = flat_document_find(fields, "Contents", "Size");
    if (!size || !http_take_number(&size, '\0', &out->info.size)) return fail_as_invalid(err);
    out->info.modified_s =
        flat_document_time(flat_document_find(fields, "Contents", "LastModified"));
    out->info.etag = flat_document_find(fields, "Contents", "Generation");
    if (!out->info.etag)
        out->info.etag =
            etag_quoted(text_or(flat_document_find(fields, "Contents", "ETag"), ""), arena, err);
    return out->info.etag != NULL;
}

bool listing_read_page(const char *data, size_t bytes, Arena *arena, ListingPage *out, Error *err) {
    FlatDocument reply;
    *out = (ListingPage){0};
    TRY(flat_document_read_xml(data, bytes, arena, &reply, err));
    if (strcmp(reply.items[reply.count - 1].name, ROOT) != 0) return fail_as_invalid(err);
    bool is_encoded = flat_document_find(reply, ROOT, "EncodingType") != NULL;
    for (uint32_t i = 0, first = 0; i < reply.count; i++) {
        const FlatField *field = &reply.items[i];
        if (is_encoded && (strcmp(field->name, "Key") == 0 || strcmp(field->name, "Prefix") == 0))
            url_decode(field->text);
        if (strcmp(field->parent, ROOT) != 0) continue;
        FlatDocument fields = {.items = reply.items + first, .count = i - first};
        first = i + 1;
        bool is_folder = strcmp(field->name, "CommonPrefixes") == 0;
        if (!is_folder && strcmp(field->name, "Contents") != 0) continue;
        ObjectEntry entry;
        TRY(read_entry(fields, is_folder, arena, &entry, err) &&
            ARRAY_PUSH(arena, &out->entries, entry, err));
    }
    if (strcmp(text_or(flat_document_find(reply, ROOT, "IsTruncated"), ""), "true") != 0)
        return true;
    out->next_token = flat_document_find(reply, ROOT, "NextContinuationToken");
    return out->next_token ||
           FAIL(err, SQLSTATE_IO_ERROR, "the server does not support ListObjectsV2");
}

// ---- All pages

typedef struct Lister {
    const IoContext *io;
    ObjectListing listing;
    const char *folder_key; // Empty, or ending in a slash.
    const char *token;
    Arena *arena, *scratch;
    ObjectEntries *entries;
    Error *err;
} Lister;

static bool add_parameter(Buffer *query, const char *name, const char *start, const char *rest,
                          Error *err) {
    TRY((start = url_encode(start, "", query->arena, err)) &&
        (rest = url_encode(rest, "", query->arena, err)));
    buffer_format(query, "%s%s=%s%s", query->length ? "&" : "", name, start, rest);
    return true;
}

// Keys come encoded, because XML cannot hold every character.
static bool write_query(const Lister *lister, const char **out) {
    ObjectListing listing = lister->listing;
    Error *err = lister->err;
    Buffer query = buffer_new(lister->scratch);
    if (lister->token) TRY(add_parameter(&query, "continuation-token", lister->token, "", err));
    if (!listing.is_recursive) TRY(add_parameter(&query, "delimiter", "/", "", err));
    TRY(add_parameter(&query, "encoding-type", "url", "", err));
    buffer_append_text(&query, "&list-type=2");
    // One more, since the folder may have an object that marks it.
    if (listing.limit > 0 && listing.limit < MAX_PAGE_KEYS)
        buffer_format(&query, "&max-keys=%u", listing.limit + 1);
    TRY(add_parameter(&query, "prefix", lister->folder_key, text_or(listing.prefix, ""), err));
    if (listing.after && !lister->token)
        TRY(add_parameter(&query, "start-after", lister->folder_key, listing.after, err));
    *out = buffer_text(&query, err);
    return *out != NULL;
}

// An object whose key ends in a slash only marks a folder.
static bool add_entry(const Lister *lister, ObjectEntry entry) {
    size_t skipped = strlen(lister->folder_key);
    if (strncmp(entry.name, lister->folder_key, skipped) != 0) return fail_as_invalid(lister->err);
    const char *name = entry.name + skipped;
    size_t length = strlen(name);
    if (length > 0 && entry.is_folder) length--;
    if (length == 0 || name[length - 1] == '/') return true;
    entry.name = arena_text(lister->arena, name, length, lister->err);
    return entry.name && arena_keep_text(lister->arena, &entry.info.etag, lister->err) &&
           ARRAY_PUSH(lister->arena, lister->entries, entry, lister->err);
}

static bool take_page(Lister *lister, const HttpResponse *response) {
    const char *date = http_find_header(response->headers, "Date");
    if (lister->listing.now_s) *lister->listing.now_s = date ? curl.getdate(date, NULL) : 0;
    ListingPage page;
    TRY(listing_read_page(response->body, response->body_bytes, lister->scratch, &page,
                          lister->err));
    for (uint32_t i = 0; i < page.entries.count; i++)
        TRY(add_entry(lister, page.entries.items[i]));
    if (page.next_token && lister->token && strcmp(page.next_token, lister->token) == 0)
        return fail_as_invalid(lister->err);
    lister->token = page.next_token;
    return arena_keep_text(lister->arena, &lister->token, lister->err);
}

static bool list_page(Lister *lister) {
    Error *err = lister->err;
    Exchange exchange;
    TRY(exchange_init(&exchange, lister->io, HTTP_GET, lister->listing.folder, "list",
                      lister->scratch, err));
    if (exchange.name.service == SERVICE_WEB)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "cannot list \"%s\": a web URL has no folders", exchange.request.label);
    TRY(lister->folder_key = path_join(exchange.name.key, "", lister->scratch, err));
    exchange.is_about_bucket = true;
    TRY(write_query(lister, &exchange.query) && exchange_start(&exchange, err));
    TRY(exchange_finish(&exchange, err) && exchange_check(&exchange, err));
    if (take_page(lister, &exchange.response)) return true;
    error_context(err, "could not list \"%s\"", lister->listing.folder);
    return false;
}

static int compare_entries(const void *a, const void *b) {
    return strcmp(((const ObjectEntry *)a)->name, ((const ObjectEntry *)b)->name);
}

bool object_list(const IoContext *io, ObjectListing listing, Arena *arena, ObjectEntries *out,
                 Error *err) {
    *out = (ObjectEntries){0};
    Arena scratch;
    arena_init(&scratch, arena->account);
    Lister lister = {.io = io,
                     .listing = listing,
                     .arena = arena,
                     .scratch = &scratch,
                     .entries = out,
                     .err = err};
    uint32_t limit = listing.limit ? listing.limit : UINT32_MAX;
    bool ok;
    do {
        ok = list_page(&lister);
        arena_release(&scratch);
    } while (ok && lister.token && out->count < limit);
    stable_sort(out->items, out->count, sizeof *out->items, compare_entries);
    out->count = MIN(out->count, limit);
    return ok;
}
