/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/variants.h"

#include <errno.h>

#include "src/common/slurm_protocol_defs.h"
#include "src/plugins/adapter/events.h"
#include "src/plugins/adapter/locking.h"
#include "src/plugins/adapter/records.h"
#include "src/plugins/adapter/waits.h"

/* A request with only the fields that a variant may set. */
static job_desc_msg_t *_request(const job_record_t *job)
{
	job_desc_msg_t *request = xmalloc(sizeof(*request));

	slurm_init_job_desc_msg(request);
	compat_name_job(request, job->job_id);
	request->user_id = job->user_id;
	request->alloc_node = xstrdup(job->alloc_node);
	return request;
}

static void _set_cpus(job_desc_msg_t *request, uint32_t cpus)
{
	request->min_cpus = request->pn_min_cpus = request->cpus_per_task =
		cpus;
}

/* Takes over the request. */
static bool _update(job_record_t *job, job_desc_msg_t *request)
{
	/*
	 * An update adds to the GPUs asked for before, so it must not see them.
	 */
	slurm_list_t *old_gres = job->gres_list_req;
	char *old_tres = xstrdup(job->tres_per_node);
	slurm_msg_t message;
	int rc;

	slurm_msg_t_init(&message);
	message.msg_type = REQUEST_UPDATE_JOB;
	message.protocol_version = SLURM_PROTOCOL_VERSION;
	message.data = request;
	job->gres_list_req = NULL;
	/* Without accounting, a change of partition returns a stale errno. */
	errno = 0;
	rc = update_job(&message, job->user_id, false);
	if ((rc != SLURM_SUCCESS) && !job->gres_list_req &&
	    !xstrcmp(old_tres, job->tres_per_node))
		job->gres_list_req = old_gres;
	else
		FREE_NULL_LIST(old_gres);
	xfree(old_tres);
	slurm_free_job_desc_msg(request);
	return rc == SLURM_SUCCESS;
}

static job_desc_msg_t *_request_as_it_is(const job_record_t *job)
{
	job_desc_msg_t *request = _request(job);

	_set_cpus(request, job->details->cpus_per_task);
	request->tres_per_node =
		xstrdup(job->tres_per_node ? job->tres_per_node : "");
	request->partition = xstrdup(job->partition);
	request->pn_min_memory = job->details->pn_min_memory;
	request->time_limit = job->time_limit;
	return request;
}

static bool _switch(job_record_t *job, const ht_variant_t *variant)
{
	job_desc_msg_t *request, *before;

	if (*variant->partition && !compat_may_enter(job, variant->partition))
		return false;
	request = _request(job);
	before = _request_as_it_is(job);
	_set_cpus(request, variant->request.cpus_per_task);
	request->tres_per_node = variant->request.gpus
					 ? xstrdup_printf(GRES_PREFIX "%s:%u",
							  variant->request.gpu,
							  variant->request.gpus)
					 : xstrdup("");
	if (*variant->partition)
		request->partition = xstrdup(variant->partition);
	if (variant->request.memory_mb)
		request->pn_min_memory = variant->request.memory_mb;
	if (variant->minutes)
		request->time_limit = variant->minutes;
	if (_update(job, request)) {
		slurm_free_job_desc_msg(before);
		return true;
	}
	/*
	 * Slurm applies an update field by field, and may have stopped
	 * half-way.
	 */
	_update(job, before);
	return false;
}

static bool _is_switchable(const job_record_t *job)
{
	return job && job->details && IS_JOB_PENDING(job) &&
	       !job->tres_per_job && !xstrstr(job->tres_per_task, "gres") &&
	       !job->tres_per_socket;
}

bool variants_switch(ht_engine_t *engine, double now)
{
	ht_switch_t *switches;
	size_t count = ht_engine_choose_variants(engine, now, &switches);

	for (size_t next = 0; next < count;) {
		lock_hold_begin_update();
		do {
			const ht_switch_t *change = &switches[next++];
			job_record_t *job = find_job_record(change->id);
			record_t *record = record_find(change->id);

			if (!record || !_is_switchable(job))
				continue;
			wait_end(record);
			for (size_t i = 0; (i < change->count) &&
					   !_switch(job, &change->better[i]);
			     i++)
				continue;
			events_read_job(job);
		} while ((next < count) && !lock_hold_is_over());
		lock_hold_end();
	}
	free(switches);
	return count;
}
