// Schemas and partition specs to and from JSON: the specification's Appendix C. Where tarn's type
// says more than Iceberg's, the table property "tarn.type.ID" records it for the field with that
// id.
#pragma once

#include "lake/document.h"
#include "lake/iceberg/version.h"

#define TYPE_PROPERTY "tarn.type."
#define DEFAULT_PROPERTY "tarn.default."

// `properties` is the table's object of them, or NULL.
MUST_USE bool schema_read(const Document *document, const Node *schema, const Node *properties,
                          LakeSchema *out);
void schema_write(const LakeSchema *schema, Buffer *out);

// Appends the column's type properties as members of an object.
void schema_write_type_properties(Type type, const FieldId *id, Buffer *out);

// These two take and give the array of a spec's fields.
MUST_USE bool spec_read(const Document *document, const Node *fields, PartitionFields *out);
void spec_write(PartitionFields fields, Buffer *out);
