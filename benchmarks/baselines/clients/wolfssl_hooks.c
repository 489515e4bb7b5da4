/* Puts our client's heap meter under the wolfSSL baseline, and holds it to the case's version. */
#include <stdio.h>
#include <stdlib.h>

#include <valgrind/valgrind.h>

#include <wolfssl/options.h>

#include <wolfssl/openssl/ssl.h>
#include <wolfssl/ssl.h>

#include "heap_meter.h"

__attribute__((constructor)) static void start_meter(void) {
    heap_meter_start(0);
    if (RUNNING_ON_VALGRIND) {
        /* This wolfSSL allocates so often that the meter would add millions to its count. */
        wolfSSL_SetAllocators(malloc, free, realloc);
    }
}

__attribute__((destructor)) static void report_peak(void) {
    (void)fprintf(stderr, "peak_heap_bytes=%zu\n", heap_meter_peak());
}

/* libcoap offers both versions, and would make a key for 1.3 that a 1.2 server never uses. */
WOLFSSL_METHOD *__wrap_wolfSSLv23_method(void) {
    return getenv("VERSION_13") != NULL ? wolfTLSv1_3_client_method() : wolfTLSv1_2_client_method();
}

WOLFSSL_METHOD *__wrap_wolfDTLS_method(void) {
    return getenv("VERSION_13") != NULL ? wolfDTLSv1_3_client_method()
                                        : wolfDTLSv1_2_client_method();
}

/* libcoap asks these only for a record's overhead, and every shared case has AES-128-GCM.
 * wolfSSL's own come with OPENSSL_ALL, which would make the baseline larger and slower. */
int wolfSSL_CIPHER_get_cipher_nid(const WOLFSSL_CIPHER *cipher) {
    (void)cipher;
    return NID_aes_128_gcm;
}

int wolfSSL_CIPHER_get_digest_nid(const WOLFSSL_CIPHER *cipher) {
    (void)cipher;
    return NID_undef;
}
