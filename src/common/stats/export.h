/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The plugin's statistics: the running totals, and their files. They have a
 * writer of their own. Only opening, closing and a change of directory wait for
 * the disk, and the calls that count never reach it.
 * One thread uses an export at a time.
 */
#pragma once

#include "src/common/base/writer.h"
#include "src/common/model/cluster.h"
#include "src/common/stats/record.h"

#define HT_STATS_FILE "stats.json"
#define HT_METRICS_FILE "hetero.prom"

typedef struct ht_export ht_export_t;

typedef struct {
	const char *directory; /* made if it is missing */
	const char *mode;
	bool private_data; /* the site hides users' jobs from each other */
	bool per_user_metrics;
} ht_export_options_t;

/*
 * Continues from the totals in "state_path", if there are any. "reader" loads
 * them: if it hangs on that disk already, there is no second wait.
 */
ht_export_t *ht_export_open(const char *state_path, ht_writer_t *reader,
			    const ht_problems_t *problems);
void ht_export_close(ht_export_t *export);

/* Needed before the first flush, and after each change. It copies the text. */
void ht_export_configure(ht_export_t *export,
			 const ht_export_options_t *options);

void ht_export_job(ht_export_t *export, const ht_job_record_t *job);
void ht_export_workflow(ht_export_t *export,
			const ht_workflow_record_t *workflow);
void ht_export_decisions(ht_export_t *export, const char *decision,
			 uint64_t count);
/* One hold of Slurm's locks. */
void ht_export_lock_time(ht_export_t *export, double seconds);

/*
 * The nodes' mean use over the last "seconds": busy[i] is the share, from 0 to
 * 1, of node i that jobs held, or NAN if it was down throughout.
 */
void ht_export_usage(ht_export_t *export, const ht_cluster_t *cluster,
		     const double *busy, double seconds);

/* Queues stats.json, hetero.prom, the totals, and new lines of jobs.jsonl. */
void ht_export_flush(ht_export_t *export, const ht_cluster_t *cluster,
		     double now);
