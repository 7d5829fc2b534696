/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Words as a POSIX shell writes them. */
#pragma once

#include <stdio.h>

#include "src/common/base/error.h"
#include "src/shetero/formats/workflow/workflow.h"

/* Writes the text so that a shell reads it back as one word. */
void shell_quote(FILE *out, const char *text);

/* Whether a variable can have this name. */
bool shell_is_name(const char *text);

/*
 * Appends the words of the text, which the caller frees. Quotes and backslashes
 * count, and nothing is expanded.
 */
int shell_split(workflow_words_t *words, const char *text, ht_error_t *error);
void shell_free_words(workflow_words_t *words);

/* Text that is built by writing to "out". It must not move while it is open. */
typedef struct {
	FILE *out;
	char *text;
	size_t size;
} draft_t;

FILE *draft_open(draft_t *draft);
/* Gives the text, which the caller frees. */
char *draft_close(draft_t *draft);
