#include "lake/iceberg/open_files.h"

#include <strings.h>

#include "expr/cast/cast.h"
#include "lake/iceberg/stored_type.h"
#include "parquet/parquet.h"

bool lake_open_files(const LakePlace *place, const char *const *paths, uint32_t count,
                     Workers workers, Arena *arena, TableFile **out, Error *err) {
    File **files = (File **)arena_array(arena, count, sizeof(void *), err);
    TRY(files);
    for (uint32_t i = 0; i < count; i++) {
        const char *path = lake_full_path(place, paths[i], arena, err);
        TRY(path && file_find(place->io, path, arena, &files[i], err));
    }
    return lake_read_footers(files, count, place->cache, workers, arena, out, err);
}

bool lake_read_footers(File *const *files, uint32_t count, ColumnCache *cache, Workers workers,
                       Arena *arena, TableFile **out, Error *err) {
    FileSource *sources = arena_array(arena, count, sizeof *sources, err);
    TRY(sources && (*out = arena_array(arena, count, sizeof **out, err)));
    if (count == 0) return true;
    FileOptions options = {.arena = arena, .err = err};
    ReadRequest request = {.files = files,
                           .file_count = count,
                           .options = &options,
                           .cache = cache,
                           .workers = workers};
    TRY(parquet_reader.open(&request, arena, sources, err));
    for (uint32_t i = 0; i < count; i++) {
        if (sources[i].failure) {
            *err = *sources[i].failure;
            return false;
        }
        (*out)[i] = (TableFile){files[i], sources[i]};
    }
    return true;
}

uint64_t lake_file_rows(const TableFile *file) {
    const ColumnarSource *source = file->source.columnar;
    uint64_t rows = 0;
    for (uint32_t part = 0; part < source->part_count; part++)
        rows += source->ops->part_rows(source->source, part);
    return rows;
}

// Those that other engines allow, or leave to the reader by not labelling bytes.
static bool is_promotion(Type found, Type wanted) {
    if (found.id == TYPE_BYTEA) return wanted.id == TYPE_TEXT || wanted.id == TYPE_UUID;
    if (found.id == TYPE_DATE) return wanted.id == TYPE_TIMESTAMP;
    return type_is_integer(found) && wanted.id == TYPE_FLOAT64;
}

static bool leaf_fits(Type found, Type wanted, Fit fit) {
    if (type_equal(found, wanted)) return true;
    // Text is read without being checked against such types.
    bool restricts_text = type_is_json(wanted) || wanted.id == TYPE_CHAR ||
                          (wanted.id == TYPE_VARCHAR && wanted.length > 0);
    if (fit == FIT_ANY_VALUE && (restricts_text || cast_can_fail(found, wanted))) return false;
    Type stored = lake_stored_leaf(wanted);
    if (type_is_exact(stored)) return type_is_exact(found) && found.scale <= stored.scale;
    if (type_is_timestamp(stored) && type_is_timestamp(found)) return true;
    if (stored.id == TYPE_FLOAT64 && found.id == TYPE_FLOAT32) return true;
    if (fit == FIT_AS_WRITTEN && is_promotion(found, wanted)) return true;
    bool is_text = found.id == TYPE_TEXT || found.id == TYPE_JSON;
    return is_text && (stored.id == TYPE_TEXT || stored.id == TYPE_BYTEA);
}

bool lake_type_fits(Type found, Type wanted, Fit fit) {
    if (found.id == TYPE_UNKNOWN) return true;
    if (!type_is_nested(found) && !type_is_nested(wanted)) return leaf_fits(found, wanted, fit);
    TRY(found.id == wanted.id);
    if (wanted.id != TYPE_STRUCT)
        return lake_type_fits(type_element(found), type_element(wanted), fit);
    if (type_equal(found, wanted)) return true;
    // Fields are matched by name: exactly if they can be, and otherwise in any case.
    for (const Field *want = wanted.children; want < wanted.children + wanted.child_count; want++) {
        bool has_exact = false;
        for (uint32_t i = 0; i < found.child_count; i++)
            has_exact |= strcmp(found.children[i].name, want->name) == 0;
        for (const Field *have = found.children; have < found.children + found.child_count; have++)
            if ((has_exact ? strcmp : strcasecmp)(have->name, want->name) == 0)
                TRY(lake_type_fits(have->type, want->type, fit));
    }
    return true;
}
