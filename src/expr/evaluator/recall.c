// Remembers the text that a node has made from integers and dictionary codes, as in
// `os || '/' || version` or `to_char(day, 'YYYY-MM')`. Each text is then made once, and the result
// is a dictionary.
#include "base/hash.h"
#include "expr/evaluator/program.h"
#include "expr/evaluator/shortcuts.h"

enum {
    MAX_KEY_PARTS = 6,
    ROWS_BEFORE_START = 2 * BATCH_MAX_ROWS, // A small query is spared the table.
    // A table that fills up gives way to a large one if keys do repeat, and that one to none.
    SMALL_CAPACITY = 2 * BATCH_MAX_ROWS,
    LARGE_CAPACITY = 16 * BATCH_MAX_ROWS,
    MAX_TEXT_BYTES = 1 << 20,
};

// The parts' values side by side, each after a bit that says it is not NULL.
typedef UInt128 Key;

// What a text follows from: integers, and columns of text, for which their codes stand.
typedef struct KeyParts {
    Node *nodes[MAX_KEY_PARTS];
    uint32_t count, bits;
    uint64_t dictionary_ids[MAX_KEY_PARTS]; // To which the codes in the table belong.
} KeyParts;

typedef struct Recall {
    KeyParts parts;
    uint64_t rows_seen; // Since the table was empty.
    Vector texts;       // With room for the table's capacity.
    size_t text_bytes;
    Key *keys;       // Of each text.
    uint16_t *slots; // A text's number plus one.
    unsigned slot_bits;
    uint32_t count;
} Recall;

// ---- Planning

static bool makes_text(const Node *node) {
    return node->kernel && !node->is_volatile && node->expr->type.id == TYPE_TEXT;
}

static bool is_text_column(const Node *node) {
    return node->expr->kind == EXPR_COLUMN && node->expr->type.id == TYPE_TEXT;
}

static unsigned value_bits(const Node *part) {
    return 8 * (unsigned)(is_text_column(part) ? sizeof(uint32_t) : type_width(part->expr->type));
}

// A kernel's arguments are evaluated for all rows, so the parts are behind no guard.
static bool find_parts(Node *node, KeyParts *parts) {
    if (node->input == INPUT_NONE) return true;
    if (makes_text(node)) {
        for (uint32_t i = 0; i < node->arg_count; i++)
            TRY(find_parts(node->args[i], parts));
        return true;
    }
    TRY(is_text_column(node) || storage_is_integer(type_storage(node->expr->type)));
    TRY(parts->count < MAX_KEY_PARTS);
    parts->nodes[parts->count++] = node;
    parts->bits += value_bits(node) + 1;
    return parts->bits <= sizeof(Key) * 8;
}

// What follows from one column's dictionary is computed for each entry anyway.
static bool is_worth_recalling(const Node *node, const KeyParts *parts) {
    for (uint32_t i = 0; i < parts->count; i++)
        if (is_text_column(parts->nodes[i])) return node->input == INPUT_MANY;
    return parts->count > 0;
}

bool recall_plan(Node *node, Arena *arena, Error *err) {
    if (node->recall) return true;
    KeyParts parts = {0};
    if (makes_text(node) && find_parts(node, &parts) && is_worth_recalling(node, &parts) &&
        session_allows_shortcuts(node->expr->session)) {
        TRY(node->recall = arena_alloc(arena, sizeof(Recall), err));
        node->recall->parts = parts;
        return true;
    }
    for (uint32_t i = 0; i < node->arg_count; i++)
        TRY(recall_plan(node->args[i], arena, err));
    return true;
}

// ---- Running

static inline ALWAYS_INLINE void append_values(const Vector *part, Storage storage, unsigned bits,
                                               uint32_t rows, Key *keys) {
    for (uint32_t row = 0; row < rows; row++) {
        uint64_t value = (uint64_t)storage_load_integer(storage, part->values, row);
        keys[row] <<= bits + 1;
        if (validity_get(part->validity, row)) keys[row] |= (Key)1 << bits | value;
    }
}

// Gives a flat vector.
static bool read_part(Node *node, const Scope *scope, Vector *out) {
    if (!is_text_column(node))
        return node_evaluate_plain(node, scope, out) &&
               vector_flatten(out, scope->rows, scope->scratch, out, scope->err);
    TRY(node_evaluate(node, scope, out));
    *out = (Vector){.values = (void *)out->index};
    return true;
}

static bool make_keys(const KeyParts *parts, const Scope *scope, Key **out) {
    Key *keys = *out = arena_array(scope->scratch, scope->rows, sizeof *keys, scope->err);
    TRY(keys);
    for (uint32_t i = 0; i < parts->count; i++) {
        Vector part;
        TRY(read_part(parts->nodes[i], scope, &part));
        switch (value_bits(parts->nodes[i])) {
        case 8: append_values(&part, STORAGE_U8, 8, scope->rows, keys); break;
        case 16: append_values(&part, STORAGE_U16, 16, scope->rows, keys); break;
        case 32: append_values(&part, STORAGE_U32, 32, scope->rows, keys); break;
        default: append_values(&part, STORAGE_U64, 64, scope->rows, keys); break;
        }
    }
    return true;
}

// Gives each row its text's number, and lists the rows that brought a new key.
static uint32_t find_codes(Recall *recall, const Key *keys, uint32_t rows, uint32_t *codes,
                           uint32_t *new_rows) {
    uint16_t *slots = recall->slots;
    Key *known = recall->keys;
    unsigned shift = 64 - recall->slot_bits;
    size_t mask = UINT64_MAX >> shift;
    uint32_t count = recall->count;
    for (uint32_t row = 0; row < rows; row++) {
        Key key = keys[row];
        uint64_t high = ((uint64_t)(key >> 64) ^ hash_process_seed) * HASH_MULTIPLIER;
        size_t at = hash_word((uint64_t)key ^ high) >> shift;
        while (slots[at] != 0 && known[slots[at] - 1] != key)
            at = (at + 1) & mask;
        if (slots[at] == 0) {
            new_rows[count - recall->count] = row;
            known[count++] = key;
            slots[at] = (uint16_t)count;
        }
        codes[row] = slots[at] - 1U;
    }
    return count - recall->count;
}

static bool learn_texts(Node *node, const Scope *scope, const uint32_t *rows, uint32_t count) {
    Recall *recall = node->recall;
    Scope learners = scope_narrow(scope, rows, count);
    Vector texts;
    TRY(node_compute(node, &learners, &texts));
    TRY(vector_flatten(&texts, count, scope->scratch, &texts, scope->err));
    texts.value_count = count;
    TRY(entries_store(&recall->texts, recall->count, &texts, scope->program->arena, scope->err));
    for (uint32_t i = 0; i < count; i++) {
        const String *text = (const String *)recall->texts.values + recall->count++;
        if (!string_is_inline(text)) recall->text_bytes += text->length;
    }
    return true;
}

// The old table stays in the arena, as the batch may still borrow from it.
static bool make_table(Node *node, uint32_t capacity, const Scope *scope) {
    enum { SLOTS_PER_TEXT = 4 };
    Recall *recall = node->recall;
    Arena *arena = scope->program->arena;
    size_t slot_count = (size_t)capacity * SLOTS_PER_TEXT;
    *recall = (Recall){.parts = recall->parts, .slot_bits = log2_up(slot_count)};
    TRY(recall->keys = arena_buffer(arena, capacity, sizeof(Key), scope->err));
    TRY(recall->slots = arena_array(arena, slot_count, sizeof(uint16_t), scope->err));
    return vector_alloc(node->expr->type, capacity, arena, &recall->texts, scope->err);
}

static void forget_texts(Recall *recall) {
    if (recall->count == 0) return;
    memset(recall->slots, 0, sizeof *recall->slots << recall->slot_bits);
    if (recall->texts.validity)
        memset(recall->texts.validity, 0xFF, bitmap_words(recall->count) * sizeof(uint64_t));
    recall->count = 0;
    recall->rows_seen = 0;
}

// Sets `*have_codes` if all text columns come with recurring dictionaries. A column's dictionary
// does not change within a batch, so nothing still borrows the texts that a new one outdates.
static bool follow_dictionaries(Recall *recall, const Scope *scope, bool *have_codes) {
    KeyParts *parts = &recall->parts;
    *have_codes = false;
    for (uint32_t i = 0; i < parts->count; i++) {
        if (!is_text_column(parts->nodes[i])) continue;
        Vector column;
        TRY(node_evaluate(parts->nodes[i], scope, &column));
        if (column.encoding != ENCODING_DICTIONARY || column.dictionary_id == 0) return true;
        if (column.dictionary_id != parts->dictionary_ids[i]) forget_texts(recall);
        parts->dictionary_ids[i] = column.dictionary_id;
    }
    *have_codes = true;
    return true;
}

// Returns false if remembering does not pay, or there is no memory for it.
static bool make_room(Node *node, const Scope *scope) {
    const Recall *recall = node->recall;
    uint32_t capacity = recall->texts.value_count;
    if (capacity == 0) return make_table(node, SMALL_CAPACITY, scope);
    if (recall->text_bytes > MAX_TEXT_BYTES) return false;
    if (recall->count + scope->rows <= capacity) return true;
    bool keys_repeat = recall->count < recall->rows_seen / 10 * 9;
    return keys_repeat && capacity < LARGE_CAPACITY && make_table(node, LARGE_CAPACITY, scope);
}

static bool look_up(Node *node, const Scope *scope, Vector *out) {
    Recall *recall = node->recall;
    Key *keys;
    uint32_t *codes = scope_buffer(scope, sizeof *codes);
    uint32_t *new_rows = scope_buffer(scope, sizeof *new_rows);
    TRY(codes && new_rows && make_keys(&recall->parts, scope, &keys));
    uint32_t new_count = find_codes(recall, keys, scope->rows, codes, new_rows);
    // The dictionary counts as recurring only once it has stopped growing.
    if (new_count > 0) {
        recall->texts.dictionary_id = 0;
        TRY(learn_texts(node, scope, new_rows, new_count));
    } else if (recall->texts.dictionary_id == 0) {
        recall->texts.dictionary_id = vector_new_dictionary_id();
    }
    *out = recall->texts;
    out->encoding = ENCODING_DICTIONARY;
    out->value_count = recall->count;
    out->index = codes;
    return true;
}

bool recall_evaluate(Node *node, const Scope *scope, Vector *out) {
    Recall *recall = node->recall;
    bool have_codes;
    TRY(follow_dictionaries(recall, scope, &have_codes));
    if (!have_codes) return node_compute(node, scope, out);
    if (!recall->slots && recall->rows_seen < ROWS_BEFORE_START) {
        recall->rows_seen += scope->rows;
        return node_compute(node, scope, out);
    }
    if (!make_room(node, scope)) {
        node->recall = NULL;
        return node_compute(node, scope, out);
    }
    recall->rows_seen += scope->rows;
    if (look_up(node, scope, out)) return true;
    // Keys may be left without texts, and the query goes on if it was only trying a dictionary.
    node->recall = NULL;
    return false;
}
