/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/split/members.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/text.h"

/* Wider than a factor's range, since a node's speed is a sum of factors. */
#define MIN_SPEED 1e-9
#define MAX_SPEED 1e12

static void _add(members_t *members, const char *node, unsigned component,
		 double speed)
{
	size_t i = members->count++;

	members->speeds = ht_grow(members->speeds, i, sizeof(double));
	members->nodes = ht_grow(members->nodes, i, sizeof(char *));
	members->components = ht_grow(members->components, i, sizeof(unsigned));
	members->speeds[i] = speed;
	members->nodes[i] = ht_strdup(node);
	members->components[i] = component;
}

static int _parse_item(members_t *members, char *item, ht_error_t *error)
{
	const char *name =
		strchr(item, '=') ? ht_trim(strsep(&item, "=")) : NULL;
	const char *factor = ht_trim(strsep(&item, "*"));
	uint64_t repeat = 1;
	double speed;

	if (!ht_parse_number(factor, &speed) || (speed < MIN_SPEED) ||
	    (speed > MAX_SPEED))
		return HT_FAIL(error,
			       "expected a speed from %g to %g, not \"%.40s\"",
			       MIN_SPEED, MAX_SPEED, factor);
	if (item && (!ht_parse_unsigned(ht_trim(item), &repeat) || !repeat))
		return HT_FAIL(error,
			       "expected a count after '*', not \"%.40s\"",
			       item);
	if (repeat > MEMBERS_MAX - members->count)
		return HT_FAIL(error, "at most %d speeds", MEMBERS_MAX);
	while (repeat--)
		_add(members, (name && *name) ? name : NULL, 0, speed);
	return 0;
}

int members_parse(members_t *members, const char *list, ht_error_t *error)
{
	char *copy = ht_strdup(list), *rest = copy;
	int rc = 0;

	for (char *item; !rc && (item = strsep(&rest, ","));)
		rc = _parse_item(members, item, error);
	free(copy);
	return rc;
}

char *members_format(const members_t *members)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	for (size_t first = 0, i = 1; stream && (i <= members->count); i++) {
		if ((i < members->count) &&
		    (members->speeds[i] == members->speeds[first]))
			continue;
		fprintf(stream, "%s%.17g*%zu", first ? "," : "",
			members->speeds[first], i - first);
		first = i;
	}
	if (stream)
		fclose(stream);
	return text ? text : ht_strdup("");
}

/* A rank has the CPUs that it asked for, or less if they are overcommitted. */
static double _rank_speed(const allocated_node_t *node, uint32_t ranks,
			  bool gpus)
{
	double speed = allocated_speed(node, gpus) / ranks;

	return gpus ? speed
		    : fmin(speed,
			   node->factor * HT_MAX(node->task.cpus_per_task, 1));
}

static int _add_component(members_t *members, const allocation_t *allocation,
			  const allocated_node_t *nodes, size_t count,
			  bool by_rank, bool gpus)
{
	uint32_t *ranks = ht_alloc(count, sizeof(*ranks));
	const char *layout = allocation_variable(allocation, nodes->component,
						 "SLURM_TASKS_PER_NODE");
	int rc = (by_rank && !allocation_counts(layout, ranks, count)) ? -1 : 0;

	for (size_t i = 0; !rc && (i < count); i++) {
		const allocated_node_t *node = &nodes[i];

		if (gpus && !node->gpu_count)
			continue;
		if (!by_rank)
			_add(members, node->name, node->component,
			     allocated_speed(node, gpus));
		for (uint32_t n = 0; n < ranks[i]; n++)
			_add(members, node->name, node->component,
			     _rank_speed(node, ranks[i], gpus));
	}
	free(ranks);
	return rc;
}

int members_of_allocation(members_t *members, const allocation_t *allocation,
			  bool by_rank, bool gpus, ht_error_t *error)
{
	for (size_t i = 0, count; i < allocation->node_count; i += count) {
		count = allocation_component_size(allocation, i);
		if (_add_component(members, allocation, &allocation->nodes[i],
				   count, by_rank, gpus))
			return HT_FAIL(
				error,
				"SLURM_TASKS_PER_NODE does not give the ranks "
				"of each of the job's nodes; try --per node");
	}
	return members->count ? 0 : HT_FAIL(error, "the job asked for no GPU");
}

double members_speed(const members_t *members)
{
	double total = 0;

	for (size_t i = 0; i < members->count; i++)
		total += members->speeds[i];
	return total;
}

void members_free(members_t *members)
{
	for (size_t i = 0; i < members->count; i++)
		free(members->nodes[i]);
	free(members->speeds);
	free(members->nodes);
	free(members->components);
}
