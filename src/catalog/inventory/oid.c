#include "catalog/inventory/oid.h"

#include "base/hash.h"
#include "catalog/foreign/keeper.h"
#include "catalog/log/snapshot.h"
#include "catalog/system/system.h"

enum { OID_SLOTS = (1 << 30) - FIRST_USER_OID / 2 };

// These keep apart things of different kinds that have one name.
enum { SEED_SCHEMA = 1, SEED_FILES, SEED_FOREIGN };

static uint32_t oid_of_hash(uint64_t hash) {
    return FIRST_USER_OID + 2 * (uint32_t)((hash_word(hash) >> 32) % OID_SLOTS);
}

static uint64_t hash_text(const char *text, uint64_t seed) {
    return hash_bytes(text, strlen(text), seed);
}

// A copy of a datastore has the same ids, so the datastore's name counts. That of the default one
// does not, because it differs between the server and the shell.
static uint64_t datastore_seed(const Catalog *catalog, const CatalogSchema *schema) {
    return schema_is_in_default_datastore(catalog, schema) ? 0 : hash_text(schema->datastore, 0);
}

uint32_t schema_oid(const Catalog *catalog, const CatalogSchema *schema) {
    if (schema->is_temporary) return OID_TEMPORARY_SCHEMA;
    if (!schema->datastore) {
        if (strcmp(schema->name, PG_CATALOG) == 0) return OID_PG_CATALOG;
        return strcmp(schema->name, INFORMATION_SCHEMA) == 0 ? OID_INFORMATION_SCHEMA : 0;
    }
    uint64_t seed = datastore_seed(catalog, schema);
    if (seed == 0 && schema->readings && strcmp(schema->name, "public") == 0) return OID_PUBLIC;
    if (!schema->object) return oid_of_hash(hash_text(schema->name, seed + SEED_SCHEMA));
    if (seed == 0 && schema->object->id == FIRST_SCHEMA_ID) return OID_PUBLIC;
    return oid_of_hash(seed + (uint64_t)schema->object->id);
}

uint32_t relation_oid(const Catalog *catalog, const CatalogRelation *relation) {
    if (relation->kind == RELATION_SYSTEM)
        return system_table_oid(catalog, relation->schema.name, relation->name);
    if (relation->temp) return oid_of_hash((uint64_t)relation->id);
    uint64_t seed = datastore_seed(catalog, &relation->schema);
    if (relation->kind == RELATION_FILES)
        return oid_of_hash(hash_text(relation->name, seed + SEED_FILES));
    if (relation->kept) return oid_of_hash(hash_text(relation->kept->key, seed + SEED_FOREIGN));
    return oid_of_hash(seed + (uint64_t)relation->id);
}

uint32_t oid_after(uint32_t oid) {
    return oid + 2 <= INT32_MAX ? oid + 2 : FIRST_USER_OID;
}

uint32_t part_oid(uint32_t relation, int32_t column_number) {
    if (column_number == 0) return relation + 1;
    return oid_of_hash((uint64_t)relation << 32 | (uint32_t)column_number) + 1;
}
