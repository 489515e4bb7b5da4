/* The gateway's wolfSSL. It has every suite that can be studied; a service enables only its own. */
#pragma once

#include <stdint.h>

#define NO_WOLFSSL_CLIENT
#define NO_FILESYSTEM
#define SINGLE_THREADED
#define WOLFSSL_USER_IO
#define WOLFSSL_NO_SOCK
#define WOLFSSL_IGNORE_FILE_WARN
#define WOLFSSL_GETRANDOM

/* Protocols. */
#define NO_OLD_TLS
#define WOLFSSL_TLS13
#define WOLFSSL_DTLS
#define WOLFSSL_DTLS13
#define WOLFSSL_DTLS_CID
#define WOLFSSL_DTLS_CH_FRAG
#define WOLFSSL_DTLS_MTU
#define WOLFSSL_DTLS_MTU_ADDITIONAL_READ_BUFFER 4200 /* for a reassembled ClientHello */
#define WOLFSSL_SEND_HRR_COOKIE
#define WOLFSSL_EARLY_DATA
#define WOLFSSL_W64_WRAPPER
#define HAVE_TLS_EXTENSIONS
#define HAVE_SUPPORTED_CURVES
#define HAVE_EXTENDED_MASTER
#define HAVE_ENCRYPT_THEN_MAC
#define HAVE_SERVER_RENEGOTIATION_INFO
#define HAVE_MAX_FRAGMENT
#define HAVE_ALPN
#define WOLFSSL_EXTRA_ALERTS

/* Sessions. A repeated ClientHello states a stale ticket age, which must not cost the session. */
#define HAVE_SESSION_TICKET
#define MEDIUM_SESSION_CACHE
#define MAX_TICKET_AGE_DIFF 600
#define WOLFSSL_TICKET_KEY_LIFETIME (7 * 24 * 3600)
int64_t clock_ticket_ms(void);
#define XTIME_MS(unused) clock_ticket_ms()

/* Credentials. wolfSSL accepts any raw key, and leaves the check to the verify callback. */
#define WOLFSSL_ASN_TEMPLATE
#define WOLFSSL_NO_PEM
#define WOLFSSL_IP_ALT_NAME
#define HAVE_RPK
#define WOLFSSL_ALWAYS_VERIFY_CB

/* Key exchanges and signatures. */
#define WOLFSSL_SP_MATH_ALL
#define WOLFSSL_HAVE_SP_RSA
#define WOLFSSL_HAVE_SP_DH
#define WOLFSSL_HAVE_SP_ECC
#define WOLFSSL_SP_384
#define WOLFSSL_SP_4096
#define SP_INT_BITS 4096
#ifdef __SIZEOF_INT128__
#define HAVE___UINT128_T 1
#endif
#define HAVE_ECC
#define ECC_USER_CURVES
#define HAVE_ECC384
#define ECC_TIMING_RESISTANT
#define WOLFSSL_VALIDATE_ECC_IMPORT
#define HAVE_CURVE25519
#define HAVE_ED25519
#define WC_RSA_PSS
#define WC_RSA_BLINDING
#define HAVE_FFDHE_2048
#define HAVE_FFDHE_3072
#define HAVE_PUBLIC_FFDHE
#define WOLFSSL_HAVE_MLKEM
#define WOLFSSL_PQC_HYBRIDS
#define WOLFSSL_TLS_NO_MLKEM_STANDALONE
#define WOLFSSL_STATIC_PSK
#define WOLFSSL_STATIC_RSA
#define WOLFSSL_STATIC_DH

/* Record ciphers and hashes. */
#define HAVE_AESGCM
#define GCM_TABLE_4BIT
#define HAVE_AESCCM
#define WOLFSSL_AES_DIRECT
#define HAVE_CHACHA
#define HAVE_POLY1305
#define HAVE_ONE_TIME_AUTH
#define HAVE_HKDF
#define WOLFSSL_SHA384
#define WOLFSSL_SHA512
#define WOLFSSL_SHA3
#define WOLFSSL_SHAKE128
#define WOLFSSL_SHAKE256
#define NO_DES3
#define NO_DSA
#define NO_MD4
#define NO_MD5
#define NO_PWDBASED
#define NO_RC4
