#include "table/files/file_table.h"

#include "table/files/file_set.h"

static bool is_empty(const FileSource *source) {
    const ColumnarSource *columnar = source->columnar;
    if (!columnar) return source->rowwise->part_count == 0;
    for (uint32_t part = 0; part < columnar->part_count; part++)
        if (columnar->ops->part_rows(columnar->source, part) > 0) return false;
    return true;
}

// Writers give a file without rows whatever columns and types come to hand. So it has no say,
// unless all files are like that, or every file's columns were asked for.
static bool list_files(const ReadRequest *request, const FileSource *sources, Arena *arena,
                       FileSet *set, Error *err) {
    bool all_are_empty = true;
    for (uint32_t i = 0; all_are_empty && i < request->file_count; i++)
        all_are_empty = is_empty(&sources[i]);
    TRY(set->files = arena_array(arena, request->file_count, sizeof *set->files, err));
    for (uint32_t i = 0; i < request->file_count; i++)
        if (all_are_empty || request->by_name || !is_empty(&sources[i]))
            set->files[set->file_count++] = (TableFile){request->files[i], sources[i]};
    return true;
}

bool file_table_open(const FileReader *reader, const ReadRequest *given, const char *label,
                     Arena *arena, const Table **out, Error *err) {
    ReadRequest *request = arena_copy(arena, given, sizeof *given, err);
    TRY(request && option_bool(request->options, "union_by_name", &request->by_name));
    FileSource *sources = arena_array(arena, request->file_count, sizeof *sources, err);
    TRY(sources && reader->open(request, arena, sources, err));

    FileSet *set = arena_alloc(arena, sizeof *set, err);
    TRY(set);
    *set = (FileSet){.label = label, .by_name = request->by_name, .account = arena->account};
    TRY(list_files(request, sources, arena, set, err) && file_set_unite_columns(set, arena, err));
    return sources[0].columnar ? file_set_columnar_table(set, arena, out, err)
                               : file_set_rowwise_table(set, arena, out, err);
}
