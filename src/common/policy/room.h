/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The room on the nodes as one pass sees it, and fills it with its plans. */
#pragma once

#include "src/common/policy/state.h"

typedef struct room room_t;

/* A node for a job, and how long the job would wait for it. */
typedef struct {
	int node; /* HT_NO_NODE if there is none */
	int class;
	double wait;
	double cost;
} spot_t;

/* What stock would give the job now; hetero's choice is never above it. */
typedef struct {
	uint32_t weight;
	double rate;
} ceiling_t;

#define NO_SPOT ((spot_t){ .node = HT_NO_NODE, .cost = INFINITY })

/* Nodes that are true in "unbookable", which may be NULL, take no waiters. */
room_t *room_create(ht_engine_t *engine, const bool *unbookable, double now);
void room_destroy(room_t *room);

bool room_any_free(room_t *room);

/* The free node of least cost; for a job that is not steered, stock's choice.
 */
spot_t room_best_free(room_t *room, const job_t *job, ceiling_t *ceiling);
/* The first free node of the class, whatever stock would do. */
spot_t room_free_in_class(room_t *room, const job_t *job, int class);
/* The node of the class on which the job would end first, after waiting. */
spot_t room_best_busy(room_t *room, const job_t *job, int class,
		      const ceiling_t *ceiling);
/* Seconds until the class has a free CPU; INFINITY if it is all down. */
double room_class_wait(room_t *room, int class);
/* Whether the job could use the node once that is empty. */
bool room_fits_ever(const room_t *room, const job_t *job, int node);
bool room_fits_now(const room_t *room, const job_t *job, int node);

void room_start(room_t *room, const job_t *job, const spot_t *spot);
void room_book(room_t *room, const job_t *job, const spot_t *spot);
/* Takes back the node's latest booking. */
void room_unbook(room_t *room, int node);
bool room_is_booked(const room_t *room, int node);
/* Whether the node is free but for a job that Slurm is still cleaning up. */
bool room_is_settling(const room_t *room, int node);
