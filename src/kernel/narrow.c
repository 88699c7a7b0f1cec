#include "kernel/narrow.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

// Calls `loop` with both widths as constants, so that each copy vectorises.
#define WITH_CONSTANT_WIDTHS(narrow_width, width, loop, ...)                                       \
    switch ((narrow_width)*100 + (width)) {                                                        \
    case 102: loop(1, 2, __VA_ARGS__); break;                                                      \
    case 104: loop(1, 4, __VA_ARGS__); break;                                                      \
    case 108: loop(1, 8, __VA_ARGS__); break;                                                      \
    case 116: loop(1, 16, __VA_ARGS__); break;                                                     \
    case 204: loop(2, 4, __VA_ARGS__); break;                                                      \
    case 208: loop(2, 8, __VA_ARGS__); break;                                                      \
    case 216: loop(2, 16, __VA_ARGS__); break;                                                     \
    case 408: loop(4, 8, __VA_ARGS__); break;                                                      \
    default: loop(4, 16, __VA_ARGS__); break;                                                      \
    }

// At most the low 32 bits of an item, which is all that an offset depends on.
static inline ALWAYS_INLINE uint32_t load_low(size_t width, const void *items, size_t at) {
    switch (width) {
    case 1: return ((const uint8_t *)items)[at];
    case 2: return ((const uint16_t *)items)[at];
    case 4: return ((const uint32_t *)items)[at];
    case 8: return (uint32_t)((const uint64_t *)items)[at];
    default: return (uint32_t)((const uint64_t *)items)[2 * at];
    }
}

static inline ALWAYS_INLINE void store_sum(size_t width, void *items, size_t at, UInt128 base,
                                           uint32_t offset) {
    switch (width) {
    case 1: ((uint8_t *)items)[at] = (uint8_t)((uint8_t)base + offset); break;
    case 2: ((uint16_t *)items)[at] = (uint16_t)((uint16_t)base + offset); break;
    case 4: ((uint32_t *)items)[at] = (uint32_t)base + offset; break;
    case 8: ((uint64_t *)items)[at] = (uint64_t)base + offset; break;
    default: ((UInt128 *)items)[at] = base + offset; break;
    }
}

static inline ALWAYS_INLINE void pack_loop(size_t narrow_width, size_t width,
                                           const void *restrict values, size_t count, UInt128 base,
                                           void *restrict out) {
    for (size_t i = 0; i < count; i++)
        store_sum(narrow_width, out, i, -base, load_low(width, values, i));
}

static void pack(const void *values, size_t width, size_t count, Int128 base, size_t narrow_width,
                 void *out) {
    WITH_CONSTANT_WIDTHS(narrow_width, width, pack_loop, values, count, (UInt128)base, out)
}

static inline ALWAYS_INLINE void unpack_loop(size_t narrow_width, size_t width,
                                             const void *restrict offsets, size_t count,
                                             UInt128 base, void *restrict out) {
    for (size_t i = 0; i < count; i++)
        store_sum(width, out, i, base, load_low(narrow_width, offsets, i));
}

static void unpack(const NarrowArray *array, size_t count, size_t width, void *out) {
    WITH_CONSTANT_WIDTHS(array->width, width, unpack_loop, array->data, count, (UInt128)array->base,
                         out)
}

#ifdef __AVX2__
enum { PICKED_ITEMS = 8, WINDOW_BYTES = 16 };

// Eight bytes that lie close together are one load and one shuffle. Returns whether these do.
static inline ALWAYS_INLINE bool pick_close_bytes(size_t width, const uint8_t *offsets,
                                                  const uint32_t *index, uint32_t base, void *out) {
    __m256i places = _mm256_sub_epi32(_mm256_loadu_si256((const __m256i_u *)index),
                                      _mm256_set1_epi32((int)index[0]));
    if (!_mm256_testz_si256(places, _mm256_set1_epi32(-WINDOW_BYTES))) return false;
    __m256i window =
        _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i_u *)(offsets + index[0])));
    __m256i picked = _mm256_and_si256(_mm256_shuffle_epi8(window, places), _mm256_set1_epi32(0xFF));
    if (width == sizeof(uint32_t)) {
        _mm256_storeu_si256(out, _mm256_add_epi32(picked, _mm256_set1_epi32((int)base)));
        return true;
    }
    __m128i halves =
        _mm_packus_epi32(_mm256_castsi256_si128(picked), _mm256_extracti128_si256(picked, 1));
    _mm_storeu_si128(out, _mm_add_epi16(halves, _mm_set1_epi16((int16_t)base)));
    return true;
}

// Unpacks the opening items if the index takes most of a stretch, and returns how many.
static inline ALWAYS_INLINE size_t unpack_dense_bytes(size_t width, const uint8_t *offsets,
                                                      const uint32_t *index, size_t count,
                                                      uint32_t base, uint8_t *out) {
    if (count == 0 || index[count - 1] - index[0] > count * 7 / 4) return 0;
    size_t last = index[count - 1];
    size_t i = 0;
    for (; i + PICKED_ITEMS <= count && (size_t)index[i] + WINDOW_BYTES <= last;
         i += PICKED_ITEMS) {
        if (LIKELY(pick_close_bytes(width, offsets, index + i, base, out + i * width))) continue;
        for (size_t item = i; item < i + PICKED_ITEMS; item++)
            store_sum(width, out, item, base, offsets[index[item]]);
    }
    return i;
}
#endif

static inline ALWAYS_INLINE void unpack_some_loop(size_t narrow_width, size_t width,
                                                  const void *restrict offsets,
                                                  const uint32_t *restrict index, size_t count,
                                                  UInt128 base, void *restrict out) {
    size_t done = 0;
#ifdef __AVX2__
    if (narrow_width == 1 && width <= sizeof(uint32_t))
        done = unpack_dense_bytes(width, offsets, index, count, (uint32_t)base, out);
#endif
#pragma GCC unroll 4
    for (size_t i = done; i < count; i++)
        store_sum(width, out, i, base, load_low(narrow_width, offsets, index[i]));
}

static void unpack_some(const NarrowArray *array, const uint32_t *index, size_t count, size_t width,
                        void *out){WITH_CONSTANT_WIDTHS(array->width, width, unpack_some_loop,
                                                        array->data, index, count,
                                                        (UInt128)array->base, out)}

// A float's bits order as a signed integer once the magnitude of a negative one is inverted, and
// NaNs then lie at both ends. Unlike a float minimum, an integer minimum vectorises.
#define ORDERED(Item, bits, magnitude)                                                             \
    ((Item)((bits) ^ ((bits) >> (sizeof(Item) * 8 - 1) & (magnitude))))

#define MIN_MAX(name, Item, magnitude)                                                             \
    static void name(const void *values, size_t count, void *min, void *max) {                     \
        const Item *items = values;                                                                \
        Item low = ORDERED(Item, items[0], magnitude);                                             \
        Item high = low;                                                                           \
        for (size_t i = 0; i < count; i++) {                                                       \
            Item key = ORDERED(Item, items[i], magnitude);                                         \
            low = MIN(low, key);                                                                   \
            high = MAX(high, key);                                                                 \
        }                                                                                          \
        *(Item *)min = ORDERED(Item, low, magnitude);                                              \
        *(Item *)max = ORDERED(Item, high, magnitude);                                             \
    }
MIN_MAX(min_max_i8, int8_t, 0) MIN_MAX(min_max_i16, int16_t, 0) MIN_MAX(min_max_i32, int32_t, 0)
    MIN_MAX(min_max_i64, int64_t, 0) MIN_MAX(min_max_i128, Int128, 0)
        MIN_MAX(min_max_u8, uint8_t, 0) MIN_MAX(min_max_u16, uint16_t, 0)
            MIN_MAX(min_max_u32, uint32_t, 0) MIN_MAX(min_max_u64, uint64_t, 0)
                MIN_MAX(min_max_f32, int32_t, INT32_MAX) MIN_MAX(min_max_f64, int64_t, INT64_MAX)

                    static void min_max(Storage storage, const void *values, size_t count,
                                        void *min, void *max) {
    static void (*const loops[])(const void *, size_t, void *, void *) = {
        [STORAGE_I8] = min_max_i8,   [STORAGE_I16] = min_max_i16,   [STORAGE_I32] = min_max_i32,
        [STORAGE_I64] = min_max_i64, [STORAGE_I128] = min_max_i128, [STORAGE_U8] = min_max_u8,
        [STORAGE_U16] = min_max_u16, [STORAGE_U32] = min_max_u32,   [STORAGE_U64] = min_max_u64,
        [STORAGE_F32] = min_max_f32, [STORAGE_F64] = min_max_f64};
    loops[storage](values, count, min, max);
}

static void series(int64_t first, int64_t step, size_t count, size_t width, void *out) {
    uint64_t value = (uint64_t)first;
    if (width == sizeof(uint32_t)) {
        for (size_t i = 0; i < count; i++, value += (uint64_t)step)
            ((uint32_t *)out)[i] = (uint32_t)value;
    } else {
        for (size_t i = 0; i < count; i++, value += (uint64_t)step)
            ((uint64_t *)out)[i] = value;
    }
}

const NarrowKernels PER_CPU(narrow_kernels) = {.pack = pack,
                                               .unpack = unpack,
                                               .unpack_some = unpack_some,
                                               .min_max = min_max,
                                               .series = series};
