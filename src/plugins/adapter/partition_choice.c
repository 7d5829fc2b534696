/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/partition_choice.h"

#include "src/plugins/adapter/closure.h"
#include "src/plugins/adapter/events.h"
#include "src/plugins/adapter/footprint.h"
#include "src/plugins/adapter/nodes.h"
#include "src/plugins/adapter/partitions.h"
#include "src/plugins/adapter/records.h"
#include "src/plugins/adapter/selection.h"
#include "src/plugins/adapter/trace.h"
#include "src/plugins/adapter/trial.h"

/* The nodes that backfill has planned for later starts in its current cycle. */
static struct {
	uint32_t cycle;
	bitstr_t *nodes;
} planned;

typedef struct {
	trials_t *trials;
	bool in_backfill;
	bool disturbed; /* stock has been called again */
	quote_t here; /* of the nodes that the job has just been given */
} partition_choice_t;

static int _worst_place(const partition_choice_t *choice, const quote_t *quote)
{
	return ht_worst_place(choice->trials->preference, quote->classes);
}

static bool _plan_is_current(void)
{
	return planned.nodes &&
	       (planned.cycle == slurmctld_diag_stats.bf_cycle_counter) &&
	       (bit_size(planned.nodes) == shared.site->slurm_count);
}

void partition_choice_note_plan(bitstr_t *nodes)
{
	if (_plan_is_current()) {
		bit_or(planned.nodes, nodes);
		return;
	}
	partition_choice_forget();
	planned.cycle = slurmctld_diag_stats.bf_cycle_counter;
	planned.nodes = bit_copy(nodes);
}

void partition_choice_forget(void)
{
	FREE_NULL_BITMAP(planned.nodes);
}

static bool _admits(const job_record_t *job, const part_record_t *partition)
{
	const details_t *details = job->details;

	return (partition != job->part_ptr) && partition->node_bitmap &&
	       (partition->state_up & PARTITION_SCHED) &&
	       ((job->time_limit == NO_VAL) ||
		(job->time_limit <= partition->max_time)) &&
	       (details->min_nodes >= partition->min_nodes) &&
	       (details->min_nodes <= partition->max_nodes);
}

/* Whether the job would be the same job there, and a trial tells the truth. */
static bool _has_same_terms(const job_record_t *job, const part_record_t *other)
{
	const part_record_t *current = job->part_ptr;

	/* srun --immediate would fail if the partition's QOS turned it away. */
	return (other->priority_tier == current->priority_tier) &&
	       (other->max_share == current->max_share) &&
	       !other->allow_groups && (job->batch_flag || !other->qos_ptr) &&
	       ((job->bit_flags & JOB_MEM_SET) ||
		(other->def_mem_per_cpu == current->def_mem_per_cpu)) &&
	       (other->max_mem_per_cpu == current->max_mem_per_cpu);
}

/* Otherwise jobs of other users may stand between its places in the queue. */
static bool _has_one_priority(const job_record_t *job)
{
	int count;
	const uint32_t *several = compat_priorities(job, &count);

	for (int i = 1; i < count; i++)
		if (several[i] && (several[i] != several[0]))
			return false;
	return !compat_has_several_qos(job);
}

static bitstr_t *_open_nodes(const partition_choice_t *choice,
			     const part_record_t *partition)
{
	bitstr_t *nodes =
		trials_candidates(choice->trials, partition->node_bitmap);

	if (choice->in_backfill && _plan_is_current())
		bit_and_not(nodes, planned.nodes);
	if (bit_ffs(nodes) >= 0)
		nodes_filter_now(choice->trials->test->job, nodes,
				 avail_node_bitmap);
	return nodes;
}

/*
 * What the job would get on those nodes of another partition; a footprint of no
 * nodes if it does not fit. Takes over the bitmap.
 */
static quote_t _quote(partition_choice_t *choice, part_record_t *partition,
		      bitstr_t *nodes)
{
	job_test_t test = *choice->trials->test;
	part_record_t *current = test.job->part_ptr;
	quote_t quote = { 0 };
	trials_t trials = *choice->trials;

	if (bit_ffs(nodes) >= 0) {
		test.nodes = nodes;
		test.job->part_ptr = partition;
		trials.test = &test;
		if ((selection_make(&trials, NULL) == SELECTION_CHOSEN) ||
		    trials_try(&trials, nodes))
			quote = footprint_quote(&trials, trials.chosen);
		trials_fail(&trials);
		test.job->part_ptr = current;
		choice->disturbed = true;
	}
	FREE_NULL_BITMAP(nodes);
	return quote;
}

/* Whether a closure has cost the job nodes that are as good, or cost less. */
static bool _was_displaced(partition_choice_t *choice)
{
	job_record_t *job = choice->trials->test->job;
	bitstr_t *closed = choice->in_backfill ? NULL : closure_nodes(job);
	part_record_t *other;
	bool displaced = false;

	if (!closed)
		return false;
	EACH_PARTITION(job, other) {
		bitstr_t *nodes;
		quote_t there;

		if (displaced || !_admits(job, other))
			continue;
		nodes = trials_candidates(choice->trials, other->node_bitmap);
		nodes_filter_now(job, nodes, closed);
		there = _quote(choice, other, nodes);
		displaced = there.footprint.nodes &&
			    (!_has_same_terms(job, other) ||
			     (_worst_place(choice, &there) <=
			      _worst_place(choice, &choice->here)) ||
			     !footprint_is_within(choice->trials, &choice->here,
						  &there));
		footprint_free(&there);
	}
	return displaced;
}

/* A cheap test, which spares most jobs the quotes. */
static bool _sees_better_nodes(const partition_choice_t *choice)
{
	job_record_t *job = choice->trials->test->job;
	ht_class_set_t better = ht_preferred_classes(
		choice->trials->preference,
		ht_classes_for(&shared.site->cluster,
			       ht_request_gpu(&choice->trials->request)),
		0, _worst_place(choice, &choice->here) - 1);
	part_record_t *other;
	bool sees = false;
	int count = 0;

	EACH_PARTITION(job, other) {
		bitstr_t *open, *nodes;

		count++;
		if (!better || !_admits(job, other) ||
		    !_has_same_terms(job, other))
			continue;
		open = _open_nodes(choice, other);
		nodes = trials_nodes(better, open);
		sees |= (bit_ffs(nodes) >= 0);
		FREE_NULL_BITMAP(open);
		FREE_NULL_BITMAP(nodes);
	}
	/*
	 * On its way, it could preempt in a third partition that has no room.
	 */
	return sees && ((count <= 2) || !slurm_preemption_enabled());
}

/*
 * Slurm picks the partition that it tries next, so none may be heavier or
 * dearer.
 */
static bool _is_better_elsewhere(partition_choice_t *choice)
{
	job_record_t *job = choice->trials->test->job;
	part_record_t *other;
	bool better = false, safe = true;

	EACH_PARTITION(job, other) {
		quote_t there;

		if (!safe || !_admits(job, other) ||
		    (other->priority_tier < job->part_ptr->priority_tier))
			continue;
		there = _quote(choice, other, _open_nodes(choice, other));
		if (there.footprint.nodes && there.within_limits) {
			safe = _has_same_terms(job, other) &&
			       footprint_is_within(choice->trials, &there,
						   &choice->here);
			better |= (_worst_place(choice, &there) <
				   _worst_place(choice, &choice->here));
		}
		footprint_free(&there);
	}
	return better && safe;
}

/*
 * The current partition's bit in record_t's "refused_partitions"; 0 if it has
 * none.
 */
static uint8_t _partition_bit(const job_record_t *job)
{
	const part_record_t *partition;
	int position = 0;

	EACH_PARTITION(job, partition) {
		if (partition == job->part_ptr)
			return (position < HT_MAX_JOB_PARTITIONS)
				       ? (1 << position)
				       : 0;
		position++;
	}
	return 0;
}

static bool _ends_sooner_elsewhere(partition_choice_t *choice)
{
	const job_test_t *test = choice->trials->test;
	job_record_t *job = test->job;
	record_t *record = record_find(job->job_id);
	uint8_t bit = _partition_bit(job);

	if (!bit || (record && (record->refused_partitions & bit)) ||
	    job->het_job_id || job->resv_name || job->details->prefer ||
	    !_has_one_priority(job) || !_sees_better_nodes(choice) ||
	    !_is_better_elsewhere(choice))
		return false;
	if (!record && !(record = events_read_job(job)))
		return false;
	record->refused_partitions |= bit;
	return true;
}

bool partition_choice_refuses(trials_t *trials, bool in_backfill)
{
	const job_test_t *test = trials->test;
	partition_choice_t choice = { .trials = trials,
				      .in_backfill = in_backfill };
	bool due;

	/* Stock has made room by preempting, which a trial could not repeat. */
	if (test->preempted && *test->preempted &&
	    !list_is_empty(*test->preempted))
		return false;
	trials->chosen = bit_copy(test->nodes);
	choice.here = footprint_quote(trials, test->nodes);
	FREE_NULL_BITMAP(trials->chosen);
	due = _was_displaced(&choice) || _ends_sooner_elsewhere(&choice);
	footprint_free(&choice.here);
	if (due)
		trace(test->job, "is better off outside partition %s",
		      test->job->part_ptr->name);
	if (due || !choice.disturbed)
		return due;
	/*
	 * The quotes have overwritten the cores and GPUs that stock had picked.
	 */
	if (!trials_try(trials, test->nodes))
		return true;
	trials_accept(trials);
	return false;
}
