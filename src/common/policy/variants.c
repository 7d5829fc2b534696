/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Picks each ready job's variant by least wait + run time, with everyone's jobs
 * ahead of it in the queue counted in (after SHEPARD).
 */
#include <math.h>
#include <stdlib.h>

#include "src/common/policy/room.h"

/* A job further back is decided once the queue has moved up. */
#define MAX_DEPTH 512
/* Of the tasks and nodes ahead of it, so many are counted. */
#define MAX_BOOKINGS 2048

typedef struct {
	job_t job;
	float speed[HT_MAX_CLASSES];
	spot_t spot;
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
	return (variant->cpus == facts->demand.cpus) &&
	       (variant->gpus == facts->demand.gpus) &&
	       !strcasecmp(variant->gpu,
			   facts->demand.gpu ? facts->demand.gpu : "");
}

const ht_variant_t *variants_take(ht_engine_t *engine, job_t *job,
				  const char *comment)
{
	ht_variant_t variants[HT_MAX_VARIANTS];
	const ht_facts_t *facts = &job->facts;
	bool allowed = engine->site.settings->variants && !facts->array_id &&
		       !facts->het_id && !facts->demand.may_span;
	size_t count = allowed ? ht_variants_parse(comment, variants) : 0;
	const ht_variant_t *current = NULL;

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

static spot_t _earliest_spot(const ht_engine_t *engine, room_t *room,
			     const job_t *job)
{
	const ceiling_t no_ceiling = { UINT32_MAX, INFINITY };
	ht_class_set_t usable = cost_usable_classes(engine, job);
	spot_t best = NO_SPOT;

	HT_EACH_CLASS(usable, c) {
		spot_t spot = room_best_busy(room, job, c, &no_ceiling);

		if (spot.cost < best.cost)
			best = spot;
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
	facts->demand.cpus = variant->cpus;
	facts->demand.gpus = variant->gpus;
	facts->demand.gpu = variant->gpus ? variant->gpu : NULL;
	if (variant->memory_mb && facts->demand.memory_mb)
		facts->demand.memory_mb = variant->memory_mb;
	if (*variant->partition) {
		facts->partition_count =
			(partition >= 0) &&
			ht_settings_cover_partition(engine->site.settings,
						    variant->partition);
		facts->partitions[0] = HT_MAX(partition, 0);
	}
	for (int c = 0; c < cluster->class_count; c++)
		option->speed[c] = (float) ht_class_factor(&cluster->classes[c],
							   facts->demand.gpu);
}

static int _soonest_first(const void *left, const void *right)
{
	const variant_option_t *a = *(variant_option_t *const *) left,
			       *b = *(variant_option_t *const *) right;

	return (a->spot.cost != b->spot.cost)
		       ? HT_COMPARE(a->spot.cost, b->spot.cost)
		       : HT_COMPARE(a, b);
}

static void _choose(const ht_engine_t *engine, room_t *room, const job_t *job,
		    ht_switch_t *change)
{
	variant_option_t options[HT_MAX_VARIANTS],
		*ranked[HT_MAX_VARIANTS] = { options };

	for (size_t i = 0; i < job->variant_count; i++) {
		ranked[i] = &options[i];
		_imagine(engine, job, &job->variants[i], &options[i]);
		options[i].spot =
			(job->facts.unrunnable &&
			 _is_current(engine, job, &job->variants[i]))
				? NO_SPOT
				: _earliest_spot(engine, room, &options[i].job);
	}
	qsort(ranked, job->variant_count, sizeof(*ranked), _soonest_first);
	*change = (ht_switch_t){ .id = job->facts.id };
	for (size_t i = 0;
	     (i < job->variant_count) && (ranked[i]->spot.node != HT_NO_NODE);
	     i++) {
		if (!i)
			room_book(room, &ranked[i]->job, &ranked[i]->spot);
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

/* Whether the job has yet to choose, or no node that is up could ever run it.
 */
static bool _is_undecided(const ht_engine_t *engine, room_t *unbooked,
			  const job_t *job)
{
	return _may_switch(job) &&
	       (!job->variant_chosen ||
		(_earliest_spot(engine, unbooked, job).node == HT_NO_NODE));
}

static void _decide(const ht_engine_t *engine, room_t *room, job_t *job,
		    ht_switch_t **switches, size_t *count)
{
	ht_switch_t change;

	_choose(engine, room, job, &change);
	if (change.count || !job->variant_chosen)
		changes_count(engine, "variant");
	/* If Slurm takes none of them, it must not be asked at every plan. */
	job->variants_given_up = job->variant_chosen && change.count;
	job->variant_chosen = true;
	if (change.count)
		HT_PUSH(*switches, *count, change);
}

size_t ht_engine_choose_variants(ht_engine_t *engine, double now,
				 ht_switch_t **switches)
{
	size_t depth = HT_MIN(engine->window_count, MAX_DEPTH), count = 0,
	       booked = 0, held = engine->unrunnable.count;
	bool undecided[MAX_DEPTH] = { false };
	room_t *room;

	*switches = NULL;
	engine->unrunnable.count = 0;
	while (depth && !_may_switch(engine->window[depth - 1]))
		depth--;
	if ((!depth && !held) || (engine->site.settings->mode != HT_MODE_ON))
		return 0;
	room = room_create(engine, NULL, now);
	for (size_t i = 0; i < depth; i++)
		undecided[i] = _is_undecided(engine, room, engine->window[i]);
	while (depth && !undecided[depth - 1])
		depth--;
	for (size_t i = 0; i < held; i++) {
		job_t *job = find_job(engine, engine->unrunnable.ids[i]);

		if (_may_switch(job) && job->facts.unrunnable)
			_decide(engine, room, job, switches, &count);
	}
	for (size_t i = 0; i < depth; i++) {
		job_t *job = engine->window[i];

		if (undecided[i]) {
			_decide(engine, room, job, switches, &count);
			continue;
		}
		for (uint32_t n = 0; job && !job->facts.stalled &&
				     (n < (uint64_t) job->facts.tasks *
						  job->facts.demand.nodes);
		     n++) {
			spot_t spot = _earliest_spot(engine, room, job);

			if ((spot.node == HT_NO_NODE) ||
			    (++booked > MAX_BOOKINGS))
				break;
			room_book(room, job, &spot);
		}
	}
	room_destroy(room);
	return count;
}
