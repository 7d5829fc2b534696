/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/snapshot.h"

#include <math.h>

#include "src/plugins/adapter/allow_list.h"
#include "src/plugins/adapter/clock.h"
#include "src/plugins/adapter/fingerprint.h"
#include "src/plugins/adapter/job_fields.h"
#include "src/plugins/adapter/links.h"
#include "src/plugins/adapter/nodes.h"
#include "src/plugins/adapter/partitions.h"
#include "src/plugins/adapter/request.h"

#define MAX_REACHES 512
#define RESERVATION_LEVEL 0x10000

static bool _is_stalled(job_record_t *job)
{
	const job_array_struct_t *array = job->array_recs;
	const part_record_t *partition;
	bool open = false;

	EACH_PARTITION(job, partition)
		open |= (partition->state_up & PARTITION_SCHED) != 0;
	/*
	 * The engine counts reserved nodes as gone, so it cannot plan their
	 * jobs.
	 */
	return !open || job->resv_name || compat_is_over_limit(job) ||
	       (job->state_reason == WAIT_LICENSES) ||
	       (job->state_reason == WAIT_PART_TIME_LIMIT) ||
	       (job->state_reason == WAIT_PART_NODE_LIMIT) ||
	       (array && array->max_run_tasks &&
		(array->tot_run_tasks >= array->max_run_tasks));
}

static bool _is_unrunnable(const job_record_t *job)
{
	return !job->priority && (job->state_reason == FAIL_BAD_CONSTRAINTS);
}

uint64_t snapshot_fingerprint(job_record_t *job, const record_t *record)
{
	const details_t *details = job->details;
	uint64_t print = mix(mix(shared.site->fingerprint, job_state_of(job)),
			     job->time_limit);

	if (!IS_JOB_PENDING(job))
		return mix(mix(mix(print, job->node_cnt), job->total_cpus),
			   job->start_time);
	print = mix_text(mix_text(mix(print, job_peers_hash(job)), job->name),
			 job->comment);
	print = mix_text(mix(mix(print, job_request_hash(job)), details->nice),
			 job->licenses);
	print = mix(
		mix(mix(print, record->stock_priority), allow_priority(job)),
		job->deadline);
	print = mix(mix(print, job->time_min), _is_unrunnable(job));
	print = mix(mix(print, _is_stalled(job)),
		    job->state_reason == WAIT_DEP_INVALID);
	print = mix(print, (details->begin_time > time(NULL))
				   ? details->begin_time
				   : 0);
	if (job->array_recs)
		print = mix(mix(print, job->array_recs->task_cnt),
			    job->array_recs->max_run_tasks);
	return links_fingerprint(job, print);
}

static void _read_partitions(job_record_t *job, ht_facts_t *facts)
{
	const part_record_t *partition;

	EACH_PARTITION(job, partition)
		facts->level = HT_MAX(facts->level, partition->priority_tier);
	EACH_PARTITION(job, partition) {
		int index = ht_cluster_find_partition(&shared.site->cluster,
						      partition->name);

		if ((index < 0) || (partition->priority_tier < facts->level) ||
		    (facts->partition_count == HT_MAX_JOB_PARTITIONS))
			facts->cannot_wait = HT_REASON_PARTITIONS;
		else if (!job->part_ptr_list || !IS_JOB_PENDING(job) ||
			 (partition->state_up & PARTITION_SCHED))
			facts->partitions[facts->partition_count++] = index;
	}
	if (job->resv_id)
		facts->level += RESERVATION_LEVEL;
}

/*
 * Slurm queues a job once for each of its partitions and QOS. Which priority
 * goes with which partition differs between releases, so every pair is listed.
 */
static void _read_places(job_record_t *job, const record_t *record,
			 ht_view_t *view)
{
	int count;
	const uint32_t *several = compat_priorities(job, &count);
	const part_record_t *partition;
	ht_queue_place_t *places = NULL;
	size_t place_count = 0;

	EACH_PARTITION(job, partition) {
		for (int i = 0; i < HT_MAX(count, 1); i++) {
			ht_queue_place_t place = {
				partition->priority_tier +
					(job->resv_id ? RESERVATION_LEVEL : 0),
				count ? (several[i] - record->priority +
					 record->stock_priority)
				      : record->stock_priority
			};
			bool known = count && !several[i];

			for (size_t p = 0; p < place_count; p++)
				known |= !memcmp(&places[p], &place,
						 sizeof(place));
			if (!known)
				HT_PUSH(places, place_count, place);
		}
	}
	if (place_count < 2) {
		free(places);
		return;
	}
	HT_PUSH(places, place_count, (ht_queue_place_t){ 0 });
	view->places = places;
}

static void _read_reach(job_record_t *job, ht_facts_t *facts)
{
	site_copy_t *site = shared.site;
	const details_t *details = job->details;
	uint64_t key =
		mix(mix(job_constraints_hash(details), details->pn_min_cpus),
		    details->pn_min_memory);
	bitstr_t *nodes;
	bool *reach;

	if (!details->features && !details->exc_nodes &&
	    !details->pn_min_tmp_disk)
		return;
	if ((facts->reach = ht_map_get(&site->reaches, HT_KEY(key))))
		return;
	if ((ht_map_count(&site->reaches) >= MAX_REACHES) ||
	    (site->slurm_count != node_record_count)) {
		facts->cannot_wait = HT_REASON_REQUEST;
		return;
	}
	nodes = bit_alloc(node_record_count);
	for (int i = 0; i < node_record_count; i++)
		if (node_record_table_ptr[i])
			bit_set(nodes, i);
	nodes_filter(job, nodes);
	reach = ht_alloc(site->cluster.node_count, sizeof(*reach));
	for (size_t i = 0; i < site->cluster.node_count; i++)
		reach[i] = bit_test(nodes, site->slurm_index[i]);
	FREE_NULL_BITMAP(nodes);
	ht_map_put(&site->reaches, HT_KEY(key), reach);
	facts->reach = reach;
}

static double _limit(const job_record_t *job)
{
	uint32_t minutes = job->time_limit;

	if ((minutes == NO_VAL) && job->part_ptr)
		minutes = (job->part_ptr->default_time != NO_VAL)
				  ? job->part_ptr->default_time
				  : job->part_ptr->max_time;
	return ((minutes == NO_VAL) || (minutes == INFINITE))
		       ? 0
		       : (minutes * 60.0);
}

static void _read_pending(job_record_t *job, const record_t *record,
			  ht_view_t *view)
{
	const details_t *details = job->details;
	ht_facts_t *facts = &view->facts;

	if (details->begin_time > time(NULL))
		facts->not_before = (double) details->begin_time - clock_jump();
	facts->held = !facts->priority;
	facts->interactive = !job->batch_flag;
	facts->stalled = _is_stalled(job);
	facts->never = (job->state_reason == WAIT_DEP_INVALID);
	facts->keeps_position =
		job->het_job_id || (details->nice != NICE_OFFSET);
	facts->unrunnable = _is_unrunnable(job);
	facts->fixed_priority = !allow_priority(job);
	facts->constraints = job_constraints_hash(details);
	if (!facts->cannot_wait)
		facts->cannot_wait = allow_waiting(job);
	if (job->priority)
		_read_places(job, record, view);
	_read_reach(job, facts);
	links_take(job, view);
}

/*
 * For a job that has no record yet. One that is requeued while it runs keeps
 * its record. So if it was requeued while the plugin watched, it had ended
 * before.
 */
static ht_workflow_progress_t _read_progress(const job_record_t *job)
{
	ht_note_t note;

	ht_note_parse(job->system_comment, &note);
	if (job->restart_cnt && !note.progress.counted &&
	    ((double) job->details->submit_time - clock_jump() >=
	     floor(shared.watching_since))) {
		note.progress.counted = 1;
		note.progress.done++;
	}
	return note.progress;
}

static char *_copy_text(const char *text)
{
	return text ? ht_strndup(text, FINGERPRINT_TEXT_LIMIT) : NULL;
}

/* The view's state is the caller's to set. event_free() frees the copies. */
void snapshot_take(job_record_t *job, const record_t *record, ht_view_t *view)
{
	const details_t *details = job->details;
	double jump = clock_jump(),
	       submit = (double) details->submit_time - jump;
	ht_facts_t *facts = &view->facts;

	facts->id = job->job_id;
	facts->uid = job->user_id;
	facts->array_id = job->array_job_id;
	facts->array_task = (job->array_task_id == NO_VAL) ? HT_NO_TASK
							   : job->array_task_id;
	facts->het_id = job->het_job_id;
	if (job->array_recs && (job->array_task_id == NO_VAL)) {
		facts->tasks = job->array_recs->task_cnt;
		facts->throttle = job->array_recs->max_run_tasks;
	}
	/*
	 * Slurm knows the second; a job that has just arrived shows the
	 * fraction.
	 */
	facts->submit =
		(clock_now() < submit + 2)
			? fmax(submit, fmin(clock_now(), submit + 0.999))
			: (submit + 0.5);
	facts->restarted = job->restart_cnt;
	facts->limit = _limit(job);
	facts->priority = record->stock_priority;
	facts->peers = job_peers_hash(job);
	facts->excluded = !partitions_are_covered(job);
	facts->unsteered = allow_steering(job);
	view->request = request_read(job);
	_read_partitions(job, facts);

	view->name = _copy_text(job->name);
	view->comment = _copy_text(job->comment);
	view->command = _copy_text(details->submit_line);
	view->directory = _copy_text(details->work_dir);
	if (details->begin_time && (details->begin_time <= time(NULL)))
		view->eligible = (double) details->begin_time - jump;
	if (!record->fingerprint)
		view->progress = _read_progress(job);
	if (facts->state == HT_PENDING) {
		_read_pending(job, record, view);
		return;
	}
	view->start = (double) job->start_time - jump;
	view->suspended = (double) job->tot_sus_time;
	if (!ht_state_is_final(facts->state))
		view->grants = request_read_grants(job, &view->grant_count);
}
