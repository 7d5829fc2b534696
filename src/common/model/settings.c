/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/model/settings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/common/base/text.h"

#define PREFIX "hetero_"
#define FIELD(name) offsetof(ht_settings_t, name)
#define MAX_STEPS 256

typedef struct setting setting_t;

/* Sets the field, or says in "expected" what a good value looks like. */
typedef int parser_t(ht_settings_t *settings, const setting_t *setting,
		     char *value, ht_error_t *expected);

struct setting {
	const char *key;
	parser_t *parse;
	size_t field;
	const char *const *words;
	double low, high;
};

static const char *const modes[] = { "on", "observe", "off", NULL };
static const char *const orders[] = { "hcmms", "heft", "stock", NULL };
static const char *const places[] = { "finish", "fastest", "stock", NULL };
static const char *const dearers[] = { "no", "yes", "bill", NULL };
static const char *const queueings[] = { "stock", "work", NULL };

static const ht_settings_t defaults = {
	.handoff = true,
	.hints = true,
	.wait_gain = 1.5,
	.max_wait = 3600,
	.alpha = 1.01,
	.balance = 0.3,
	.redistribution = 0.15,
	.capacity = 0.1,
	.max_workflow = 50000,
	.stats_period = 60,
	.queue_depth = 100,
	.backfill_interval = 30,
};

static void *_field(ht_settings_t *settings, const setting_t *setting)
{
	return (char *) settings + setting->field;
}

static int _parse_word(ht_settings_t *settings, const setting_t *setting,
		       char *value, ht_error_t *expected)
{
	const char *const *words = setting->words;

	for (unsigned i = 0; words[i]; i++) {
		if (!strcasecmp(value, words[i])) {
			memcpy(_field(settings, setting), &i, sizeof(i));
			return 0;
		}
	}
	ht_error_set(expected, "%s", words[0]);
	for (size_t i = 1; words[i]; i++)
		ht_error_set(expected, "%s%s%s", expected->text,
			     words[i + 1] ? ", " : " or ", words[i]);
	return -1;
}

static int _parse_switch(ht_settings_t *settings, const setting_t *setting,
			 char *value, ht_error_t *expected)
{
	if (strcasecmp(value, "yes") != 0 && strcasecmp(value, "no") != 0)
		return HT_FAIL(expected, "yes or no");
	*(bool *) _field(settings, setting) = !strcasecmp(value, "yes");
	return 0;
}

static int _parse_number(ht_settings_t *settings, const setting_t *setting,
			 char *value, ht_error_t *expected)
{
	double number;

	if (!ht_parse_number(value, &number) || (number < setting->low) ||
	    (number > setting->high))
		return HT_FAIL(expected, "a number from %.10g to %.10g",
			       setting->low, setting->high);
	memcpy(_field(settings, setting), &number, sizeof(number));
	return 0;
}

static int _parse_partitions(ht_settings_t *settings, const setting_t *setting,
			     char *value, ht_error_t *expected)
{
	(void) setting;
	if (!*value)
		return HT_FAIL(expected, "partition names joined by colons");
	free(settings->partitions);
	settings->partitions = ht_strdup(value);
	return 0;
}

static int _parse_directory(ht_settings_t *settings, const setting_t *setting,
			    char *value, ht_error_t *expected)
{
	(void) setting;
	if (*value != '/')
		return HT_FAIL(expected, "an absolute path");
	free(settings->stats_dir);
	settings->stats_dir = ht_strdup(value);
	return 0;
}

static int _parse_gres(ht_settings_t *settings, const setting_t *setting,
		       char *value, ht_error_t *expected)
{
	const char *colon = strrchr(value, ':');
	double factor;

	if (!colon || (*value == ':') || (colon[-1] == ':') ||
	    !ht_parse_number(colon + 1, &factor) || (factor < setting->low) ||
	    (factor > setting->high))
		return HT_FAIL(
			expected,
			"NAME:TYPE:FACTOR, with a factor from %.10g to %.10g",
			setting->low, setting->high);
	HT_PUSH(settings->gres, settings->gres_count,
		(ht_gres_factor_t){ ht_strndup(value, colon - value), factor });
	return 0;
}

static int _parse_steps(ht_settings_t *settings, const setting_t *setting,
			char *value, ht_error_t *expected)
{
	ht_frequency_levels_t steps = { 0 }, *field = _field(settings, setting);
	double mhz, previous = 0;

	for (const char *word; (word = strsep(&value, ":")); previous = mhz) {
		if (!ht_parse_number(word, &mhz) || (mhz <= previous) ||
		    (steps.count == MAX_STEPS)) {
			free(steps.mhz);
			return HT_FAIL(expected,
				       "up to %d rising frequencies in MHz, "
				       "joined by colons",
				       MAX_STEPS);
		}
		HT_PUSH(steps.mhz, steps.count, mhz);
	}
	free(field->mhz);
	*field = steps;
	return 0;
}

static const setting_t known[] = {
	{ "mode", _parse_word, FIELD(mode), modes, 0, 0 },
	{ "order", _parse_word, FIELD(order), orders, 0, 0 },
	{ "place", _parse_word, FIELD(place), places, 0, 0 },
	{ "queue", _parse_word, FIELD(queueing), queueings, 0, 0 },
	{ "handoff", _parse_switch, FIELD(handoff), NULL, 0, 0 },
	{ "hints", _parse_switch, FIELD(hints), NULL, 0, 0 },
	{ "variants", _parse_switch, FIELD(variants), NULL, 0, 0 },
	{ "dearer", _parse_word, FIELD(dearer), dearers, 0, 0 },
	{ "stats_users", _parse_switch, FIELD(stats_users), NULL, 0, 0 },
	{ "debug", _parse_switch, FIELD(debug), NULL, 0, 0 },
	{ "wait_gain", _parse_number, FIELD(wait_gain), NULL, 1, 1000 },
	{ "max_wait", _parse_number, FIELD(max_wait), NULL, 0, 31536000 },
	{ "alpha", _parse_number, FIELD(alpha), NULL, 1, 2 },
	{ "balance", _parse_number, FIELD(balance), NULL, 0, 100 },
	{ "redistribution", _parse_number, FIELD(redistribution), NULL, 0,
	  100 },
	{ "capacity", _parse_number, FIELD(capacity), NULL, 0, 100 },
	{ "energy", _parse_number, FIELD(energy), NULL, 0, 1 },
	{ "max_workflow", _parse_number, FIELD(max_workflow), NULL, 1, 1e7 },
	{ "stats_period", _parse_number, FIELD(stats_period), NULL, 1, 86400 },
	{ "stats_dir", _parse_directory, 0, NULL, 0, 0 },
	{ "partitions", _parse_partitions, 0, NULL, 0, 0 },
	{ "gres", _parse_gres, 0, NULL, HT_MIN_FACTOR, HT_MAX_FACTOR },
	{ "cpu_steps", _parse_steps, FIELD(cpu_levels), NULL, 0, 0 },
	{ "gpu_steps", _parse_steps, FIELD(gpu_levels), NULL, 0, 0 },
};

static void _parse_own(ht_settings_t *settings, const char *item,
		       const ht_problems_t *problems)
{
	char *copy = ht_strdup(item), *value = strchrnul(copy, '=');
	const setting_t *setting = NULL;
	const char *key;
	ht_error_t expected;

	if (*value)
		*value++ = '\0';
	key = ht_after_prefix(ht_trim(copy), PREFIX);
	for (size_t i = 0; key && (i < HT_COUNT(known)); i++)
		if (!strcasecmp(key, known[i].key))
			setting = &known[i];

	if (!setting)
		ht_problem(
			problems,
			"SchedulerParameters: %s: unknown key; it is ignored",
			item);
	else if (setting->parse(settings, setting, ht_trim(value), &expected))
		ht_problem(problems,
			   "SchedulerParameters: %s: expected %s; the default "
			   "is used",
			   item, expected.text);
	else if (strcasestr(item, "defer"))
		ht_problem(problems,
			   "SchedulerParameters: %s: Slurm reads the \"defer\" "
			   "in this as its own option",
			   item);
	free(copy);
}

static void _parse_slurms(ht_settings_t *settings, const char *item,
			  unsigned *partition_depth)
{
	const char *value;

	/* Slurm finds the word anywhere; defer_batch is one such place. */
	if (strcasestr(item, "defer"))
		settings->defer = true;
	settings->user_top |= !strcasecmp(item, "enable_user_top");
	settings->pack_serial_at_end |= !strcasecmp(item, "pack_serial_at_end");
	if ((value = ht_after_prefix(item, "sched_interval=")))
		settings->main_scheduler_off = (strtol(value, NULL, 10) == -1);
	if ((value = ht_after_prefix(item, "sched_min_interval=")))
		settings->sched_min_interval = strtod(value, NULL) / 1e6;
	if ((value = ht_after_prefix(item, "bf_interval="))) {
		long seconds = strtol(value, NULL, 10);

		if (seconds == -1)
			settings->backfill_interval = INFINITY;
		else if (seconds > 0)
			settings->backfill_interval = (double) seconds;
	}
	if ((value = ht_after_prefix(item, "max_rpc_cnt=")) ||
	    (value = ht_after_prefix(item, "max_rpc_count=")))
		settings->max_rpc_count = strtoul(value, NULL, 10);
	if ((value = ht_after_prefix(item, "default_queue_depth=")) &&
	    strtoul(value, NULL, 10))
		settings->queue_depth = strtoul(value, NULL, 10);
	if ((value = ht_after_prefix(item, "partition_job_depth=")))
		*partition_depth = strtoul(value, NULL, 10);
}

void ht_settings_parse(ht_settings_t *settings, const char *parameters,
		       const ht_problems_t *problems)
{
	char *copy = ht_strdup(parameters), *rest = copy, *item;
	unsigned partition_depth = 0;

	*settings = defaults;
	settings->max_wait = NAN;
	while ((item = strsep(&rest, ","))) {
		item = ht_trim(item);
		_parse_slurms(settings, item, &partition_depth);
		/* No key of Slurm's starts this way, but many slips do. */
		if (ht_after_prefix(item, "het"))
			_parse_own(settings, item, problems);
	}
	settings->max_wait_is_set = !isnan(settings->max_wait);
	if (!settings->max_wait_is_set)
		settings->max_wait = defaults.max_wait;
	if (partition_depth && (partition_depth < settings->queue_depth))
		settings->queue_depth = partition_depth;
	free(copy);
}

void ht_settings_free(ht_settings_t *settings)
{
	for (size_t i = 0; i < settings->gres_count; i++)
		free(settings->gres[i].type);
	free(settings->gres);
	free(settings->stats_dir);
	free(settings->partitions);
	free(settings->cpu_levels.mhz);
	free(settings->gpu_levels.mhz);
	*settings = defaults;
}

double ht_settings_gres_factor(const ht_settings_t *settings, const char *type)
{
	double of_type = 0, of_name = 1;

	/* Of each, the last mention wins. */
	for (size_t i = 0; i < settings->gres_count; i++) {
		const char *rest =
			ht_after_prefix(type, settings->gres[i].type);

		if (rest && !*rest)
			of_type = settings->gres[i].factor;
		if (rest && (*rest == ':'))
			of_name = settings->gres[i].factor;
	}
	return (of_type > 0) ? of_type : of_name;
}

bool ht_settings_is_accelerator(const ht_settings_t *settings,
				const char *gres_name)
{
	for (size_t i = 0; i < settings->gres_count; i++) {
		const char *rest =
			ht_after_prefix(settings->gres[i].type, gres_name);

		if (rest && (!*rest || (*rest == ':')))
			return true;
	}
	return !strcasecmp(gres_name, "gpu");
}

bool ht_settings_cover_partition(const ht_settings_t *settings,
				 const char *partition)
{
	return !settings->partitions ||
	       ht_list_has(settings->partitions, ':', partition);
}

const char *ht_mode_name(ht_mode_t mode)
{
	return modes[mode];
}

const char *ht_order_name(ht_order_t order)
{
	return orders[order];
}

const char *ht_place_name(ht_place_t place)
{
	return places[place];
}
