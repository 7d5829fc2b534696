/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the sruns of one job on one host know of each other. The controller
 * knows only the steps that have reached it, so those that start together take
 * turns at this file. It also keeps the controller's last answers.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "src/common/base/error.h"

typedef struct {
	char *name;
	double factor;
	double gpu_factor; /* of its slowest */
	uint32_t gpus;
	uint32_t cpus;
	uint32_t threads;
	uint64_t memory_mb;
	bool has_gres;
} ledger_node_t;

typedef enum {
	STEP_PLACED, /* given nodes here, and on its way to the controller */
	STEP_UNPLACED, /* left to Slurm, which may yet give it any node */
	STEP_PENDING, /* this and the next are as the controller says */
	STEP_RUNNING,
} ledger_state_t;

typedef struct {
	ledger_state_t state;
	pid_t srun; /* 0 if it is on another host */
	double since;
	char *nodes; /* a host list */
	uint32_t cpus; /* 0 if it has its nodes to itself */
	uint64_t memory_mb;
} ledger_step_t;

typedef struct {
	int fd;
	double asked; /* when the controller was last asked */
	char *job; /* the job's start and nodes, as it said then */
	ledger_node_t *nodes;
	size_t node_count;
	ledger_step_t *steps;
	size_t step_count;
} step_ledger_t;

static inline bool ledger_from_controller(const ledger_step_t *step)
{
	return step->state >= STEP_PENDING;
}

/* Waits for the lock. Call ledger_close() whether or not it succeeds. */
int ledger_open(step_ledger_t *ledger, uint64_t job_id, ht_error_t *error);
int ledger_save(const step_ledger_t *ledger, ht_error_t *error);
void ledger_close(step_ledger_t *ledger);

void ledger_remove_step(step_ledger_t *ledger, size_t index);
void ledger_clear_nodes(step_ledger_t *ledger);
