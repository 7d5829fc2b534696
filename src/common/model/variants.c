/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/model/variants.h"

#include <stdio.h>

#include "src/common/base/text.h"
#include "src/common/model/hint.h"

#define MARK "hetero-variants/1:"
#define MAX_LENGTH 2048
#define NAME_LETTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

/* The text goes into a request to Slurm, so it must hold no separator. */
static bool _copy_name(char *name, size_t size, const char *text,
		       const char *letters)
{
	size_t length = strlen(text);

	if (!length || (length >= size) || (strspn(text, letters) != length))
		return false;
	memcpy(name, text, length + 1);
	return true;
}

static bool _parse_count(const char *text, uint32_t most, uint32_t *count)
{
	uint64_t value;

	if (!ht_parse_unsigned(text, &value) || !value || (value > most))
		return false;
	*count = value;
	return true;
}

static bool _parse_gres(ht_request_t *request, const char *text)
{
	const char *list = text;
	ht_tres_t tres;
	uint32_t count;

	if (!ht_tres_next(&list, &tres) || (tres.typed_name[0] != *text) ||
	    tres.truncated || text[strspn(text, NAME_LETTERS ":.")] ||
	    !_parse_count(tres.count, UINT16_MAX, &count))
		return false;
	/* The name is taken on trust: a node without it fits no such job. */
	request->gpus = count;
	request->gpus_per = HT_PER_NODE;
	memcpy(request->gpu, tres.typed_name, sizeof(request->gpu));
	return true;
}

static bool _set(ht_request_t *request, const char *option, const char *value,
		 uint32_t most)
{
	uint32_t count;

	return _parse_count(value, most, &count) &&
	       (ht_request_set(request, option, value, NULL) == HT_OPTION_SET);
}

static bool _parse_field(ht_variant_t *variant, char *value)
{
	const char *key = strsep(&value, "=");

	if (!value)
		return false;
	if (!strcmp(key, "est"))
		return ht_parse_number(value, &variant->estimate);
	if (!strcmp(key, "cpus"))
		return _set(&variant->request, "cpus-per-task", value,
			    INT16_MAX);
	if (!strcmp(key, "mem"))
		return _set(&variant->request, "mem", value, INT32_MAX);
	if (!strcmp(key, "time"))
		return _parse_count(value, INT32_MAX / 60, &variant->minutes);
	if (!strcmp(key, "part"))
		return _copy_name(variant->partition,
				  sizeof(variant->partition), value,
				  NAME_LETTERS ".");
	return !strcmp(key, "gres") && _parse_gres(&variant->request, value);
}

static bool _parse_variant(ht_variant_t *variant, char *text)
{
	*variant = (ht_variant_t){ .request.cpus_per_task = 1 };
	if (!_copy_name(variant->name, sizeof(variant->name),
			strsep(&text, ","), NAME_LETTERS))
		return false;
	for (char *field; (field = strsep(&text, ","));)
		if (!_parse_field(variant, field))
			return false;
	return variant->estimate > 0;
}

size_t ht_variants_parse(const char *comment,
			 ht_variant_t variants[HT_MAX_VARIANTS])
{
	const char *start =
		comment ? memmem(comment, strnlen(comment, HT_MAX_HINT_OFFSET),
				 MARK, strlen(MARK))
			: NULL;
	char text[MAX_LENGTH], *rest = text;
	size_t count = 0, length;

	if (!start)
		return 0;
	start += strlen(MARK);
	if ((length = strcspn(start, " \t\r\n")) >= sizeof(text))
		return 0;
	snprintf(text, sizeof(text), "%.*s", (int) length, start);
	for (char *item; (item = strsep(&rest, "+"));)
		if ((count == HT_MAX_VARIANTS) ||
		    !_parse_variant(&variants[count++], item))
			return 0;
	return count;
}

ht_request_t ht_variant_request(const ht_variant_t *variant,
				const ht_request_t *job)
{
	ht_request_t request = *job;

	request.gpus = request.gpus_per = request.min_cpus = 0;
	ht_request_override(&request, &variant->request);
	return request;
}

bool ht_variants_can_switch(const ht_request_t *job, bool array_or_component)
{
	return !array_or_component && !ht_request_may_span(job) &&
	       (!job->gpus || (job->gpus_per == HT_PER_NODE));
}
