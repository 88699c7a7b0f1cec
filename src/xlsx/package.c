// Reads a File through libzip.
#include "xlsx/package.h"

#include <errno.h>
#include <limits.h>
#include <zip.h>

#include "base/cancel.h"
#include "table/table.h"

// A sheet of one repeated value shrinks about twentyfold, since each cell has its own address.
enum { MAX_EXPANSION = 200 };
#define ALWAYS_ALLOWED_BYTES (16 * MIB)

// libzip takes no allocator. It keeps about 300 bytes and a name for each entry of the directory,
// which has 46 and that name, so this many times what it reads while opening is set aside.
enum { DIRECTORY_EXPANSION = 8 };

struct Package {
    const File *file;
    const atomic_bool *cancelled;
    Arena *arena;
    zip_t *zip; // NULL while it is being opened.
    uint64_t offset;
    zip_error_t source_error;
    Error read_error; // Why the file could not be read, if it could not.
};

struct PackagePart {
    Package *package;
    zip_file_t *entry;
    uint64_t allowed_bytes;
};

static zip_int64_t read_source(Package *package, void *out, uint64_t capacity) {
    size_t bytes = MIN(capacity, file_size(package->file) - package->offset);
    Error *err = &package->read_error;
    bool has_room = package->zip || arena_bytes(package->arena, bytes * DIRECTORY_EXPANSION, err);
    if (!has_room || !file_read(package->file, package->offset, bytes, out, err)) {
        zip_error_set(&package->source_error, ZIP_ER_READ, EIO);
        return -1;
    }
    package->offset += bytes;
    return (zip_int64_t)bytes;
}

static zip_int64_t serve_source(void *context, void *data, zip_uint64_t bytes,
                                zip_source_cmd_t command) {
    Package *package = context;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_OPEN: package->offset = 0; return 0;
    case ZIP_SOURCE_READ: return read_source(package, data, bytes);
    case ZIP_SOURCE_TELL: return (zip_int64_t)package->offset;
    case ZIP_SOURCE_ERROR: return zip_error_to_data(&package->source_error, data, bytes);
    case ZIP_SOURCE_SEEK: {
        zip_int64_t offset = zip_source_seek_compute_offset(
            package->offset, file_size(package->file), data, bytes, &package->source_error);
        if (offset >= 0) package->offset = (uint64_t)offset;
        return offset >= 0 ? 0 : -1;
    }
    case ZIP_SOURCE_STAT: {
        zip_stat_t *status = data;
        zip_stat_init(status);
        status->valid = ZIP_STAT_SIZE;
        status->size = file_size(package->file);
        return sizeof *status;
    }
    default: return 0;
    }
}

static bool fail_in_zip(const Package *package, zip_error_t *cause, Error *err) {
    if (package->read_error.sqlstate[0]) {
        *err = package->read_error;
        return false;
    }
    if (zip_error_code_zip(cause) == ZIP_ER_MEMORY)
        return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "out of memory");
    return FAIL(err, SQLSTATE_DATA_CORRUPTED, "not a workbook, or a damaged one: %s",
                zip_error_strerror(cause));
}

// Both an .xls and an encrypted .xlsx are compound files. The directory of the second names its
// encryption, in UTF-16.
static bool refuse_compound_file(const File *file, Error *err) {
    enum { HEADER_BYTES = 512, SECTOR_BITS_AT = 30, DIRECTORY_SECTOR_AT = 48 };
    static const char encrypt[] = "E\0n\0c\0r\0y\0p\0t";
    char sector[HEADER_BYTES];
    if (file_size(file) < sizeof sector) return true;
    TRY(file_read(file, 0, sizeof sector, sector, err));
    if (memcmp(sector, "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", 8) != 0) return true;

    uint64_t directory = ((uint64_t)load_u32(sector + DIRECTORY_SECTOR_AT) + 1)
                         << (sector[SECTOR_BITS_AT] & 15);
    if (directory <= file_size(file) - sizeof sector)
        TRY(file_read(file, directory, sizeof sector, sector, err));
    bool is_encrypted = memmem(sector, sizeof sector, encrypt, sizeof encrypt) != NULL;
    error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot read %s",
              is_encrypted ? "an encrypted workbook" : "a workbook in the old .xls format");
    error_hint(err, "Save it as an .xlsx without a password.");
    return false;
}

static void close_package(void *context) {
    zip_discard(((Package *)context)->zip);
}

bool package_open(File *file, const atomic_bool *cancelled, Arena *arena, Package **out,
                  Error *err) {
    if (file_size(file) == 0)
        return FAIL(err, SQLSTATE_DATA_CORRUPTED, "not a workbook: it is empty");
    TRY(file_open(file, arena, err) && refuse_compound_file(file, err));
    Package *package = arena_alloc(arena, sizeof *package, err);
    TRY(*out = package);
    *package = (Package){.file = file, .cancelled = cancelled, .arena = arena};

    zip_error_t cause;
    zip_error_init(&cause);
    zip_source_t *source = zip_source_function_create(serve_source, package, &cause);
    if (source) package->zip = zip_open_from_source(source, ZIP_RDONLY, &cause);
    if (!package->zip) {
        fail_in_zip(package, &cause, err);
        zip_source_free(source);
    }
    zip_error_fini(&cause);
    return package->zip && arena_defer(arena, close_package, package, err);
}

// Gives the entry's index, or -1. Some Windows programs write backslashes in the names.
static zip_int64_t find_entry(const Package *package, const char *name) {
    zip_int64_t index = zip_name_locate(package->zip, name, ZIP_FL_NOCASE);
    char other[PATH_MAX];
    if (index >= 0 || strlen(name) >= sizeof other) return index;
    memcpy(other, name, strlen(name) + 1);
    for (char *slash = strchr(other, '/'); slash; slash = strchr(slash, '/'))
        *slash = '\\';
    return zip_name_locate(package->zip, other, ZIP_FL_NOCASE);
}

bool package_has(const Package *package, const char *name) {
    return find_entry(package, name) >= 0;
}

static void close_part(void *entry) {
    zip_fclose(entry);
}

// The format allows no others, whose decoders can take any amount of memory.
static bool check_compression(const Package *package, zip_int64_t index, Error *err) {
    zip_stat_t status;
    if (zip_stat_index(package->zip, (zip_uint64_t)index, 0, &status) != 0)
        return fail_in_zip(package, zip_get_error(package->zip), err);
    return status.comp_method == ZIP_CM_STORE || status.comp_method == ZIP_CM_DEFLATE ||
           FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                "cannot read a workbook that is compressed with a method other than deflate");
}

bool package_open_part(Package *package, const char *name, Arena *holder, PackagePart **out,
                       Error *err) {
    zip_int64_t index = find_entry(package, name);
    if (index < 0)
        return FAIL(err, SQLSTATE_DATA_CORRUPTED,
                    "not a workbook, or a damaged one: it has no \"%s\"", name);
    TRY(check_compression(package, index, err));
    PackagePart *part = arena_alloc(holder, sizeof *part, err);
    TRY(*out = part);
    *part = (PackagePart){.package = package,
                          .entry = zip_fopen_index(package->zip, (zip_uint64_t)index, 0),
                          .allowed_bytes =
                              MAX(ALWAYS_ALLOWED_BYTES, file_size(package->file) * MAX_EXPANSION)};
    if (!part->entry) return fail_in_zip(package, zip_get_error(package->zip), err);
    return arena_defer(holder, close_part, part->entry, err);
}

bool package_read(PackagePart *part, void *out, size_t capacity, size_t *length, Error *err) {
    TRY(cancel_check(part->package->cancelled, err));
    zip_int64_t bytes = zip_fread(part->entry, out, capacity);
    if (bytes < 0) return fail_in_zip(part->package, zip_file_get_error(part->entry), err);
    *length = (size_t)bytes;
    if (*length > part->allowed_bytes)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                    "a part of the workbook unpacks to over %d times the size of the file",
                    MAX_EXPANSION);
    part->allowed_bytes -= *length;
    return true;
}
