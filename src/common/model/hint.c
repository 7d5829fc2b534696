/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/model/hint.h"
#include "src/common/base/duration.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "src/common/base/text.h"

#define MARK "hetero:"
#define ENDS " \t\r\n;\"'"
#define MAX_HINT_LENGTH 512

static const char *_find_mark(const char *comment)
{
	for (size_t i = 0; (i < HT_MAX_HINT_OFFSET) && comment[i]; i++) {
		const char *rest = ht_after_prefix(comment + i, MARK);

		if (rest && (!i || !isalnum((unsigned char) comment[i - 1])))
			return rest;
	}
	return NULL;
}

static void _take_name(char name[HT_KIND_SIZE], const char *value)
{
	snprintf(name, HT_KIND_SIZE, "%s", value);
	ht_make_printable(name);
}

static bool _take_duration(double *seconds, const char *value)
{
	double read;

	if (!ht_parse_duration(value, 1, &read) || (read < 0))
		return false;
	*seconds = read;
	return true;
}

static bool _parse_item(ht_hint_t *hint, const char *item)
{
	const char *value;
	double size;

	if ((value = ht_after_prefix(item, "est="))) {
		return _take_duration(&hint->estimate, value) &&
		       (hint->estimate > 0);
	} else if ((value = ht_after_prefix(item, "tail="))) {
		return _take_duration(&hint->tail, value);
	} else if ((value = ht_after_prefix(item, "size="))) {
		if (!ht_parse_bytes(value, &size) || (size <= 0))
			return false;
		hint->size = size;
	} else if ((value = ht_after_prefix(item, "out="))) {
		return ht_parse_bytes(value, &hint->output);
	} else if ((value = ht_after_prefix(item, "wf="))) {
		_take_name(hint->workflow, value);
		return *value;
	} else if ((value = ht_after_prefix(item, "kind="))) {
		_take_name(hint->kind, value);
	} else if ((value = ht_after_prefix(item, "task="))) {
		_take_name(hint->task, value);
	} else if (!strcasecmp(item, "off")) {
		hint->off = true;
	} else if (!strcasecmp(item, "dearer")) {
		hint->dearer = true;
	} else if (!strcasecmp(item, "balanced")) {
		hint->balanced = true;
	} else if (!strcasecmp(item, "nowait")) {
		hint->nowait = true;
	} else if (!strcasecmp(item, "probe")) {
		hint->probe = true;
	} else {
		return !*item;
	}
	return true;
}

static void _add_unread(ht_hint_t *hint, const char *item)
{
	size_t length = strlen(hint->unread);

	snprintf(hint->unread + length, sizeof(hint->unread) - length, "%s%s",
		 length ? "," : "", item);
	ht_make_printable(hint->unread);
}

ht_hint_t ht_hint_parse(const char *comment)
{
	ht_hint_t hint = { 0 };
	const char *start = comment ? _find_mark(comment) : NULL;
	char text[MAX_HINT_LENGTH + 1], *rest = text;
	size_t length = 0;

	if (!start)
		return hint;
	for (; *start && (length < MAX_HINT_LENGTH); start++) {
		/* "est=5, kind=x" is one hint, and so is "hetero: est=5". */
		if ((*start == ' ') && (!length || (text[length - 1] == ',')) &&
		    (start[1] != ' '))
			continue;
		if (strchr(ENDS, *start))
			break;
		text[length++] = *start;
	}
	text[length] = '\0';
	for (const char *item; (item = strsep(&rest, ","));)
		if (!_parse_item(&hint, item))
			_add_unread(&hint, item);
	return hint;
}

bool ht_hint_is_balanced(const ht_hint_t *hint, const char *command)
{
	static const char *const balancers[] = { "shetero run ",
						 "shetero split " };
	size_t length = command ? strnlen(command, HT_MAX_HINT_OFFSET) : 0;

	for (size_t i = 0; length && (i < HT_COUNT(balancers)); i++)
		if (memmem(command, length, balancers[i], strlen(balancers[i])))
			return true;
	return hint->balanced;
}
