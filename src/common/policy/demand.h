/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the eligible jobs want of each class, and the prices that follow.
 *
 * Each job wants the class where its run time x (1 + price) + wait is least. A
 * class's price rises with the share of it that other jobs want, so it goes to
 * those that gain most from it. One user's workflows and arrays do not count
 * against each other: among them, rank and earliest finish decide.
 */
#pragma once

#include "src/common/policy/records.h"

/* Classes of one factor have one price, so that Slurm packs among them. */
typedef struct {
	uint8_t first[HT_MAX_CLASSES]; /* by class: the first of its factor */
	double units[HT_MAX_CLASSES]; /* by that one: their CPUs, or GPUs */
} price_groups_t;

/* By a group's first class, in multiples of the group's units. */
typedef struct {
	double wanted[HT_MAX_CLASSES];
	double seconds[HT_MAX_CLASSES]; /* the same, times their run times */
	/* By the jobs that the walk has passed, and that fit nowhere. */
	double queued[HT_MAX_CLASSES];
} class_demand_t;

typedef struct {
	const ht_engine_t *engine;
	bool contended; /* the window has more than one user's workflows */
	/* For CPU jobs, and for GPU jobs. */
	price_groups_t groups[2];
	class_demand_t all[2];
	ht_map_t workflows; /* by uid: their part of "all" */
	ht_map_t reaches; /* by a job's reach: the classes that it touches */
} demand_t;

/* What other jobs' demand adds to a job's cost on each class. */
typedef struct {
	double prices[HT_MAX_CLASSES]; /* shares of its run time */
	double delays[HT_MAX_CLASSES]; /* seconds, unless there is room now */
} surcharge_t;

/* Counts the window, in which new jobs choose a class. */
void demand_count(demand_t *demand, const ht_engine_t *engine);
void demand_free(demand_t *demand);

/* Renews the estimate of a job that may be in the count. */
void demand_reestimate(demand_t *demand, ht_engine_t *engine, job_t *job);
/* Takes the job out of the count. Gives whether other jobs want its classes. */
bool demand_withdraw(demand_t *demand, job_t *job, surcharge_t *surcharge);
/* Puts a job back that stays pending: for the class of its booking... */
void demand_book(demand_t *demand, job_t *job, int class);
/* ...or, if it fits nowhere, for the cheapest class. */
void demand_queue(demand_t *demand, job_t *job, const surcharge_t *surcharge);

/* A job has ended on the class. */
void demand_note_run(ht_engine_t *engine, int class, double seconds);
