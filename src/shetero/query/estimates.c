/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/query/estimates.h"

#include <math.h>

#include "src/common/base/text.h"

/* All classes if its partitions are not shown. */
static ht_class_set_t _offered(const ht_cluster_t *cluster,
			       const queued_job_t *job)
{
	ht_class_set_t offered = 0;

	for (size_t i = 0; i < cluster->partition_count; i++)
		if (ht_list_has(job->partitions, ',',
				cluster->partitions[i].name))
			offered |= cluster->partitions[i].classes;
	return offered ? offered : HT_ALL_CLASSES;
}

double job_factor_on(const ht_cluster_t *cluster, const queued_job_t *job,
		     int class)
{
	return (_offered(cluster, job) & HT_CLASS_BIT(class))
		       ? ht_class_factor(&cluster->classes[class],
					 ht_request_gpu(&job->request))
		       : 0;
}

/* On that node, or on the fastest if it is below 0. */
static double _factor_at(const ht_cluster_t *cluster, const queued_job_t *job,
			 int node)
{
	double best = 0;

	for (int c = 0; c < cluster->class_count; c++)
		if ((node < 0) || (cluster->nodes[node].class_index == c))
			best = fmax(best, job_factor_on(cluster, job, c));
	return (best > 0) ? best : 1;
}

double job_factor(const ht_cluster_t *cluster, const queued_job_t *job)
{
	const char *name = *job->note.node ? job->note.node : job->nodes;

	return _factor_at(cluster, job,
			  (job->state == HT_PENDING)
				  ? HT_NO_NODE
				  : ht_cluster_find_node(cluster, name));
}

double job_tail_time(const ht_cluster_t *cluster, const queued_job_t *job)
{
	return job->note.tail
		       ? (job->note.tail / _factor_at(cluster, job, HT_NO_NODE))
		       : 0;
}

bool job_has_estimate(const queued_job_t *job)
{
	return (job->limit > 0) ||
	       (job->has_note ? (job->note.source != HT_SOURCE_NONE)
			      : (job->hint.estimate > 0));
}

double job_work(const ht_cluster_t *cluster, const queued_job_t *job)
{
	ht_subject_t subject = { .kind = "",
				 .gpu = ht_request_gpu(&job->request),
				 .hint = job->hint.estimate,
				 .limit = job->limit };
	ht_estimate_t estimate;

	if (job->has_note && (job->note.work > 0))
		return job->note.work;
	ht_history_estimate(NULL, cluster, &subject, &estimate);
	return estimate.work;
}

double job_time_left(const ht_cluster_t *cluster, const queued_job_t *job)
{
	bool started = (job->state != HT_PENDING);
	double expected =
		(started && (job->note.run_time > 0))
			? job->note.run_time
			: (job_work(cluster, job) / job_factor(cluster, job));

	return ht_time_left(expected, started ? job->elapsed : 0, job->limit);
}
