/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The forms, as the tools' sources write them:
 *
 *   Snakemake's executor   name UUID, comment rule_RULE_wildcards_A_B
 *   Snakemake 7, --slurm   name snakejob_RULE_7, and in the command
 *                          --target-jobs 'RULE:KEY=A' and .snakemake/tmp.RUN
 *   Snakemake, --cluster   script .snakemake/tmp.RUN/snakejob.RULE.7.sh, which
 *                          a profile names smk-RULE-KEY=A, RULE.KEY=A or RULE_A
 *   Nextflow               name nf-PROCESS_(A), in WORK/1f/0123...
 */
#include "src/common/learn/identity.h"

#include <ctype.h>
#include <string.h>

#include "src/common/base/text.h"

/* Only this much of a text is read. */
#define MAX_TEXT 4096
/* In these patterns, x stands for a hexadecimal digit. */
#define UUID "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
#define NEXTFLOW_TASK "/xx/xxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"
#define DIGITS "0123456789"

typedef struct {
	ht_text_span_t name, comment, command, directory;
} text_spans_t;

typedef struct {
	ht_text_span_t kind, sample, run;
} identity_spans_t;

static ht_text_span_t _span(const char *text)
{
	return (ht_text_span_t){ text ? text : "",
				 text ? HT_MIN(strlen(text), MAX_TEXT) : 0 };
}

static void _skip(ht_text_span_t *span, size_t length)
{
	span->start += length;
	span->length -= length;
}

static bool _drop_prefix(ht_text_span_t *span, const char *prefix)
{
	size_t length = strlen(prefix);

	if ((span->length <= length) ||
	    (memcmp(span->start, prefix, length) != 0))
		return false;
	_skip(span, length);
	return true;
}

/* Ends the span before the mark, and gives what follows the mark, if any. */
static ht_text_span_t _split(ht_text_span_t *span, const char *mark)
{
	const char *found =
		memmem(span->start, span->length, mark, strlen(mark));
	ht_text_span_t rest = *span;

	if (!found)
		return _span(NULL);
	span->length = found - span->start;
	_skip(&rest, span->length + strlen(mark));
	return rest;
}

static ht_text_span_t _before(ht_text_span_t span, const char *mark)
{
	_split(&span, mark);
	return span;
}

static ht_text_span_t _after(ht_text_span_t span, const char *mark)
{
	return _split(&span, mark);
}

/* The letters, digits and _ that it begins with. */
static ht_text_span_t _word(ht_text_span_t span)
{
	size_t length = 0;

	while ((length < span.length) &&
	       (isalnum((unsigned char) span.start[length]) ||
		(span.start[length] == '_')))
		length++;
	return (ht_text_span_t){ span.start, length };
}

static ht_text_span_t _without_trailing(ht_text_span_t span,
					const char *characters)
{
	while (span.length && strchr(characters, span.start[span.length - 1]))
		span.length--;
	return span;
}

/* Takes an ending of that pattern off the span, and gives it. */
static ht_text_span_t _drop_ending(ht_text_span_t *span, const char *pattern)
{
	size_t length = strlen(pattern);
	ht_text_span_t ending = *span;

	if (span->length < length)
		return _span(NULL);
	_skip(&ending, span->length - length);
	for (size_t i = 0; i < length; i++)
		if ((pattern[i] == 'x')
			    ? !isxdigit((unsigned char) ending.start[i])
			    : (ending.start[i] != pattern[i]))
			return _span(NULL);
	span->length -= length;
	return ending;
}

static bool _read_nextflow(text_spans_t texts, identity_spans_t *found)
{
	bool in_task = _drop_ending(&texts.directory, NEXTFLOW_TASK).length;

	if (!_drop_prefix(&texts.name, "nf-") && !in_task)
		return false;
	found->sample = _split(&texts.name, "(");
	/* Some sites forbid brackets, and have them replaced. */
	if (!found->sample.length && _drop_ending(&texts.name, "_").length)
		found->sample = _split(&texts.name, "__");
	found->kind = _without_trailing(texts.name, " _");
	found->sample = _without_trailing(found->sample, ")");
	found->run = texts.directory;
	return true;
}

/*
 * A rule's name has letters, digits and _ alone. So where _ also parts it from
 * the wildcards, it takes a known rule or a KEY= to tell where it ends.
 */
static void _read_profile_name(ht_text_span_t name, identity_spans_t *found)
{
	const char *rule = memmem(name.start, name.length, found->kind.start,
				  found->kind.length);

	if (!rule)
		return;
	_skip(&name, rule - name.start);
	if (!found->kind.length) {
		ht_text_span_t word = _word(name);

		if ((word.length < name.length) &&
		    (name.start[word.length] == '='))
			while (word.length && (name.start[word.length] != '_'))
				word.length--;
		found->kind = word;
	}
	_skip(&name, HT_MIN(found->kind.length + 1, name.length));
	found->sample = name;
}

static bool _read_snakemake(text_spans_t texts, identity_spans_t *found)
{
	ht_text_span_t uuid = _drop_ending(&texts.name, UUID),
		       script = _after(texts.command, ".snakemake/tmp."),
		       target = _after(texts.command, " --target-jobs '");

	found->run = uuid.length     ? uuid
		     : script.length ? _word(script)
				     : texts.directory;
	if (_drop_prefix(&texts.comment, "rule_") ||
	    (uuid.length && _drop_prefix(&texts.comment, "group_"))) {
		found->sample =
			_before(_split(&texts.comment, "_wildcards_"), " ");
		found->kind = _before(texts.comment, " ");
	} else if (target.length) {
		found->kind = _before(target, "'");
		found->sample = _split(&found->kind, ":");
	} else if (_drop_prefix(&texts.name, "snakejob.")) {
		found->kind = _word(texts.name);
	} else if (_drop_prefix(&texts.name, "snakejob_")) {
		found->kind = _without_trailing(
			_without_trailing(texts.name, DIGITS), "_");
	} else if (_drop_prefix(&texts.name, "smk-") || script.length ||
		   _after(texts.name, "sample=").length) {
		found->kind = _before(_after(script, "/snakejob."), ".");
		_read_profile_name(texts.name, found);
	} else {
		return false;
	}
	return true;
}

/* Long names, as nf-core's are, differ at the end. */
static void _copy_end(char text[HT_KIND_SIZE], ht_text_span_t span)
{
	if (span.length >= HT_KIND_SIZE)
		_skip(&span, span.length - (HT_KIND_SIZE - 1));
	memcpy(text, span.start, span.length);
	text[span.length] = '\0';
	ht_make_printable(text);
}

ht_identity_t ht_identify(const ht_job_texts_t *texts, const ht_hint_t *hint)
{
	text_spans_t spans = { _span(texts->name), _span(texts->comment),
			       _span(texts->command), _span(texts->directory) };
	identity_spans_t found = { _span(NULL), _span(NULL), _span(NULL) };
	ht_identity_t identity = {
		/* As dask-jobqueue and Parsl name theirs. */
		.is_pilot = ht_after_prefix(spans.name.start, "dask-worker") ||
			    ht_after_prefix(spans.name.start, "parsl."),
	};

	if (_read_nextflow(spans, &found)) {
		identity.tool = HT_TOOL_NEXTFLOW;
	} else if (_read_snakemake(spans, &found)) {
		identity.tool = HT_TOOL_SNAKEMAKE;
	} else {
		_drop_ending(&spans.name, UUID);
		found.kind = _without_trailing(spans.name, DIGITS " _-.:#");
		found.run.length = 0;
	}
	if (*hint->kind)
		found.kind = _span(hint->kind);
	if (*hint->workflow) {
		found.run = _span(hint->workflow);
		identity.tool = HT_TOOL_HINT;
	}
	_copy_end(identity.kind,
		  found.kind.length ? found.kind : _span("unnamed"));
	_copy_end(identity.sample, found.sample);
	identity.run = found.run;
	return identity;
}

bool ht_kind_is_default(const char *kind)
{
	return kind && ht_list_has("wrap sbatch interactive no-shell unnamed "
				   "bash sh python",
				   ' ', kind);
}

const char *ht_tool_name(ht_tool_t tool)
{
	static const char *const names[HT_TOOLS] = { "none", "hint",
						     "snakemake", "nextflow" };

	return names[tool];
}
