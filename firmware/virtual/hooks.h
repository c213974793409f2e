/*
 * Included ahead of mbedTLS's bignum.c when the accelerator is on. Espressif's fork leaves these
 * functions out by itself; upstream has no such hooks, so there they give way at link time.
 */
#pragma weak mbedtls_mpi_mul_mpi
#pragma weak mbedtls_mpi_mul_int
#pragma weak mbedtls_mpi_exp_mod
#pragma weak mbedtls_mpi_exp_mod_unsafe
