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

/* The model ignores a type's letter case, but Slurm does not. */
static int _check_spelling(const ht_cluster_t *cluster,
			   const ht_request_t *request, ht_error_t *error)
{
	const char *theirs = NULL;

	for (size_t n = 0; request->gpus && (n < cluster->node_count); n++) {
		for (size_t i = 0; i < cluster->nodes[n].gpu_types; i++) {
			const char *type = cluster->nodes[n].gpus[i].type;

			if (!strcmp(type, request->gpu))
				return 0;
			if (!strcasecmp(type, request->gpu))
				theirs = type;
		}
	}
	return theirs ? HT_FAIL(error, "the cluster spells %s as %s",
				request->gpu, theirs)
		      : 0;
}

static int _fit_task(task_jobs_t *jobs, workflow_task_t *task,
		     ht_error_t *error)
{
	/* Power saving hides cloud nodes. */
	bool some_hidden = site_value(jobs->site, "ResumeProgram");
	unsigned kept = 0;
	ht_error_t reason;

	for (size_t variant = task_variant_count(task); variant--;) {
		const job_spec_t *spec =
			variant ? &task->variants[variant].spec : &task->spec;

		if (_check_spelling(&jobs->site->cluster, &spec->request,
				    error))
			return -1;
		if (some_hidden || _can_run(jobs, task, variant, &reason))
			kept |= 1U << variant;
	}
	if (!kept)
		return HT_FAIL(error, "no node can run it%s: %s",
			       (task->variant_count > 1) ? ", in any variant"
							 : "",
			       reason.text);
	if (task->variant_count)
		submission_keep_variants(task, kept);
	return 0;
}

int fit_submission(submission_t *submission, const site_t *site,
		   ht_error_t *error)
{
	workflow_t *workflow = &submission->workflow;
	task_jobs_t jobs = { .site = site };
	int status = 0;

	for (size_t i = 0; !status && (i < workflow->task_count); i++)
		if (_fit_task(&jobs, &workflow->tasks[i], error))
			status = submission_blame(submission,
						  &workflow->tasks[i], error);
	task_jobs_free(&jobs);
	return status;
}
