/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What "shetero run" and its workers say over srun's stdin and stdout, a line
 * at a time. To a worker, whose end of input means "stop":
 *
 *   LINE ATTEMPT FACTOR CPUS GPUS COMMAND
 *
 * CPUS and GPUS are slots, as in "0,1". GPUS may also be "-" for none, or "*"
 * for whatever the worker has.
 *
 * From a worker. Other lines, such as a task prolog's, are passed over.
 *
 *   @ready VERSION
 *   @alive
 *   @out BYTES, @err BYTES         of the next @end's task; %XX escapes
 *   @end SLOT EXIT_CODE SECONDS    SLOT is the task's first CPU slot
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define PROTOCOL_VERSION "1"
#define PROTOCOL_ALIVE_SECONDS 1

/* Bytes to send, or received and not yet parsed. All zero is empty. */
typedef struct {
	char *bytes;
	size_t start;
	size_t end;
	size_t capacity;
} protocol_buffer_t;

void protocol_append(protocol_buffer_t *buffer, const char *text);

/* One read() or write(). False once the other side is gone. */
bool protocol_receive(protocol_buffer_t *buffer, int fd);
bool protocol_send(protocol_buffer_t *buffer, int fd);

/* The next whole line, valid until the buffer is filled again; or NULL. */
char *protocol_line(protocol_buffer_t *buffer);

/* "text" needs room for 3 x length + 1 bytes. */
void protocol_escape(const char *bytes, size_t length, char *text);
/* In place; gives the length. */
size_t protocol_unescape(char *text);
