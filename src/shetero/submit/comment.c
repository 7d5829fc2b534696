/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/submit/comment.h"

#include <ctype.h>

#include "src/common/base/text.h"
#include "src/common/model/hint.h"
#include "src/shetero/formats/shell.h"

/* No exponent: its '+' would end a variant. */
static void _write_seconds(FILE *out, double seconds)
{
	char text[64];
	int length =
		snprintf(text, sizeof(text), "%.6f", HT_MAX(seconds, 1e-6));

	while (text[length - 1] == '0')
		length--;
	fprintf(out, "est=%.*s", length - (text[length - 1] == '.'), text);
}

static void _write_name(FILE *out, const char *name, size_t room)
{
	/* Long names are paths, whose ends differ the most. */
	if (strlen(name) > room)
		name += strlen(name) - room;
	for (; *name; name++)
		fputc((isalnum((unsigned char) *name) || strchr(".-", *name))
			      ? *name
			      : '_',
		      out);
}

static void _write_kind(FILE *out, const char *name, const char *variant)
{
	fputs("kind=", out);
	_write_name(out, name,
		    HT_KIND_SIZE - 1 - (variant ? (strlen(variant) + 1) : 0));
	if (variant)
		fprintf(out, ".%s", variant);
}

static void _write_variants(FILE *out, const workflow_task_t *task)
{
	bool partitions_differ = false;

	for (size_t i = 1; i < task->variant_count; i++)
		partitions_differ |= !job_spec_same_partition(
			&task->variants[0].spec, &task->variants[i].spec);
	fputs("hetero-variants/1:", out);
	for (size_t i = 0; i < task->variant_count; i++) {
		const job_spec_t *spec = &task->variants[i].spec;

		fprintf(out, "%s%s,", i ? "+" : "", task->variants[i].name);
		_write_seconds(out, task->variants[i].estimate);
		fprintf(out, ",cpus=%u", spec->request.cpus_per_task);
		if (spec->request.gpus)
			fprintf(out, ",gres=%s:%u", spec->request.gpu,
				spec->request.gpus);
		if (spec->request.memory_mb)
			fprintf(out, ",mem=%ju",
				(uintmax_t) spec->request.memory_mb);
		if (spec->minutes)
			fprintf(out, ",time=%u", spec->minutes);
		if (partitions_differ)
			fprintf(out, ",part=%s", spec->partition);
	}
}

/* Where the items of the user's own hint start, or NULL. */
static const char *_own_items(const char *own)
{
	for (const char *at = own; (at = strcasestr(at, "hetero:")); at++)
		if ((at == own) || !isalnum((unsigned char) at[-1]))
			return ht_after_prefix(at, "hetero:");
	return NULL;
}

/*
 * A comment has one hint. Where the user wrote one, its items come last and
 * win.
 */
static void _write_hint(FILE *out, const char *own, const workflow_task_t *task,
			const workflow_variant_t *variant, double output)
{
	const char *items = _own_items(own);

	if (items)
		fprintf(out, "%.*s", (int) (items - own), own);
	else
		fprintf(out, "%s%shetero:", own, *own ? " " : "");
	if (variant->estimate) {
		_write_seconds(out, variant->estimate);
		fputc(',', out);
	}
	_write_kind(out, task->name, variant->name);
	if (output >= 1)
		fprintf(out, ",out=%.0f", output);
	fputs(",task=", out);
	_write_name(out, task->id, HT_KIND_SIZE - 1);
	if (items)
		fprintf(out, ",%s", items);
}

char *comment_for_task(const submission_t *submission,
		       const workflow_task_t *task, const char *own,
		       double output)
{
	workflow_variant_t variant = submission_variant(submission, task);
	bool undecided =
		submission->decisions[task - submission->workflow.tasks]
			.variant == CHOOSE_WHEN_READY;
	draft_t draft;
	FILE *out = draft_open(&draft);

	if (undecided)
		variant.name = NULL;
	if (submission->hints)
		_write_hint(out, own ? own : "", task, &variant, output);
	else if (own)
		fputs(own, out);
	if (undecided) {
		fputs(ftell(out) ? " " : "", out);
		_write_variants(out, task);
	}
	return draft_close(&draft);
}
