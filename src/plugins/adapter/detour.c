/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Slurm tries a job's partitions one by one, and starts it in the first with
 * room. To end sooner in another, the job has to be refused in this one.
 */
#include "src/plugins/adapter/trial.h"

typedef struct {
	trials_t trials;
	const ht_advice_t *advice;
	bool dearer;
	bool disturbed; /* stock has been called again */
	price_t price; /* of the nodes that it has just been given */
} detour_t;

static bitstr_t *_free_nodes(const detour_t *detour,
			     const part_record_t *partition)
{
	bitstr_t *nodes =
		trials_candidates(&detour->trials, partition->node_bitmap);

	bit_and_not(nodes, cg_node_bitmap);
	nodes_filter_now(detour->trials.test->job, nodes);
	return nodes;
}

static bool _admits(job_record_t *job, part_record_t *partition)
{
	const details_t *details = job->details;

	/* Whether a partition's QOS lets the job in is known only by trying. */
	return (partition->state_up & PARTITION_SCHED) &&
	       partition->node_bitmap &&
	       (job->batch_flag || !partition->qos_ptr) &&
	       ((job->time_limit == NO_VAL) ||
		(job->time_limit <= partition->max_time)) &&
	       (details->min_nodes >= partition->min_nodes) &&
	       (details->min_nodes <= partition->max_nodes);
}

static bool _fits_better(detour_t *detour, part_record_t *partition)
{
	job_record_t *job = detour->trials.test->job;
	part_record_t *current = job->part_ptr;
	job_resources_t *given = job->job_resrcs;
	bitstr_t *free_nodes = _free_nodes(detour, partition);
	bitstr_t *better = trials_tiers(detour->advice, free_nodes, 0,
					detour->price.worst_tier - 1);
	bool fits;

	trials_cap(&detour->trials, partition, better, &detour->price,
		   detour->dearer);
	job->job_resrcs = NULL;
	job->part_ptr = partition;
	fits = trials_try(&detour->trials, better) &&
	       (detour->dearer ||
		(trials_price(&detour->trials, partition, detour->advice,
			      detour->trials.chosen)
			 .rate <= detour->price.rate));
	detour->disturbed |= (bit_ffs(better) >= 0);
	trials_fail(&detour->trials);
	free_job_resources(&job->job_resrcs);
	job->job_resrcs = given;
	job->part_ptr = current;
	FREE_NULL_BITMAP(free_nodes);
	FREE_NULL_BITMAP(better);
	return fits;
}

/*
 * A refusal closes a partition for the rest of the pass. That must not push a
 * job on to a lower, dearer or slower one.
 */
static bool _was_pushed_from(const detour_t *detour,
			     const part_record_t *earlier)
{
	const part_record_t *current = detour->trials.test->job->part_ptr;
	bitstr_t *free_nodes = _free_nodes(detour, earlier);
	bitstr_t *as_good = trials_tiers(detour->advice, free_nodes, 0,
					 detour->price.worst_tier);
	price_t there = trials_price(&detour->trials, earlier, detour->advice,
				     free_nodes);
	bool pushed = there.nodes &&
		      ((earlier->priority_tier > current->priority_tier) ||
		       (bit_ffs(as_good) >= 0) ||
		       (there.total_weight <
			(uint64_t) detour->price.heaviest * there.nodes) ||
		       (!detour->dearer && (detour->price.rate * there.nodes >
					    there.rate * detour->price.nodes)));

	FREE_NULL_BITMAP(free_nodes);
	FREE_NULL_BITMAP(as_good);
	return pushed;
}

static int _position(job_record_t *job)
{
	const part_record_t *partition;
	int position = 0;

	while ((partition = snapshot_partition(job, position)) &&
	       (partition != job->part_ptr))
		position++;
	return position;
}

bool detour_is_better(const job_test_t *test, record_t **record,
		      const ht_advice_t *advice, bool dearer)
{
	job_record_t *job = test->job;
	detour_t detour = { .advice = advice, .dearer = dearer };
	int position = _position(job);
	uint8_t turned_from = *record ? (*record)->detours : 0;
	part_record_t *other;

	if ((position >= HT_MAX_JOB_PARTITIONS) ||
	    (*record && (*record)->pinned))
		return false;
	trials_begin(&detour.trials, test);
	detour.price = trials_price(&detour.trials, job->part_ptr, advice,
				    test->nodes);
	for (int i = 0; (i < HT_MAX_JOB_PARTITIONS) &&
			(other = snapshot_partition(job, i));
	     i++) {
		if ((i == position) || (turned_from & (1 << i)) ||
		    !_admits(job, other))
			continue;
		if (shared.refused && *record && (i < position) &&
		    _was_pushed_from(&detour, other))
			return true;
		/* Once from each partition: if the other will not have it, it
		 * stays. */
		if ((turned_from & (1 << position)) ||
		    (other->priority_tier != job->part_ptr->priority_tier) ||
		    !_fits_better(&detour, other))
			continue;
		if (!*record)
			*record = record_read(job);
		if (*record) {
			(*record)->detours |= 1 << position;
			/* The next partition must not turn it back as well. */
			(*record)->delayed = true;
		}
		return true;
	}
	/* A trial overwrites the GPUs that stock had picked. */
	if (detour.disturbed) {
		if (!trials_try(&detour.trials, test->nodes))
			return true;
		trials_accept(&detour.trials);
	}
	return false;
}
