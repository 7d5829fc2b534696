/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/job_fields.h"

#include "src/plugins/adapter/fingerprint.h"

ht_state_t job_state_of(const job_record_t *job)
{
	switch (job->job_state & JOB_STATE_BASE) {
	case JOB_PENDING:
		return HT_PENDING;
	case JOB_RUNNING:
		return HT_RUNNING;
	case JOB_SUSPENDED:
		return HT_SUSPENDED;
	case JOB_COMPLETE:
		return HT_COMPLETED;
	case JOB_CANCELLED:
		return HT_CANCELLED;
	case JOB_TIMEOUT:
		return HT_TIMEOUT;
	default:
		return HT_FAILED;
	}
}

uint64_t job_peers_hash(const job_record_t *job)
{
	uint64_t print =
		mix(mix(mix(FINGERPRINT_START, job->user_id), job->assoc_id),
		    job->qos_id);

	return mix_text(mix_text(mix_text(print, job->account), job->partition),
			job->resv_name);
}

uint64_t job_constraints_hash(const details_t *details)
{
	return mix(mix_text(mix_text(FINGERPRINT_START, details->features),
			    details->exc_nodes),
		   details->pn_min_tmp_disk);
}

uint64_t job_request_hash(const job_record_t *job)
{
	const details_t *details = job->details;
	uint64_t print = mix_text(
		mix_text(job_constraints_hash(details), details->req_nodes),
		details->prefer);

	print = mix_text(mix_text(mix_text(print, job->tres_per_node),
				  job->tres_per_job),
			 job->tres_per_task);
	print = mix(mix(mix(print, details->min_nodes), details->max_nodes),
		    details->min_cpus);
	print = mix(mix(mix(print, details->contiguous), details->core_spec),
		    details->whole_node);
	print = mix_text(
		mix_text(mix(print, details->num_tasks), job->mem_per_tres),
		job->cpus_per_tres);
	return mix_text(mix(print, details->pn_min_memory), job->partition);
}
