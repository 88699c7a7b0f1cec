// Carries some files of a set that file_table_open made. The reader opens just those, with the same
// options, and takes the table's columns as the writer united them from all the files.
#include "io/carry.h"
#include "table/files/buffered_files.h"
#include "table/files/travel.h"

struct FileRecipe {
    const FileReader *reader;
    const ReadRequest *request;
    FileOptions options;
    TypeFinder *find_type; // The binder's, or NULL on the reader's side.
    const void *finder_context;
    ARRAY(Field) named_types;
    Arena *arena;
};

static bool find_type(const void *context, const char *name, Type *out, Error *err) {
    FileRecipe *recipe = (FileRecipe *)context;
    for (uint32_t i = 0; i < recipe->named_types.count; i++) {
        const Field *named = &recipe->named_types.items[i];
        if (!named->name || strcmp(named->name, name) != 0) continue;
        *out = named->type;
        return true;
    }
    if (!recipe->find_type)
        return FAIL(err, SQLSTATE_UNDEFINED_OBJECT, "type \"%s\" does not exist", name);
    TRY(recipe->find_type(recipe->finder_context, name, out, err));
    return arena_keep_text(recipe->arena, &name, err) &&
           ARRAY_PUSH(recipe->arena, &recipe->named_types, ((Field){name, *out}), err);
}

bool file_recipe_new(const FileReader *reader, ReadRequest *request, Arena *arena, FileRecipe **out,
                     Error *err) {
    FileRecipe *recipe = *out = arena_alloc(arena, sizeof *recipe, err);
    TRY(recipe);
    *recipe = (FileRecipe){.reader = reader,
                           .request = request,
                           .options = *request->options,
                           .find_type = request->find_type,
                           .finder_context = request->finder_context,
                           .arena = arena};
    request->find_type = find_type;
    request->finder_context = recipe;
    return true;
}

void file_recipe_attach(FileRecipe *recipe, FileSet *set) {
    for (uint32_t i = 0; i < set->file_count; i++)
        if (!file_can_travel(set->files[i].file)) return;
    set->recipe = recipe;
    set->travel = set->files[0].source.columnar ? &columnar_files_travel : &rowwise_files_travel;
}

// ---- The request

// The writer has checked that each option is someone's.
static bool carry_option(Crate *crate, void *item) {
    FileOption *option = item;
    if (crate_is_reading(crate)) option->is_used = true;
    return crate_text(crate, &option->name) && crate_value(crate, &option->value);
}

static bool begin_reading(const Crate *crate, FileRecipe **recipe, ReadRequest **request) {
    const TableSite *site = crate->site;
    Arena *arena = crate->arena;
    ReadRequest fresh = {.options = &(FileOptions){.arena = arena, .err = crate->err},
                         .cache = site->cache,
                         .workers = site->workers};
    TRY(*request = arena_copy(arena, &fresh, sizeof fresh, crate->err));
    TRY(file_recipe_new(NULL, *request, arena, recipe, crate->err));
    (*request)->options = &(*recipe)->options;
    return true;
}

static bool carry_request(Crate *crate, FileRecipe *recipe, ReadRequest *request) {
    const char *function = crate_is_reading(crate) ? NULL : recipe->reader->function;
    TRY(crate_text(crate, &function));
    if (crate_is_reading(crate)) recipe->reader = crate->site->find_reader(function);
    return CRATE_CHECK(crate, recipe->reader, "a format") &&
           CRATE_LIST(crate, recipe->options.list, carry_option) &&
           CRATE_LIST(crate, recipe->named_types, crate_field_item) &&
           crate_bool(crate, &request->by_name) && crate_zone(crate, &request->zone);
}

// ---- The set

// A set while it is being carried. The writer's is a copy that has only the chosen files.
typedef struct Carrying {
    Crate *crate;
    FileSet *set;
    FileRecipe *recipe;
    ReadRequest *request;
    PartRange *parts;
} Carrying;

static bool narrow_set(const FileChoice *choice, Arena *arena, FileSet *out, Error *err) {
    const FileSet *whole = choice->set;
    *out = *whole;
    out->file_count = choice->count;
    TRY(out->files = arena_array(arena, choice->count, sizeof *out->files, err));
    for (uint32_t i = 0; i < choice->count; i++)
        out->files[i] = whole->files[choice->files[i]];
    TRY(out->supplies.items = arena_copy(arena, whole->supplies.items,
                                         whole->supplies.count * sizeof(ColumnSupply), err));
    for (uint32_t column = 0; column < out->supplies.count; column++) {
        ColumnSupply *supply = &out->supplies.items[column];
        if (!supply->values) continue;
        Value *values = arena_array(arena, choice->count, sizeof *values, err);
        TRY(values);
        for (uint32_t i = 0; i < choice->count; i++)
            values[i] = supply->values[choice->files[i]];
        supply->values = values;
    }
    return true;
}

static bool carry_witness(Crate *crate, void *item) {
    ColumnWitness *witness = item;
    TRY(crate_text_or_null(crate, &witness->path));
    return !witness->path || crate_type(crate, &witness->type);
}

static bool carry_supply(const Carrying *carrying, uint32_t column) {
    Crate *crate = carrying->crate;
    const FileSet *set = carrying->set;
    ColumnSupply *supply = &set->supplies.items[column];
    ALL_FIELDS(ColumnSupply, supply->role, supply->values, supply->holder,
               {supply->clashes[0], supply->clashes[1]});
    TRY(CRATE_UP_TO(crate, supply->role, ROLE_ROW_NUMBER));
    if (supply->role == ROLE_STORED) {
        TRY(crate_text(crate, &supply->holder) && carry_witness(crate, &supply->clashes[0]));
        return !supply->clashes[0].path ||
               (carry_witness(crate, &supply->clashes[1]) &&
                CRATE_CHECK(crate, supply->clashes[1].path, "a column"));
    }
    Type type = set->columns.items[column].type;
    if (supply->role == ROLE_ROW_NUMBER)
        return CRATE_CHECK(crate, type.id == TYPE_INT64 && !supply->values, "a column");
    TRY(CRATE_ALLOCATE(crate, supply->values, set->file_count));
    for (uint32_t i = 0; i < set->file_count; i++)
        TRY(crate_value_of(crate, type, (Value *)&supply->values[i]));
    return true;
}

// The columns that files hold come before those that options add.
static bool carry_columns(const Carrying *carrying, uint32_t *stored_count) {
    Crate *crate = carrying->crate;
    FileSet *set = carrying->set;
    TRY(CRATE_LIST(crate, set->columns, crate_column_item));
    set->supplies.count = set->columns.count;
    TRY(CRATE_ALLOCATE(crate, set->supplies.items, set->supplies.count));
    for (uint32_t column = 0; column < set->columns.count; column++) {
        TRY(carry_supply(carrying, column));
        if (set->supplies.items[column].role == ROLE_STORED) *stored_count = column + 1;
    }
    return true;
}

// NO_MATCH wraps round to 0, which takes one byte.
static bool carry_position(Crate *crate, void *item) {
    uint32_t *position = item, next = *position + 1;
    TRY(CRATE_NUMBER(crate, next));
    if (crate_is_reading(crate)) *position = next - 1;
    return true;
}

static bool carry_files(const Carrying *carrying, uint32_t stored_count) {
    Crate *crate = carrying->crate;
    FileSet *set = carrying->set;
    const IoContext *io = crate_is_reading(crate) ? crate->site->io : NULL;
    TRY(CRATE_ALLOCATE(crate, set->files, set->file_count));
    for (TableFile *file = set->files; file < set->files + set->file_count; file++) {
        TRY(crate_file(crate, io, &file->file));
        TRY(CRATE_SHARED(crate, file->positions, stored_count, carry_position));
        TRY(CRATE_CHECK(crate, file->positions, "a file"));
    }
    return true;
}

static bool check_source(const Carrying *carrying, const TableFile *file, uint32_t stored_count) {
    Crate *crate = carrying->crate;
    const FileSource *source = &file->source;
    if (source->failure) {
        *crate->err = *source->failure;
        return false;
    }
    TRY(CRATE_CHECK(crate, carrying->parts ? !source->columnar : !source->rowwise, "a format"));
    for (uint32_t i = 0; i < stored_count; i++)
        if (file->positions[i] != NO_MATCH && file->positions[i] >= source->column_count)
            return object_fail_as_changed(file_path(file->file), crate->err);
    return true;
}

// Has the format carry what it knows of the files, or else has the reader open them.
static bool carry_sources(const Carrying *carrying, uint32_t stored_count) {
    Crate *crate = carrying->crate;
    FileSet *set = carrying->set;
    ReadRequest *request = carrying->request;
    const FileReader *reader = carrying->recipe->reader;
    File **files = (File **)arena_array(crate->arena, set->file_count, sizeof(File *), crate->err);
    FileSource *sources = arena_array(crate->arena, set->file_count, sizeof *sources, crate->err);
    TRY(files && sources);
    for (uint32_t i = 0; i < set->file_count; i++) {
        files[i] = set->files[i].file;
        sources[i] = set->files[i].source;
    }
    request->files = files;
    request->file_count = set->file_count;
    TRY(CRATE_CHECK(crate, !reader->carry || carrying->parts, "a format"));
    if (!crate_is_reading(crate))
        return !reader->carry || reader->carry(crate, request, sources, carrying->parts);

    if (reader_wants_buffering(reader))
        TRY(buffered_files_new(request, crate->arena, &set->buffered, crate->err));
    TRY(reader->carry ? reader->carry(crate, request, sources, carrying->parts)
                      : reader->open(request, crate->arena, sources, crate->err));
    for (uint32_t i = 0; i < set->file_count; i++) {
        set->files[i].file = request->files[i];
        set->files[i].source = sources[i];
        TRY(check_source(carrying, &set->files[i], stored_count));
    }
    return true;
}

static bool begin_carrying(Crate *crate, const FileChoice *choice, Carrying *out) {
    Arena *arena = crate->arena;
    Error *err = crate->err;
    *out = (Carrying){crate, arena_alloc(arena, sizeof(FileSet), err), .parts = choice->parts};
    TRY(out->set);
    if (crate_is_reading(crate)) {
        *out->set = (FileSet){.file_count = choice->count, .account = arena->account};
        return begin_reading(crate, &out->recipe, &out->request);
    }
    out->recipe = (FileRecipe *)choice->set->recipe;
    out->request = arena_copy(arena, out->recipe->request, sizeof *out->request, err);
    return out->request && narrow_set(choice, arena, out->set, err);
}

static bool carry_set(Crate *crate, FileChoice *choice) {
    Carrying carrying;
    TRY(begin_carrying(crate, choice, &carrying));
    FileSet *set = carrying.set;
    ALL_FIELDS(FileSet, set->label, set->files, set->file_count, set->by_name,
               {set->columns.items, 0, 0}, {set->supplies.items, 0, 0}, set->account, set->buffered,
               set->travel, set->recipe);
    uint32_t stored_count = 0;
    TRY(carry_request(crate, carrying.recipe, carrying.request));
    TRY(crate_text(crate, &set->label) && crate_bool(crate, &set->by_name));
    TRY(carry_columns(&carrying, &stored_count) && carry_files(&carrying, stored_count));
    if (set->file_count > 0) TRY(carry_sources(&carrying, stored_count));
    set->recipe = carrying.recipe;
    set->travel = choice->parts ? &rowwise_files_travel : &columnar_files_travel;
    choice->set = set;
    return true;
}

static bool carry_columnar(Crate *crate, const Table **table) {
    return columnar_files_carry(crate, carry_set, table);
}

static bool carry_rowwise(Crate *crate, const Table **table) {
    return rowwise_files_carry(crate, carry_set, table);
}

const TableTravel columnar_files_travel = {"columnar files", columnar_files_split, carry_columnar};
const TableTravel rowwise_files_travel = {"row-wise files", rowwise_files_split, carry_rowwise};
