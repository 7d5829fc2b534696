/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How users name jobs, tasks and components. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/slurm/queue.h"

job_label_t job_label(const queued_job_t *job)
{
	job_label_t label;

	if (job->array_id && (job->tasks > 1)) {
		uint32_t first = job->indices[0],
			 last = job->indices[job->tasks - 1];

		snprintf(label.text, JOB_ID_SIZE, "%u_[%u%s%u]", job->array_id,
			 first,
			 (last - first + 1 == job->tasks) ? "-"
			 : (job->tasks == 2)		  ? ","
							  : ",...,",
			 last);
	} else if (job->array_id) {
		snprintf(label.text, JOB_ID_SIZE, "%u_%u", job->array_id,
			 job->indices[0]);
	} else if (job->het_id) {
		snprintf(label.text, JOB_ID_SIZE, "%u+%u", job->het_id,
			 job->het_offset);
	} else {
		snprintf(label.text, JOB_ID_SIZE, "%u", job->id);
	}
	return label;
}

static bool _take_number(const char **text, uint32_t *number)
{
	unsigned long long value;
	char *end;

	if (!isdigit((unsigned char) **text))
		return false;
	value = strtoull(*text, &end, 10);
	*text = end;
	*number = (uint32_t) value;
	return value <= UINT32_MAX;
}

bool job_ref_parse(const char *text, job_ref_t *ref)
{
	*ref = (job_ref_t){ 0 };
	if (!_take_number(&text, &ref->id) || !ref->id)
		return false;
	/* Slurm's names for an array's pending tasks stand for the array. */
	if (!*text || !strcmp(text, "_*") ||
	    (ht_after_prefix(text, "_[") && (text[strlen(text) - 1] == ']')))
		return true;
	ref->kind = *text++;
	return strchr("_+", ref->kind) && _take_number(&text, &ref->index) &&
	       !*text;
}

static int _by_value(const void *left, const void *right)
{
	return HT_COMPARE(*(const uint32_t *) left, *(const uint32_t *) right);
}

bool job_ref_matches(const job_ref_t *ref, const queued_job_t *job)
{
	if (ref->kind == '+')
		return (job->het_id == ref->id) &&
		       (job->het_offset == ref->index);
	if (ref->kind == '_')
		return (job->array_id == ref->id) &&
		       bsearch(&ref->index, job->indices, job->tasks,
			       sizeof(ref->index), _by_value);
	return (job->id == ref->id) || (job->array_id == ref->id) ||
	       (job->het_id == ref->id);
}

double job_not_before(const queued_job_t *job)
{
	return ((job->state == HT_PENDING) && !strcmp(job->reason, "BeginTime"))
		       ? job->start
		       : 0;
}

bool job_is_held(const queued_job_t *job)
{
	return (job->state == HT_PENDING) &&
	       (strcasestr(job->reason, "held") ||
		(strcmp(job->state_name, "PENDING") != 0 &&
		 strcmp(job->state_name, "REQUEUED") != 0));
}

bool job_is_completing(const queued_job_t *job)
{
	return (job->state == HT_COMPLETED) &&
	       (strcmp(job->state_name, "COMPLETED") != 0);
}

bool job_has_failed(const queued_job_t *job)
{
	return (job->state == HT_FAILED) || (job->state == HT_TIMEOUT);
}
