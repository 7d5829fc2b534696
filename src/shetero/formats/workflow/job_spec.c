/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/workflow/job_spec.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "src/common/base/text.h"

#define DIGITS "0123456789"
#define MAX_MINUTES 1e9
#define MAX_MEGABYTES 1e12

static bool _parse_clock(const char *text, double *seconds)
{
	double parts[4], unit = 1;
	bool has_days = strchr(text, '-');
	int count = 0;

	do {
		size_t digits = strspn(text, DIGITS);
		char separator = (has_days && !count) ? '-' : ':';

		if (!digits || (digits > 9) || (count == (has_days ? 4 : 3)) ||
		    (text[digits] && (text[digits] != separator)))
			return false;
		parts[count++] = strtod(text, NULL);
		text += digits;
	} while (*text++);
	if (has_days) {
		static const double units[] = { 86400, 3600, 60, 1 };

		*seconds = 0;
		for (int i = 0; i < count; i++)
			*seconds += parts[i] * units[i];
		return true;
	}
	for (*seconds = 0; count--; unit *= 60)
		*seconds += parts[count] * unit;
	return true;
}

static double _unit_seconds(const char *word, size_t length)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = { { "seconds", 1 },	 { "secs", 1 },	    { "minutes", 60 },
		      { "mins", 60 },	 { "hours", 3600 }, { "hrs", 3600 },
		      { "days", 86400 }, { "ms", 1e-3 } };

	for (size_t i = 0; length && (i < HT_COUNT(units)); i++)
		if (!strncasecmp(word, units[i].name, length))
			return units[i].seconds;
	return 0;
}

static bool _parse_units(const char *text, double *seconds)
{
	*seconds = 0;
	do {
		size_t digits = strspn(text, DIGITS "."), letters = 0;
		char *end;
		double number = strtod(text, &end), unit;

		if (!digits || (end != (text + digits)))
			return false;
		text = end + strspn(end, " ");
		while (isalpha((unsigned char) text[letters]))
			letters++;
		if (!(unit = _unit_seconds(text, letters)))
			return false;
		*seconds += number * unit;
		text += letters + strspn(text + letters, " ");
	} while (*text);
	return isfinite(*seconds);
}

bool parse_duration(const char *text, double unit, double *seconds)
{
	if (ht_parse_number(text, seconds)) {
		*seconds *= unit;
		return true;
	}
	return _parse_units(text, seconds) || _parse_clock(text, seconds);
}

static bool _parse_count(const char *text, uint32_t *count)
{
	double number;

	if (!ht_parse_number(text, &number) || (number != floor(number)) ||
	    (number < 0) || (number > REQUEST_MAX_COUNT))
		return false;
	*count = (uint32_t) number;
	return true;
}

bool request_set_cpus(job_spec_t *request, const char *text)
{
	uint32_t cpus;

	if (!_parse_count(text, &cpus) || !cpus)
		return false;
	request->cpus = cpus;
	return true;
}

bool request_set_gpus(job_spec_t *request, const char *text, pool_t *pool)
{
	const char *rest = ht_after_prefix(text, "gpu:"), *colon;
	size_t length = 0;
	uint32_t count = 1;
	double number;

	if (rest || !strcasecmp(text, "gpu"))
		text = rest ? rest : "1";
	if (!ht_parse_number(text, &number)) {
		while (isalnum((unsigned char) text[length]) ||
		       (text[length] && strchr("_.-", text[length])))
			length++;
		colon = text + length;
		if (!length || ((length + sizeof("gpu:")) > HT_GPU_TYPE_SIZE) ||
		    (*colon &&
		     ((*colon != ':') || !_parse_count(colon + 1, &count))))
			return false;
	} else if (!_parse_count(text, &count)) {
		return false;
	}
	request->gpus = count;
	request->gpu_type = count ? "gpu" : NULL;
	if (count && length)
		request->gpu_type = pool_take(
			pool, ht_format("gpu:%.*s", (int) length, text));
	return true;
}

bool request_set_memory(job_spec_t *request, const char *text)
{
	double megabytes;

	if (!ht_parse_number(text, &megabytes)) {
		if (!ht_parse_bytes(text, &megabytes))
			return false;
		megabytes /= 1 << 20;
	}
	if ((megabytes <= 0) || (megabytes > MAX_MEGABYTES))
		return false;
	request->memory_mb = (uint64_t) ceil(megabytes);
	return true;
}

bool request_set_time(job_spec_t *request, const char *text)
{
	double seconds;

	if (!parse_duration(text, 60, &seconds) || (seconds <= 0) ||
	    (seconds > (MAX_MINUTES * 60)))
		return false;
	request->minutes = (uint32_t) ceil(seconds / 60);
	return true;
}

uint32_t request_recorded_cpus(double cores)
{
	return (uint32_t) fmin(fmax(ceil(cores), 1), REQUEST_MAX_COUNT);
}

void request_override(job_spec_t *request, const job_spec_t *over)
{
	if (over->cpus)
		request->cpus = over->cpus;
	if (over->gpus) {
		request->gpus = over->gpus;
		request->gpu_type = over->gpu_type;
	}
	if (over->memory_mb)
		request->memory_mb = over->memory_mb;
	if (over->minutes)
		request->minutes = over->minutes;
	if (over->partition)
		request->partition = over->partition;
}

bool request_same_gpus(const job_spec_t *a, const job_spec_t *b)
{
	return (a->gpus == b->gpus) &&
	       (!a->gpus || !strcmp(a->gpu_type, b->gpu_type));
}

bool request_same_partition(const job_spec_t *a, const job_spec_t *b)
{
	if (!a->partition || !b->partition)
		return a->partition == b->partition;
	return !strcmp(a->partition, b->partition);
}
