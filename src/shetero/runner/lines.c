/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/lines.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "src/common/base/text.h"
#include "src/shetero/cli.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Gives 1 for a line, 0 at the end, or -1. */
static int _next_line(FILE *file, char *text, ht_error_t *error)
{
	size_t length = 0;
	int byte;

	while (((byte = getc_unlocked(file)) != EOF) && (byte != '\n') &&
	       (byte != '\r')) {
		if (!byte)
			return HT_FAIL(error, "a NUL byte: the file is binary "
					      "or UTF-16; save it as UTF-8");
		if (length == LINES_MAX_BYTES)
			return HT_FAIL(error,
				       "a line may have at most %d bytes",
				       LINES_MAX_BYTES);
		text[length++] = (char) byte;
	}
	if (byte == '\r') {
		int next = getc_unlocked(file);

		if (next != '\n')
			ungetc(next, file);
	}
	if (ferror(file))
		return HT_FAIL(error, "%s", strerror(errno));
	text[length] = '\0';
	return length || (byte != EOF);
}

int lines_read(FILE *file, const char *name, lines_handler_t *handle,
	       void *context, ht_error_t *error)
{
	char *buffer = ht_alloc(LINES_MAX_BYTES + 1, 1);
	size_t number = 1;
	int rc;

	for (; (rc = _next_line(file, buffer, error)) > 0; number++) {
		char *text = buffer;

		/* Not only on the first line: files get joined with cat. */
		if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
			text += strlen(BYTE_ORDER_MARK);
		text = ht_trim(text);
		if (*text && (rc = handle(context, text, number, error)))
			break;
	}
	free(buffer);
	return rc ? HT_FAIL(error, "%s:%zu: %s", name, number, error->text) : 0;
}

FILE *lines_open(const char *path)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;

	if (!file)
		cli_die("cannot read %s: %s", path, strerror(errno));
	return file;
}

const char *lines_name(const char *path)
{
	return strcmp(path, "-") ? path : "standard input";
}
