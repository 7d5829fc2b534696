/* SPDX-License-Identifier: GPL-2.0-or-later */
/* shetero why: why a job waits, or runs where it does. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/shetero/cli.h"
#include "src/shetero/commands/commands.h"
#include "src/shetero/query/estimates.h"
#include "src/shetero/query/reasons.h"
#include "src/shetero/report/table.h"
#include "src/shetero/report/wrap.h"
#include "src/shetero/simulator/forecast.h"

#define LABEL_WIDTH 10
#define LINE_WIDTH 79
/* Of an array's records, in text. */
#define MOST_SHOWN 5

static const char help[] =
	"Usage: shetero why [--json] JOB...\n"
	"Says why a job waits or runs where it does, with its rank, its\n"
	"estimate and its time on each class of nodes. JOB is an id such as\n"
	"12, an array's task (12_3) or a component (12+1).\n\n"
	"      --json  print JSON\n";

typedef struct {
	const char *name;
	double factor;
	double run_time;
	double end; /* from the epoch; NaN if it is not known */
	bool chosen;
} class_row_t;

typedef struct {
	class_row_t items[HT_MAX_CLASSES];
	size_t count;
	bool has_ends;
} class_rows_t;

/* When the ends were foreseen: now, or as the job started. */
static double _foreseen_at(const workflows_t *queue,
			   const workflow_job_t *member)
{
	return member->class_ends ? queue->now : member->job->note.at;
}

/*
 * A pending job's ends are the forecast's; another's are as the plugin noted
 * them.
 */
static class_rows_t _choices(const workflows_t *queue,
			     const workflow_job_t *member)
{
	const queued_job_t *job = member->job;
	const ht_cluster_t *cluster = &queue->site.cluster;
	const ht_note_t *note = &job->note;
	int node = ht_cluster_find_node(cluster, note->node);
	class_rows_t choices = { 0 };

	for (int c = 0; job->has_note && (c < cluster->class_count); c++) {
		class_row_t choice = {
			.name = cluster->classes[c].name,
			.factor = job_factor_on(cluster, job, c),
			.end = NAN,
			.chosen = (node >= 0) &&
				  (cluster->nodes[node].class_index == c),
		};

		if (choice.factor <= 0)
			continue;
		choice.run_time = (choice.chosen && (note->run_time > 0))
					  ? note->run_time
					  : (note->work / choice.factor);
		if (member->class_ends && (member->class_ends[c] > 0))
			choice.end = member->class_ends[c];
		for (size_t i = 0;
		     !member->class_ends && (i < note->class_count); i++)
			if (!strcmp(note->classes[i].name, choice.name))
				choice.end = note->at + note->classes[i].finish;
		choices.has_ends |= !isnan(choice.end);
		choices.items[choices.count++] = choice;
	}
	return choices;
}

/* Its place by rank among its workflow's pending jobs, and their number. */
static size_t _position(const workflow_job_t *member, size_t *among)
{
	size_t position = 1;

	*among = 0;
	for (size_t i = 0; i < member->workflow->member_count; i++) {
		const workflow_job_t *other = member->workflow->members[i];

		if ((other->job->state != HT_PENDING) || other->dead)
			continue;
		*among += other->job->tasks;
		if (other->rank > member->rank)
			position += other->job->tasks;
	}
	return position;
}

static bool _is_ranked(const workflow_job_t *member)
{
	return (member->job->state == HT_PENDING) && !member->dead &&
	       member->job->has_note;
}

/* The note's figure is not rewritten for every job that joins the chain. */
static double _chain(const workflow_job_t *member)
{
	return (member->duration > 0) ? (member->duration + member->tail)
				      : member->job->note.path;
}

/* Frees the text. */
static void _paragraph(const char *label, char *text)
{
	text_print_wrapped(label, LABEL_WIDTH - 1, LINE_WIDTH, text);
	free(text);
}

static void _print_rank(const workflow_job_t *member)
{
	const ht_note_t *note = &member->job->note;
	size_t among, position = _position(member, &among);

	if (member->workflow->linked)
		_paragraph("Rank:",
			   ht_format("%.4g, number %zu of the %zu pending in "
				     "its workflow. The longest chain from its "
				     "start takes %s on the fastest nodes.",
				     member->rank, position, among,
				     ht_duration_text(_chain(member)).text));
	else
		_paragraph("Rank:", ht_format("%.4g. Ranks order the jobs of a "
					      "workflow, and it is in none.",
					      member->rank));
	if (note->written_priority)
		_paragraph("Priority:", ht_format("%u in place of Slurm's %u.",
						  note->written_priority,
						  note->stock_priority));
}

static void _print_choices(const workflows_t *queue,
			   const workflow_job_t *member)
{
	const table_style_t no_ends = { .format = "Class,Factor,RunTime" };
	class_rows_t choices = _choices(queue, member);
	double at = _foreseen_at(queue, member);
	table_t *table;

	if (!choices.count)
		return;
	putchar('\n');
	if (choices.has_ends)
		printf("As foreseen at %s:\n", workflows_moment(at).text);
	table = table_create("Class,>Factor,>RunTime,>EndsAfter,Chosen",
			     choices.has_ends ? NULL : &no_ends);
	for (size_t i = 0; i < choices.count; i++) {
		const class_row_t *choice = &choices.items[i];

		table_cell(table, "%s", choice->name);
		table_cell(table, "%g", choice->factor);
		table_cell(table, "%s",
			   ht_duration_text(choice->run_time).text);
		table_cell(table, "%s",
			   isnan(choice->end)
				   ? "-"
				   : ht_duration_text(choice->end - at).text);
		table_cell(table, "%s", choice->chosen ? "yes" : "-");
	}
	table_print(table);
}

static void _print_text(const workflows_t *queue, const workflow_job_t *member)
{
	const queued_job_t *job = member->job;
	char *title = ht_format("Job %s (%s) of %s is %s", job_label(job).text,
				job->name, job->user, job->state_name);

	printf("%s.\n", ht_make_printable(title));
	free(title);
	_paragraph("Why:", reason_for_decision(queue, member));
	if (*job->hint.unread)
		_paragraph("Hint:",
			   ht_format("hetero cannot read \"%s\" in its "
				     "comment, and ignores that part.",
				     job->hint.unread));
	if (job->note.observed)
		_paragraph("Mode:", ht_strdup("hetero only observes, and has "
					      "changed nothing for this job."));
	if (member->workflow->linked)
		_paragraph("Workflow:",
			   ht_format("%u%s%s", member->workflow->id,
				     reason_for_workflow(job->note.tool),
				     member->critical
					     ? ", and this job is on its "
					       "critical path."
					     : "."));
	if (!job->has_note) {
		_paragraph("Note:", reason_for_no_note(queue, job));
		return;
	}
	if (_is_ranked(member))
		_print_rank(member);
	_paragraph("Estimate:", reason_for_estimate(job));
	if (job->note.tail > 0)
		_paragraph("Tail:",
			   ht_format("%s of work at factor 1 should follow it, "
				     "%s.",
				     ht_duration_text(job->note.tail).text,
				     job->hint.tail ? "as its hint says"
						    : "as it followed earlier "
						      "jobs of its kind"));
	if (!member->dead)
		_print_choices(queue, member);
}

static void _add_note_json(json_object *json, const workflows_t *queue,
			   const workflow_job_t *member)
{
	const ht_note_t *note = &member->job->note;
	class_rows_t choices = _choices(queue, member);
	json_object *part = ht_json_add_object(json, "estimate");

	ht_json_set_number(part, "seconds", note->work);
	ht_json_set_text(part, "source", ht_source_name(note->source));
	ht_json_set_integer(part, "samples", note->samples);
	ht_json_set_number(part, "relative_size",
			   note->relative_input ? note->relative_input : NAN);
	ht_json_set_number(part, "tail_seconds", note->tail);
	ht_json_set_text(json, "run_of",
			 note->tool ? ht_tool_name(note->tool) : NULL);
	ht_json_set_bool(json, "observed", note->observed);
	ht_json_set_text(json, "kept_by",
			 note->kept_by ? ht_kept_by_name(note->kept_by) : NULL);
	ht_json_set_number(json, "rank", member->rank);
	ht_json_set_number(json, "path_seconds", _chain(member));
	ht_json_set_text(json, "node", *note->node ? note->node : NULL);
	ht_json_set_number(json, "gain_seconds", note->gain);
	ht_json_set_number(json, "decided", (note->at > 0) ? note->at : NAN);
	part = ht_json_add_array(json, "classes");
	for (size_t i = 0; i < choices.count; i++) {
		json_object *item = json_object_new_object();

		ht_json_set_text(item, "name", choices.items[i].name);
		ht_json_set_number(item, "factor", choices.items[i].factor);
		ht_json_set_number(item, "run_seconds",
				   choices.items[i].run_time);
		ht_json_set_number(item, "end", choices.items[i].end);
		ht_json_set_bool(item, "chosen", choices.items[i].chosen);
		json_object_array_add(part, item);
	}
}

static json_object *_step_json(const workflows_t *queue,
			       const workflow_job_t *member)
{
	const queued_job_t *job = member->job;
	json_object *json = json_object_new_object();
	char *reason = reason_for_decision(queue, member);

	ht_json_set_text(json, "id", job_label(job).text);
	ht_json_set_text(json, "name", job->name);
	ht_json_set_text(json, "user", job->user);
	ht_json_set_text(json, "state", job->state_name);
	ht_json_set_text(json, "slurm_reason", job->reason);
	ht_json_set_text(json, "decision",
			 ht_decision_name(reason_decision(member)));
	ht_json_set_text(json, "why", reason);
	ht_json_set_number(
		json, "workflow",
		member->workflow->linked ? (double) member->workflow->id : NAN);
	ht_json_set_bool(json, "critical",
			 member->workflow->linked && member->critical);
	ht_json_set_text(json, "unread_hint",
			 *job->hint.unread ? job->hint.unread : NULL);
	ht_json_set_bool(json, "has_note", job->has_note);
	if (job->has_note)
		_add_note_json(json, queue, member);
	free(reason);
	return json;
}

typedef struct {
	workflows_t queue;
	json_object *list; /* NULL for text */
	bool printed;
} answer_t;

static void _show(answer_t *answer, const workflow_job_t *member)
{
	if (answer->list) {
		json_object_array_add(answer->list,
				      _step_json(&answer->queue, member));
		return;
	}
	if (answer->printed)
		putchar('\n');
	answer->printed = true;
	_print_text(&answer->queue, member);
}

/* Jobs that have not ended come first. */
static bool _explain(answer_t *answer, const job_ref_t *ref, const char *text)
{
	const workflows_t *queue = &answer->queue;
	const char *private = site_value(&queue->site, "PrivateData");
	size_t found = 0;

	for (int live = 1; live >= 0; live--) {
		for (size_t i = 0; i < queue->list.count; i++) {
			const workflow_job_t *member = &queue->members[i];

			if ((job_is_live(member) == live) &&
			    job_ref_matches(ref, member->job) &&
			    ((++found <= MOST_SHOWN) || answer->list))
				_show(answer, member);
		}
	}
	if ((found > MOST_SHOWN) && !answer->list)
		printf("\n%zu more parts of job %s are left out: name one, or "
		       "add --json.\n",
		       found - MOST_SHOWN, text);
	if (!found)
		cli_warn("job %s is not in the queue: it never was, or ended a "
			 "while ago (try sacct)%s",
			 text,
			 (private && strcasestr(private, "jobs"))
				 ? ", or PrivateData hides it from you"
				 : "");
	return found;
}

static void _forecast(workflows_t *queue, const job_ref_t *refs, int count)
{
	for (int n = 0; n < count; n++) {
		for (size_t i = 0; i < queue->list.count; i++) {
			workflow_job_t *member = &queue->members[i];

			if ((member->job->state == HT_PENDING) &&
			    !member->class_ends &&
			    job_ref_matches(&refs[n], member->job))
				member->class_ends = ht_alloc(HT_MAX_CLASSES,
							      sizeof(double));
		}
	}
	forecast_workflows(queue);
}

int command_why(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'J' }, { 0 }
	};
	bool as_json = false, all_found = true;
	json_object *json = NULL;
	answer_t answer = { 0 };
	job_ref_t *refs = ht_alloc(argc, sizeof(*refs));

	while (cli_option(argc, argv, "", options, help) >= 0)
		as_json = true;
	if (optind == argc)
		cli_usage_error("name a job");
	for (int i = optind; i < argc; i++)
		if (!job_ref_parse(argv[i], &refs[i - optind]))
			cli_usage_error("\"%s\" is no job id such as 12, 12_3 "
					"or 12+1",
					argv[i]);
	workflows_load(&answer.queue, refs, argc - optind);
	_forecast(&answer.queue, refs, argc - optind);
	if (as_json) {
		json = json_object_new_object();
		ht_json_set_integer(json, "version", 1);
		answer.list = ht_json_add_array(json, "jobs");
	}
	for (int i = optind; i < argc; i++)
		all_found &= _explain(&answer, &refs[i - optind], argv[i]);
	if (json)
		cli_print_json(json);
	workflows_free(&answer.queue);
	free(refs);
	return all_found ? EXIT_SUCCESS : EXIT_FAILURE;
}
