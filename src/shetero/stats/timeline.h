/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The latest workflows of a stream of records, as spans to plot. */
#pragma once

#include "src/common/base/map.h"
#include "src/common/stats/record.h"
#include "src/shetero/report/plot.h"

#define TIMELINE_WORKFLOWS 30

/* All zero is an empty timeline. */
typedef struct {
	plot_span_t spans[TIMELINE_WORKFLOWS]; /* in the order of their ends */
	size_t count;
	ht_map_t
		names; /* an unfinished workflow's id to its first job's name */
} timeline_t;

/* A workflow is labelled with the name of its first job to end. */
void timeline_job(timeline_t *timeline, const ht_job_record_t *job);
void timeline_workflow(timeline_t *timeline,
		       const ht_workflow_record_t *workflow);
void timeline_free(timeline_t *timeline);
