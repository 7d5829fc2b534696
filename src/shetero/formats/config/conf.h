/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The syntax of Slurm's configuration files: lines of KEY=VALUE pairs. */
#pragma once

#include <stdint.h>

#include <stdbool.h>

#include "src/shetero/formats/pool.h"
#include "src/shetero/formats/source.h"

typedef struct {
	const char *key;
	const char *value;
} conf_pair_t;

typedef struct {
	const char *path;
	unsigned number;
	const conf_pair_t *pairs; /* at least one */
	size_t count;
	size_t file; /* an index */
	size_t begin, end; /* in that file's text, with the last line break */
} conf_line_t;

typedef struct {
	const char *path;
	const char *text; /* as it was read */
	conf_line_t
		include; /* the line that named it, unless it is the first */
	bool is_relative; /* that name */
} conf_file_t;

/* All zero is empty. Included files' lines stand in place of the Include. */
typedef struct {
	conf_line_t *lines;
	size_t count;
	conf_file_t *files; /* each comes after the one that includes it */
	size_t file_count;
	pool_t pool;
	const char *cluster_name;
	size_t bytes_read;
} conf_t;

#define CONF_FAIL(error, line, ...) \
	FAIL_AT((error), (line)->path, (line)->number, __VA_ARGS__)

int conf_read(conf_t *conf, const char *path, const ht_problems_t *problems,
	      ht_error_t *error);
/* Refuses Include. */
int conf_parse(conf_t *conf, const char *name, const char *text, size_t size,
	       ht_error_t *error);
void conf_free(conf_t *conf);

/* The line's first value if its first key is this one, in any case, or NULL. */
const char *conf_subject(const conf_line_t *line, const char *key);
/* The key's last value on the line, or NULL. */
const char *conf_value(const conf_line_t *line, const char *key);

/* The path of a file in the directory of another. The caller frees it. */
char *conf_beside(const char *path, const char *name);
/* Takes NULL too. */
bool conf_is_yes(const char *text);
bool conf_is_unlimited(const char *text);
/*
 * As in Slurm, 010 is octal, a "k" multiplies by 1024, and UNLIMITED is "most".
 */
bool conf_parse_number(const char *text, uint64_t most, uint64_t *number);
