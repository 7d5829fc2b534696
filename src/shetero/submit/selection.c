/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/submit/selection.h"

#include "src/shetero/cli.h"

/* Without the plugin's notes, a workflow falls apart as its jobs end. */
static bool _is_selected(const job_selection_t *selection,
			 const queued_workflow_t *workflow)
{
	for (size_t i = 0; i < workflow->member_count; i++) {
		uint32_t id = job_whole_id(workflow->members[i]->job);

		if (ht_map_get(&selection->members, HT_KEY(id)))
			return true;
	}
	return workflow_matches(workflow, &selection->ref);
}

int selection_refresh(job_selection_t *selection, ht_error_t *error)
{
	workflows_t *queue = &selection->queue;

	if (workflows_reload(queue, selection->uid, error))
		return -1;
	for (size_t i = 0; selection->ref.id && (i < queue->workflow_count);
	     i++) {
		queued_workflow_t *workflow = &queue->workflows[i];

		workflow->asked_for = _is_selected(selection, workflow);
		for (size_t k = 0;
		     workflow->asked_for && (k < workflow->member_count); k++) {
			uint32_t id = job_whole_id(workflow->members[k]->job);

			ht_map_put(&selection->members, HT_KEY(id), selection);
			selection->uid = workflow->members[k]->job->uid;
		}
	}
	return 0;
}

void selection_open(job_selection_t *selection, int argc, char **argv,
		    const char *help)
{
	const job_list_t *list = &selection->queue.list;
	submit_record_t *record = &selection->record;
	ht_error_t error;

	*selection = (job_selection_t){ .uid = JOBS_OF_ALL };
	cli_option(argc, argv, "", (const struct option[]){ { 0 } }, help);
	if ((optind != (argc - 1)) ||
	    !job_ref_parse(argv[optind], &selection->ref))
		cli_usage_error("%s takes the id of one workflow, or of one of "
				"its jobs",
				argv[0]);
	if (selection_refresh(selection, &error))
		cli_die("%s", error.text);
	record_load_by_job(record, selection->ref.id);
	for (size_t i = 0; i < list->count; i++)
		if ((job_whole_id(&list->jobs[i]) == selection->ref.id) &&
		    !record_find(record, &list->jobs[i]))
			record_free(record);
	if (!record->count && !ht_map_count(&selection->members))
		cli_die("no workflow or job %s is in the queue", argv[optind]);
}

bool selection_has(const job_selection_t *selection,
		   const workflow_job_t *member)
{
	const recorded_job_t *job =
		record_find(&selection->record, member->job);

	return job ? !job->replaced : member->workflow->asked_for;
}

void selection_free(job_selection_t *selection)
{
	record_free(&selection->record);
	workflows_free(&selection->queue);
	ht_map_clear(&selection->members, NULL);
}
