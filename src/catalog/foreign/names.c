#include "catalog/foreign/names.h"

#include <strings.h>

#include "base/transient.h"
#include "catalog/datastore.h"
#include "catalog/foreign/readings.h"
#include "catalog/transaction/transactions.h"
#include "lake/path_set.h"
#include "vector/uuid.h"

#define MAIN "main"
#define PUBLIC "public"

static bool is_absent(const CatalogSession *session, Readings *readings, bool *out, Error *err) {
    const KeptListing *top;
    bool is_listed = readings_list(readings, session, NULL, &top, err);
    *out = is_listed && top->is_absent;
    return is_listed || !error_is_transient(err); // Whatever uses it meets the error again.
}

bool foreign_open(const CatalogSession *session, const Datastore *datastore, CatalogSchema *schema,
                  Error *err) {
    if (!datastore->keeper || (schema->transaction && transaction_has_log(schema->transaction)))
        return true;
    Readings *readings;
    bool is_own = false;
    TRY(transactions_readings(session->transactions, datastore, &readings, err));
    if (schema->transaction) TRY(is_absent(session, readings, &is_own, err));
    if (!is_own)
        *schema =
            (CatalogSchema){.name = PUBLIC, .datastore = datastore->name, .readings = readings};
    return true;
}

// ---- Finding

static const KeptEntry *find_exactly(KeptEntries entries, const char *name) {
    for (uint32_t i = 0; i < entries.count; i++)
        if (strcmp(entries.items[i].name, name) == 0) return &entries.items[i];
    return NULL;
}

// The first `skipped` bytes of each entry's name do not count.
static const KeptEntry *find_best(KeptEntries entries, size_t skipped, const AstName *name) {
    const KeptEntry *best = NULL;
    NameMatch best_match = MATCH_NONE;
    for (uint32_t i = 0; i < entries.count; i++) {
        const char *stored = entries.items[i].name + skipped;
        if (strcmp(stored, name->text) == 0) return &entries.items[i]; // As PostgreSQL has it.
        NameMatch match = catalog_match_name(name, stored, strlen(stored));
        if (match > best_match) best = &entries.items[i];
        best_match = MAX(best_match, match);
    }
    return best;
}

static void become(CatalogSchema *schema, const KeptListing *top, const KeptEntry *entry) {
    bool is_public =
        !entry || (strcmp(entry->name, MAIN) == 0 && !find_exactly(top->schemas, PUBLIC));
    schema->kept = entry;
    schema->name = is_public ? PUBLIC : entry->name;
}

static const KeptEntry *default_entry(const KeptListing *top) {
    const KeptEntry *main = find_exactly(top->schemas, MAIN);
    return main ? main : find_exactly(top->schemas, PUBLIC);
}

bool foreign_move_to_default(const CatalogSession *session, CatalogSchema *schema, Error *err) {
    const KeptListing *top;
    TRY(readings_list(schema->readings, session, NULL, &top, err));
    become(schema, top, default_entry(top));
    return true;
}

// Lists only the schemas that lie on the way.
static bool find_at_any_depth(const CatalogSession *session, Readings *readings,
                              const KeptListing *listing, const AstName *name,
                              const KeptEntry **out, Error *err) {
    *out = find_best(listing->schemas, 0, name);
    for (uint32_t i = 0; !*out && i < listing->schemas.count; i++) {
        const KeptEntry *outer = &listing->schemas.items[i];
        size_t length = strlen(outer->name);
        if (strncasecmp(name->text, outer->name, length) != 0 || name->text[length] != '.')
            continue;
        const KeptListing *inner;
        TRY(readings_list(readings, session, outer, &inner, err));
        TRY(find_at_any_depth(session, readings, inner, name, out, err));
    }
    return true;
}

bool foreign_move_to_schema(const CatalogSession *session, const AstName *name,
                            CatalogSchema *schema, Error *err) {
    const KeptListing *top;
    const KeptEntry *entry;
    TRY(readings_list(schema->readings, session, NULL, &top, err));
    TRY(find_at_any_depth(session, schema->readings, top, name, &entry, err));
    if (entry)
        become(schema, top, entry);
    else if (strcasecmp(name->text, PUBLIC) == 0 || strcasecmp(name->text, MAIN) == 0)
        become(schema, top, default_entry(top));
    else
        *schema = (CatalogSchema){0};
    return true;
}

bool foreign_move_inward(const CatalogSession *session, const AstName *part, CatalogSchema *schema,
                         Error *err) {
    const KeptEntry *entry = NULL;
    if (schema->kept) {
        const KeptListing *listing;
        TRY(readings_list(schema->readings, session, schema->kept, &listing, err));
        entry = find_best(listing->schemas, strlen(schema->kept->name) + strlen("."), part);
    }
    if (!entry) *schema = (CatalogSchema){0};
    schema->kept = entry;
    schema->name = entry ? entry->name : NULL;
    return true;
}

static CatalogRelation relation_of_entry(const CatalogSchema *schema, const KeptEntry *table) {
    return (CatalogRelation){
        .kind = RELATION_FOREIGN, .schema = *schema, .name = table->name, .kept = table};
}

bool foreign_find_relation(const CatalogSession *session, const CatalogSchema *schema,
                           const AstName *name, CatalogRelation *out, Error *err) {
    if (!schema->kept) return true;
    const KeptListing *listing;
    TRY(readings_list(schema->readings, session, schema->kept, &listing, err));
    const KeptEntry *table = find_best(listing->tables, 0, name);
    if (table) *out = relation_of_entry(schema, table);
    return true;
}

// ---- Listing

// Level by level, so that of "a.b" and "b" within "a", the first is the one that its name finds.
bool foreign_list_schemas(const CatalogSession *session, const CatalogSchema *any, Arena *arena,
                          CatalogSchemas *out, Error *err) {
    const KeptListing *top;
    CatalogSchema schema = *any;
    TRY(readings_survey(any->readings, session, NULL, &top, err));
    become(&schema, top, NULL);
    if (!default_entry(top)) TRY(ARRAY_PUSH(arena, out, schema, err));

    PathSet names = {0};
    ARRAY(const KeptListing *) listings = {0};
    TRY(ARRAY_PUSH(arena, &listings, top, err));
    for (uint32_t next = 0; next < listings.count; next++) {
        KeptEntries entries = listings.items[next]->schemas;
        for (uint32_t i = 0; i < entries.count; i++) {
            const KeptEntry *entry = &entries.items[i];
            if (path_set_has(&names, entry->name)) continue;
            const KeptListing *inner;
            become(&schema, top, entry);
            TRY(path_set_add(&names, entry->name, arena, err) &&
                ARRAY_PUSH(arena, out, schema, err));
            TRY(readings_survey(any->readings, session, entry, &inner, err));
            TRY(ARRAY_PUSH(arena, &listings, inner, err));
        }
    }
    return true;
}

bool foreign_list_relations(const CatalogSession *session, const CatalogSchema *schema,
                            Arena *arena, CatalogRelations *out, Error *err) {
    if (!schema->kept) return true;
    const KeptListing *listing;
    TRY(readings_survey(schema->readings, session, schema->kept, &listing, err));
    for (uint32_t i = 0; i < listing->tables.count; i++)
        TRY(ARRAY_PUSH(arena, out, relation_of_entry(schema, &listing->tables.items[i]), err));
    return true;
}

// A table that is newer than the listing is known by its folder's name.
static bool is_uuid(const char *name) {
    return strlen(name) == UUID_TEXT_BYTES && strspn(name, "0123456789abcdef-") == UUID_TEXT_BYTES;
}

bool foreign_hides_files(const CatalogSession *session, const CatalogSchema *schema,
                         const char *name, bool *out, Error *err) {
    *out = false;
    if (!schema->readings) return true;
    const KeptListing *top, *own;
    AstName quoted = name_quoted(name);
    TRY(readings_survey(schema->readings, session, NULL, &top, err));
    TRY(readings_survey(schema->readings, session, schema->kept, &own, err));
    *out = is_uuid(name) || find_best(own->tables, 0, &quoted);
    for (uint32_t i = 0; !*out && i < top->folders.count; i++)
        *out = strcmp(top->folders.items[i], name) == 0;
    return true;
}
