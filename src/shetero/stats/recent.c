/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/stats/recent.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "src/common/base/alloc.h"
#include "src/shetero/stats/filter.h"

#define MAX_NAMES 100000
#define MAX_NAME_LENGTH 200

void recent_add_job(recent_workflows_t *recent, const ht_job_record_t *job)
{
	ht_map_t *names = &recent->names;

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

void recent_add_workflow(recent_workflows_t *recent,
			 const ht_workflow_record_t *workflow)
{
	char *name = ht_map_remove(&recent->names, HT_KEY(workflow->id));
	char *label =
		ht_format("%" PRIu32 " %s", workflow->id, name ? name : "");
	double makespan = workflow->end - workflow->start;

	if (recent->count == RECENT_WORKFLOWS) {
		_free_span(&recent->spans[0]);
		memmove(recent->spans, recent->spans + 1,
			--recent->count * sizeof(*recent->spans));
	}
	recent->spans[recent->count++] = (plot_span_t){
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

void recent_free(recent_workflows_t *recent)
{
	while (recent->count)
		_free_span(&recent->spans[--recent->count]);
	ht_map_clear(&recent->names, free);
}
