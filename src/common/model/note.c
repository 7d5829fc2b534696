/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/model/note.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/text.h"

#define PREFIX "hetero: "
#define FIELDS_START " [v1 "
#define SEPARATOR " ; "
#define MAX_LENGTH 2048
#define FIELD(name) offsetof(ht_note_t, name)

static const struct {
	const char *name;
	const char *sentence;
} decisions[HT_DECISIONS] = {
	[HT_DECISION_STOCK] = { "stock", "placed by Slurm" },
	[HT_DECISION_BLOCKED] = { "blocked", "depends on other jobs" },
	[HT_DECISION_DEAD] = { "dead", "dead: a dependency can never be met" },
	[HT_DECISION_HELD] = { "held", "held" },
	[HT_DECISION_QUEUED] = { "queued", "ready for the best free node" },
	[HT_DECISION_WAIT] = { "wait", "waits for " },
	[HT_DECISION_LIMIT] = { "limit", "to meet its time limit, waits for " },
	[HT_DECISION_YIELD] = { "yield", "leaves the free nodes to jobs that "
					 "gain more, and waits for " },
	[HT_DECISION_PLACED] = { "placed", "took the best free node, " },
	[HT_DECISION_WAITED] = { "waited", "waited for " },
	[HT_DECISION_GAVE_UP] = { "gave_up", "stopped waiting and took " },
};

/* Zero is left out of the line. */
static const struct {
	const char *key;
	size_t offset;
	enum {
		COUNT,
		AMOUNT,
		MOMENT
	} type;
} numbers[] = {
	{ "wf", FIELD(progress.workflow), COUNT },
	{ "done", FIELD(progress.done), COUNT },
	{ "began", FIELD(progress.began), MOMENT },
	{ "counted", FIELD(progress.counted), COUNT },
	{ "at", FIELD(at), MOMENT },
	{ "rank", FIELD(rank), AMOUNT },
	{ "path", FIELD(path), AMOUNT },
	{ "tail", FIELD(tail), AMOUNT },
	{ "size", FIELD(relative_input), AMOUNT },
	{ "est", FIELD(work), AMOUNT },
	{ "n", FIELD(samples), COUNT },
	{ "run", FIELD(run_time), AMOUNT },
	{ "gain", FIELD(gain), AMOUNT },
	{ "most", FIELD(max_wait), AMOUNT },
	{ "par", FIELD(parallel), COUNT },
	{ "prio", FIELD(stock_priority), COUNT },
	{ "to", FIELD(written_priority), COUNT },
};

const char *ht_decision_name(ht_decision_t decision)
{
	return decisions[decision].name;
}

const char *ht_kept_by_name(ht_kept_by_t cause)
{
	static const char *const names[] = { "nothing", "weight", "billing",
					     "mode" };

	return names[cause];
}

static void _print_number(FILE *out, const ht_note_t *note, size_t index)
{
	const char *field = (const char *) note + numbers[index].offset;
	uint32_t count;
	double value;

	if (numbers[index].type == COUNT) {
		memcpy(&count, field, sizeof(count));
		if (count)
			fprintf(out, " %s=%u", numbers[index].key, count);
		return;
	}
	memcpy(&value, field, sizeof(value));
	if (value > 0)
		fprintf(out, " %s=%.*g", numbers[index].key,
			(numbers[index].type == MOMENT) ? 11 : 5, value);
}

char *ht_note_format(const ht_note_t *note)
{
	char line[MAX_LENGTH] = "";
	FILE *out = fmemopen(line, sizeof(line) - 1, "w");

	if (!out)
		return NULL;
	fprintf(out, PREFIX "%s%s", note->observed ? "(observing only) " : "",
		note->parallel ? "waits for nodes of like speed, such as "
			       : decisions[note->decision].sentence);
	if (note->decision >= HT_DECISION_WAIT)
		fputs(note->node, out);
	if ((note->decision == HT_DECISION_WAIT) && (note->gain > 0))
		fprintf(out, " to end %s sooner",
			ht_duration_text(note->gain).text);

	fprintf(out, FIELDS_START "do=%s src=%s",
		decisions[note->decision].name, ht_source_name(note->source));
	if (note->reason)
		fprintf(out, " why=%s", ht_reason_name(note->reason));
	if (note->kept_by)
		fprintf(out, " by=%s", ht_kept_by_name(note->kept_by));
	if (note->tool)
		fprintf(out, " of=%s", ht_tool_name(note->tool));
	for (size_t i = 0; i < HT_COUNT(numbers); i++)
		_print_number(out, note, i);
	if (*note->node)
		fprintf(out, " node=%s", note->node);
	for (size_t i = 0; i < note->class_count; i++)
		fprintf(out, " on=%s@%.4g", note->classes[i].name,
			note->classes[i].finish);
	fputs(note->observed ? " observe=1]" : "]", out);
	fclose(out);
	return ht_strdup(line);
}

bool ht_note_is_ours(const char *comment)
{
	return comment && !strncmp(comment, PREFIX, strlen(PREFIX));
}

/* Of hetero's part. Burst buffers append their errors as further lines. */
static size_t _own_length(const char *comment)
{
	const char *separator;
	size_t length;

	if (!ht_note_is_ours(comment))
		return 0;
	length = strcspn(comment, "]\n");
	length += (comment[length] == ']');
	separator = memmem(comment, length, SEPARATOR, strlen(SEPARATOR));
	return separator ? (size_t) (separator - comment) : length;
}

char *ht_note_replace(const char *comment, const char *line)
{
	size_t own = _own_length(comment);
	const char *others = comment ? (comment + own) : "";

	if (own && ht_after_prefix(others, SEPARATOR))
		others += strlen(SEPARATOR);
	else if (own)
		others += (*others == '\n');
	if (line && *others)
		return ht_format("%s" SEPARATOR "%s", line, others);
	return ht_strdup(*others ? others : line);
}

static void _parse_number(ht_note_t *note, const char *key, const char *text)
{
	double value;

	if (!ht_parse_number(text, &value) || (value < 0))
		return;
	for (size_t i = 0; i < HT_COUNT(numbers); i++) {
		char *field = (char *) note + numbers[i].offset;
		uint32_t count = (uint32_t) fmin(value, UINT32_MAX);

		if (strcmp(key, numbers[i].key) != 0)
			continue;
		if (numbers[i].type == COUNT)
			memcpy(field, &count, sizeof(count));
		else
			memcpy(field, &value, sizeof(value));
	}
}

static void _parse_class(ht_note_t *note, char *value)
{
	const char *name = strsep(&value, "@");

	if (value && (note->class_count < HT_NOTE_CLASSES) &&
	    ht_parse_number(value, &note->classes[note->class_count].finish))
		snprintf(note->classes[note->class_count++].name,
			 HT_NOTE_NAME_SIZE, "%s", name);
}

/* Unknown keys are skipped, so that fields can be added within a version. */
static void _parse_field(ht_note_t *note, const char *key, char *value)
{
	if (!strcmp(key, "do")) {
		for (int i = 0; i < HT_DECISIONS; i++)
			if (!strcmp(value, decisions[i].name))
				note->decision = i;
	} else if (!strcmp(key, "src")) {
		for (int i = 0; i <= HT_SOURCE_HINT; i++)
			if (!strcmp(value, ht_source_name(i)))
				note->source = i;
	} else if (!strcmp(key, "why")) {
		for (int i = 0; i < HT_REASONS; i++)
			if (!strcmp(value, ht_reason_name(i)))
				note->reason = i;
	} else if (!strcmp(key, "by")) {
		for (int i = 0; i <= HT_KEPT_BY_MODE; i++)
			if (!strcmp(value, ht_kept_by_name(i)))
				note->kept_by = i;
	} else if (!strcmp(key, "of")) {
		for (int i = 0; i < HT_TOOLS; i++)
			if (!strcmp(value, ht_tool_name(i)))
				note->tool = i;
	} else if (!strcmp(key, "node")) {
		snprintf(note->node, sizeof(note->node), "%s", value);
	} else if (!strcmp(key, "on")) {
		_parse_class(note, value);
	} else if (!strcmp(key, "observe")) {
		note->observed = true;
	} else {
		_parse_number(note, key, value);
	}
}

bool ht_note_parse(const char *comment, ht_note_t *note)
{
	char line[MAX_LENGTH], *rest;

	memset(note, 0, sizeof(*note));
	snprintf(line, sizeof(line), "%.*s", (int) _own_length(comment),
		 comment ? comment : "");
	if (!(rest = strstr(line, FIELDS_START)))
		return false;
	for (char *value; (value = strsep(&rest, " ]"));) {
		const char *key = strsep(&value, "=");

		if (value)
			_parse_field(note, key, value);
	}
	return true;
}
