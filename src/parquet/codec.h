// The compression of pages. A codec is a ParquetCodec, or any other number that a file gives.
#pragma once

#include "base/account.h"
#include "parquet/bytes.h"
#include "parquet/format.h"

// Fails if the codec is not supported, or if `stored` cannot possibly grow to `bytes`.
MUST_USE bool codec_check(int32_t codec, Bytes stored, size_t bytes, Error *err);

// Makes exactly `bytes`, which codec_check has passed. `out` has buffer slack.
MUST_USE bool codec_decompress(int32_t codec, Bytes stored, uint8_t *out, size_t bytes,
                               Account *account, Error *err);
