#include "lake/avro/writer.h"

#include <libdeflate.h>

#include "base/hash.h"
#include "lake/avro/reader.h"

void avro_write_long(int64_t number, Buffer *out) {
    uint64_t folded = (uint64_t)number << 1 ^ (uint64_t)(number >> 63);
    for (; folded >= 0x80; folded >>= 7)
        buffer_append_char(out, (char)(folded | 0x80));
    buffer_append_char(out, (char)folded);
}

void avro_write_bytes(const void *data, size_t bytes, Buffer *out) {
    avro_write_long((int64_t)bytes, out);
    buffer_append(out, data, bytes);
}

bool avro_write_file(AvroContents contents, Buffer *out, Error *err) {
    const Buffer *records = contents.records;
    TRY(buffer_check(records, err));
    uint32_t checksum = libdeflate_crc32(0, records->data, records->length);
    char checksum_text[AVRO_CHECKSUM_BYTES];
    avro_checksum_text(checksum, checksum_text);
    uint64_t sync[] = {hash_word(checksum + 1ULL), hash_word(~(uint64_t)records->length)};
    _Static_assert(sizeof sync == AVRO_SYNC_BYTES, "the marker has a fixed size");

    buffer_append_text(out, AVRO_MAGIC);
    avro_write_long(contents.header_count + 2, out);
    for (uint32_t i = 0; i < contents.header_count; i++) {
        avro_write_text(contents.header[i].key, out);
        avro_write_text(contents.header[i].value, out);
    }
    avro_write_text("avro.codec", out);
    avro_write_text("null", out);
    avro_write_text(AVRO_CHECKSUM_KEY, out);
    avro_write_text(checksum_text, out);
    avro_write_long(0, out);
    buffer_append(out, sync, sizeof sync);
    if (contents.record_count > 0) {
        avro_write_long(contents.record_count, out);
        avro_write_bytes(records->data, records->length, out);
        buffer_append(out, sync, sizeof sync);
    }
    return buffer_check(out, err);
}
