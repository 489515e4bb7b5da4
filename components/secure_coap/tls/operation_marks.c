/*
 * Marks the cryptographic operations that wolfSSL's (D)TLS layer asks of wolfCrypt.
 * A mark's value is the key size in bits, or the bytes processed or derived.
 */
#include "secure_coap_tls.h"

#include <wolfssl/wolfcrypt/kdf.h>
#include <wolfssl/wolfcrypt/sp.h>
#include <wolfssl/wolfcrypt/wc_mlkem.h>

#define CURVE25519_BITS 255U
#define ML_KEM_LEVEL 768U
#define PARSING "op.load_certificate"

/* Operations never nest, so none is charged twice. Other protocols mark their own. */
static bool operating;
static bool parsing;

void secure_coap_marks_begin_parsing(size_t size) {
    energy_marks_begin(PARSING, size);
    parsing = true;
}

void secure_coap_marks_end_parsing(void) {
    if (parsing) {
        energy_marks_end(PARSING, 0);
        parsing = false;
    }
}

void secure_coap_marks_begin_operation(const char *name, size_t value) {
    secure_coap_marks_end_parsing();
    secure_coap_marks_settle();
    energy_marks_begin(name, value);
    operating = true;
}

void secure_coap_marks_end_operation(const char *name) {
    operating = false;
    energy_marks_end(name, 0);
}

/* Declaring both with the original's type makes the compiler check each signature below. */
#define MARK_CALLS(function, name, value, parameters, arguments)                                   \
    __typeof__(function) __real_##function, __wrap_##function;                                     \
    int __wrap_##function parameters {                                                             \
        if (operating || secure_coap_marks_client() == NULL) {                                     \
            return __real_##function arguments;                                                    \
        }                                                                                          \
        secure_coap_marks_begin_operation(name, value);                                            \
        const int result = __real_##function arguments;                                            \
        secure_coap_marks_end_operation(name);                                                     \
        return result;                                                                             \
    }

/* DTLS 1.3 hides a record's number with one more block of AES, too brief for marks of its own. */
static size_t aes_bytes(size_t size) {
    const secure_coap_tls_t *tls = secure_coap_tls_of(secure_coap_marks_client());
    return size + (tls->version_13 && wolfSSL_dtls(tls->ssl) ? WC_AES_BLOCK_SIZE : 0);
}

static const char *gcm_name(const Aes *aes) {
    return aes->keylen == AES_256_KEY_SIZE ? "op.aes256_gcm" : "op.aes_gcm";
}

static size_t bits(int bytes) {
    return bytes > 0 ? (size_t)bytes * 8 : 0;
}

/* sources.cmake has the linker wrap every row, so one may be left out only with all its callers. */
// clang-format off
MARK_CALLS(wc_ecc_make_key_ex, "op.ecc_keygen", bits(size),
    (WC_RNG *rng, int size, ecc_key *key, int curve),
    (rng, size, key, curve))

MARK_CALLS(wc_ecc_shared_secret, "op.ecdh", bits(wc_ecc_size(own)),
    (ecc_key *own, ecc_key *peer, byte *out, word32 *out_size),
    (own, peer, out, out_size))

MARK_CALLS(wc_ecc_verify_hash, "op.ecdsa_verify", bits(wc_ecc_size(key)),
    (const byte *signature, word32 size, const byte *hash, word32 hash_size, int *valid,
     ecc_key *key),
    (signature, size, hash, hash_size, valid, key))

MARK_CALLS(wc_ecc_sign_hash, "op.ecdsa_sign", bits(wc_ecc_size(key)),
    (const byte *hash, word32 hash_size, byte *out, word32 *out_size, WC_RNG *rng, ecc_key *key),
    (hash, hash_size, out, out_size, rng, key))

#ifdef WOLFSSL_HAVE_SP_ECC
MARK_CALLS(sp_ecc_is_point_256, "op.ecc_check_key", 256,
    (const mp_int *x, const mp_int *y),
    (x, y))

#ifdef HAVE_ECC384
MARK_CALLS(sp_ecc_is_point_384, "op.ecc_check_key", 384,
    (const mp_int *x, const mp_int *y),
    (x, y))
#endif
#endif

#ifdef HAVE_CURVE25519
MARK_CALLS(wc_curve25519_make_key, "op.x25519_keygen", CURVE25519_BITS,
    (WC_RNG *rng, int size, curve25519_key *key),
    (rng, size, key))

MARK_CALLS(wc_curve25519_shared_secret_ex, "op.x25519", CURVE25519_BITS,
    (curve25519_key *own, curve25519_key *peer, byte *out, word32 *out_size, int endian),
    (own, peer, out, out_size, endian))
#endif

#ifdef HAVE_ED25519
MARK_CALLS(wc_ed25519_sign_msg, "op.ed25519_sign", size,
    (const byte *message, word32 size, byte *out, word32 *out_size, ed25519_key *key),
    (message, size, out, out_size, key))

MARK_CALLS(wc_ed25519_verify_msg, "op.ed25519_verify", size,
    (const byte *signature, word32 signature_size, const byte *message, word32 size, int *valid,
     ed25519_key *key),
    (signature, signature_size, message, size, valid, key))

MARK_CALLS(wc_ed25519_import_public,
    key->privKeySet ? "op.ed25519_check_pair" : "op.ed25519_check_key", CURVE25519_BITS,
    (const byte *in, word32 size, ed25519_key *key),
    (in, size, key))
#endif

#ifdef WOLFSSL_HAVE_MLKEM
MARK_CALLS(wc_MlKemKey_MakeKey, "op.ml_kem_keygen", ML_KEM_LEVEL,
    (MlKemKey *key, WC_RNG *rng),
    (key, rng))

MARK_CALLS(wc_MlKemKey_Decapsulate, "op.ml_kem_decapsulate", ML_KEM_LEVEL,
    (MlKemKey *key, unsigned char *secret, const unsigned char *in, word32 size),
    (key, secret, in, size))
#endif

#ifndef NO_RSA
MARK_CALLS(wc_RsaPublicEncrypt, "op.rsa_encrypt", bits(wc_RsaEncryptSize(key)),
    (const byte *in, word32 size, byte *out, word32 room, RsaKey *key, WC_RNG *rng),
    (in, size, out, room, key, rng))

MARK_CALLS(wc_RsaSSL_Sign, "op.rsa_sign", bits(wc_RsaEncryptSize(key)),
    (const byte *in, word32 size, byte *out, word32 room, RsaKey *key, WC_RNG *rng),
    (in, size, out, room, key, rng))

MARK_CALLS(wc_RsaPSS_Sign, "op.rsa_sign", bits(wc_RsaEncryptSize(key)),
    (const byte *in, word32 size, byte *out, word32 room, enum wc_HashType hash, int mgf,
     RsaKey *key, WC_RNG *rng),
    (in, size, out, room, hash, mgf, key, rng))

MARK_CALLS(wc_RsaSSL_VerifyInline, "op.rsa_verify", bits(wc_RsaEncryptSize(key)),
    (byte *in, word32 size, byte **out, RsaKey *key),
    (in, size, out, key))

MARK_CALLS(wc_RsaPSS_VerifyInline, "op.rsa_verify", bits(wc_RsaEncryptSize(key)),
    (byte *in, word32 size, byte **out, enum wc_HashType hash, int mgf, RsaKey *key),
    (in, size, out, hash, mgf, key))

MARK_CALLS(wc_RsaPSS_VerifyInline_ex, "op.rsa_verify", bits(wc_RsaEncryptSize(key)),
    (byte *in, word32 size, byte **out, enum wc_HashType hash, int mgf, int salt_size, RsaKey *key),
    (in, size, out, hash, mgf, salt_size, key))
#endif

MARK_CALLS(wc_AesGcmEncrypt_ex, gcm_name(aes), aes_bytes(size + extra_size),
    (Aes *aes, byte *out, const byte *in, word32 size, byte *nonce, word32 nonce_size, byte *tag,
     word32 tag_size, const byte *extra, word32 extra_size),
    (aes, out, in, size, nonce, nonce_size, tag, tag_size, extra, extra_size))

MARK_CALLS(wc_AesGcmDecrypt, gcm_name(aes), aes_bytes(size + extra_size),
    (Aes *aes, byte *out, const byte *in, word32 size, const byte *nonce, word32 nonce_size,
     const byte *tag, word32 tag_size, const byte *extra, word32 extra_size),
    (aes, out, in, size, nonce, nonce_size, tag, tag_size, extra, extra_size))

MARK_CALLS(wc_AesCcmEncrypt_ex, "op.aes_ccm", aes_bytes(size + extra_size),
    (Aes *aes, byte *out, const byte *in, word32 size, byte *nonce, word32 nonce_size, byte *tag,
     word32 tag_size, const byte *extra, word32 extra_size),
    (aes, out, in, size, nonce, nonce_size, tag, tag_size, extra, extra_size))

MARK_CALLS(wc_AesCcmDecrypt, "op.aes_ccm", aes_bytes(size + extra_size),
    (Aes *aes, byte *out, const byte *in, word32 size, const byte *nonce, word32 nonce_size,
     const byte *tag, word32 tag_size, const byte *extra, word32 extra_size),
    (aes, out, in, size, nonce, nonce_size, tag, tag_size, extra, extra_size))

MARK_CALLS(wc_AesGcmSetKey, "op.aes_gcm_key", size,
    (Aes *aes, const byte *key, word32 size),
    (aes, key, size))

MARK_CALLS(wc_AesCcmSetKey, "op.aes_key", size,
    (Aes *aes, const byte *key, word32 size),
    (aes, key, size))

MARK_CALLS(wc_AesSetKey, "op.aes_key", size,
    (Aes *aes, const byte *key, word32 size, const byte *iv, int direction),
    (aes, key, size, iv, direction))

#ifdef HAVE_CHACHA
MARK_CALLS(wc_Chacha_Process, "op.chacha20", size,
    (ChaCha *chacha, byte *out, const byte *in, word32 size),
    (chacha, out, in, size))

MARK_CALLS(wc_Poly1305_MAC, "op.poly1305", size + extra_size,
    (Poly1305 *poly, const byte *extra, word32 extra_size, const byte *in, word32 size, byte *tag,
     word32 tag_size),
    (poly, extra, extra_size, in, size, tag, tag_size))
#endif

MARK_CALLS(wc_InitRng_ex, "op.random_seed", 0,
    (WC_RNG *rng, void *heap, int device),
    (rng, heap, device))

MARK_CALLS(wc_RNG_GenerateBlock, "op.random", size,
    (WC_RNG *rng, byte *out, word32 size),
    (rng, out, size))

#ifndef WOLFSSL_NO_TLS12
MARK_CALLS(wc_PRF_TLS, "op.tls_prf", size,
    (byte *out, word32 size, const byte *secret, word32 secret_size, const byte *label,
     word32 label_size, const byte *seed, word32 seed_size, int sha256, int hash, void *heap,
     int device),
    (out, size, secret, secret_size, label, label_size, seed, seed_size, sha256, hash, heap, device))
#endif

/* In 1.3, Finished and the PSK binder. */
MARK_CALLS(wc_HmacFinal, "op.hmac", WC_SHA256_DIGEST_SIZE,
    (Hmac *hmac, byte *out),
    (hmac, out))

#ifdef WOLFSSL_TLS13
MARK_CALLS(wc_Tls13_HKDF_Extract_ex, "op.hmac", size,
    (byte *out, const byte *salt, word32 salt_size, byte *in, word32 size, int hash, void *heap,
     int device),
    (out, salt, salt_size, in, size, hash, heap, device))

MARK_CALLS(wc_Tls13_HKDF_Expand_Label_ex, "op.hmac", protocol_size + label_size + info_size,
    (byte *out, word32 size, const byte *key, word32 key_size, const byte *protocol,
     word32 protocol_size, const byte *label, word32 label_size, const byte *info, word32 info_size,
     int hash, void *heap, int device),
    (out, size, key, key_size, protocol, protocol_size, label, label_size, info, info_size, hash,
     heap, device))
#endif

#ifdef CONFIG_SECURE_COAP_STUDY_SUITES
MARK_CALLS(wc_DhGenerateKeyPair, "op.dh_keygen", bits(mp_unsigned_bin_size(&key->p)),
    (DhKey *key, WC_RNG *rng, byte *own, word32 *own_size, byte *out, word32 *out_size),
    (key, rng, own, own_size, out, out_size))

MARK_CALLS(wc_DhAgree, "op.dh", bits(mp_unsigned_bin_size(&key->p)),
    (DhKey *key, byte *out, word32 *out_size, const byte *own, word32 own_size, const byte *peer,
     word32 peer_size),
    (key, out, out_size, own, own_size, peer, peer_size))

MARK_CALLS(wc_AesCbcEncrypt, aes->keylen == AES_256_KEY_SIZE ? "op.aes256_cbc" : "op.aes_cbc",
    size,
    (Aes *aes, byte *out, const byte *in, word32 size),
    (aes, out, in, size))

MARK_CALLS(wc_AesCbcDecrypt, aes->keylen == AES_256_KEY_SIZE ? "op.aes256_cbc" : "op.aes_cbc",
    size,
    (Aes *aes, byte *out, const byte *in, word32 size),
    (aes, out, in, size))

MARK_CALLS(TLS_hmac,
    ssl->specs.mac_algorithm == sha384_mac ? "op.record_hmac_sha384" : "op.record_hmac",
    size + WOLFSSL_TLS_HMAC_INNER_SZ,
    (WOLFSSL *ssl, byte *out, const byte *in, word32 size, int padding, int type, int verify,
     int order),
    (ssl, out, in, size, padding, type, verify, order))
#endif
// clang-format on
