// The window's lock guards a piece's state, and the file's lock its place in the file's list. The
// window's is taken first.
#include "io/ahead/read_set.h"

#include "base/clock.h"

// About what a request holds beside its bytes.
#define CALL_BYTES (16 * KIB)

typedef enum PieceState {
    PIECE_DISTANT, // It starts when the reader of its gradual range comes near.
    PIECE_QUEUED,
    PIECE_FLYING,
    PIECE_LANDING, // A reader is finishing its call.
    PIECE_LANDED,
    PIECE_GONE,
} PieceState;

typedef struct ReadPiece {
    ReadSet *set;
    PlannedRead plan; // In a gradual piece, `wanted_bytes` falls as they are read.
    PieceState state;
    bool is_gradual, may_stop_early, is_awaited;
    atomic_bool is_in_flight;
    uint32_t reader_count;
    struct ReadPiece *previous, *next; // In the set.
    struct ReadPiece *earlier, *later; // In the file's list.
    size_t max_lead_bytes;             // How far ahead of its reader a gradual range is fetched.

    // While it is started. For the disk cache, whole blocks are fetched.
    uint64_t buffer_offset;
    size_t buffer_bytes;
    uint8_t *buffer;
    Arena call_arena;
    ObjectCall *call;
} Piece;

static RemoteReads *reads_of(const Piece *piece) {
    return file_remote_reads(piece->plan.range.file);
}

// ---- A file's pieces

static void link_to_file(Piece *piece) {
    RemoteReads *reads = reads_of(piece);
    pthread_mutex_lock(&reads->lock);
    piece->earlier = reads->newest_piece;
    piece->later = NULL;
    *(piece->earlier ? &piece->earlier->later : &reads->oldest_piece) = piece;
    reads->newest_piece = piece;
    pthread_mutex_unlock(&reads->lock);
}

static void unlink_from_file(Piece *piece) {
    RemoteReads *reads = reads_of(piece);
    pthread_mutex_lock(&reads->lock);
    *(piece->earlier ? &piece->earlier->later : &reads->oldest_piece) = piece->later;
    *(piece->later ? &piece->later->earlier : &reads->newest_piece) = piece->earlier;
    pthread_mutex_unlock(&reads->lock);
}

// With the file's lock held. Readers are mostly at the oldest pieces.
static Piece *find_piece(const RemoteReads *reads, uint64_t offset) {
    Piece *piece = reads->oldest_piece;
    while (piece && (offset < piece->plan.range.start || offset >= piece->plan.range.end))
        piece = piece->later;
    return piece;
}

bool read_sets_cover(const File *file, uint64_t offset, uint64_t bytes) {
    RemoteReads *reads = file_remote_reads(file);
    uint64_t end = offset + bytes;
    pthread_mutex_lock(&reads->lock);
    for (const Piece *piece; offset < end && (piece = find_piece(reads, offset));)
        offset = piece->plan.range.end;
    pthread_mutex_unlock(&reads->lock);
    return offset >= end;
}

// ---- Starting and dropping, with the window's lock held

// Also runs on the network's thread, without the lock.
static void end_flight(void *context) {
    Piece *piece = context;
    if (!atomic_exchange(&piece->is_in_flight, false)) return;
    ReadWindow *window = piece->set->window;
    if (piece->is_awaited) piece->set->awaited_count--;
    window->flying_count--;
    read_window_announce(window);
}

static bool is_unstarted(const Piece *piece) {
    return piece->state == PIECE_DISTANT || piece->state == PIECE_QUEUED;
}

static void drop_piece(Piece *piece) {
    if (piece->state == PIECE_GONE) return;
    ReadWindow *window = piece->set->window;
    unlink_from_file(piece);
    if (piece->buffer) {
        arena_release(&piece->call_arena);
        end_flight(piece);
        account_give(window->account, piece->buffer, piece->buffer_bytes);
        read_window_return(window, reads_of(piece)->io.commons, piece->buffer_bytes + CALL_BYTES);
        piece->buffer = NULL;
    }
    piece->state = PIECE_GONE;
}

static bool take_buffer(Piece *piece, bool is_urgent) {
    ReadWindow *window = piece->set->window;
    ReadCommons *commons = reads_of(piece)->io.commons;
    FileRange range = piece->plan.range;
    if (reads_of(piece)->disk_cache) {
        range.start -= range.start % DISK_CACHE_BLOCK_BYTES;
        range.end = MIN(round_up(range.end, DISK_CACHE_BLOCK_BYTES), file_size(range.file));
    }
    piece->buffer_offset = range.start;
    piece->buffer_bytes = range.end - range.start;
    TRY(read_window_reserve(window, commons, piece->buffer_bytes + CALL_BYTES, is_urgent));
    Error ignored;
    piece->buffer = account_take(window->account, piece->buffer_bytes, &ignored);
    if (!piece->buffer) read_window_return(window, commons, piece->buffer_bytes + CALL_BYTES);
    return piece->buffer != NULL;
}

// Returns false for lack of room. One that fails otherwise is dropped, and its reader finds out
// why.
static bool start_piece(Piece *piece, bool is_urgent) {
    TRY(take_buffer(piece, is_urgent));
    piece->is_awaited = piece->state == PIECE_QUEUED;
    piece->set->awaited_count += piece->is_awaited;
    piece->set->window->flying_count++;
    piece->state = PIECE_FLYING;
    piece->is_in_flight = true;
    arena_init(&piece->call_arena, piece->set->window->account);
    Error ignored;
    if (!file_start_read(piece->plan.range.file, piece->buffer_offset, piece->buffer_bytes,
                         piece->buffer, (IoNotice){end_flight, piece}, &piece->call_arena,
                         &piece->call, &ignored))
        drop_piece(piece);
    return true;
}

static bool start_queued(ReadSet *set, bool is_urgent) {
    for (; set->unstarted; set->unstarted = set->unstarted->next)
        if (set->unstarted->state == PIECE_QUEUED) TRY(start_piece(set->unstarted, is_urgent));
    return true;
}

bool read_set_start(ReadSet *set, bool is_urgent) {
    pthread_mutex_lock(&set->window->lock);
    bool are_started = start_queued(set, is_urgent);
    pthread_mutex_unlock(&set->window->lock);
    return are_started;
}

// ---- Adding

static bool are_of_one_range(const Piece *a, const Piece *b) {
    return a && b && a->plan.whole.file && a->plan.whole.file == b->plan.whole.file &&
           a->plan.whole.start == b->plan.whole.start;
}

// For a reader at `offset`. If it may stop early, its lead grows with what it has read.
static bool is_near(const Piece *piece, uint64_t offset) {
    uint64_t lead_bytes = piece->max_lead_bytes;
    if (piece->may_stop_early) lead_bytes = MIN(lead_bytes, 2 * (offset - piece->plan.whole.start));
    return piece->plan.range.start <= offset + lead_bytes;
}

static bool add_pieces(ReadSet *set, const ReadList *list, PlannedReads reads, Error *err) {
    if (!set->first) arena_init(&set->arena, set->window->account);
    Piece *pieces = arena_array(&set->arena, reads.count, sizeof *pieces, err);
    TRY(pieces);
    for (uint32_t i = 0; i < reads.count; i++) {
        Piece *piece = &pieces[i];
        *piece = (Piece){.set = set,
                         .plan = reads.items[i],
                         .is_gradual = list->is_gradual,
                         .previous = set->last};
        // The ranges are read side by side, so each gets its share.
        FileRange whole = piece->plan.whole;
        double share = (double)(whole.end - whole.start) / (double)list->bytes;
        piece->max_lead_bytes = (size_t)(share * (double)set->window->lead_bytes);
        piece->may_stop_early = list->may_stop_early;
        bool is_distant = are_of_one_range(set->last, piece) && !is_near(piece, whole.start);
        piece->state = is_distant ? PIECE_DISTANT : PIECE_QUEUED;
        *(set->last ? &set->last->next : &set->first) = piece;
        set->last = piece;
        link_to_file(piece);
    }
    if (!set->unstarted) set->unstarted = pieces;
    return true;
}

bool read_set_holds_whole(size_t window_bytes, uint64_t bytes) {
    return bytes <= window_bytes / 2;
}

bool read_set_add(ReadSet *set, ReadList *list, Error *err) {
    ReadWindow *window = set->window;
    list->is_gradual =
        list->may_stop_early || !read_set_holds_whole(window->limit_bytes, list->bytes);
    PlannedReads reads = {0};
    TRY(read_list_plan(list, window->piece_bytes, &reads, err));
    if (reads.count == 0) return true;
    pthread_mutex_lock(&window->lock);
    bool are_added = add_pieces(set, list, reads, err);
    pthread_mutex_unlock(&window->lock);
    return are_added;
}

// ---- Reading. These let go of the window's lock while they wait.

static bool finish_call(Piece *piece, Error *err) {
    ReadWindow *window = piece->set->window;
    const File *file = piece->plan.range.file;
    DiskCache *disk_cache = reads_of(piece)->disk_cache;
    piece->state = PIECE_LANDING;
    pthread_mutex_unlock(&window->lock);
    bool is_read = file_finish_read(file, piece->call, err);
    arena_release(&piece->call_arena);
    if (is_read && disk_cache)
        disk_cache_write(disk_cache, file, piece->buffer_offset, piece->buffer_bytes,
                         piece->buffer);
    pthread_mutex_lock(&window->lock);
    if (is_read)
        piece->state = PIECE_LANDED;
    else
        drop_piece(piece);
    if (piece->reader_count > 1) read_window_announce(window);
    return is_read;
}

static bool land(Piece *piece, Error *err) {
    ReadWindow *window = piece->set->window;
    for (;;) {
        uint64_t seen = window->news_count;
        if (piece->state != PIECE_FLYING && piece->state != PIECE_LANDING) return true;
        if (piece->state == PIECE_FLYING && !piece->is_in_flight) return finish_call(piece, err);
        pthread_mutex_unlock(&window->lock);
        uint64_t start_ns = clock_now_ns();
        bool has_news = read_window_wait(window, seen, err);
        reads_of(piece)->waited_ns += clock_now_ns() - start_ns;
        pthread_mutex_lock(&window->lock);
        TRY(has_news);
    }
}

static void drop_passed(const Piece *piece) {
    for (Piece *passed = piece->previous;
         are_of_one_range(passed, piece) && passed->state != PIECE_GONE; passed = passed->previous)
        if (passed->reader_count == 0) drop_piece(passed);
}

static void start_following(const Piece *piece, uint64_t offset) {
    for (Piece *next = piece->next; are_of_one_range(piece, next); next = next->next) {
        if (!is_near(next, offset)) return;
        if (is_unstarted(next) && !start_piece(next, true)) return;
    }
}

static bool copy_out(Piece *piece, uint64_t offset, size_t bytes, uint8_t *out, size_t *length,
                     Error *err) {
    ReadWindow *window = piece->set->window;
    drop_passed(piece);
    if (is_unstarted(piece)) start_piece(piece, true);
    start_following(piece, offset);
    TRY(land(piece, err));
    if (piece->state != PIECE_LANDED) return true;
    *length = MIN(bytes, piece->plan.range.end - offset);
    pthread_mutex_unlock(&window->lock);
    memcpy(out, piece->buffer + (offset - piece->buffer_offset), *length);
    pthread_mutex_lock(&window->lock);
    piece->plan.wanted_bytes -= MIN(*length, piece->plan.wanted_bytes);
    return true;
}

bool read_sets_serve(const File *file, uint64_t offset, size_t bytes, uint8_t *out, size_t *length,
                     Error *err) {
    *length = 0;
    RemoteReads *reads = file_remote_reads(file);
    pthread_mutex_lock(&reads->lock);
    Piece *piece = find_piece(reads, offset);
    if (piece) piece->set->visitor_count++;
    pthread_mutex_unlock(&reads->lock);
    if (!piece) return true;

    ReadSet *set = piece->set;
    ReadWindow *window = set->window;
    pthread_mutex_lock(&window->lock);
    piece->reader_count++;
    bool is_sound = copy_out(piece, offset, bytes, out, length, err);
    if (--piece->reader_count == 0 && piece->is_gradual && piece->plan.wanted_bytes == 0) {
        drop_piece(piece);
        start_queued(set, true);
    }
    if (--set->visitor_count == 0) pthread_cond_broadcast(&window->set_left);
    pthread_mutex_unlock(&window->lock);
    return is_sound;
}

void read_set_note_wait(ReadSet *set, uint64_t waited_ns) {
    pthread_mutex_lock(&set->window->lock);
    if (set->first) reads_of(set->first)->waited_ns += waited_ns;
    pthread_mutex_unlock(&set->window->lock);
}

// A reader for another set may have come upon one of this one's pieces.
static void wait_for_visitors(ReadSet *set) {
    while (set->visitor_count > 0)
        pthread_cond_wait(&set->window->set_left, &set->window->lock);
}

void read_set_clear(ReadSet *set) {
    ReadWindow *window = set->window;
    pthread_mutex_lock(&window->lock);
    for (Piece *piece = set->first; piece; piece = piece->next) {
        Error ignored;
        // What nobody has read is still worth keeping on disk.
        if (piece->state == PIECE_FLYING && !piece->is_in_flight && reads_of(piece)->disk_cache) {
            piece->reader_count++;
            finish_call(piece, &ignored);
            piece->reader_count--;
        }
        wait_for_visitors(set);
        drop_piece(piece);
    }
    wait_for_visitors(set);
    if (set->first) arena_release(&set->arena);
    set->first = set->last = set->unstarted = NULL;
    pthread_mutex_unlock(&window->lock);
}
