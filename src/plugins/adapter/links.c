/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/links.h"

#include "src/plugins/adapter/fingerprint.h"
#include "src/plugins/adapter/job_fields.h"
#include "src/plugins/adapter/records.h"

typedef struct {
	job_record_t *job;
	uint64_t print;
	ht_view_t *view;
	ht_link_t *links;
} link_reading_t;

static bool _is_task(uint32_t index)
{
	return (index != NO_VAL) && (index != INFINITE);
}

/*
 * The one record that the entry waits for; NULL for a whole array, or if
 * purged.
 */
static job_record_t *_target(const job_record_t *job,
			     const depend_spec_t *entry)
{
	job_record_t *partner = NULL;

	if ((entry->depend_type == SLURM_DEPEND_AFTER_CORRESPOND) &&
	    _is_task(job->array_task_id))
		partner = find_job_array_rec(entry->job_id, job->array_task_id);
	if (partner || (entry->array_task_id == INFINITE))
		return partner;
	return find_job_array_rec(entry->job_id, entry->array_task_id);
}

/*
 * Whether the entry names one task of an array's pending record, and its next.
 */
static void _read_task(const job_record_t *job, const depend_spec_t *entry,
		       const job_record_t *target, ht_link_t *link)
{
	uint32_t task = _is_task(entry->array_task_id) ? entry->array_task_id
						       : job->array_task_id;
	const job_array_struct_t *array = target ? target->array_recs : NULL;

	link->one_task =
		array && array->task_id_bitmap && (array->task_cnt > 1) &&
		_is_task(task) &&
		(_is_task(entry->array_task_id) ||
		 (entry->depend_type == SLURM_DEPEND_AFTER_CORRESPOND));
	link->next_task =
		link->one_task && (bit_ffs(array->task_id_bitmap) == task);
}

static int _mix_entry(void *item, void *context)
{
	const depend_spec_t *entry = item;
	link_reading_t *reading = context;
	uint64_t print =
		mix(mix(reading->print, entry->job_id), entry->array_task_id);

	print = mix(mix(mix(print, entry->depend_type), entry->depend_flags),
		    entry->depend_time);
	/* An array's task gets an id of its own when it starts. */
	if ((entry->depend_type == SLURM_DEPEND_AFTER_CORRESPOND) ||
	    _is_task(entry->array_task_id)) {
		const job_record_t *target = _target(reading->job, entry);

		ht_link_t link;

		_read_task(reading->job, entry, target, &link);
		print = mix(mix(print, target ? target->job_id : 0),
			    link.one_task + link.next_task);
	}
	/*
	 * The engine sees a link met by itself; a wide join need not be reread.
	 */
	reading->print = mix(print, entry->depend_state == DEPEND_FAILED);
	return 0;
}

uint64_t links_fingerprint(job_record_t *job, uint64_t print)
{
	link_reading_t reading = { .job = job, .print = print };

	if (job->details->depend_list)
		list_for_each(job->details->depend_list, _mix_entry, &reading);
	return reading.print;
}

static ht_link_type_t _type(const depend_spec_t *entry, bool whole_array)
{
	switch (entry->depend_type) {
	case SLURM_DEPEND_AFTER:
	case SLURM_DEPEND_EXPAND:
		return HT_AFTER_START;
	case SLURM_DEPEND_AFTER_OK:
		return HT_AFTER_OK;
	case SLURM_DEPEND_AFTER_NOT_OK:
		return HT_AFTER_NOT_OK;
	case SLURM_DEPEND_AFTER_CORRESPOND:
		/* One failed task dooms its partner, not the whole array. */
		return whole_array ? HT_AFTER_ANY : HT_AFTER_OK;
	default:
		return HT_AFTER_ANY;
	}
}

/*
 * Slurm marks an entry only at its next pass, and the engine drops ended jobs.
 */
static ht_link_state_t _state(const ht_link_t *link, const job_record_t *target)
{
	if (link->whole_array) {
		if (!test_job_array_finished(link->id))
			return HT_LINK_OPEN;
		return ht_link_outcome(link->type,
				       test_job_array_complete(link->id)
					       ? HT_COMPLETED
					       : HT_FAILED);
	}
	if (!target)
		return HT_LINK_MET;
	if (record_find(link->id))
		return HT_LINK_OPEN;
	if (IS_JOB_FINISHED(target))
		return ht_link_outcome(link->type, job_state_of(target));
	ids_add(&shared.unread, link->id);
	return HT_LINK_OPEN;
}

static int _take_entry(void *item, void *context)
{
	const depend_spec_t *entry = item;
	link_reading_t *reading = context;
	ht_view_t *view = reading->view;
	ht_link_t link = { .id = entry->job_id, .delay = entry->depend_time };
	const job_record_t *target;

	view->facts.any_of |= (entry->depend_flags & SLURM_FLAGS_OR) != 0;
	if (entry->depend_type == SLURM_DEPEND_SINGLETON) {
		view->facts.singleton =
			(entry->depend_state == DEPEND_NOT_FULFILLED);
		return 0;
	}
	target = _target(reading->job, entry);
	link.whole_array = !target && (entry->array_task_id == INFINITE);
	link.type = _type(entry, link.whole_array);
	if (target)
		link.id = target->job_id;
	_read_task(reading->job, entry, target, &link);
	if (entry->depend_state != DEPEND_NOT_FULFILLED)
		link.state = (entry->depend_state == DEPEND_FAILED)
				     ? HT_LINK_FAILED
				     : HT_LINK_MET;
	else if (!(entry->depend_flags & SLURM_FLAGS_REMOTE))
		link.state = _state(&link, target);
	HT_PUSH(reading->links, view->link_count, link);
	return 0;
}

void links_take(job_record_t *job, ht_view_t *view)
{
	link_reading_t reading = { .job = job, .view = view };

	if (job->details->depend_list)
		list_for_each(job->details->depend_list, _take_entry, &reading);
	view->links = reading.links;
}
