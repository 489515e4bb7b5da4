/* libcoap as a single-threaded client over BSD sockets, for both targets. */
#pragma once

#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>

#ifdef ESP_PLATFORM
#include "sdkconfig.h"
#if !defined(CONFIG_LWIP_IPV4) || !defined(CONFIG_LWIP_IPV6)
#error "libcoap needs both CONFIG_LWIP_IPV4 and CONFIG_LWIP_IPV6"
#endif

/* libcoap insists on this option, which lwIP lacks and only a server would set. */
#ifndef IPV6_PKTINFO
#define IPV6_PKTINFO (-1)
#endif

/* ESP-IDF 5.3 lacks the second of these, and its first tests the pointer, not the address. */
#ifndef IN6_IS_ADDR_V4MAPPED
#undef IN6_IS_ADDR_MULTICAST
#define IN6_IS_ADDR_MULTICAST(a) ((a)->s6_addr[0] == 0xFF)
#define IN6_IS_ADDR_V4MAPPED(a) (memcmp(a, "\0\0\0\0\0\0\0\0\0\0\xFF\xFF", 12) == 0)
#endif
#endif

#define PACKAGE_NAME "libcoap"
#define PACKAGE_VERSION "4.3.5"
#define PACKAGE_STRING PACKAGE_NAME " " PACKAGE_VERSION

#define COAP_API
#define COAP_CLIENT_SUPPORT 1
#define COAP_IPV4_SUPPORT 1
#define COAP_IPV6_SUPPORT 1

/* DTLS shares its code with TLS, and so keeps TCP too. */
#if !defined(ESP_PLATFORM) || defined(CONFIG_SECURE_COAP_ANY_TLS) || defined(CONFIG_SECURE_COAP_TCP)
#define COAP_DISABLE_TCP 0
#else
#define COAP_DISABLE_TCP 1
#endif

#if !defined(ESP_PLATFORM) || defined(CONFIG_SECURE_COAP_OSCORE)
#define COAP_OSCORE_SUPPORT 1
#endif

/* OSCORE allocates this much for every message, and the default is 8 MB. */
#define COAP_DEFAULT_MAX_PDU_RX_SIZE 1500UL

/* Logging costs energy, and the serial port must stay silent inside a window. */
#define COAP_MAX_LOGGING_LEVEL 0

#define HAVE_ARPA_INET_H 1
#define HAVE_ASSERT_H 1
#define HAVE_ERRNO_H 1
#define HAVE_INTTYPES_H 1
#define HAVE_LIMITS_H 1
#define HAVE_NETDB_H 1
#define HAVE_NETINET_IN_H 1
#define HAVE_RANDOM 1 /* never called: secure_coap supplies the generator */
#define HAVE_STDIO_H 1
#define HAVE_STRNLEN 1
#define HAVE_SYS_IOCTL_H 1
#define HAVE_SYS_SELECT_H 1
#define HAVE_SYS_SOCKET_H 1
#define HAVE_SYS_TIME_H 1
#define HAVE_TIME_H 1
#define HAVE_UNISTD_H 1

#ifndef ESP_PLATFORM
#define HAVE_IFADDRS_H 1
#define HAVE_NET_IF_H 1
#define HAVE_STRUCT_CMSGHDR 1
#endif
