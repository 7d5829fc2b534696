/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/closure.h"

/* Guarded like "shared". */
static struct {
	uint32_t pass;
	uint32_t job; /* or array, that was refused first */
	bitstr_t *nodes;
} closure;

static uint32_t _identity(const job_record_t *job)
{
	return job->array_job_id ? job->array_job_id : job->job_id;
}

/* Slurm puts the nodes back when the pass ends, before it counts the pass. */
static bool _is_in_force(void)
{
	return closure.nodes &&
	       (closure.pass == slurmctld_diag_stats.schedule_cycle_counter) &&
	       (bit_size(closure.nodes) == bit_size(avail_node_bitmap)) &&
	       !bit_overlap_any(closure.nodes, avail_node_bitmap);
}

void closure_add(const job_record_t *job)
{
	bitstr_t *closed = bit_copy(job->part_ptr->node_bitmap);

	bit_and(closed, avail_node_bitmap);
	if (_is_in_force()) {
		bit_or(closed, closure.nodes);
	} else {
		closure.pass = slurmctld_diag_stats.schedule_cycle_counter;
		closure.job = _identity(job);
	}
	FREE_NULL_BITMAP(closure.nodes);
	closure.nodes = closed;
}

bitstr_t *closure_nodes(const job_record_t *job)
{
	return (_is_in_force() && (closure.job != _identity(job)))
		       ? closure.nodes
		       : NULL;
}

static bool _is_set(const char *tres_limit)
{
	return tres_limit && *tres_limit;
}

static bool _qos_has_shared_limit(const slurmdb_qos_rec_t *qos)
{
	return qos &&
	       ((qos->grp_jobs != INFINITE) || (qos->max_jobs_pa != INFINITE) ||
		(qos->max_jobs_pu != INFINITE) || _is_set(qos->grp_tres) ||
		_is_set(qos->grp_tres_run_mins) || _is_set(qos->max_tres_pa) ||
		_is_set(qos->max_tres_pu));
}

/* Whether the job counts against a limit that other jobs count against too. */
static bool _has_shared_limit(const job_record_t *job)
{
	assoc_mgr_lock_t locks = { .assoc = READ_LOCK, .qos = READ_LOCK };
	bool has;

	if (!(accounting_enforce & ACCOUNTING_ENFORCE_LIMITS))
		return false;
	assoc_mgr_lock(&locks);
	has = _qos_has_shared_limit(job->qos_ptr) ||
	      _qos_has_shared_limit(job->part_ptr->qos_ptr);
	for (const slurmdb_assoc_rec_t *assoc = job->assoc_ptr; assoc && !has;
	     assoc = assoc->usage->parent_assoc_ptr)
		has = (assoc->grp_jobs != INFINITE) ||
		      (assoc->max_jobs != INFINITE) ||
		      _is_set(assoc->grp_tres) ||
		      _is_set(assoc->grp_tres_run_mins);
	assoc_mgr_unlock(&locks);
	return has;
}

bool closure_holds_back(job_record_t *job)
{
	bitstr_t *closed = closure_nodes(job);

	return closed && (bit_overlap_any(closed, job->part_ptr->node_bitmap) ||
			  job->licenses || _has_shared_limit(job));
}

void closure_forget(void)
{
	FREE_NULL_BITMAP(closure.nodes);
}
