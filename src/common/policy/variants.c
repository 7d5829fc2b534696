/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <stdlib.h>

#include "src/common/policy/availability.h"
#include "src/common/policy/candidates.h"
#include "src/common/policy/changes.h"
#include "src/common/policy/cost.h"
#include "src/common/policy/variants.h"

/* A job further back is decided once the queue has moved up. */
#define MAX_DEPTH 512
/* Of the tasks ahead of it so many are counted, and fewer of several nodes. */
#define MAX_BOOKINGS 2048
#define SEVERAL_NODES_EFFORT 16

typedef struct {
	job_t job;
	ht_request_t request;
	float speed[HT_MAX_CLASSES];
	candidate_t candidate;
	const ht_variant_t *variant;
} variant_option_t;

static bool _is_current(const ht_engine_t *engine, const job_t *job,
			const ht_variant_t *variant)
{
	const ht_facts_t *facts = &job->facts;

	if (*variant->partition &&
	    (!facts->partition_count ||
	     (strcmp(variant->partition,
		     engine->site.cluster->partitions[facts->partitions[0]]
			     .name) != 0)))
		return false;
	return (ht_request_cpus(&variant->request) ==
		ht_request_cpus(job->request)) &&
	       ht_request_same_gpus(&variant->request, job->request);
}

const ht_variant_t *variants_take(ht_engine_t *engine, job_t *job,
				  const ht_view_t *view)
{
	ht_variant_t parsed[HT_MAX_VARIANTS];
	const ht_variant_t *variants = view->variants ? view->variants : parsed;
	const ht_facts_t *facts = &job->facts;
	size_t count = view->variant_count;
	const ht_variant_t *current = NULL;

	if (!view->variants && engine->site.settings->variants &&
	    ht_variants_can_switch(job->request,
				   facts->array_id || facts->het_id))
		count = ht_variants_parse(view->comment, parsed);
	free(job->variants);
	job->variants = NULL;
	job->variant_count = 0;
	for (size_t i = 0; i < count; i++)
		HT_PUSH(job->variants, job->variant_count, variants[i]);
	job->variants_given_up = false;
	if (count && facts->unrunnable)
		HT_PUSH(engine->unrunnable.ids, engine->unrunnable.count,
			facts->id);
	for (size_t i = count; i--;)
		if (_is_current(engine, job, &job->variants[i]))
			current = &job->variants[i];
	return current;
}

static candidate_t _earliest_candidate(const ht_engine_t *engine,
				       availability_t *availability,
				       const job_t *job)
{
	ht_class_set_t usable = cost_usable_classes(engine, job);
	candidate_t best = NO_CANDIDATE;

	HT_EACH_CLASS(usable, c) {
		candidate_t candidate =
			candidate_to_wait_for(availability, job, c, false);

		if (candidate.cost < best.cost)
			best = candidate;
	}
	return best;
}

/* The job as it would be if it asked for the variant. */
static void _imagine(const ht_engine_t *engine, const job_t *job,
		     const ht_variant_t *variant, variant_option_t *option)
{
	const ht_cluster_t *cluster = engine->site.cluster;
	ht_facts_t *facts = &option->job.facts;
	int partition = ht_cluster_find_partition(cluster, variant->partition);

	option->variant = variant;
	option->job = *job;
	option->job.speed = option->speed;
	option->job.work = variant->estimate;
	option->request = ht_variant_request(variant, job->request);
	option->job.request = &option->request;
	if (*variant->partition) {
		facts->partition_count =
			(partition >= 0) &&
			ht_settings_cover_partition(engine->site.settings,
						    variant->partition);
		facts->partitions[0] = HT_MAX(partition, 0);
	}
	for (int c = 0; c < cluster->class_count; c++)
		option->speed[c] = (float) ht_class_factor(
			&cluster->classes[c], ht_request_gpu(&option->request));
}

static int _soonest_first(const void *left, const void *right)
{
	const variant_option_t *a = *(variant_option_t *const *) left,
			       *b = *(variant_option_t *const *) right;

	return (a->candidate.cost != b->candidate.cost)
		       ? HT_COMPARE(a->candidate.cost, b->candidate.cost)
		       : HT_COMPARE(a, b);
}

static void _choose(const ht_engine_t *engine, availability_t *availability,
		    const job_t *job, ht_switch_t *change)
{
	variant_option_t options[HT_MAX_VARIANTS],
		*ranked[HT_MAX_VARIANTS] = { options };

	for (size_t i = 0; i < job->variant_count; i++) {
		ranked[i] = &options[i];
		_imagine(engine, job, &job->variants[i], &options[i]);
		options[i].candidate =
			(job->facts.unrunnable &&
			 _is_current(engine, job, &job->variants[i]))
				? NO_CANDIDATE
				: _earliest_candidate(engine, availability,
						      &options[i].job);
	}
	qsort(ranked, job->variant_count, sizeof(*ranked), _soonest_first);
	*change = (ht_switch_t){ .id = job->facts.id };
	for (size_t i = 0; (i < job->variant_count) &&
			   (ranked[i]->candidate.node != HT_NO_NODE);
	     i++) {
		if (!i)
			availability_book(availability, &ranked[i]->job,
					  &ranked[i]->candidate);
		if (_is_current(engine, job, ranked[i]->variant))
			break;
		change->better[change->count++] = *ranked[i]->variant;
	}
}

static bool _may_switch(const job_t *job)
{
	return job && job->variant_count && job_is_pending(job) &&
	       !job->variants_given_up && !job->facts.stalled &&
	       !job->opted_out && !job->facts.excluded;
}

/*
 * Whether the job has yet to choose, or no node that is up could ever run it.
 */
static bool _is_undecided(const ht_engine_t *engine, availability_t *unbooked,
			  const job_t *job)
{
	return _may_switch(job) &&
	       (!job->variant_chosen ||
		(_earliest_candidate(engine, unbooked, job).node ==
		 HT_NO_NODE));
}

static void _decide(const ht_engine_t *engine, availability_t *availability,
		    job_t *job, ht_switch_t **switches, size_t *count)
{
	ht_switch_t change;

	_choose(engine, availability, job, &change);
	if (change.count || !job->variant_chosen)
		changes_count(engine, "variant");
	/* If Slurm takes none of them, it must not be asked at every plan. */
	job->variants_given_up = job->variant_chosen && change.count;
	job->variant_chosen = true;
	if (change.count)
		HT_PUSH(*switches, *count, change);
}

/* Books the job on all its nodes, or on none. */
static bool _book_several(availability_t *availability, const job_t *job)
{
	const ht_engine_t *engine = availability->engine;
	const ht_cluster_t *cluster = engine->site.cluster;
	ht_allocation_t *allocation = &availability->allocation;
	uint32_t *nodes = ht_alloc(cluster->node_count, sizeof(*nodes));
	double seconds = cost_least_time(engine, job), start;
	size_t count = 0;

	for (size_t i = 0; i < cluster->node_count; i++)
		if (ht_facts_partition_of(&job->facts, cluster,
					  engine->node_order.nodes[i]) >= 0)
			nodes[count++] = engine->node_order.nodes[i];
	ht_allocation_begin(
		allocation,
		&cluster->partitions[job->facts.partitions[0]].rules,
		job->request);
	start = ht_timelines_earliest(&availability->timelines, nodes, count,
				      seconds, allocation);
	free(nodes);
	return isfinite(start) &&
	       ht_timelines_book(&availability->timelines, allocation->grants,
				 allocation->count, start, start + seconds);
}

/* Books a job that is ahead of some choice. Gives how much effort that took. */
static size_t _book_ahead(availability_t *availability, const job_t *job)
{
	candidate_t candidate = NO_CANDIDATE;

	if (ht_request_nodes(job->request) == 1)
		candidate = _earliest_candidate(availability->engine,
						availability, job);
	if (candidate.node != HT_NO_NODE) {
		availability_book(availability, job, &candidate);
		return 1;
	}
	return (ht_request_may_span(job->request) &&
		job->facts.partition_count && _book_several(availability, job))
		       ? SEVERAL_NODES_EFFORT
		       : 0;
}

size_t ht_engine_choose_variants(ht_engine_t *engine, double now,
				 ht_switch_t **switches)
{
	size_t depth = HT_MIN(engine->window_count, MAX_DEPTH), count = 0,
	       booked = 0, held = engine->unrunnable.count;
	bool undecided[MAX_DEPTH] = { false };
	availability_t *availability;

	*switches = NULL;
	engine->unrunnable.count = 0;
	while (depth && !_may_switch(engine->window[depth - 1]))
		depth--;
	if ((!depth && !held) || (engine->site.settings->mode != HT_MODE_ON))
		return 0;
	availability = availability_create(engine, NULL, now);
	for (size_t i = 0; i < depth; i++)
		undecided[i] =
			_is_undecided(engine, availability, engine->window[i]);
	while (depth && !undecided[depth - 1])
		depth--;
	for (size_t i = 0; i < held; i++) {
		job_t *job = find_job(engine, engine->unrunnable.ids[i]);

		if (_may_switch(job) && job->facts.unrunnable)
			_decide(engine, availability, job, switches, &count);
	}
	for (size_t i = 0; i < depth; i++) {
		job_t *job = engine->window[i];

		if (undecided[i]) {
			_decide(engine, availability, job, switches, &count);
			continue;
		}
		for (uint32_t n = 0;
		     job && !job->facts.stalled && (n < job->facts.tasks) &&
		     (booked < MAX_BOOKINGS);
		     n++) {
			size_t effort = _book_ahead(availability, job);

			if (!effort)
				break;
			booked += effort;
		}
	}
	availability_destroy(availability);
	return count;
}
