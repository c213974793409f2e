/* What the files of the ESP-IDF port share. */
#pragma once

#include <stdbool.h>

#include "joulegate_port.h"

/* heap.c */

/* Starts or stops counting what the calling task allocates. It is off in calls to ESP-IDF. */
void heap_count(bool on);

/* sockets.c */

/* Listens, and adds `address` and `port` to the line being built. */
int sockets_listen(const char *address, uint16_t port);

/* The listening socket, or -1. */
int sockets_listener(void);

int sockets_accept(void);

/*
 * chip/ or linux/. They also provide jg_port_write(), jg_port_cycles(), jg_port_set_clock() and
 * jg_port_join().
 */

/* Returns a descriptor that select() takes, and whose read() returns what has arrived so far. */
int serial_open(void);

/* Adds `mac` to the line being built and, while the board is on a network, `rssi`. */
void network_identify(void);

/* Only on the chip. */
bool network_started(void);
