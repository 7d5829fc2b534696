/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/delimited.h"

#include <string.h>

#include "src/common/base/text.h"

static bool _is_line_end(const char *at)
{
	return !*at || (*at == '\n') || (*at == '\r');
}

static bool _is_delimiter(const dialect_t *dialect, const char *at)
{
	return (*at == *dialect->delimiter) &&
	       !strncmp(at, dialect->delimiter, strlen(dialect->delimiter));
}

static const char *_skip_spaces(const dialect_t *dialect, const char *at)
{
	while ((*at == ' ') && !_is_delimiter(dialect, at))
		at++;
	return at;
}

/* NULL unless the whole field is in quotes. */
static const char *_closing_quote(const dialect_t *dialect, const char *field)
{
	const char *at = _skip_spaces(dialect, field), *after;

	if (!dialect->quotes || (*at != '"'))
		return NULL;
	while ((at = strchr(at + 1, '"')) && (at[1] == '"'))
		at++;
	after = at ? _skip_spaces(dialect, at + 1) : NULL;
	return (after && (_is_line_end(after) || _is_delimiter(dialect, after)))
		       ? at
		       : NULL;
}

size_t delimited_split(const dialect_t *dialect, const char *text,
		       const char *through, field_span_t *fields, size_t most,
		       const char **end)
{
	for (size_t count = 1;; count++) {
		const char *at = _closing_quote(dialect, text);

		for (at = at ? at : text;
		     !_is_delimiter(dialect, at) && *at &&
		     ((at < through) || !_is_line_end(at));)
			at++;
		if (count <= most)
			fields[count - 1] = (field_span_t){ text, at };
		if (_is_line_end(at)) {
			*end = at;
			return count;
		}
		text = at + strlen(dialect->delimiter);
	}
}

bool delimited_is_quoted(const dialect_t *dialect, field_span_t field)
{
	return _closing_quote(dialect, field.begin);
}

char *delimited_text(const dialect_t *dialect, field_span_t field)
{
	char *text = ht_strndup(field.begin, field.end - field.begin),
	     *out = text;
	const char *close = _closing_quote(dialect, text), *at;

	if (!close || close[1 + strspn(close + 1, " ")]) {
		at = ht_trim(text);
		return memmove(text, at, strlen(at) + 1);
	}
	for (at = strchr(text, '"') + 1; at < close; at++) {
		at += (*at == '"');
		*out++ = *at;
	}
	*out = '\0';
	return text;
}

const char *delimited_next(const char *text, const char *end, unsigned *lines)
{
	end += (*end == '\r');
	end += (*end == '\n');
	for (; text < end; text++)
		*lines += (*text == '\n') ||
			  ((*text == '\r') && (text[1] != '\n'));
	return end;
}
