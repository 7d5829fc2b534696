/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/allow_list.h"

#include "src/plugins/adapter/footprint.h"
#include "src/plugins/adapter/job_fields.h"
#include "src/plugins/adapter/partitions.h"
#include "src/plugins/adapter/request.h"

/* Counts ("a*2") and alternatives ("[a|b]") are met over several selections. */
static bool _is_compound(const char *features)
{
	return features && strpbrk(features, "[*");
}

/*
 * Backfill plans a heterogeneous job's components together, and starts them one
 * by one. One that is moved could take the node of another, unless any of them
 * fits wherever the others do.
 */
static bool _components_are_alike(job_record_t *job,
				  const ht_request_t *request)
{
	const job_record_t *other;
	uint32_t count = 0;

	if (ht_request_may_span(request) || job->fed_details ||
	    footprint_may_vary(job, request))
		return false;
	while ((other = find_job_record(job->het_job_id + count)) &&
	       (other->het_job_id == job->het_job_id)) {
		if (!other->details ||
		    (job_request_hash(other) != job_request_hash(job)))
			return false;
		count++;
	}
	return count > HT_MAX(job->het_job_offset, 1);
}

ht_reason_t allow_steering(job_record_t *job)
{
	const details_t *details = job->details;
	ht_request_t request = request_read(job);
	const part_record_t *partition;

	if (details->req_nodes)
		return HT_REASON_NODELIST;
	if (details->contiguous || (details->core_spec != NO_VAL16))
		return HT_REASON_LAYOUT;
	if (_is_compound(details->features) || _is_compound(details->prefer))
		return HT_REASON_CONSTRAINT;
	if ((details->features || details->prefer) && node_features_g_count())
		return HT_REASON_NODE_FEATURES;
	if (job->resv_ptr && (job->resv_ptr->flags & RESERVE_FLAG_FLEX))
		return HT_REASON_FLEX;
	if (job->het_job_id && !_components_are_alike(job, &request))
		return HT_REASON_HETJOB;
	if (shared.site->settings.pack_serial_at_end &&
	    (details->min_cpus == 1))
		return HT_REASON_PACKING;
	EACH_PARTITION(job, partition) {
		if (compat_is_least_loaded_first(partition))
			return HT_REASON_PACKING;
		if (ht_request_may_span(&request) &&
		    !compat_topology_is_known(partition))
			return HT_REASON_TOPOLOGY;
	}
	return HT_REASON_NONE;
}

static bool _preempts_by_priority(const job_record_t *job)
{
	const part_record_t *partition;

	if (!slurm_preemption_enabled())
		return false;
	EACH_PARTITION(job, partition)
		if (compat_preempts_by_priority(partition->preempt_mode))
			return true;
	return compat_preempts_by_priority(slurm_conf.preempt_mode) ||
	       compat_has_several_qos(job) ||
	       (job->qos_ptr &&
		compat_preempts_by_priority(job->qos_ptr->preempt_mode));
}

static bool _may_preempt(const job_record_t *job)
{
	if (!slurm_preemption_enabled())
		return false;
	if (_preempts_by_priority(job))
		return true;
	if (!xstrcmp(slurm_conf.preempt_type, "preempt/qos"))
		return job->qos_ptr && job->qos_ptr->preempt_bitstr;
	return !job->part_ptr ||
	       (job->part_ptr->priority_tier > shared.site->lowest_tier) ||
	       xstrcmp(slurm_conf.preempt_type, "preempt/partition_prio");
}

/* Refused in one, the job would be started in the next on other terms. */
static bool _partitions_differ(const job_record_t *job)
{
	const part_record_t *partition, *first = NULL;

	EACH_PARTITION(job, partition) {
		first = first ? first : partition;
		if ((partition->priority_tier != first->priority_tier) ||
		    xstrcmp(partition->billing_weights_str,
			    first->billing_weights_str))
			return true;
	}
	return compat_has_several_qos(job);
}

ht_reason_t allow_waiting(job_record_t *job)
{
	if (job->licenses)
		return HT_REASON_LICENSES;
	if ((job->deadline && (job->deadline != NO_VAL)) ||
	    (job->time_min && (job->time_min != NO_VAL)))
		return HT_REASON_DEADLINE;
	if (job->resv_name)
		return HT_REASON_RESERVATION;
	if (job->het_job_id)
		return HT_REASON_HETJOB;
	if (job->details->prefer || job->burst_buffer || job->fed_details)
		return HT_REASON_REQUEST;
	if (_partitions_differ(job))
		return HT_REASON_PARTITIONS;
	return _may_preempt(job) ? HT_REASON_PREEMPTOR : HT_REASON_NONE;
}

bool allow_priority(const job_record_t *job)
{
	return job->priority && !job->direct_set_prio && !job->fed_details &&
	       !_preempts_by_priority(job);
}
