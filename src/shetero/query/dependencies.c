/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns squeue's "afterok:12_*(unfulfilled),singleton(...)" into edges. */
#include <stdlib.h>

#include "src/shetero/query/workflows.h"

typedef struct {
	workflow_job_t **members;
	size_t count;
} family_t;

typedef struct {
	ht_map_t families; /* a job's, array's or heterogeneous job's id */
	ht_map_t tasks; /* array id and index, for records of one task */
	ht_map_t namesakes; /* the latest live job of a user and a name */
} index_t;

static void _free_family(void *family)
{
	free(((family_t *) family)->members);
	free(family);
}

static void _enter(index_t *index, uint32_t id, workflow_job_t *member)
{
	family_t *family = ht_map_get(&index->families, HT_KEY(id));

	if (!family) {
		family = ht_alloc(1, sizeof(*family));
		ht_map_put(&index->families, HT_KEY(id), family);
	}
	if (job_is_live(member))
		HT_PUSH(family->members, family->count, member);
}

static void _index_step(index_t *index, workflow_job_t *member)
{
	const queued_job_t *job = member->job;
	uint32_t whole = job->array_id ? job->array_id : job->het_id;

	_enter(index, job->id, member);
	if (whole && (whole != job->id))
		_enter(index, whole, member);
	if (job->array_id && (job->tasks == 1)) {
		uint32_t key[2] = { job->array_id, job->indices[0] };

		ht_map_put(&index->tasks, HT_KEY(key), member);
	}
}

static void _need(workflow_job_t *member, workflow_job_t *parent, need_t need)
{
	need.parent = parent;
	if ((parent != member) && job_is_live(parent))
		HT_PUSH(member->needs, member->need_count, need);
}

static void _need_job(const index_t *index, workflow_job_t *member,
		      const job_ref_t *ref, need_t need)
{
	const family_t *family = ht_map_get(&index->families, HT_KEY(ref->id));
	uint32_t key[2] = { ref->id, ref->index };
	workflow_job_t *task = (ref->kind == '_')
				       ? ht_map_get(&index->tasks, HT_KEY(key))
				       : NULL;

	if (task)
		_need(member, task, need);
	for (size_t i = 0; !task && family && (i < family->count); i++)
		if (job_ref_matches(ref, family->members[i]->job))
			_need(member, family->members[i], need);
	member->unseen |= !family;
}

/* One entry, without its state: TYPE:ID[_TASK][+MINUTES]. */
static void _read_entry(const index_t *index, workflow_job_t *member,
			char *entry)
{
	const char *type = strsep(&entry, ":"), *id = strsep(&entry, "+");
	need_t need = { .type = HT_AFTER_OK,
			.delay = entry ? (60 * strtod(entry, NULL)) : 0 };
	job_ref_t ref;

	if (!id || !job_ref_parse(id, &ref))
		return;
	if (!strcmp(type, "after") || !strcmp(type, "expand"))
		need.type = HT_AFTER_START;
	else if (!strcmp(type, "afternotok"))
		need.type = HT_AFTER_NOT_OK;
	else if (!strcmp(type, "afterany") || !strcmp(type, "afterburstbuffer"))
		need.type = HT_AFTER_ANY;
	if (!strcmp(type, "aftercorr") && member->job->array_id &&
	    (member->job->tasks == 1) && strstr(id, "_*")) {
		ref.kind = '_';
		ref.index = member->job->indices[0];
	}
	_need_job(index, member, &ref, need);
}

static void _link_step(index_t *index, workflow_job_t *member)
{
	const queued_job_t *job = member->job;
	char *name = ht_format("%u %s", job->uid, job->name);
	workflow_job_t *namesake =
		ht_map_get(&index->namesakes, HT_TEXT_KEY(name));
	char *copy = ht_strdup(job->dependency),
	     *rest = (job->state == HT_PENDING) ? copy : NULL;
	size_t entries = 0, failed = 0;

	member->any_of = strchr(copy, '?');
	for (char *state; (state = strsep(&rest, ",?")); entries++) {
		char *entry = strsep(&state, "(");

		if (state && ht_after_prefix(state, "failed"))
			failed++;
		else if (strcmp(entry, "singleton") != 0)
			_read_entry(index, member, entry);
		else if (namesake)
			_need(member, namesake,
			      (need_t){ .type = HT_AFTER_ANY });
	}
	member->doomed = failed && (!member->any_of || (failed == entries));
	ht_map_put(&index->namesakes, HT_TEXT_KEY(name), member);
	free(copy);
	free(name);
}

void workflows_link(workflows_t *queue)
{
	index_t index = { 0 };

	for (size_t i = 0; i < queue->list.count; i++)
		_index_step(&index, &queue->members[i]);
	for (size_t i = 0; i < queue->list.count; i++)
		if (job_is_live(&queue->members[i]))
			_link_step(&index, &queue->members[i]);
	ht_map_clear(&index.families, _free_family);
	ht_map_clear(&index.tasks, NULL);
	ht_map_clear(&index.namesakes, NULL);
}
