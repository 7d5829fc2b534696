/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/submit/fit.h"

#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/formats/shell.h"
#include "src/shetero/formats/workflow/options.h"

static bool _has_device(const ht_node_t *node, const workflow_words_t *devices)
{
	for (size_t i = 0; node->features && (i < devices->count); i++)
		if (ht_list_has(node->features, ',', devices->items[i]))
			return true;
	return !devices->count;
}

static bool _is_large_enough(const ht_node_t *node, const job_spec_t *request)
{
	return (node->cpus >= request->cpus) &&
	       (node->memory_mb >= request->memory_mb) &&
	       (!request->gpus ||
		(ht_node_gpu_count(node, request->gpu_type) >= request->gpus));
}

bool fit_nodes(const ht_cluster_t *cluster, const job_spec_t *request,
	       const workflow_words_t *devices, bool anywhere, bool *fits)
{
	bool any = false;

	memset(fits, 0, cluster->node_count * sizeof(*fits));
	for (size_t i = 0; i < cluster->partition_count; i++) {
		const ht_partition_t *partition = &cluster->partitions[i];

		if (request->partition ? !ht_list_has(request->partition, ',',
						      partition->name)
				       : (!anywhere && !partition->is_default))
			continue;
		for (size_t k = 0; k < cluster->node_count; k++) {
			fits[k] |=
				partition->has_node[k] &&
				_is_large_enough(&cluster->nodes[k], request) &&
				_has_device(&cluster->nodes[k], devices);
			any |= fits[k];
		}
	}
	return any;
}

static int _refuse(const workflow_task_t *task, ht_error_t *error)
{
	const job_spec_t *request = &task->request;
	draft_t draft;
	FILE *out = draft_open(&draft);

	if (request->partition)
		fprintf(out, " in partition %s", request->partition);
	fprintf(out, " has %u CPU%s", request->cpus,
		(request->cpus == 1) ? "" : "s");
	if (request->gpus)
		fprintf(out, ", %s:%u", request->gpu_type, request->gpus);
	if (request->memory_mb)
		fprintf(out, ", %ju MB", (uintmax_t) request->memory_mb);
	for (size_t i = 0; i < task->devices.count; i++)
		fprintf(out, "%s%s", i ? " or " : ", feature ",
			task->devices.items[i]);
	ht_error_set(error, "no node%s%s", draft_close(&draft),
		     (task->variant_count > 1) ? ", or fits another variant"
					       : "");
	free(draft.text);
	return -1;
}

/* A site's filter may route a job, so a missing partition rules nothing out. */
static bool _keep_what_fits(const submission_t *submission,
			    workflow_task_t *task, const ht_cluster_t *cluster,
			    bool *fits)
{
	job_spec_t request = task->request;
	unsigned kept = 0;

	/* --gpus may be spread over several nodes. */
	if (options_ask_gpus(&task->options) ||
	    options_ask_gpus(&submission->options))
		request.gpus = HT_MIN(request.gpus, 1);
	if (!task->variant_count)
		return fit_nodes(cluster, &request, &task->devices, true, fits);
	for (size_t i = 0; i < task->variant_count; i++)
		if (fit_nodes(cluster, &task->variants[i].request,
			      &task->devices, true, fits))
			kept |= 1U << i;
	if (kept)
		submission_keep_variants(task, kept);
	return kept;
}

int fit_submission(submission_t *submission, const ht_cluster_t *cluster,
		   ht_error_t *error)
{
	workflow_t *workflow = &submission->workflow;
	bool *fits = ht_alloc(cluster->node_count, sizeof(*fits));
	int status = 0;

	for (size_t i = 0; !status && (i < workflow->task_count); i++) {
		workflow_task_t *task = &workflow->tasks[i];

		if (!_keep_what_fits(submission, task, cluster, fits)) {
			_refuse(task, error);
			status = submission_blame(submission, task, error);
		}
	}
	free(fits);
	return status;
}
