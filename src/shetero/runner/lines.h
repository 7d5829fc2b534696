/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a list with one entry a line, however the file was saved. */
#pragma once

#include <stdio.h>

#include "src/common/base/error.h"

/* A command must fit one argument of execve(). */
#define LINES_MAX_BYTES 100000

/* Takes a trimmed line that is not empty. Its error needs no file or line. */
typedef int lines_handler_t(void *context, char *text, size_t number,
			    ht_error_t *error);

/* Stops at the first error, and puts "name:number:" before it. */
int lines_read(FILE *file, const char *name, lines_handler_t *handle,
	       void *context, ht_error_t *error);

/* "-" is standard input. These two end the program or give a usable result. */
FILE *lines_open(const char *path);
const char *lines_name(const char *path);
