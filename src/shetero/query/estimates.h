/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How long a queued job takes, going by the plugin's note. */
#pragma once

#include "src/shetero/slurm/queue.h"

/* The job's factor on a class; 0 if its partitions or GPUs rule that out. */
double job_factor_on(const ht_cluster_t *cluster, const queued_job_t *job,
		     int class);
/* That of the node that it runs on, else the best that it can get. */
double job_factor(const ht_cluster_t *cluster, const queued_job_t *job);
/* Whether it has an estimate or a time limit. */
bool job_has_estimate(const queued_job_t *job);
/*
 * One task's seconds at factor 1: the note's, or what the plugin would guess.
 */
double job_work(const ht_cluster_t *cluster, const queued_job_t *job);
/* One task's seconds from now on, at job_factor(). */
double job_time_left(const ht_cluster_t *cluster, const queued_job_t *job);

/* What follows the job but is not queued yet, on the fastest nodes. */
double job_tail_time(const ht_cluster_t *cluster, const queued_job_t *job);
