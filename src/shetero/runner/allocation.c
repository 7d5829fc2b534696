/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/allocation.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/formats/hostlist.h"
#include "src/shetero/slurm/command.h"
#include "src/shetero/slurm/site_live.h"

#define MAX_CPUS 65536
#define MAX_GPUS 1024

bool allocation_exists(void)
{
	const char *id = getenv("SLURM_JOB_ID");

	return id && *id;
}

const char *scontrol_after(const char *line, const char *key)
{
	const char *found = strstr(line, key);

	return found ? (found + strlen(key)) : "";
}

static bool _is_word(const char *text, const char *word)
{
	const char *rest = ht_after_prefix(text, word);

	return rest && strchr(" \n", *rest);
}

/* Reads the next range of a list such as "0-3,8". */
static bool _next_range(const char **list, unsigned long *low,
			unsigned long *high)
{
	char *end;

	if ((**list < '0') || (**list > '9'))
		return false;
	*low = *high = strtoul(*list, &end, 10);
	if (*end == '-')
		*high = strtoul(end + 1, &end, 10);
	*list = end + (*end == ',');
	return (*low <= *high) && (*high < MAX_CPUS);
}

static int _by_device(const void *left, const void *right)
{
	const allocated_gpu_t *a = left, *b = right;

	return HT_COMPARE(a->device, b->device);
}

/* Takes "gpu:a100:2(IDX:0,2)", "gpu:1(IDX:0)" or "gpu:a100(CNT:2)". */
static void _add_gpus(allocated_node_t *node, const ht_tres_t *tres,
		      const ht_settings_t *settings)
{
	const char *detail = tres->detail ? tres->detail : "",
		   *count = ht_after_prefix(detail, "CNT:"),
		   *devices = ht_after_prefix(detail, "IDX:");
	unsigned long low, high,
		total = count ? strtoul(count, NULL, 10)
			      : (unsigned long) fmax(
					0, fmin(ht_tres_count(tres), MAX_GPUS));
	allocated_gpu_t gpu = { .factor = ht_settings_gres_factor(
					settings, tres->typed_name) };

	if (strcasecmp(tres->name, "gpu") != 0)
		return;
	memcpy(gpu.type, tres->typed_name, sizeof(gpu.type));
	for (low = 1, high = 0; total-- && (node->gpu_count < MAX_GPUS);
	     low++) {
		if ((low > high) &&
		    (!devices || !_next_range(&devices, &low, &high)))
			low = high = node->gpu_count;
		gpu.device = low;
		HT_PUSH(node->gpus, node->gpu_count, gpu);
	}
}

static void _read_gres(allocated_node_t *node, const char *list,
		       const ht_settings_t *settings)
{
	ht_tres_t tres;

	while (ht_tres_next(&list, &tres))
		_add_gpus(node, &tres, settings);
	if (node->gpu_count)
		qsort(node->gpus, node->gpu_count, sizeof(*node->gpus),
		      _by_device);
}

/* Takes "Nodes=n[1-2] CPU_IDs=0-3 Mem=0 GRES=gpu:1(IDX:0)". */
static int _read_nodes(allocation_t *allocation, const char *line,
		       ht_error_t *error)
{
	const ht_cluster_t *cluster = &allocation->site.cluster;
	const char *start = scontrol_after(line, "Nodes=");
	const char *ids = scontrol_after(line, " CPU_IDs=");
	const char *gres = scontrol_after(line, " GRES=");
	char *names = ht_strndup(start, strcspn(start, " "));
	unsigned long low, high, cpus = 0;
	hostlist_t list = { 0 };
	int rc = hostlist_expand(&list, names, error);

	while (_next_range(&ids, &low, &high))
		cpus = HT_MIN(cpus + high - low + 1, MAX_CPUS);
	for (size_t i = 0; !rc && (i < list.count); i++) {
		int known = ht_cluster_find_node(cluster, list.names[i]);
		allocated_node_t node = {
			.name = ht_strdup(list.names[i]),
			.component = allocation->component_count - 1,
			.factor = (known < 0)
					  ? 1
					  : cluster->nodes[known].traits.perf,
			.cpus = HT_MAX(cpus, 1),
			.threads =
				(known < 0) ? 1 : cluster->nodes[known].threads,
			.memory_mb = strtoull(scontrol_after(line, " Mem="),
					      NULL, 10),
			.has_gres = *gres,
		};

		_read_gres(&node, gres, &allocation->site.settings);
		HT_PUSH(allocation->nodes, allocation->node_count, node);
	}
	hostlist_free(&list);
	free(names);
	return rc;
}

static void _read_task(ht_request_t *task, const char *line)
{
	const char *list = ht_after_prefix(line, "TresPerTask=");
	ht_tres_t tres;

	if (ht_after_prefix(line, "NumNodes="))
		task->cpus_per_task =
			strtoul(scontrol_after(line, " CPUs/Task="), NULL, 10);
	while (ht_tres_next(&list, &tres))
		ht_request_set_gres(task, &tres, HT_PER_TASK, NULL);
}

static int _read_component(allocation_t *allocation, char *record,
			   ht_error_t *error)
{
	size_t first = allocation->node_count;
	bool asked_for_gpus = false;
	ht_request_t task = { 0 };

	allocation->component_count++;
	for (char *line; (line = strsep(&record, "\n"));) {
		line = ht_trim(line);
		if (ht_after_prefix(line, "JobState=") &&
		    !strstr(line, "=RUNNING") && !strstr(line, "=CONFIGURING"))
			break;
		if (ht_after_prefix(line, "TresPer") && strstr(line, "gpu"))
			asked_for_gpus = true;
		_read_task(&task, line);
		if (ht_after_prefix(line, "Nodes=") &&
		    _read_nodes(allocation, line, error))
			return -1;
	}
	for (size_t i = first; i < allocation->node_count; i++) {
		allocation->nodes[i].task = task;
		/* Steps cannot use GPUs that their job holds unasked. */
		if (!asked_for_gpus)
			allocation->nodes[i].gpu_count = 0;
	}
	return 0;
}

int allocation_parse(allocation_t *allocation, char *text, const char *job_id,
		     ht_error_t *error)
{
	for (char *record = text, *next; record; record = next) {
		if ((next = strstr(record, "\nJobId=")))
			*next++ = '\0';
		/* For an array's last task, scontrol lists the others too. */
		if ((_is_word(scontrol_after(record, "JobId="), job_id) ||
		     _is_word(scontrol_after(record, " HetJobId="), job_id)) &&
		    _read_component(allocation, record, error))
			return -1;
	}
	if (!allocation->node_count)
		return HT_FAIL(error,
			       "job %s (SLURM_JOB_ID) is not running: %s",
			       job_id, ALLOCATION_HELP);
	return 0;
}

/* Where a CPU is a whole core, scontrol still lists every thread. */
static void _count_as_slurm_does(allocation_t *allocation)
{
	for (size_t i = 0, count; i < allocation->node_count; i += count) {
		allocated_node_t *nodes = &allocation->nodes[i];
		const char *list =
			allocation_variable(allocation, nodes->component,
					    "SLURM_JOB_CPUS_PER_NODE");
		uint32_t *cpus;

		count = allocation_component_size(allocation, i);
		cpus = ht_alloc(count, sizeof(*cpus));
		if (allocation_counts(list, cpus, count))
			for (size_t n = 0; n < count; n++)
				nodes[n].cpus = HT_MIN(nodes[n].cpus,
						       HT_MAX(cpus[n], 1));
		free(cpus);
	}
}

int allocation_load(allocation_t *allocation, const ht_problems_t *problems,
		    ht_error_t *error)
{
	const char *id = getenv("SLURM_JOB_ID");
	uint64_t number;
	char *text;
	int rc;

	if (!id || !ht_parse_unsigned(id, &number))
		return HT_FAIL(error, "not inside a Slurm allocation: %s",
			       ALLOCATION_HELP);
	if (site_load_live(&allocation->site, problems, error))
		return -1;
	text = command_output(
		COMMAND("scontrol", "--details", "show", "job", id), NULL,
		error);
	if (!text)
		return -1;
	rc = allocation_parse(allocation, text, id, error);
	_count_as_slurm_does(allocation);
	free(text);
	return rc;
}

double allocated_speed(const allocated_node_t *node, bool gpus)
{
	double speed = gpus ? 0 : (node->factor * node->cpus);

	for (size_t i = 0; gpus && (i < node->gpu_count); i++)
		speed += node->gpus[i].factor;
	return speed;
}

size_t allocation_component_size(const allocation_t *allocation, size_t first)
{
	size_t end = first + 1;

	while ((end < allocation->node_count) &&
	       (allocation->nodes[end].component ==
		allocation->nodes[first].component))
		end++;
	return end - first;
}

const char *allocation_variable(const allocation_t *allocation,
				unsigned component, const char *name)
{
	char full[128];

	snprintf(full, sizeof(full), "%s_HET_GROUP_%u", name, component);
	return getenv((allocation->component_count > 1) ? full : name);
}

bool allocation_counts(const char *list, uint32_t *counts, size_t node_count)
{
	size_t filled = 0;

	while (list && *list) {
		char *end;
		unsigned long value = strtoul(list, &end, 10), repeat = 1;

		if ((end == list) || (value > MAX_CPUS))
			return false;
		if (ht_after_prefix(end, "(x"))
			repeat = strtoul(end + strlen("(x"), &end, 10);
		if (repeat > node_count - filled)
			return false;
		while (repeat--)
			counts[filled++] = value;
		list = end + strspn(end, "),");
	}
	return filled == node_count;
}

void allocation_free(allocation_t *allocation)
{
	for (size_t i = 0; i < allocation->node_count; i++) {
		free(allocation->nodes[i].name);
		free(allocation->nodes[i].gpus);
	}
	free(allocation->nodes);
	site_free(&allocation->site);
}
