/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/submit/forecast.h"

#include <math.h>
#include <stdlib.h>

#include "src/shetero/submit/fit.h"

static forecast_slots_t _idle_slots(uint32_t count)
{
	return (forecast_slots_t){ ht_alloc(count, sizeof(double)), count };
}

void forecast_init(forecast_t *forecast, const ht_cluster_t *cluster)
{
	size_t count = cluster->node_count;

	*forecast = (forecast_t){ cluster,
				  ht_alloc(count, sizeof(*forecast->nodes)),
				  ht_alloc(count, sizeof(*forecast->fits)) };
	for (size_t i = 0; i < count; i++) {
		const ht_node_t *node = &cluster->nodes[i];

		forecast->nodes[i].cpus = _idle_slots(node->cpus);
		for (size_t k = 0; k < node->gpu_types; k++)
			forecast->nodes[i].gpus[k] =
				_idle_slots(node->gpus[k].count);
	}
}

void forecast_free(forecast_t *forecast)
{
	for (size_t i = 0; i < forecast->cluster->node_count; i++) {
		free(forecast->nodes[i].cpus.free_at);
		for (size_t k = 0; k < HT_MAX_NODE_GPUS; k++)
			free(forecast->nodes[i].gpus[k].free_at);
	}
	free(forecast->nodes);
	free(forecast->fits);
}

static double _free_at(const forecast_slots_t *slots, uint32_t wanted)
{
	wanted = HT_MIN(wanted, slots->count);
	return wanted ? slots->free_at[wanted - 1] : 0;
}

/* Takes the slots that come free first. */
static void _occupy(forecast_slots_t *slots, uint32_t wanted, double end)
{
	uint32_t at = 0;

	wanted = HT_MIN(wanted, slots->count);
	for (; ((at + wanted) < slots->count) &&
	       (slots->free_at[at + wanted] < end);
	     at++)
		slots->free_at[at] = slots->free_at[at + wanted];
	while (wanted--)
		slots->free_at[at++] = end;
}

forecast_place_t forecast_try(const forecast_t *forecast,
			      const forecast_job_t *job, size_t node)
{
	const ht_node_t *hardware = &forecast->cluster->nodes[node];
	const forecast_node_t *state = &forecast->nodes[node];
	const job_spec_t *request = job->request;
	double start = fmax(job->ready, _free_at(&state->cpus, request->cpus));
	forecast_place_t best = { node, -1, INFINITY };

	if (!request->gpus)
		best.end = start + (job->seconds /
				    (job->scales ? hardware->traits.perf : 1));
	for (size_t k = 0; request->gpus && (k < hardware->gpu_types); k++) {
		const ht_gpus_t *gpus = &hardware->gpus[k];
		double end =
			fmax(start, _free_at(&state->gpus[k], request->gpus)) +
			(job->seconds / (job->scales ? gpus->factor : 1));

		if (ht_gpu_matches(gpus->type, request->gpu_type) &&
		    (end < best.end))
			best = (forecast_place_t){ node, (int) k, end };
	}
	return best;
}

forecast_place_t forecast_best(forecast_t *forecast, const forecast_job_t *job)
{
	const ht_cluster_t *cluster = forecast->cluster;
	forecast_place_t best = { 0, -1, INFINITY };

	fit_nodes(cluster, job->request, &job->devices, false, forecast->fits);
	for (size_t i = 0; i < cluster->node_count; i++) {
		forecast_place_t place =
			forecast->fits[i] ? forecast_try(forecast, job, i)
					  : best;

		if (place.end < best.end)
			best = place;
	}
	return best;
}

void forecast_book(forecast_t *forecast, const job_spec_t *request,
		   forecast_place_t place)
{
	forecast_node_t *state = &forecast->nodes[place.node];

	if (isinf(place.end))
		return;
	_occupy(&state->cpus, request->cpus, place.end);
	if (place.gpu_type >= 0)
		_occupy(&state->gpus[place.gpu_type], request->gpus, place.end);
}

void forecast_shut(forecast_t *forecast, size_t node)
{
	_occupy(&forecast->nodes[node].cpus, UINT32_MAX, INFINITY);
}
