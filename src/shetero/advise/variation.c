/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/advise/variation.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/random.h"

/*
 * On a full cluster, moving run times by this share gives quite another
 * schedule.
 */
#define JITTER 0.01

typedef struct {
	const generations_t *generations;
	double *shifts; /* by generation: how far its factor's logarithm is off
			 */
	double **by_generation; /* by kind; each is drawn when first needed */
	float **by_class;
} drawn_speeds_t;

typedef struct {
	const gain_request_t *request;
	const ht_cluster_t *cluster;
	pool_t *pool;
	ht_random_t random;
	drawn_speeds_t speeds[2];
	ht_map_t moved_needs;
} variation_maker_t;

static void _draw_factors(variation_maker_t *maker, drawn_speeds_t *speeds,
			  const generations_t *generations)
{
	*speeds = (drawn_speeds_t){
		generations,
		pool_alloc(maker->pool, generations->count, sizeof(double)),
		pool_alloc(maker->pool, generations->fit.kinds,
			   sizeof(double *)),
		pool_alloc(maker->pool, generations->fit.kinds, sizeof(float *))
	};
	for (size_t g = 0; g < generations->count; g++)
		speeds->shifts[g] = generations->items[g].error *
				    ht_random_normal(&maker->random);
}

/* That of the slowest GPU that a job might get there; 0 if it has none. */
static double _class_speed(const generations_t *generations,
			   const ht_class_t *class, const double *speeds)
{
	double slowest = INFINITY;

	if (!generations->of_gpus)
		return speeds[generations->of_node[class->nodes[0]]];
	for (size_t i = 0; i < class->gpu_types; i++) {
		size_t type =
			generations_find_type(generations, class->gpus[i].type);

		slowest = fmin(slowest, (type < generations->count)
						? speeds[type]
						: class->gpus[i].factor);
	}
	return isinf(slowest) ? 0 : slowest;
}

static void _draw_kind(variation_maker_t *maker, drawn_speeds_t *speeds,
		       uint32_t kind)
{
	const generations_t *generations = speeds->generations;
	double *own = speeds->by_generation[kind] =
		pool_alloc(maker->pool, generations->count, sizeof(double));

	for (size_t g = 0; g < generations->count; g++) {
		own_speed_t known = speed_fit_own(&generations->fit, kind, g);

		own[g] = generations->items[g].factor;
		if (generations->items[g].source == FACTOR_FOUND)
			own[g] *= exp(known.deviation +
				      ((1 - known.trust) * speeds->shifts[g]) +
				      (known.error *
				       ht_random_normal(&maker->random)));
	}
	speeds->by_class[kind] = pool_alloc(
		maker->pool, maker->cluster->class_count, sizeof(float));
	for (int c = 0; c < maker->cluster->class_count; c++)
		speeds->by_class[kind][c] = (float) _class_speed(
			generations, &maker->cluster->classes[c], own);
}

/*
 * Its work is what would take as long as it really did, on the nodes that it
 * had.
 */
static void _set_speeds(variation_maker_t *maker, size_t index,
			trace_job_t *job)
{
	drawn_speeds_t *speeds = &maker->speeds[job->needs->request.gpus > 0];
	uint32_t kind = speeds->generations->count
				? speeds->generations->kind_of_job[index]
				: NO_KIND;
	double pace = INFINITY;

	if (kind == NO_KIND)
		return;
	if (!speeds->by_generation[kind])
		_draw_kind(maker, speeds, kind);
	job->speeds = speeds->by_class[kind];
	for (uint32_t i = 0; i < job->record->node_count; i++) {
		uint32_t node = job->record->nodes[i];
		int generation =
			speeds->generations->of_gpus
				? generations_of_run(speeds->generations,
						     maker->cluster,
						     job->record, node)
				: -1;

		pace = fmin(pace,
			    (generation >= 0)
				    ? speeds->by_generation[kind][generation]
				    : job->speeds[maker->cluster->nodes[node]
							  .class_index]);
	}
	if (isfinite(pace) && (pace > 0) && (job->timing != TIMING_FIXED))
		job->work *= pace / job->record->factor;
}

/* The same needs, with the proposed file's partitions. */
static const trace_needs_t *_moved(variation_maker_t *maker,
				   const trace_needs_t *needs)
{
	const proposal_t *proposal = maker->request->proposal;
	trace_needs_t *moved = ht_map_get(&maker->moved_needs, HT_KEY(needs));

	if (moved)
		return moved;
	moved = pool_copy(maker->pool, needs, 1, sizeof(*needs));
	for (int i = 0; i < needs->facts.partition_count; i++) {
		uint16_t old = needs->facts.partitions[i];

		moved->facts.partitions[i] = ht_cluster_find_partition(
			&proposal->proposed.cluster,
			proposal->moves[old]
				? proposal->moves[old]
				: maker->cluster->partitions[old].name);
	}
	ht_map_put(&maker->moved_needs, HT_KEY(needs), moved);
	return moved;
}

variation_t variation_draw(const gain_request_t *request, uint64_t seed,
			   size_t first, size_t end)
{
	variation_t variation = { .present = *request->trace,
				  .proposed = *request->trace };
	variation_maker_t maker = { .request = request,
				    .cluster =
					    &request->proposal->present.cluster,
				    .pool = &variation.pool,
				    .random = { seed } };

	variation.present.site = &request->proposal->present;
	variation.proposed.site = &request->proposal->proposed;
	variation.present.jobs = ht_alloc(end, sizeof(trace_job_t));
	variation.proposed.jobs = ht_alloc(end, sizeof(trace_job_t));
	for (size_t i = 0; i < HT_COUNT(maker.speeds); i++)
		_draw_factors(&maker, &maker.speeds[i], request->hardware[i]);
	for (size_t i = first; i < end; i++) {
		trace_job_t job = request->trace->jobs[i];

		_set_speeds(&maker, i, &job);
		job.work *= exp(JITTER * ht_random_normal(&maker.random));
		variation.present.jobs[i] = job;
		job.needs = _moved(&maker, job.needs);
		variation.proposed.jobs[i] = job;
	}
	ht_map_clear(&maker.moved_needs, NULL);
	return variation;
}

void variation_free(variation_t *variation)
{
	free(variation->present.jobs);
	free(variation->proposed.jobs);
	pool_free(&variation->pool);
}
