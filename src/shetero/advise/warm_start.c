/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/advise/warm_start.h"

#include <math.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "src/common/base/text.h"
#include "src/common/learn/history.h"
#include "src/shetero/cli.h"

/* By the trace's index; TRACE_NO_UID for one whom this host does not know. */
static uint32_t *_find_uids(const trace_t *trace)
{
	uint32_t *uids = ht_alloc(trace->user_count, sizeof(*uids));

	for (size_t i = 0; i < trace->user_count; i++) {
		const struct passwd *user = getpwnam(trace->users[i]);

		uids[i] = user ? user->pw_uid : TRACE_NO_UID;
	}
	return uids;
}

static void _learn(ht_history_t *history, const ht_cluster_t *cluster,
		   const trace_job_t *job, uint32_t uid)
{
	const trace_record_t *record = job->record;
	ht_subject_t subject = { .uid = uid,
				 .kind = job->kind,
				 .gpu = record->gpu,
				 .hint = job->hint,
				 .limit = job->limit,
				 .size = record->gpu ? record->totals.gpus
						     : record->totals.cpus,
				 .placed_by_size = record->constraint };
	uint32_t slowest = *record->nodes;

	for (uint32_t i = 1; i < record->node_count; i++)
		if (ht_class_factor(
			    &cluster->classes[cluster->nodes[record->nodes[i]]
						      .class_index],
			    record->gpu) <
		    ht_class_factor(&cluster->classes[cluster->nodes[slowest]
							      .class_index],
				    record->gpu))
			slowest = record->nodes[i];
	ht_history_observe(history, cluster, &subject, (int) slowest,
			   record->seconds);
}

void warm_start_write(const char *path, const trace_t *trace,
		      const ht_cluster_t *cluster)
{
	ht_history_t *history = ht_history_create();
	uint32_t *uids = _find_uids(trace);
	size_t strangers = 0;
	json_object *json;
	mode_t mask;
	FILE *out;

	for (size_t i = 0; i < trace->job_count; i++) {
		const trace_job_t *job = &trace->jobs[i];
		uint32_t uid;

		if (!job->record || !job->record->node_count ||
		    (job->state != HT_COMPLETED) || job->opted_out)
			continue;
		uid = (job->record->uid != TRACE_NO_UID) ? job->record->uid
							 : uids[job->user];
		strangers += (uid == TRACE_NO_UID);
		if (uid != TRACE_NO_UID)
			_learn(history, cluster, job, uid);
	}
	if (strangers)
		cli_warn("%s leaves out %zu jobs of users whom this host does "
			 "not know; add UID to sacct's columns",
			 path, strangers);
	json = ht_history_to_json(history);
	ht_store_label(&ht_history_store, json);
	/*
	 * It names users' jobs, and the plugin refuses a file that others may
	 * write.
	 */
	mask = umask(S_IRWXG | S_IRWXO);
	out = cli_create(path);
	umask(mask);
	fprintf(out, "%s\n", ht_json_line(json));
	cli_close(out, path);
	json_object_put(json);
	ht_history_destroy(history);
	free(uids);
}
