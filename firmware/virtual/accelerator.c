/*
 * The ESP32's RSA accelerator, behind the three mbedTLS functions that ESP-IDF replaces.
 *
 * The engine multiplies, plainly or in Montgomery form, operands padded to a multiple of 512 bits.
 * Its arithmetic is done here uncounted, and charged as words moved and steps taken. The driver
 * around it is counted, and does the work that ESP-IDF's does (components/mbedtls/port/bignum).
 */
#define MBEDTLS_ALLOW_PRIVATE_ACCESS
#include "mbedtls/build_info.h"
#include "virtual.h"

#if defined(MBEDTLS_MPI_MUL_MPI_ALT)

#if MBEDTLS_VERSION_MAJOR >= 4
#include "mbedtls/private/bignum.h"
#else
#include "mbedtls/bignum.h"
#endif

#define BLOCK_WORDS 16
#define ENGINE_WORDS 128

#define WORDS(bits) (((bits) + 31) / 32)
#define PADDED(words) (((words) + BLOCK_WORDS - 1) / BLOCK_WORDS * BLOCK_WORDS)
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* The engine's time goes by the length that it is set to, which is that of the result. */
JG_INLINE void charge(uint64_t words_moved, uint64_t runs, uint64_t length)
{
    jg_ticks += JG_COST_ENGINE_WORD * words_moved + JG_COST_ENGINE_STEP * runs * length * length;
}

/* sum[0..size) += x * factor. Returns the carry. */
JG_INLINE uint32_t add_product(uint32_t *sum, const uint32_t *x, size_t size, uint32_t factor)
{
    uint64_t carry = 0;
#pragma clang loop unroll_count(8) /* most of the host's time on an RSA cell is spent here */
    for (size_t i = 0; i < size; i++) {
        carry += sum[i] + (uint64_t)x[i] * factor;
        sum[i] = (uint32_t)carry;
        carry >>= 32;
    }
    return (uint32_t)carry;
}

static uint32_t product[2 * ENGINE_WORDS + 1];

/* Leaves x * y in `product`, padded with zeros to `size` words. */
JG_INLINE void multiply(const uint32_t *x, size_t x_words, const uint32_t *y, size_t y_words,
                        size_t size)
{
    for (size_t i = 0; i < size; i++) {
        product[i] = 0;
    }
    for (size_t i = 0; i < y_words; i++) {
        product[i + x_words] = add_product(product + i, x, x_words, y[i]);
    }
}

JG_INLINE size_t used_words(const mbedtls_mpi *x)
{
    size_t words = x->n;
    while (words && !x->p[words - 1]) {
        words--;
    }
    return words;
}

JG_INLINE void read_result(mbedtls_mpi *z, const uint32_t *result, size_t words)
{
    for (size_t i = 0; i < z->n; i++) {
        z->p[i] = i < words ? result[i] : 0;
    }
}

JG_UNCOUNTED static void jg_model_multiply(mbedtls_mpi *z, size_t z_words, const mbedtls_mpi *x,
                                           size_t x_words, const mbedtls_mpi *y, size_t y_words)
{
    size_t words = PADDED(MAX(x_words, y_words));
    jg_ticks += JG_COST_ENGINE_WAKE;
    if (2 * words <= ENGINE_WORDS) {
        charge(2 * words + z_words, 1, 2 * words);
    } else { /* too long for a plain product: two Montgomery ones, modulo a number of all ones */
        charge(5 * PADDED(z_words), 2, PADDED(z_words));
    }
    multiply(x->p, x_words, y->p, y_words, x_words + y_words);
    read_result(z, product, z_words);
}

/* z = x * y / 2^(32 * words) mod m. z has room for `words` words, and the others fit in that. */
JG_UNCOUNTED static void jg_model_montgomery(mbedtls_mpi *z, const mbedtls_mpi *x,
                                             const mbedtls_mpi *y, const mbedtls_mpi *m,
                                             size_t words)
{
    charge(3 * words, 1, words);

    uint32_t inverse = m->p[0]; /* right to 3 bits; each Newton step doubles that */
    for (int step = 0; step < 4; step++) {
        inverse *= 2 - m->p[0] * inverse;
    }
    size_t m_words = used_words(m);
    multiply(x->p, used_words(x), y->p, used_words(y), 2 * words + 1);
    for (size_t i = 0; i < words; i++) {
        uint64_t carry = add_product(product + i, m->p, m_words, -(product[i] * inverse));
        for (size_t j = i + m_words; carry; j++, carry >>= 32) {
            product[j] = (uint32_t)(carry += product[j]);
        }
    }
    /* Subtract the modulus into the lower half, and keep that unless it borrowed. */
    int64_t borrow = 0;
    for (size_t i = 0; i <= words; i++, borrow >>= 32) {
        borrow += (int64_t)product[words + i] - (i < m_words ? m->p[i] : 0);
        if (i < words) {
            product[i] = (uint32_t)borrow;
        }
    }
    read_result(z, borrow ? product + words : product, words);
}

/* Where the engine needs a modulus to multiply, the driver makes one with a call for each word. */
__attribute__((noinline)) static void write_word(size_t index)
{
    ((volatile uint32_t *)product)[index] = UINT32_MAX;
}

/* For a product that the engine cannot hold: the longer operand is taken half at a time. */
static int multiply_by_halves(mbedtls_mpi *z, const mbedtls_mpi *shorter, const mbedtls_mpi *longer)
{
    unsigned short words = (unsigned short)WORDS(mbedtls_mpi_bitlen(longer)), half = words / 2;
    const mbedtls_mpi low = {.p = longer->p, .s = longer->s, .n = half};
    const mbedtls_mpi high = {.p = longer->p + half, .s = longer->s, .n = words - half};
    mbedtls_mpi low_product, sum;
    mbedtls_mpi_init(&low_product);
    mbedtls_mpi_init(&sum);
    int ret;
    MBEDTLS_MPI_CHK(mbedtls_mpi_mul_mpi(&low_product, shorter, &low));
    MBEDTLS_MPI_CHK(mbedtls_mpi_mul_mpi(&sum, shorter, &high));
    MBEDTLS_MPI_CHK(mbedtls_mpi_shift_l(&sum, 32 * half));
    MBEDTLS_MPI_CHK(mbedtls_mpi_add_mpi(z, &sum, &low_product));

cleanup:
    mbedtls_mpi_free(&sum);
    mbedtls_mpi_free(&low_product);
    return ret;
}

int mbedtls_mpi_mul_mpi(mbedtls_mpi *z, const mbedtls_mpi *x, const mbedtls_mpi *y)
{
    size_t x_bits = mbedtls_mpi_bitlen(x), y_bits = mbedtls_mpi_bitlen(y);
    size_t z_words = WORDS(x_bits + y_bits);
    short sign = (short)(x->s * y->s);
    int ret;
    if (x_bits == 0 || y_bits == 0) {
        return mbedtls_mpi_lset(z, 0);
    }
    if (x_bits == 1 || y_bits == 1) {
        MBEDTLS_MPI_CHK(mbedtls_mpi_copy(z, x_bits == 1 ? y : x));
    } else if (z_words > ENGINE_WORDS) {
        return x_bits < y_bits ? multiply_by_halves(z, x, y) : multiply_by_halves(z, y, x);
    } else {
        MBEDTLS_MPI_CHK(mbedtls_mpi_grow(z, z_words));
        if (2 * WORDS(MAX(x_bits, y_bits)) > ENGINE_WORDS) {
            for (size_t i = 0; i < 2 * PADDED(z_words); i++) {
                write_word(i);
            }
        }
        jg_model_multiply(z, z_words, x, WORDS(x_bits), y, WORDS(y_bits));
    }
    z->s = sign;

cleanup:
    return ret;
}

int mbedtls_mpi_mul_int(mbedtls_mpi *z, const mbedtls_mpi *x, mbedtls_mpi_uint factor)
{
    return mbedtls_mpi_mul_mpi(z, x, &(mbedtls_mpi){.p = &factor, .s = 1, .n = 1});
}

static void montgomery(mbedtls_mpi *z, const mbedtls_mpi *x, const mbedtls_mpi *y,
                       const mbedtls_mpi *m, size_t words)
{
    jg_model_montgomery(z, x, y, m, words);
    if (mbedtls_mpi_cmp_mpi(z, m) >= 0) { /* the driver checks every result */
        __builtin_trap();
    }
}

/* Square and multiply, a bit at a time. `cache` keeps R^2 mod m, which takes a long division. */
int mbedtls_mpi_exp_mod(mbedtls_mpi *z, const mbedtls_mpi *x, const mbedtls_mpi *exponent,
                        const mbedtls_mpi *m, mbedtls_mpi *cache)
{
    size_t bits = mbedtls_mpi_bitlen(exponent);
    size_t words = PADDED(WORDS(MAX(bits, MAX(mbedtls_mpi_bitlen(x), mbedtls_mpi_bitlen(m)))));
    if (words > ENGINE_WORDS) {
        return MBEDTLS_ERR_MPI_NOT_ACCEPTABLE;
    }
    if (mbedtls_mpi_cmp_int(m, 0) <= 0 || !mbedtls_mpi_get_bit(m, 0) || exponent->s < 0) {
        return MBEDTLS_ERR_MPI_BAD_INPUT_DATA;
    }
    int ret;
    mbedtls_mpi own_r_squared, base, power, one;
    mbedtls_mpi *r_squared = cache ? cache : &own_r_squared;
    mbedtls_mpi_init(&own_r_squared);
    mbedtls_mpi_init(&base);
    mbedtls_mpi_init(&power);
    mbedtls_mpi_init(&one);

    if (!r_squared->p) {
        MBEDTLS_MPI_CHK(mbedtls_mpi_set_bit(r_squared, 2 * 32 * words, 1));
        MBEDTLS_MPI_CHK(mbedtls_mpi_mod_mpi(r_squared, r_squared, m));
    }
    MBEDTLS_MPI_CHK(mbedtls_mpi_grow(r_squared, words));
    MBEDTLS_MPI_CHK(mbedtls_mpi_grow(&power, words));
    MBEDTLS_MPI_CHK(mbedtls_mpi_grow(&one, words));
    MBEDTLS_MPI_CHK(mbedtls_mpi_lset(&one, 1));
    MBEDTLS_MPI_CHK(mbedtls_mpi_grow(&base, words));
    MBEDTLS_MPI_CHK(mbedtls_mpi_copy(&base, x));
    base.s = 1;

    jg_ticks += JG_COST_ENGINE_WAKE;
    montgomery(&base, &base, r_squared, m, words);
    montgomery(&power, &one, r_squared, m, words);
    for (size_t bit = bits; bit--;) {
        if (bit + 1 < bits) {
            montgomery(&power, &power, &power, m, words);
        }
        if (mbedtls_mpi_get_bit(exponent, bit)) {
            montgomery(&power, &power, &base, m, words);
        }
    }
    montgomery(&power, &power, &one, m, words);

    if (x->s < 0 && mbedtls_mpi_get_bit(exponent, 0) && mbedtls_mpi_cmp_int(&power, 0) != 0) {
        MBEDTLS_MPI_CHK(mbedtls_mpi_sub_mpi(&power, m, &power));
    }
    mbedtls_mpi_swap(z, &power);

cleanup:
    mbedtls_mpi_free(&one);
    mbedtls_mpi_free(&power);
    mbedtls_mpi_free(&base);
    mbedtls_mpi_free(&own_r_squared);
    return ret;
}

int mbedtls_mpi_exp_mod_unsafe(mbedtls_mpi *z, const mbedtls_mpi *x, const mbedtls_mpi *exponent,
                               const mbedtls_mpi *m, mbedtls_mpi *cache)
{
    return mbedtls_mpi_exp_mod(z, x, exponent, m, cache);
}

#endif
