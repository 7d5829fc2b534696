/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/agenda.h"

#include <math.h>
#include <stdlib.h>

#define CLAIMED INFINITY

agenda_t agenda_create(const allocated_node_t *node)
{
	return (agenda_t){ node, ht_alloc(node->cpus, sizeof(double)),
			   ht_alloc(node->gpu_count, sizeof(double)) };
}

agenda_t agenda_copy(const agenda_t *agenda)
{
	agenda_t copy = agenda_create(agenda->node);

	memcpy(copy.cpus, agenda->cpus, agenda->node->cpus * sizeof(double));
	memcpy(copy.gpus, agenda->gpus,
	       agenda->node->gpu_count * sizeof(double));
	return copy;
}

void agenda_free(agenda_t *agenda)
{
	free(agenda->cpus);
	free(agenda->gpus);
}

static int _rising(const void *left, const void *right)
{
	return HT_COMPARE(*(const double *) left, *(const double *) right);
}

void agenda_sort(agenda_t *agenda)
{
	qsort(agenda->cpus, agenda->node->cpus, sizeof(double), _rising);
}

void agenda_block(agenda_t *agenda, double until)
{
	for (uint32_t i = 0; i < agenda->node->cpus; i++)
		agenda->cpus[i] = fmax(agenda->cpus[i], until);
}

static bool _suits(const agenda_t *agenda, size_t gpu, const shape_t *shape)
{
	return ht_gpu_matches(agenda->node->gpus[gpu].type, shape->gpu_type);
}

double agenda_earliest(const agenda_t *agenda, const shape_t *shape)
{
	double gpus = shape->gpus ? INFINITY : 0;
	size_t count = shape->gpus ? agenda->node->gpu_count : 0;

	for (size_t i = 0; i < count; i++) {
		uint32_t free_by_then = 0;

		for (size_t j = 0; j < count; j++)
			free_by_then += (agenda->gpus[j] <= agenda->gpus[i]) &&
					_suits(agenda, j, shape);
		if (free_by_then >= shape->gpus)
			gpus = fmin(gpus, agenda->gpus[i]);
	}
	return fmax(gpus, agenda->cpus[shape_node_cpus(shape) - 1]);
}

double agenda_claim(agenda_t *agenda, const shape_t *shape)
{
	double start = agenda_earliest(agenda, shape), *cpus = agenda->cpus;
	uint32_t count = agenda->node->cpus, need = shape_node_cpus(shape);
	uint32_t after = need, gpus = shape->gpus;

	/* The CPUs that are free last leave the earlier ones to other tasks. */
	while ((after < count) && (cpus[after] <= start))
		after++;
	memmove(&cpus[after - need], &cpus[after],
		(count - after) * sizeof(*cpus));
	for (uint32_t i = count - need; i < count; i++)
		cpus[i] = CLAIMED;
	for (size_t i = 0; gpus && (i < agenda->node->gpu_count); i++) {
		if ((agenda->gpus[i] <= start) && _suits(agenda, i, shape)) {
			agenda->gpus[i] = CLAIMED;
			gpus--;
		}
	}
	return start;
}

void agenda_release(agenda_t *agenda, const shape_t *shape, double end)
{
	uint32_t count = agenda->node->cpus, need = shape_node_cpus(shape);
	uint32_t at = count - need, gpus = shape->gpus;
	double *cpus = agenda->cpus;

	while (at && (cpus[at - 1] > end))
		at--;
	memmove(&cpus[at + need], &cpus[at],
		(count - need - at) * sizeof(*cpus));
	for (uint32_t i = at; i < at + need; i++)
		cpus[i] = end;
	for (size_t i = 0; gpus && (i < agenda->node->gpu_count); i++) {
		if (agenda->gpus[i] == CLAIMED) {
			agenda->gpus[i] = end;
			gpus--;
		}
	}
}
