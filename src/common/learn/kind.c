/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The name under which a job is learned. */
#include <ctype.h>
#include <string.h>

#include "src/common/base/text.h"
#include "src/common/learn/history.h"

/* Only this much of a name or a comment is read. */
#define MAX_TEXT 1024
#define UUID_LENGTH 36

typedef struct {
	const char *start;
	size_t length;
} text_span_t;

static text_span_t _span(const char *text)
{
	return (text_span_t){ text ? text : "",
			      text ? strnlen(text, MAX_TEXT) : 0 };
}

static bool _drop_prefix(text_span_t *span, const char *prefix)
{
	size_t length = strlen(prefix);

	if ((span->length <= length) ||
	    (memcmp(span->start, prefix, length) != 0))
		return false;
	span->start += length;
	span->length -= length;
	return true;
}

static void _cut_at(text_span_t *span, const char *mark)
{
	const char *found =
		memmem(span->start, span->length, mark, strlen(mark));

	if (found)
		span->length = found - span->start;
}

static void _drop_trailing(text_span_t *span, const char *characters)
{
	while (span->length &&
	       strchr(characters, span->start[span->length - 1]))
		span->length--;
}

static bool _ends_in_uuid(text_span_t span)
{
	if (span.length < UUID_LENGTH)
		return false;
	for (size_t i = 0; i < UUID_LENGTH; i++) {
		unsigned char c = span.start[span.length - UUID_LENGTH + i];
		bool dash = (i == 8) || (i == 13) || (i == 18) || (i == 23);

		if (dash ? (c != '-') : !isxdigit(c))
			return false;
	}
	return true;
}

static text_span_t _find_kind(text_span_t name, text_span_t comment)
{
	bool uuid = _ends_in_uuid(name);

	if (_drop_prefix(&comment, "rule_") ||
	    (uuid && _drop_prefix(&comment, "group_"))) {
		_cut_at(&comment, "_wildcards_");
		_cut_at(&comment, " ");
		return comment;
	}
	if (_drop_prefix(&name, "snakejob.")) {
		_cut_at(&name, ".");
	} else if (_drop_prefix(&name, "nf-")) {
		/* For Slurm, Nextflow turns the space before the tag into _. */
		_cut_at(&name, "(");
		_drop_trailing(&name, " _");
	} else {
		name.length -= uuid ? UUID_LENGTH : 0;
		_drop_trailing(&name, "0123456789 _-.:#");
	}
	return name;
}

void ht_kind_of_job(char kind[HT_KIND_SIZE], const ht_hint_t *hint,
		    const char *name, const char *comment)
{
	text_span_t found =
		(hint && hint->kind[0])
			? (text_span_t){ hint->kind, strlen(hint->kind) }
			: _find_kind(_span(name), _span(comment));

	if (!found.length)
		found = _span("unnamed");
	/* Long names, as nf-core's are, differ at the end. */
	if (found.length >= HT_KIND_SIZE) {
		found.start += found.length - (HT_KIND_SIZE - 1);
		found.length = HT_KIND_SIZE - 1;
	}
	memcpy(kind, found.start, found.length);
	kind[found.length] = '\0';
	ht_make_printable(kind);
}

bool ht_kind_is_default(const char *kind)
{
	return kind && ht_list_has("wrap sbatch interactive no-shell unnamed "
				   "bash sh python",
				   ' ', kind);
}
