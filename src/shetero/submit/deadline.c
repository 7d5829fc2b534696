/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Applies a deadline plan to the jobs: --exclude keeps each on its planned
 * class of node, and an srun step sets its frequency.
 */
#include "src/shetero/submit/deadline.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "src/common/base/text.h"
#include "src/shetero/cli.h"
#include "src/shetero/formats/shell.h"
#include "src/shetero/formats/workflow/options.h"
#include "src/shetero/slurm/command.h"

/* The nodes outside a class, as a short host list; "" if there are none. */
static const char *_other_nodes(const ht_cluster_t *cluster, int class_index,
				pool_t *pool, ht_error_t *error)
{
	draft_t names;
	FILE *out = draft_open(&names);
	const char *list = "";

	for (size_t i = 0; i < cluster->node_count; i++)
		if (cluster->nodes[i].class_index != class_index)
			fprintf(out, "%s\n", cluster->nodes[i].name);
	if (*draft_close(&names)) {
		char *text = pool_take(
			pool, command_output(COMMAND("scontrol", "show",
						     "hostlist", "/dev/stdin"),
					     names.text, error));

		list = text ? ht_trim(text) : NULL;
	}
	free(names.text);
	return list;
}

/* In minutes: the most that all of the request's partitions allow. */
static double _max_time(const ht_cluster_t *cluster, const char *names)
{
	double minutes = INT32_MAX;

	for (size_t i = 0; i < cluster->partition_count; i++) {
		const ht_partition_t *partition = &cluster->partitions[i];

		if (partition->max_time &&
		    (names ? ht_list_has(names, ',', partition->name)
			   : partition->is_default))
			minutes = fmin(minutes, partition->max_time / 60);
	}
	return minutes;
}

/* Wrapping such a job in a one-task step would confine its own srun. */
static bool _is_parallel(const workflow_words_t *options)
{
	for (size_t i = 0; i < options->count; i++)
		if (ht_after_prefix(options->items[i], "--ntasks") ||
		    option_value(options->items[i], "nodes"))
			return true;
	return false;
}

static void _write_frequency(FILE *out, bool on_gpu, double mhz)
{
	/* --cpu-freq is in kHz, and --gpu-freq in MHz. */
	fprintf(out, "--%s-freq=%.0f", on_gpu ? "gpu" : "cpu",
		on_gpu ? mhz : (mhz * 1000));
}

/* A late job passes srun a second frequency, which overrides the first. */
static char *_srun_command(const deadline_task_t *planned,
			   const ht_frequency_levels_t *levels, uint32_t cpus,
			   time_t began)
{
	const ht_catch_up_t *catch_up = &planned->catch_up;
	bool on_gpu = planned->gpu_mhz;
	draft_t draft;
	FILE *out = draft_open(&draft);

	for (uint32_t i = 0; i < catch_up->count; i++) {
		fprintf(out, "[ \"$(date +%%s)\" -le %.0f ] || set -- ",
			(double) began + round(catch_up->thresholds[i].after));
		_write_frequency(
			out, on_gpu,
			ht_level_mhz(levels, catch_up->thresholds[i].speed));
		fputc('\n', out);
	}
	fprintf(out, "exec srun --overlap --ntasks=1 --cpus-per-task=%u ",
		cpus);
	_write_frequency(out, on_gpu,
			 on_gpu ? planned->gpu_mhz : planned->cpu_mhz);
	fputs(catch_up->count ? " \"$@\"" : "", out);
	return draft_close(&draft);
}

/* Stretches the estimate and the time limit, and gives the srun command. */
static char *_slow_down(workflow_task_t *task, const site_t *site,
			const deadline_task_t *planned, time_t began)
{
	job_spec_t *spec = &task->spec;
	double mhz = planned->gpu_mhz ? planned->gpu_mhz : planned->cpu_mhz;
	const ht_frequency_levels_t *levels =
		planned->gpu_mhz ? &site->settings.gpu_levels
				 : &site->settings.cpu_levels;
	double stretch = levels->mhz[levels->count - 1] / mhz;

	task->estimate *= stretch;
	spec->minutes = (uint32_t) fmax(
		spec->minutes,
		fmin(ceil(spec->minutes * stretch),
		     _max_time(&site->cluster, spec->partition)));
	if (task->variant_count) {
		task->variants->estimate = task->estimate;
		task->variants->spec = *spec;
	}
	return _srun_command(planned, levels, spec->request.cpus_per_task,
			     began);
}

static int _follow(submission_t *submission, const site_t *site,
		   const deadline_plan_t *plan, ht_error_t *error)
{
	workflow_t *workflow = &submission->workflow;
	const char *others[HT_MAX_CLASSES] = { NULL };
	time_t began = time(NULL);

	for (size_t i = 0; i < workflow->task_count; i++) {
		const deadline_task_t *planned = &plan->tasks[i];
		const char **exclude = &others[planned->node->class_index];
		workflow_task_t *task = &workflow->tasks[i];

		if (!*exclude &&
		    !(*exclude = _other_nodes(&site->cluster,
					      planned->node->class_index,
					      &workflow->pool, error)))
			return -1;
		if (task->variant_count)
			submission_keep_variants(task, 1U << planned->variant);
		if (_is_parallel(&task->options))
			continue;
		if (**exclude && !options_value(&task->options, "nodelist"))
			submission->decisions[i].exclude = *exclude;
		if (planned->cpu_mhz || planned->gpu_mhz)
			submission->decisions[i].step = pool_take(
				&workflow->pool,
				_slow_down(task, site, planned, began));
	}
	return 0;
}

int submit_meet_deadline(submission_t *submission, const site_t *site,
			 double seconds, deadline_plan_t *plan,
			 ht_error_t *error)
{
	int status = plan_for_deadline(plan, &submission->workflow, site,
				       seconds, &cli_warnings, error);

	if (!status)
		status = _follow(submission, site, plan, error);
	free(plan->tasks);
	plan->tasks = NULL;
	return status;
}
