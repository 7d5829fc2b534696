/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/stats/timeline.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "src/common/base/alloc.h"
#include "src/shetero/stats/filter.h"

#define MAX_NAMES 100000
#define MAX_NAME_LENGTH 200

void timeline_job(timeline_t *timeline, const ht_job_record_t *job)
{
	ht_map_t *names = &timeline->names;

	if (!job->workflow || !job->name ||
	    ht_map_get(names, HT_KEY(job->workflow)))
		return;
	if (ht_map_count(names) == MAX_NAMES)
		free(ht_map_remove(names, ht_map_key(names->head),
				   sizeof(job->workflow)));
	ht_map_put(names, HT_KEY(job->workflow),
		   ht_format("%.*s", MAX_NAME_LENGTH, job->name));
}

static void _free_span(plot_span_t *span)
{
	free(span->label);
	free(span->detail);
}

void timeline_workflow(timeline_t *timeline,
		       const ht_workflow_record_t *workflow)
{
	char *name = ht_map_remove(&timeline->names, HT_KEY(workflow->id));
	char *label =
		ht_format("%" PRIu32 " %s", workflow->id, name ? name : "");
	double makespan = workflow->end - workflow->start;

	if (timeline->count == TIMELINE_WORKFLOWS) {
		_free_span(&timeline->spans[0]);
		memmove(timeline->spans, timeline->spans + 1,
			--timeline->count * sizeof(*timeline->spans));
	}
	timeline->spans[timeline->count++] = (plot_span_t){
		.label = label,
		.detail = ht_format(
			"%s: %" PRIu32 " jobs of uid %" PRIu32
			", submitted %s, makespan %s, lower bound %s",
			label, workflow->jobs, workflow->uid,
			stats_time_text(workflow->submit).text,
			isnan(makespan) ? "none"
					: ht_duration_text(makespan).text,
			ht_duration_text(workflow->lower_bound).text),
		.queued = workflow->submit,
		.start = workflow->start,
		.end = workflow->end,
		.failed = workflow->failed > 0,
	};
	free(name);
}

void timeline_free(timeline_t *timeline)
{
	while (timeline->count)
		_free_span(&timeline->spans[--timeline->count]);
	ht_map_clear(&timeline->names, free);
}
