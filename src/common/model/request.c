/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/model/request.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/common/base/text.h"

#define MAX_NODES 10000000
#define MAX_TASKS 100000000
#define MAX_MEGABYTES 1e12
#define TYPE_LETTERS \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-"

_Static_assert(sizeof(ht_request_t) == 40 + HT_GPU_TYPE_SIZE,
	       "a request must have no padding");

typedef struct {
	ht_request_t request; /* first, so that its address is the entry's */
	size_t holders;
} held_request_t;

static bool _parse_count(const char *text, double most, uint32_t *count)
{
	double number;

	if (!ht_parse_number(text, &number) || (number != floor(number)) ||
	    (number < 1) || (number > most))
		return false;
	*count = (uint32_t) number;
	return true;
}

static bool _parse_short_count(const char *text, uint16_t *field)
{
	uint32_t count;

	if (!_parse_count(text, HT_MAX_TASK_CPUS, &count))
		return false;
	*field = count;
	return true;
}

/* COUNT or LEAST-MOST. */
static bool _set_nodes(ht_request_t *request, const char *text)
{
	char *copy = ht_strdup(text), *most = copy;
	const char *least = strsep(&most, "-");
	bool good = _parse_count(least, MAX_NODES, &request->nodes) &&
		    _parse_count(most ? most : least, MAX_NODES,
				 &request->max_nodes);

	free(copy);
	return good && (request->nodes <= request->max_nodes);
}

/* A bare number is megabytes. To sbatch, 0 in any form is the whole node's. */
static bool _set_memory(ht_request_t *request, const char *text, ht_per_t per)
{
	double megabytes;

	if (!ht_parse_number(text, &megabytes)) {
		if (!ht_parse_bytes(text, &megabytes))
			return false;
		megabytes /= 1 << 20;
	}
	if ((megabytes < 0) || (megabytes > MAX_MEGABYTES))
		return false;
	request->memory_mb = (uint64_t) ceil(megabytes);
	request->memory_per = request->memory_mb ? per : HT_PER_NODE;
	return true;
}

static bool _is_accelerator(const ht_tres_t *tres,
			    const ht_settings_t *settings)
{
	return settings ? ht_settings_is_accelerator(settings, tres->name)
			: !strcasecmp(tres->name, "gpu");
}

bool ht_request_set_gres(ht_request_t *request, const ht_tres_t *tres,
			 ht_per_t per, const ht_settings_t *settings)
{
	bool is_whole = _is_accelerator(tres, settings);
	double count = ht_tres_count(tres);

	if ((!is_whole && !ht_tres_is_shared_gpu(tres)) || tres->truncated ||
	    (count < 0) || (count != floor(count)) || (count > MAX_TASKS))
		return false;
	request->gpus = (uint32_t) count;
	request->gpus_per = request->gpus ? per : HT_UNSTATED;
	request->shards = request->gpus && !is_whole;
	memset(request->gpu, 0, sizeof(request->gpu));
	if (request->shards)
		ht_tres_shared_gpu_type(tres, request->gpu);
	else if (request->gpus)
		memcpy(request->gpu, tres->typed_name, sizeof(request->gpu));
	return true;
}

/* The type goes into later requests to Slurm, so it must hold no separator. */
static bool _set_gpus(ht_request_t *request, const char *text, ht_per_t per)
{
	const char *typed = ht_after_prefix(text, "gpu:"), *type;
	char *entry = strcasecmp(text, "gpu")
			      ? ht_format("gpu:%s", typed ? typed : text)
			      : ht_strdup("gpu");
	const char *list = entry;
	ht_tres_t tres;
	bool good = ht_tres_next(&list, &tres) && !*list && !tres.detail;

	free(entry);
	if (!good)
		return false;
	type = strchr(tres.typed_name, ':');
	return (!type ||
		(type[1] && !type[1 + strspn(type + 1, TYPE_LETTERS)])) &&
	       (ht_tres_count(&tres) <= HT_MAX_TASK_CPUS) &&
	       ht_request_set_gres(request, &tres, per, NULL);
}

static bool _set_gres_list(ht_request_t *request, const char *list,
			   const ht_settings_t *settings)
{
	ht_tres_t tres;

	while (ht_tres_next(&list, &tres))
		if (ht_request_set_gres(request, &tres, HT_PER_NODE, settings))
			break;
	return true;
}

static ht_per_t _per(const char *option, const char *stem, ht_per_t bare)
{
	static const char *const endings[] = {
		[HT_PER_NODE] = "-per-node",	 [HT_PER_TASK] = "-per-task",
		[HT_PER_SOCKET] = "-per-socket", [HT_PER_CPU] = "-per-cpu",
		[HT_PER_GPU] = "-per-gpu",
	};
	const char *ending = ht_after_prefix(option, stem);

	for (size_t per = 0; ending && (per < HT_COUNT(endings)); per++)
		if (endings[per] && !strcmp(ending, endings[per]))
			return per;
	return (ending && !*ending) ? bare : HT_UNSTATED;
}

static uint16_t *_short_field(ht_request_t *request, const char *option)
{
	const struct {
		const char *option;
		uint16_t *field;
	} fields[] = {
		{ "cpus-per-task", &request->cpus_per_task },
		{ "cpus-per-gpu", &request->cpus_per_gpu },
		{ "mincpus", &request->min_cpus },
		{ "ntasks-per-node", &request->tasks_per_node },
		{ "tasks-per-node", &request->tasks_per_node },
		{ "ntasks-per-core", &request->tasks_per_core },
		{ "threads-per-core", &request->threads_per_core },
	};

	for (size_t i = 0; i < HT_COUNT(fields); i++)
		if (!strcmp(option, fields[i].option))
			return fields[i].field;
	return NULL;
}

ht_option_result_t ht_request_set(ht_request_t *request, const char *option,
				  const char *value,
				  const ht_settings_t *settings)
{
	ht_request_t changed = *request;
	uint16_t *field = _short_field(&changed, option);
	bool good = true;
	ht_per_t per;

	if (field)
		good = _parse_short_count(value, field);
	else if (!strcmp(option, "nodes"))
		good = _set_nodes(&changed, value);
	else if (!strcmp(option, "ntasks"))
		good = _parse_count(value, MAX_TASKS, &changed.tasks);
	else if ((per = _per(option, "mem", HT_PER_NODE)))
		good = _set_memory(&changed, value, per);
	else if ((per = _per(option, "gpus", HT_PER_JOB)))
		good = _set_gpus(&changed, value, per);
	else if (!strcmp(option, "gres"))
		good = _set_gres_list(&changed, value, settings);
	else if (!strcmp(option, "hint"))
		changed.threads_per_core = !strcmp(value, "nomultithread");
	/* --exclusive=user and =mcs still share the node with some jobs. */
	else if (!strcmp(option, "exclusive"))
		changed.exclusive = !*value;
	else if (!strcmp(option, "core-spec"))
		changed.exclusive = true;
	else
		return HT_OPTION_UNKNOWN;
	if (!good)
		return HT_OPTION_BAD_VALUE;
	*request = changed;
	return HT_OPTION_SET;
}

void ht_request_override(ht_request_t *request, const ht_request_t *over)
{
	if (over->cpus_per_task)
		request->cpus_per_task = over->cpus_per_task;
	if (over->gpus) {
		request->gpus = over->gpus;
		request->gpus_per = over->gpus_per;
		request->shards = over->shards;
		memcpy(request->gpu, over->gpu, sizeof(request->gpu));
	}
	if (over->memory_per) {
		request->memory_mb = over->memory_mb;
		request->memory_per = over->memory_per;
	}
}

bool ht_request_same_gpus(const ht_request_t *a, const ht_request_t *b)
{
	return (a->gpus == b->gpus) && (a->shards == b->shards) &&
	       (!a->gpus || !strcasecmp(a->gpu, b->gpu));
}

uint32_t ht_request_nodes(const ht_request_t *request)
{
	uint32_t per_node = request->tasks_per_node;
	uint32_t for_tasks =
		per_node ? ((request->tasks + per_node - 1) / per_node) : 0;

	return HT_MAX(HT_MAX(request->nodes, for_tasks), 1);
}

uint32_t ht_request_tasks(const ht_request_t *request)
{
	uint64_t nodes = ht_request_nodes(request);

	if (request->tasks)
		return HT_MAX(request->tasks, nodes);
	return HT_MIN(nodes * HT_MAX(request->tasks_per_node, 1), MAX_TASKS);
}

double ht_request_gpus(const ht_request_t *request)
{
	if (request->gpus_per == HT_PER_JOB)
		return request->gpus;
	return (double) request->gpus * ((request->gpus_per == HT_PER_TASK)
						 ? ht_request_tasks(request)
						 : ht_request_nodes(request));
}

double ht_request_cpus(const ht_request_t *request)
{
	double for_tasks = (double) ht_request_tasks(request) *
			   HT_MAX(request->cpus_per_task, 1);

	return fmax(for_tasks,
		    fmax((double) ht_request_nodes(request) * request->min_cpus,
			 ht_request_gpus(request) * request->cpus_per_gpu));
}

bool ht_request_may_span(const ht_request_t *request)
{
	bool gpus_may_span = (request->gpus_per == HT_PER_JOB) &&
			     (request->gpus > 1) && (request->tasks != 1);

	if ((ht_request_nodes(request) > 1) || (request->max_nodes > 1))
		return true;
	return !request->max_nodes && ((request->tasks > 1) || gpus_may_span);
}

bool ht_request_takes_any_node_count(const ht_request_t *request)
{
	return (request->tasks > 1) && !request->max_nodes &&
	       !request->exclusive && !request->gpus &&
	       ((request->memory_per != HT_PER_NODE) || !request->memory_mb);
}

const ht_request_t *ht_requests_hold(ht_request_set_t *set,
				     const ht_request_t *request)
{
	size_t length = request->gpus ? strlen(request->gpu) : 0;
	ht_request_t key = *request;
	held_request_t *entry;

	memset(key.gpu + length, 0, sizeof(key.gpu) - length);
	if (!(entry = ht_map_get(&set->entries, HT_KEY(key)))) {
		entry = ht_alloc(1, sizeof(*entry));
		entry->request = key;
		ht_map_put(&set->entries, HT_KEY(key), entry);
	}
	entry->holders++;
	return &entry->request;
}

void ht_requests_release(ht_request_set_t *set, const ht_request_t *held)
{
	held_request_t *entry = (held_request_t *) held;

	if (entry && !--entry->holders)
		free(ht_map_remove(&set->entries, HT_KEY(entry->request)));
}

void ht_requests_clear(ht_request_set_t *set)
{
	ht_map_clear(&set->entries, free);
}
