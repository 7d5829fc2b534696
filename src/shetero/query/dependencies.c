/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/query/dependencies.h"

#include <math.h>
#include <stdlib.h>

#include "src/shetero/query/workflows.h"

typedef struct {
	workflow_job_t **members;
	size_t count;
} family_t;

typedef struct {
	workflows_t *queue;
	ht_map_t families; /* a job's, array's or heterogeneous job's id */
	ht_map_t tasks; /* array id and index, for records of one task */
	ht_map_t namesakes; /* the latest live job of a user and a name */
} job_index_t;

static void _free_family(void *family)
{
	free(((family_t *) family)->members);
	free(family);
}

static void _enter(job_index_t *index, uint32_t id, workflow_job_t *member)
{
	family_t *family = ht_map_get(&index->families, HT_KEY(id));

	if (!family) {
		family = ht_alloc(1, sizeof(*family));
		ht_map_put(&index->families, HT_KEY(id), family);
	}
	if (job_is_live(member))
		HT_PUSH(family->members, family->count, member);
}

static void _index_member(job_index_t *index, workflow_job_t *member)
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

static void _link(const job_index_t *index, workflow_job_t *member,
		  const workflow_job_t *parent, graph_edge_t link)
{
	link.task = parent - index->queue->members;
	if ((parent == member) || !job_is_live(parent))
		return;
	graph_add_parent(&index->queue->graph, link);
	member->parent_count++;
}

static void _link_job(const job_index_t *index, workflow_job_t *member,
		      const job_ref_t *ref, graph_edge_t link)
{
	const family_t *family = ht_map_get(&index->families, HT_KEY(ref->id));
	uint32_t key[2] = { ref->id, ref->index };
	workflow_job_t *task = (ref->kind == '_')
				       ? ht_map_get(&index->tasks, HT_KEY(key))
				       : NULL;

	if (task)
		_link(index, member, task, link);
	for (size_t i = 0; !task && family && (i < family->count); i++)
		if (job_ref_matches(ref, family->members[i]->job))
			_link(index, member, family->members[i], link);
	member->unseen |= !family;
}

/* One entry, without its state: TYPE:ID[_TASK][+MINUTES]. */
static void _read_entry(const job_index_t *index, workflow_job_t *member,
			char *entry)
{
	const char *type = strsep(&entry, ":"), *id = strsep(&entry, "+");
	graph_edge_t link = {
		.type = HT_AFTER_OK,
		.label = entry ? (unsigned) fmin(
					 60 * (double) strtoul(entry, NULL, 10),
					 GRAPH_MAX_LABEL)
			       : 0
	};
	job_ref_t ref;

	if (!id || !job_ref_parse(id, &ref))
		return;
	if (!strcmp(type, "after") || !strcmp(type, "expand"))
		link.type = HT_AFTER_START;
	else if (!strcmp(type, "afternotok"))
		link.type = HT_AFTER_NOT_OK;
	else if (!strcmp(type, "afterany") || !strcmp(type, "afterburstbuffer"))
		link.type = HT_AFTER_ANY;
	if (!strcmp(type, "aftercorr") && member->job->array_id &&
	    (member->job->tasks == 1) && strstr(id, "_*")) {
		ref.kind = '_';
		ref.index = member->job->indices[0];
	}
	_link_job(index, member, &ref, link);
}

static void _link_member(job_index_t *index, workflow_job_t *member)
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
			_link(index, member, namesake,
			      (graph_edge_t){ .type = HT_AFTER_ANY });
	}
	member->doomed = failed && (!member->any_of || (failed == entries));
	ht_map_put(&index->namesakes, HT_TEXT_KEY(name), member);
	free(copy);
	free(name);
}

static void _split_named_tasks(job_list_t *list, const char *dependency)
{
	for (const char *at = dependency; (at = strchr(at, ':'));) {
		size_t length = strspn(++at, "0123456789_");
		char *text = ht_strndup(at, length);
		job_ref_t ref;

		if (job_ref_parse(text, &ref))
			jobs_split_task(list, &ref);
		free(text);
	}
}

void dependencies_split_tasks(job_list_t *list, const job_ref_t *named,
			      size_t named_count)
{
	for (size_t i = list->count; i--;)
		_split_named_tasks(list, list->jobs[i].dependency);
	for (size_t i = 0; i < named_count; i++)
		jobs_split_task(list, &named[i]);
	jobs_sort(list);
}

void dependencies_link(workflows_t *queue)
{
	job_index_t index = { .queue = queue };

	for (size_t i = 0; i < queue->list.count; i++)
		_index_member(&index, &queue->members[i]);
	for (size_t i = 0; i < queue->list.count; i++) {
		graph_add_task(&queue->graph);
		if (job_is_live(&queue->members[i]))
			_link_member(&index, &queue->members[i]);
	}
	graph_finish(&queue->graph);
	ht_map_clear(&index.families, _free_family);
	ht_map_clear(&index.tasks, NULL);
	ht_map_clear(&index.namesakes, NULL);
}
