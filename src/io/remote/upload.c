#include "io/remote/upload.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "io/remote/flat_document.h"
#include "io/remote/parking.h"
#include "io/remote/remote.h"
#include "io/remote/url.h"
#include "io/remote/write_mark.h"

// S3 takes up to 10,000 parts, of 5 MiB to 5 GiB but for the last. Doubling their size after every
// thousand reaches its largest object, 5 TiB.
#define FIRST_PART_BYTES (8 * MIB)
#define FIRST_ROOM_BYTES (16 * KIB)
enum { PARTS_PER_SIZE = 1000, MAX_PARTS = 10000, PARTS_IN_FLIGHT = 4, BUDGET_PER_SHARE = 8 };

typedef struct Part {
    Arena arena;        // Holds its bytes and its request.
    Exchange *exchange; // NULL unless it is on its way.
} Part;

struct Upload {
    IoContext io;
    const char *url;
    Arena arena;
    const char *id, *mark; // NULL unless it goes in parts and is not complete.
    Buffer manifest;       // Of the parts that have arrived.
    bool is_closed;

    // The next part is these pieces, and then what is in memory.
    ARRAY(Parked) parked;
    size_t parked_bytes;
    Arena room_arena;
    char *room;
    size_t room_bytes, filled_bytes;

    Part parts[PARTS_IN_FLIGHT]; // By their number.
    uint32_t started_count, arrived_count;
};

// ---- Gathering a part

static size_t part_bytes(const Upload *upload) {
    return FIRST_PART_BYTES << (upload->started_count / PARTS_PER_SIZE);
}

static void free_room(Upload *upload) {
    upload->io.remote->gathering_bytes -= upload->room_bytes;
    arena_release(&upload->room_arena);
    upload->room = NULL;
    upload->room_bytes = upload->filled_bytes = 0;
}

static void free_parked(Upload *upload) {
    for (uint32_t i = 0; i < upload->parked.count; i++)
        parking_free(upload->io.remote->parking, upload->parked.items[i]);
    upload->parked.count = 0;
    upload->parked_bytes = 0;
}

// Moves what is in memory to `offset` in a new room.
static bool move_room(Upload *upload, size_t room_bytes, size_t offset, Error *err) {
    Arena arena;
    arena_init(&arena, upload->arena.account);
    char *room = arena_bytes(&arena, room_bytes, err);
    TRY(room);
    if (upload->filled_bytes > 0) memcpy(room + offset, upload->room, upload->filled_bytes);
    arena_release(&upload->room_arena);
    upload->room_arena = arena;
    upload->room = room;
    upload->io.remote->gathering_bytes += room_bytes - upload->room_bytes;
    upload->room_bytes = room_bytes;
    upload->filled_bytes += offset;
    return true;
}

static bool unpark(Upload *upload, Error *err) {
    if (upload->parked.count == 0) return true;
    TRY(move_room(upload, upload->parked_bytes + upload->filled_bytes, upload->parked_bytes, err));
    char *next = upload->room;
    for (uint32_t i = 0; i < upload->parked.count; i++) {
        TRY(parking_read(upload->io.remote->parking, upload->parked.items[i], next, err));
        next += upload->parked.items[i].bytes;
    }
    free_parked(upload);
    return true;
}

// ---- Sending parts

static bool begin_parts(Upload *upload, Arena *scratch, Error *err) {
    Exchange exchange;
    FlatDocument reply;
    TRY(exchange_init(&exchange, &upload->io, HTTP_POST, upload->url, "write", scratch, err));
    exchange.query = "uploads=";
    TRY(write_mark_add(&exchange, &upload->mark, err) &&
        arena_keep_text(&upload->arena, &upload->mark, err));
    TRY(exchange_start(&exchange, err) && exchange_finish(&exchange, err) &&
        exchange_check(&exchange, err));
    TRY(flat_document_read_xml(exchange.response.body, exchange.response.body_bytes, scratch,
                               &reply, err));
    const char *id = flat_document_find(reply, "InitiateMultipartUploadResult", "UploadId");
    if (!id)
        return FAIL(err, SQLSTATE_IO_ERROR, "could not write \"%s\": the server began no upload",
                    upload->url);
    buffer_append_text(&upload->manifest, "<CompleteMultipartUpload>");
    upload->id = url_encode(id, "", &upload->arena, err);
    return upload->id != NULL;
}

static bool await_part(Upload *upload, Error *err) {
    Part *part = &upload->parts[upload->arrived_count % PARTS_IN_FLIGHT];
    TRY(exchange_finish(part->exchange, err) && exchange_check(part->exchange, err));
    upload->arrived_count++;
    const char *etag = http_find_header(part->exchange->response.headers, "ETag");
    if (upload->id && (!etag || strpbrk(etag, "<&")))
        return FAIL(err, SQLSTATE_IO_ERROR,
                    "could not write \"%s\": the server gave a part no valid ETag", upload->url);
    if (upload->id)
        buffer_format(&upload->manifest, "<Part><PartNumber>%u</PartNumber><ETag>%s</ETag></Part>",
                      upload->arrived_count, etag);
    part->exchange = NULL;
    arena_release(&part->arena);
    return true;
}

static bool await_parts(Upload *upload, uint32_t left_in_flight, Error *err) {
    while (upload->started_count - upload->arrived_count > left_in_flight)
        TRY(await_part(upload, err));
    return true;
}

// Without an id, the part is the whole object.
static bool send_part(Upload *upload, Error *err) {
    if (upload->started_count == MAX_PARTS)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "\"%s\" is too large for one object",
                    upload->url);
    TRY(await_parts(upload, PARTS_IN_FLIGHT - 1, err) && unpark(upload, err));
    if (!upload->id && !upload->is_closed) TRY(begin_parts(upload, &upload->room_arena, err));
    Part *part = &upload->parts[upload->started_count++ % PARTS_IN_FLIGHT];
    Arena *arena = &part->arena;
    *arena = upload->room_arena;
    arena_init(&upload->room_arena, arena->account);
    const char *body = upload->room;
    size_t body_bytes = upload->filled_bytes;
    free_room(upload);

    Exchange *exchange = arena_alloc(arena, sizeof *exchange, err);
    TRY(exchange &&
        exchange_init(exchange, &upload->io, HTTP_PUT, upload->url, "write", arena, err));
    exchange->request.body = body;
    exchange->request.body_bytes = body_bytes;
    if (upload->id)
        TRY(exchange->query = arena_format(arena, err, "partNumber=%u&uploadId=%s",
                                           upload->started_count, upload->id));
    TRY(exchange_start(exchange, err));
    part->exchange = exchange;
    return true;
}

// The room doubles, so a small object takes little.
static bool make_room(Upload *upload, size_t bytes, Error *err) {
    size_t needed = upload->filled_bytes + bytes;
    if (needed <= upload->room_bytes) return true;
    size_t wanted = upload->id && upload->parked.count == 0
                        ? SIZE_MAX
                        : MAX(2 * upload->room_bytes, FIRST_ROOM_BYTES);
    return move_room(upload, MIN(MAX(wanted, needed), part_bytes(upload) - upload->parked_bytes), 0,
                     err);
}

bool upload_write(Upload *upload, const void *data, size_t bytes, Error *err) {
    assert(!upload->is_closed);
    for (size_t done = 0; done < bytes;) {
        size_t left = part_bytes(upload) - upload->parked_bytes - upload->filled_bytes;
        if (left == 0) {
            TRY(send_part(upload, err));
            if (account_is_crowded(upload->arena.account)) TRY(await_parts(upload, 0, err));
            continue;
        }
        size_t count = MIN(left, bytes - done);
        TRY(make_room(upload, count, err));
        memcpy(upload->room + upload->filled_bytes, (const char *)data + done, count);
        upload->filled_bytes += count;
        done += count;
    }
    return true;
}

// Whatever stays now cannot be taken back before the next write, so uploads keep only a small
// share.
bool upload_pause(Upload *upload, Error *err) {
    const Account *account = upload->arena.account;
    size_t share_bytes = pool_budget(account->pool) / BUDGET_PER_SHARE;
    TRY(await_parts(upload, 0, err));
    bool may_stay =
        upload->io.remote->gathering_bytes <= share_bytes && !account_is_crowded(account);
    if (may_stay || upload->filled_bytes == 0) return true;
    Parking *parking = upload->io.remote->parking;
    Parked parked;
    TRY(parking_put(parking, upload->room, upload->filled_bytes, &parked, err));
    if (!ARRAY_PUSH(&upload->arena, &upload->parked, parked, err)) {
        parking_free(parking, parked);
        return false;
    }
    upload->parked_bytes += parked.bytes;
    free_room(upload);
    return true;
}

// ---- Ending

bool upload_close(Upload *upload, Error *err) {
    if (upload->is_closed) return true;
    upload->is_closed = true;
    return send_part(upload, err);
}

static bool begin_request(const IoContext *io, Upload *upload, HttpMethod method, Exchange *out,
                          Error *err) {
    Arena *arena = &upload->room_arena;
    TRY(exchange_init(out, io, method, upload->url, "write", arena, err));
    out->query = arena_format(arena, err, "uploadId=%s", upload->id);
    return out->query != NULL;
}

// A repeated request may find the upload gone, because the first has completed it.
static bool complete(Upload *upload, Error *err) {
    Exchange exchange;
    buffer_append_text(&upload->manifest, "</CompleteMultipartUpload>");
    TRY(buffer_check(&upload->manifest, err) &&
        begin_request(&upload->io, upload, HTTP_POST, &exchange, err));
    exchange.request.body = upload->manifest.data;
    exchange.request.body_bytes = upload->manifest.length;
    TRY(exchange_add_header(&exchange, "content-type", "application/xml", err));
    TRY(exchange_start(&exchange, err) && exchange_finish(&exchange, err));
    const HttpResponse *response = &exchange.response;
    if (exchange_check(&exchange, err)) {
        if (strstr(response->body, "</CompleteMultipartUploadResult>")) return true;
        error_set(err, 0, SQLSTATE_IO_ERROR,
                  "could not write \"%s\": the server did not confirm it", upload->url);
    }
    const char *etag;
    Error ignored;
    return write_mark_find(&upload->io, upload->url, upload->mark, exchange.arena, &etag,
                           &ignored) &&
           etag;
}

bool upload_finish(Upload *upload, Error *err) {
    TRY(upload_close(upload, err) && await_parts(upload, 0, err));
    if (upload->id) TRY(complete(upload, err));
    upload->id = NULL;
    free_room(upload);
    return true;
}

bool upload_hand_over(Upload *upload, UploadTicket *out, Error *err) {
    assert(!upload->is_closed);
    if (!upload->id) TRY(begin_parts(upload, &upload->room_arena, err));
    TRY(upload_close(upload, err) && await_parts(upload, 0, err));
    *out = (UploadTicket){upload->id, upload->mark, buffer_text(&upload->manifest, err)};
    TRY(out->manifest);
    upload->id = NULL;
    return true;
}

bool upload_take_over(Upload *upload, UploadTicket ticket, Error *err) {
    TRY(arena_keep_text(&upload->arena, &ticket.id, err));
    upload->id = ticket.id;
    upload->is_closed = true;
    buffer_append_text(&upload->manifest, ticket.manifest);
    upload->mark = ticket.mark;
    return arena_keep_text(&upload->arena, &upload->mark, err);
}

bool upload_settle(const Upload *upload, const IoContext *io, Error *err) {
    for (size_t i = 0; i < PARTS_IN_FLIGHT; i++) {
        const Exchange *exchange = upload->parts[i].exchange;
        if (exchange) TRY(http_await(io, exchange->call, err));
    }
    return true;
}

static bool abort_parts(const IoContext *io, void *context, Error *err) {
    Exchange exchange;
    return begin_request(io, context, HTTP_DELETE, &exchange, err) &&
           exchange_start(&exchange, err) && exchange_finish(&exchange, err);
}

static void drop(void *context) {
    Upload *upload = context;
    for (size_t i = 0; i < PARTS_IN_FLIGHT; i++)
        arena_release(&upload->parts[i].arena);
    free_parked(upload);
    free_room(upload);
    if (upload->id) io_clean_up(&upload->io, abort_parts, upload);
    free_room(upload);
    arena_release(&upload->arena);
}

bool upload_new(const IoContext *io, const char *url, Arena *arena, Upload **out, Error *err) {
    Upload *upload = *out = arena_alloc(arena, sizeof *upload, err);
    Exchange trial; // It refuses what cannot be written, before any work is done.
    TRY(upload && exchange_init(&trial, io, HTTP_PUT, url, "write", arena, err));
    if (url[strlen(url) - 1] == '/')
        return FAIL(err, SQLSTATE_WRONG_OBJECT_TYPE, "cannot write \"%s\": it is a folder", url);
    upload->io = *io;
    TRY(upload->url = arena_text(arena, url, strlen(url), err));
    arena_init(&upload->arena, arena->account);
    arena_init(&upload->room_arena, arena->account);
    for (size_t i = 0; i < PARTS_IN_FLIGHT; i++)
        arena_init(&upload->parts[i].arena, arena->account);
    upload->manifest = buffer_new(&upload->arena);
    return arena_defer(arena, drop, upload, err);
}
