/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Changes to Slurm's configuration files that keep all else, comments too, as
 * it is.
 */
#pragma once

#include <stdio.h>

#include "src/shetero/formats/config/conf.h"

/* What has become of one of the lines. Each text may be NULL. */
typedef struct {
	char *comments; /* that go before it */
	char *text;
	char *added; /* after it */
} edited_line_t;

typedef struct {
	const conf_t *conf;
	edited_line_t *lines; /* by the conf's index */
	char *appended; /* to the first file */
	/* The reasons for the changes, each once. */
	char **reasons;
	size_t reason_count;
} conf_edit_t;

conf_edit_t conf_edit_begin(const conf_t *conf);
void conf_edit_free(conf_edit_t *edit);

/* On the line of that index. Each change gets its reason as a comment. */
void conf_edit_set(conf_edit_t *edit, size_t index, const char *key,
		   const char *value, const char *reason);
/*
 * On the last line that has the key, or on a new one. Call it once for a key.
 */
void conf_edit_set_global(conf_edit_t *edit, const char *key, const char *value,
			  const char *reason);
/* After that line; with SIZE_MAX, at the end. */
void conf_edit_add(conf_edit_t *edit, size_t line, const char *text,
		   const char *reason);
/* Appends " KEY=VALUE" to a text on the heap. */
void conf_append_pair(char **text, const char *key, const char *value);

/*
 * Only the settings, with those of included files, for site_parse_conf(). Free
 * it.
 */
char *conf_edit_flatten(const conf_edit_t *edit);
/*
 * The first file, whole. An included file that has changed stands in place of
 * its Include. With "moved", other relative names become absolute. The caller
 * frees it.
 */
char *conf_edit_whole(const conf_edit_t *edit, bool moved);
/* Of each file that has changed, for patch -p0. */
void conf_edit_write_diff(const conf_edit_t *edit, FILE *out);
