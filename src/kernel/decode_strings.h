// Turns the layouts that files use for strings into string views. The text has buffer slack.
#pragma once

#include "kernel/kernel.h"
#include "kernel/string_view.h"

typedef struct DecodeStringKernels {
    // Reads strings that each follow a 32-bit length. Returns where they end, or NULL if one passes
    // `end` or is too long. Zeroes the lengths, so that the span can be checked as one text.
    uint8_t *(*split_prefixed)(uint8_t *data, const uint8_t *end, size_t count, String *out);

    // Reads strings that lie back to back. Returns whether each begins between UTF-8 characters.
    bool (*split_by_lengths)(const uint8_t *data, const uint32_t *lengths, size_t count,
                             String *out);

    bool (*is_utf8)(const uint8_t *text, size_t length);
} DecodeStringKernels;

KERNEL_TABLE(DecodeStringKernels, decode_string_kernels)
