/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/submit/fit.h"

#include "src/shetero/formats/workflow/task_jobs.h"

/* A site's filter may route a job, so a missing partition rules nothing out. */
static bool _can_run(task_jobs_t *jobs, const workflow_task_t *task,
		     size_t variant, ht_error_t *reason)
{
	const ht_cluster_t *cluster = &jobs->site->cluster;
	task_job_t job = task_job(jobs, task, variant, reason);
	bool any = !job.spec.partition;

	/*
	 * Slurm keeps a job that is over MaxTime, unless the site says
	 * otherwise.
	 */
	job.spec.minutes = 0;
	if (job.nodes || job_spec_check(&job.spec, cluster, job.reach, reason))
		return true;
	for (size_t i = 0; any && (i < cluster->partition_count); i++) {
		job.spec.partition = cluster->partitions[i].name;
		if (job_spec_check(&job.spec, cluster, job.reach, NULL))
			return true;
	}
	return false;
}

int fit_submission(submission_t *submission, const site_t *site,
		   ht_error_t *error)
{
	workflow_t *workflow = &submission->workflow;
	task_jobs_t jobs = { .site = site };
	int status = 0;

	for (size_t i = 0; !status && (i < workflow->task_count); i++) {
		workflow_task_t *task = &workflow->tasks[i];
		unsigned kept = 0;
		ht_error_t reason;

		for (size_t variant = task_variant_count(task); variant--;)
			kept |= (unsigned) _can_run(&jobs, task, variant,
						    &reason)
				<< variant;
		if (kept && task->variant_count)
			submission_keep_variants(task, kept);
		if (kept)
			continue;
		ht_error_set(error, "no node can run it%s: %s",
			     (task->variant_count > 1) ? ", in any variant"
						       : "",
			     reason.text);
		status = submission_blame(submission, task, error);
	}
	task_jobs_free(&jobs);
	return status;
}
