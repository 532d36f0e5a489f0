/* Shakes hands with 127.0.0.1:PORT through Mbed TLS, trusting only the certificate in FILE. */

#include <mbedtls/ctr_drbg.h>
#include <mbedtls/entropy.h>
#include <mbedtls/net_sockets.h>
#include <mbedtls/ssl.h>
#include <stdio.h>

static mbedtls_entropy_context entropy;
static mbedtls_ctr_drbg_context generator;
static mbedtls_x509_crt trusted;
static mbedtls_net_context server;
static mbedtls_ssl_config config;
static mbedtls_ssl_context session;

static int prepare(const char *port, const char *file) {
    mbedtls_entropy_init(&entropy);
    mbedtls_ctr_drbg_init(&generator);
    mbedtls_ssl_config_init(&config);
    mbedtls_ssl_init(&session);
    if (mbedtls_ctr_drbg_seed(&generator, mbedtls_entropy_func, &entropy, NULL, 0) ||
        mbedtls_x509_crt_parse_file(&trusted, file) ||
        mbedtls_net_connect(&server, "127.0.0.1", port, MBEDTLS_NET_PROTO_TCP) ||
        mbedtls_ssl_config_defaults(&config, MBEDTLS_SSL_IS_CLIENT, MBEDTLS_SSL_TRANSPORT_STREAM,
                                    MBEDTLS_SSL_PRESET_DEFAULT)) {
        return 1;
    }
    mbedtls_ssl_conf_rng(&config, mbedtls_ctr_drbg_random, &generator);
    mbedtls_ssl_conf_ca_chain(&config, &trusted, NULL);
    mbedtls_ssl_set_bio(&session, &server, mbedtls_net_send, mbedtls_net_recv, NULL);
    return mbedtls_ssl_setup(&session, &config) || mbedtls_ssl_set_hostname(&session, "localhost");
}

int main(int count, char **arguments) {
    if (count != 3 || prepare(arguments[1], arguments[2])) {
        return 2;
    }
    int error = mbedtls_ssl_handshake(&session);
    printf("handshake: %#x\n", (unsigned)-error);
    return error != 0;
}
