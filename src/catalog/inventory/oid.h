// The numbers by which PostgreSQL's clients know objects. Nothing stores them: each follows from
// what identifies the object, so it is the same on every connection and after a restart.
// Threads: any.
#pragma once

#include "catalog/relation.h"

// The engine's own objects lie below FIRST_USER_OID, with PostgreSQL's numbers where it fixes them.
enum {
    OID_DATABASE = 5,
    OID_PG_CATALOG = 11,
    OID_PUBLIC = 2200,
    OID_FIRST_SYSTEM_VIEW = 12000,
    OID_INFORMATION_SCHEMA = 13000,
    OID_TEMPORARY_SCHEMA = 13001,
    FIRST_USER_OID = 16384,
};

// These are even and below 2^31. Two objects have the same one with a chance of 2^-30, and the
// inventory then moves one of them on. The tables of the schema `system` have 0.
uint32_t schema_oid(const Catalog *catalog, const CatalogSchema *schema);
uint32_t relation_oid(const Catalog *catalog, const CatalogRelation *relation);

// The one to try next if `oid` is taken.
uint32_t oid_after(uint32_t oid);

// An odd one, for a part of a relation: a column's default, or with 0 a view's rule.
uint32_t part_oid(uint32_t relation, int32_t column_number);
