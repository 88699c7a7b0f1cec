// What a table is, apart from its rows: columns, partitioning, sort order and properties. A column
// is known by its field id, which it keeps when it is renamed and which is never used again.
// Ownership: a definition borrows everything that it points to. Threads: any, once it is complete.
#pragma once

#include "parquet/write/options.h"
#include "vector/value.h"

#define LAKE_NO_COLUMN UINT32_MAX

enum { FIRST_PARTITION_FIELD_ID = 1000 };

// How the manifests of another engine's table give a field's values.
typedef enum FieldForm {
    FORM_PLAIN,
    FORM_NANOSECONDS, // Of a timestamp.
    FORM_UNORDERED,   // Its bounds may follow another order than its values do.
    FORM_OPAQUE,      // Neither its bounds nor its partition values mean anything to tarn.
} FieldForm;

// What such a table says of a column or a member, beyond its type.
typedef struct FieldNote {
    int32_t field_id;
    FieldForm form;
    const Value *initial; // Its value in files that lack it. NULL for NULL.
    const struct FieldNote *next;
} FieldNote;

typedef struct LakeColumn {
    const char *name;
    Type type;
    FieldId id;               // Zeroed for a new column, until lake_definition_complete.
    bool is_required;         // NOT NULL.
    const char *default_text; // An expression in SQL, or NULL. Rows written earlier never get it.
    const char *comment;      // May be NULL.
    const char *unsupported;  // If set, why it cannot be read.
    const FieldNote *notes;   // For it and its members. Most have none.
} LakeColumn;

typedef enum TransformKind {
    TRANSFORM_IDENTITY,
    TRANSFORM_YEAR,
    TRANSFORM_MONTH,
    TRANSFORM_DAY,
    TRANSFORM_HOUR,
    TRANSFORM_BUCKET,
    TRANSFORM_TRUNCATE,
    TRANSFORM_VOID, // Always NULL. It also stands for those that tarn does not know.
} TransformKind;

typedef struct Transform {
    TransformKind kind;
    int32_t size;    // The number of buckets, or the width to truncate to.
    bool is_unknown; // It is void only to tarn: its values still tell partitions apart.
} Transform;

typedef struct PartitionField {
    int32_t source_id; // The column's field id.
    Transform transform;
    int32_t id;       // These two are set by lake_definition_complete.
    const char *name; // "day", "time_hour", "id_bucket".
} PartitionField;

typedef struct SortField {
    int32_t source_id;
    bool is_descending, nulls_last;
} SortField;

typedef struct LakeProperty {
    const char *key, *value;
} LakeProperty;

typedef ARRAY(LakeColumn) LakeColumns;
typedef ARRAY(PartitionField) PartitionFields;
typedef ARRAY(SortField) SortFields;
typedef ARRAY(LakeProperty) LakeProperties;

typedef struct LakeDefinition {
    LakeColumns columns;
    PartitionFields partitioning; // These two cannot change once the table exists.
    SortFields order;
    const char *comment; // May be NULL.
    LakeProperties properties;
    int32_t last_field_id; // The highest that the table has ever had.
} LakeDefinition;

// A copy whose arrays may be changed. It still borrows the names and types.
MUST_USE bool lake_definition_copy(const LakeDefinition *definition, Arena *arena,
                                   LakeDefinition *out, Error *err);

// Moves such a copy's names, comments, defaults and properties into `arena`.
MUST_USE bool lake_definition_keep_texts(LakeDefinition *definition, Arena *arena, Error *err);

// A copy that borrows nothing.
MUST_USE bool lake_definition_clone(const LakeDefinition *definition, Arena *arena,
                                    LakeDefinition *out, Error *err);

// Numbers and names what is new, and fails unless the definition can be stored: for a repeated
// name, a type that no file holds, a transform that does not suit its column, or a partition or
// sort column that is gone. Call it after adding columns, for their ids, and after any other
// change.
MUST_USE bool lake_definition_complete(LakeDefinition *definition, Arena *arena, Error *err);

// Fails if the columns are too many, or two have the same name.
MUST_USE bool lake_check_columns(LakeColumns columns, Arena *arena, Error *err);

// Gives a column and its members field ids that the table has never had.
MUST_USE bool lake_number_column(LakeDefinition *definition, LakeColumn *column, Arena *arena,
                                 Error *err);

// The position of the column with that field id, or LAKE_NO_COLUMN.
uint32_t lake_column_position(const LakeDefinition *definition, int32_t field_id);

// A column or a struct's field at any depth, as if it were a column. False if there is none.
MUST_USE bool lake_find_field(LakeColumns columns, int32_t field_id, LakeColumn *out);

// The member that lake_members has at that place, as if it were a column.
LakeColumn lake_member(const LakeColumn *column, uint32_t index);

// Zeroed if there is none.
FieldNote lake_note(const LakeColumn *column);

// NULL if there is none with that key.
const char *lake_property(LakeProperties properties, const char *key);

// Adds the property or replaces its value.
MUST_USE bool lake_property_set(LakeProperties *properties, const char *key, const char *value,
                                Arena *arena, Error *err);
