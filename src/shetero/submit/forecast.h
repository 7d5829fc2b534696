/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When a job would end if it joined the live queue now. */
#pragma once

#include "src/common/model/cluster.h"
#include "src/shetero/formats/workflow/workflow.h"

/* When each CPU, or each GPU of one type, comes free; rising, from now. */
typedef struct {
	double *free_at;
	uint32_t count;
} forecast_slots_t;

typedef struct {
	forecast_slots_t cpus;
	forecast_slots_t gpus[HT_MAX_NODE_GPUS];
} forecast_node_t;

typedef struct {
	const ht_cluster_t *cluster;
	forecast_node_t *nodes;
	bool *fits;
} forecast_t;

typedef struct {
	const job_spec_t *request;
	workflow_words_t devices;
	double ready; /* seconds from now */
	double seconds;
	bool scales; /* "seconds" is at factor 1 */
} forecast_job_t;

typedef struct {
	size_t node;
	int gpu_type; /* an index into the node's GPUs; -1 without GPUs */
	double end; /* infinite if no node that is up fits */
} forecast_place_t;

/* An idle cluster. */
void forecast_init(forecast_t *forecast, const ht_cluster_t *cluster);
void forecast_free(forecast_t *forecast);

/* Books every user's running and eligible jobs, and shuts nodes that are out.
 */
int forecast_load_queue(forecast_t *forecast, ht_error_t *error);

/* On one node, or wherever the job would end first. */
forecast_place_t forecast_try(const forecast_t *forecast,
			      const forecast_job_t *job, size_t node);
forecast_place_t forecast_best(forecast_t *forecast, const forecast_job_t *job);

void forecast_book(forecast_t *forecast, const job_spec_t *request,
		   forecast_place_t place);
/* Nothing will ever start on the node. */
void forecast_shut(forecast_t *forecast, size_t node);
