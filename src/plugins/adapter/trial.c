/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Calls of the stock plugin that can be taken back. */
#include "src/plugins/adapter/trial.h"

#include "src/plugins/adapter/request.h"

void trials_begin(trials_t *trials, const job_test_t *test,
		  const ht_preference_t *preference, ht_bill_limit_t bill_limit)
{
	job_record_t *job = test->job;

	*trials = (trials_t){ .test = test,
			      .preference = preference,
			      .bill_limit = bill_limit,
			      .memory = job->details->pn_min_memory,
			      .total_cpus = job->total_cpus,
			      .start_time = job->start_time };
	trials->request = request_read(job);
}

static void _undo(trials_t *trials)
{
	job_record_t *job = trials->test->job;

	job->details->pn_min_memory = trials->memory;
	job->total_cpus = trials->total_cpus;
	job->start_time = trials->start_time;
	FREE_NULL_BITMAP(trials->chosen);
}

static bool _call_stock(trials_t *trials, bitstr_t *nodes, uint16_t mode,
			bool now)
{
	job_test_t narrow = *trials->test;
	job_record_t *job = narrow.job;
	bool was_now_only = job->bit_flags & TEST_NOW_ONLY;
	slurm_list_t *preempted = NULL;
	int rc;

	narrow.mode = mode;
	narrow.nodes = bit_copy(nodes);
	narrow.preemptable = NULL;
	narrow.preempted = narrow.preempted ? &preempted : NULL;
	_undo(trials);
	if (now && (mode == SELECT_MODE_WILL_RUN))
		job->bit_flags |= TEST_NOW_ONLY;
	rc = narrow.stock(&narrow);
	if (!was_now_only)
		job->bit_flags &= ~TEST_NOW_ONLY;
	FREE_NULL_LIST(preempted);
	if (rc == SLURM_SUCCESS)
		trials->chosen = narrow.nodes;
	else
		FREE_NULL_BITMAP(narrow.nodes);
	return rc == SLURM_SUCCESS;
}

bool trials_try(trials_t *trials, bitstr_t *nodes)
{
	return (bit_set_count(nodes) >=
		(int) HT_MAX(trials->test->min_nodes, 1)) &&
	       _call_stock(trials, nodes, trials->test->mode, true);
}

time_t trials_earliest(trials_t *trials, bitstr_t *nodes)
{
	time_t start = ((bit_set_count(nodes) >=
			 (int) HT_MAX(trials->test->min_nodes, 1)) &&
			_call_stock(trials, nodes, SELECT_MODE_WILL_RUN, false))
			       ? HT_MAX(trials->test->job->start_time, 1)
			       : 0;

	_undo(trials);
	return start;
}

bool trials_could_fit(trials_t *trials, int index)
{
	bitstr_t *alone = bit_alloc(shared.site->slurm_count);
	bool fits;

	bit_set(alone, index);
	fits = _call_stock(trials, alone, SELECT_MODE_TEST_ONLY, false);
	FREE_NULL_BITMAP(alone);
	_undo(trials);
	return fits;
}

int trials_accept(trials_t *trials)
{
	ASSERT(bit_super_set(trials->chosen, trials->test->nodes));
	bit_copybits(trials->test->nodes, trials->chosen);
	FREE_NULL_BITMAP(trials->chosen);
	return SLURM_SUCCESS;
}

int trials_leave_to_stock(trials_t *trials)
{
	_undo(trials);
	return trials->test->stock(trials->test);
}

int trials_fail(trials_t *trials)
{
	_undo(trials);
	if (trials->test->mode == SELECT_MODE_RUN_NOW)
		free_job_resources(&trials->test->job->job_resrcs);
	return SLURM_ERROR;
}

/* On a narrow set, stock would share a busy node where a wider set has room. */
static bool _may_share_cpus(const job_record_t *job)
{
	uint16_t max_share = job->part_ptr->max_share;

	return ((slurm_conf.preempt_mode |
		 ((job->part_ptr->preempt_mode == NO_VAL16)
			  ? 0
			  : job->part_ptr->preempt_mode)) &
		(PREEMPT_MODE_GANG | PREEMPT_MODE_SUSPEND)) ||
	       (((max_share & ~SHARED_FORCE) > 1) &&
		((max_share & SHARED_FORCE) || (job->details->share_res == 1)));
}

bitstr_t *trials_candidates(const trials_t *trials, bitstr_t *nodes)
{
	bitstr_t *candidates = bit_copy(nodes);

	bit_and_not(candidates, compat_powered_down_nodes());
	bit_and_not(candidates, booting_node_bitmap);
	bit_and_not(candidates, cg_node_bitmap);
	if (_may_share_cpus(trials->test->job)) {
		bit_and(candidates, idle_node_bitmap);
	} else if (shared.full_nodes &&
		   (bit_size(shared.full_nodes) == bit_size(nodes))) {
		bit_and_not(shared.full_nodes, idle_node_bitmap);
		bit_and_not(candidates, shared.full_nodes);
	}
	return candidates;
}

ht_class_set_t trials_classes(const trials_t *trials, bitstr_t *nodes)
{
	ht_class_set_t classes = ht_classes_for(
		&shared.site->cluster, ht_request_gpu(&trials->request));

	for (int c = 0; c < shared.site->cluster.class_count; c++)
		if ((classes & HT_CLASS_BIT(c)) &&
		    !bit_overlap_any(shared.site->class_nodes[c], nodes))
			classes &= ~HT_CLASS_BIT(c);
	return classes;
}

bitstr_t *trials_nodes(ht_class_set_t classes, bitstr_t *within)
{
	bitstr_t *nodes = bit_alloc(bit_size(within));

	for (int c = 0; c < shared.site->cluster.class_count; c++)
		if (classes & HT_CLASS_BIT(c))
			bit_or(nodes, shared.site->class_nodes[c]);
	bit_and(nodes, within);
	return nodes;
}
