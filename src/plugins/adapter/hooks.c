/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What happens on Slurm's own threads, under its job write lock. */
#include "src/plugins/adapter/adapter.h"

#include "src/common/model/hint.h"

/* A pass is turned back for want of a plan at most this often. */
#define SECONDS_BETWEEN_DELAYS 0.1
#define MAX_UNREAD 100000

static bool _is_off(void)
{
	return shared.site->settings.mode == HT_MODE_OFF;
}

static void _read_later(uint32_t id, int urgency)
{
	if (shared.unread.count < MAX_UNREAD)
		ids_add(&shared.unread, id);
	worker_wake(urgency);
}

/* Slurm takes this for "nodes busy". */
int hooks_refuse(const job_test_t *test, record_t *record)
{
	if (test->mode == SELECT_MODE_RUN_NOW) {
		free_job_resources(&test->job->job_resrcs);
		if (!record || !record->pinned) {
			shared.refused = true;
			_read_later(test->job->job_id, WAKE_NOW);
		}
	}
	return SLURM_ERROR;
}

/*
 * Slurm has got to a job before the worker, which needs a few milliseconds and
 * then asks for another pass. A first attempt by srun or salloc is never turned
 * back, since --immediate would fail.
 */
static bool _is_too_early(const job_record_t *job, record_t *record)
{
	const ht_settings_t *settings = &shared.site->settings;
	double now = clock_now();

	if ((record ? (record->planned || record->delayed)
		    : !job->batch_flag) ||
	    job->het_job_id || !shared.caught_up ||
	    (now > shared.advice_expires) ||
	    (now < shared.last_delay + SECONDS_BETWEEN_DELAYS) ||
	    !handoff_is_allowed())
		return false;
	if ((settings->order == HT_ORDER_STOCK) &&
	    (settings->place == HT_PLACE_STOCK))
		return false;
	shared.last_delay = now;
	if (record)
		record->delayed = true;
	return true;
}

/* Requests whose meaning a narrower set of nodes would change. */
static bool _is_slurms_alone(job_record_t *job, const record_t *record)
{
	const details_t *details = job->details;

	return (details->req_node_bitmap && !(record && record->pinned)) ||
	       details->contiguous ||
	       (job->resv_ptr && (job->resv_ptr->flags & RESERVE_FLAG_FLEX)) ||
	       (details->features && node_features_g_count());
}

static int _steer(const job_test_t *test, record_t *record)
{
	ht_hint_t hint = ht_hint_parse(test->job->comment);
	ht_advice_t advice = { .accept = HT_ALL_CLASSES,
			       .await_node = HT_NO_NODE,
			       .near_node = HT_NO_NODE };
	bool dearer = hint.dearer || shared.site->settings.dearer;
	char gpu[HT_GPU_TYPE_SIZE];
	int rc;

	if (hint.off || (shared.site->settings.place == HT_PLACE_STOCK) ||
	    !snapshot_is_covered(test->job) ||
	    _is_slurms_alone(test->job, record))
		return test->stock(test);
	if (record && record->advised) {
		advice = record->advice;
	} else {
		ht_demand_t demand = snapshot_demand(test->job, gpu);

		ht_default_tiers(&shared.site->view, &demand, advice.tier);
	}
	if (!(record && record->pinned) &&
	    (clock_now() > shared.advice_expires)) {
		advice.accept = HT_ALL_CLASSES;
		advice.await_node = HT_NO_NODE;
	}
	rc = choose_nodes(test, record, &advice, dearer);
	if ((rc == SLURM_SUCCESS) && (test->mode == SELECT_MODE_RUN_NOW) &&
	    test->job->part_ptr_list && !test->job->het_job_id &&
	    detour_is_better(test, &record, &advice, dearer))
		return hooks_refuse(test, record);
	return rc;
}

/* A job must never look impossible for the sake of a pin. */
static int _test_only(const job_test_t *test, record_t *record)
{
	int rc = test->stock(test);

	if (!record) {
		worker_wake(WAKE_SOON);
	} else if (record->pinned && (rc != SLURM_SUCCESS)) {
		ids_add(&shared.vetoes, record->id);
		worker_wake(WAKE_NOW);
		return SLURM_SUCCESS;
	}
	return rc;
}

static int _job_test(const job_test_t *test)
{
	job_record_t *job = test->job;
	record_t *record = record_find(job->job_id);

	if (!adapter_acts() || !job->details || !job->part_ptr ||
	    !IS_JOB_PENDING(job) ||
	    (bit_size(test->nodes) != shared.site->slurm_count))
		return test->stock(test);
	if (test->mode == SELECT_MODE_TEST_ONLY)
		return _test_only(test, record);
	if (test->mode != SELECT_MODE_RUN_NOW)
		/* Backfill must plan a waiter where it is going to run. */
		return (record && (record->advice.await_node != HT_NO_NODE))
			       ? _steer(test, record)
			       : test->stock(test);
	if (_is_too_early(job, record) && snapshot_is_covered(job))
		return hooks_refuse(test, record);
	if (!record)
		_read_later(job->job_id, WAKE_SOON);
	return _steer(test, record);
}

/* Spares the next job of this pass a trial on nodes that it has filled. */
static void _mark_full(const job_record_t *job)
{
	int index = (job->node_bitmap && (job->node_cnt <= 1))
			    ? bit_ffs(job->node_bitmap)
			    : -1;
	int node = site_node(shared.site, index);

	if ((node != HT_NO_NODE) && shared.full_nodes &&
	    (index < bit_size(shared.full_nodes)) &&
	    (job->total_cpus >= shared.site->cluster.nodes[node].cpus))
		bit_set(shared.full_nodes, index);
}

static void _job_started(job_record_t *job)
{
	record_t *record = record_find(job->job_id),
		 *array = record_find(job->array_job_id);

	/* Slurm calls this for running jobs too, when it reconfigures. */
	if (_is_off() || !job->details || !IS_JOB_RUNNING(job) ||
	    (record && record->running && (record->ended_at <= 0)))
		return;
	if (record && record->running)
		record_queue_view(job, record, HT_PENDING, record->ended_at);
	if (record)
		record->fingerprint = 1;
	record_read_ended();
	record_read(job);
	_mark_full(job);
	if (array && (array != record)) {
		array->refusals = array->detours = 0;
		_read_later(job->array_job_id, WAKE_SOON);
	}
	worker_wake(WAKE_SOON);
}

static void _job_ended(job_record_t *job)
{
	record_t *record = record_find(job->job_id);

	if (!record)
		return;
	record->ended_at = clock_now();
	record->refusals = record->detours = 0;
	ids_add(&shared.ended, record->id);
	shared.job_has_ended = true;
	if (shared.full_nodes && job->node_bitmap &&
	    (bit_size(shared.full_nodes) == bit_size(job->node_bitmap)))
		bit_and_not(shared.full_nodes, job->node_bitmap);
	if (job->array_job_id)
		_read_later(job->array_job_id, WAKE_NOW);
	worker_wake(WAKE_NOW);
}

static void _site_changed(void)
{
	worker_wake(WAKE_SITE);
}

const hooks_t adapter_hooks = { _job_test, _job_started, _job_ended,
				_site_changed };
