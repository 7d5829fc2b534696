/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/policy/changes.h"

void changes_mark(ht_engine_t *engine, job_t *job, bool urgent)
{
	id_list_t *list = &engine->changes[urgent];

	if ((job->role != ROLE_JOB) || (job->changed & (1 << urgent)))
		return;
	job->changed |= 1 << urgent;
	HT_PUSH(list->ids, list->count, job->facts.id);
}

uint32_t ht_engine_take_change(ht_engine_t *engine, bool urgent)
{
	id_list_t *list = &engine->changes[urgent];

	while (list->count) {
		job_t *job = find_job(engine, list->ids[--list->count]);

		if (job && (job->changed & (1 << urgent))) {
			job->changed &= ~(1 << urgent);
			job->noted_rank = (float) HT_MIN(job->rank, 1e30);
			return job->facts.id;
		}
	}
	return 0;
}

void changes_count(const ht_engine_t *engine, const char *decision)
{
	if (engine->listener.decided)
		engine->listener.decided(engine->listener.context, decision);
}
