/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How the sched wrapper, which holds all of hetero's logic, hears of the calls
 * that the select wrapper forwards.
 */
#pragma once

#include "src/plugins/compat.h"

typedef struct job_test job_test_t;

/* The arguments of select_p_job_test(). */
struct job_test {
	int (*stock)(const job_test_t *test);
	job_record_t *job;
	bitstr_t *nodes;
	uint32_t min_nodes;
	uint32_t max_nodes;
	uint32_t req_nodes;
	uint16_t mode;
	slurm_list_t *preemptable;
	slurm_list_t **preempted;
	JOB_TEST_TAIL_FIELDS;
};

/* All but "site_changed" are called with Slurm's job write lock held. */
typedef struct {
	int (*job_test)(const job_test_t *test);
	void (*job_started)(job_record_t *job);
	void (*job_ended)(job_record_t *job);
	void (*site_changed)(void);
} hooks_t;

/* The number changes with these structs, so unlike wrappers never meet. */
#define ATTACH_SYMBOL "hetero_attach_1"

/* NULL detaches, and returns once no hook is running. */
typedef void attach_t(const hooks_t *hooks);
