/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/history/history.h"

#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/formats/history/readers.h"
#include "src/shetero/formats/history/sacct_json.h"
#include "src/shetero/formats/history/sheet.h"

/* A title may come before sacct's header, but no more than this. */
#define HEAD_BYTES 16384

typedef int history_reader_t(trace_t *trace, const char *path, char *text,
			     ht_error_t *error);

static history_reader_t *_parser_of(const char *text)
{
	history_reader_t *parser = NULL;
	char *head;

	if (sacct_json_is(text))
		return trace_parse_sacct;
	head = ht_strndup(text, HEAD_BYTES);
	for (char *rest = head; !parser && *(rest += strspn(rest, "\r\n"));
	     rest += strcspn(rest, "\r\n")) {
		const char *line = rest + strspn(rest, " \t");

		if (*line == '{') {
			rest[strcspn(rest, "\r\n")] = '\0';
			if (strstr(line, "\"type\"") && strstr(line, "\"uid\""))
				parser = trace_parse_journal;
			break;
		}
		if ((*line == '<') || ht_after_prefix(line, "tasks:"))
			break;
		if (sheet_is_header(rest))
			parser = trace_parse_sacct;
		else if (((*line == ';') &&
			  !strchr("\r\n", line[strspn(line, "; \t")])) ||
			 (strspn(line, "0123456789 \t.-") >
			  strlen("1 0 0 1 1 -1 -1 1")))
			parser = trace_parse_swf;
	}
	free(head);
	return parser;
}

bool trace_is_history(const char *text)
{
	return _parser_of(text) != NULL;
}

int trace_parse(trace_t *trace, const char *path, char *text, ht_error_t *error)
{
	history_reader_t *parser = _parser_of(text);

	if (!parser)
		return HT_FAIL(error,
			       "%s is not an SWF trace, a jobs.jsonl, or the "
			       "output of sacct with its header",
			       path);
	return parser(trace, path, text, error);
}
