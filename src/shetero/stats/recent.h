/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The latest workflows of a stream of records, as spans to plot. */
#pragma once

#include "src/common/base/map.h"
#include "src/common/stats/record.h"
#include "src/shetero/report/plot.h"

#define RECENT_WORKFLOWS 30

/* All zero is an empty list. */
typedef struct {
	plot_span_t spans[RECENT_WORKFLOWS]; /* in the order of their ends */
	size_t count;
	ht_map_t
		names; /* an unfinished workflow's id to its first job's name */
} recent_workflows_t;

/* A workflow is labelled with the name of its first job to end. */
void recent_add_job(recent_workflows_t *recent, const ht_job_record_t *job);
void recent_add_workflow(recent_workflows_t *recent,
			 const ht_workflow_record_t *workflow);
void recent_free(recent_workflows_t *recent);
