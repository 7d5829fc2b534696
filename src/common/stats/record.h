/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What is known of a job or a workflow that has ended. Times are seconds since
 * the epoch (or since a simulation's start), and the text is borrowed.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
	uint32_t id;
	uint32_t array_id; /* 0 unless it is an array's task */
	uint32_t array_task;
	uint32_t het_id; /* 0 unless it is a heterogeneous job's component */
	uint32_t workflow; /* 0 if it is in none */
	uint32_t uid;
	const char *name;
	const char *kind;
	const char *partition;
	const char *state; /* "completed", "failed", "cancelled" or "timeout" */
	const char *mode; /* hetero_mode when it ended */
	const uint32_t *parents;
	size_t parent_count;

	double submit;
	double eligible; /* NAN if it never was */
	double start; /* NAN if it never ran; then all after "end" is unset */
	double end;
	double blocked; /* seconds spent waiting for dependencies */
	double limit; /* seconds; 0 if unlimited */
	double hint; /* est=; 0 if none */

	double run_time; /* without time spent suspended */
	const char *node; /* its slowest node */
	const char *class_name; /* of that node */
	double factor; /* the configured factor at which it ran there */
	uint32_t node_count;
	uint32_t cpus; /* over all its nodes */
	/* "perf:1=32 perf:2=64" if they are of several classes; else NULL. */
	const char *class_cpus;
	uint32_t gpus;
	const char *gpu_type; /* as requested; NULL for a CPU job */
	bool exclusive;
	double predicted; /* run time, as estimated at the start */
	const char *source; /* of that estimate */
	const char *decision; /* why it ran there */
	/* Balance efficiency; NAN unless it had several nodes or components. */
	double balance;
	double joules; /* modelled from watts:, not metered; 0 without */

	/* Of its runs before a requeue. They also count in "joules". */
	double earlier_cpu_seconds;
	double earlier_work; /* seconds at factor 1 */
	/* It was requeued after an end that has a record of its own. */
	bool repeated;
} ht_job_record_t;

typedef struct {
	uint32_t id;
	uint32_t uid;
	const char *partition; /* of its last job */
	const char *mode;
	uint32_t jobs;
	uint32_t failed; /* jobs that did not complete, or never could run */
	double submit; /* of its first job */
	double start; /* of its first job; NAN if none ran */
	double end;
	/* No schedule on this cluster has a shorter end - start. */
	double lower_bound;
} ht_workflow_record_t;
