/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/query/reasons.h"

#include <stdio.h>
#include <stdlib.h>

ht_decision_t reason_decision(const workflow_job_t *member)
{
	const queued_job_t *job = member->job;
	ht_decision_t noted = job->note.decision;
	bool started = (noted >= HT_DECISION_PLACED);

	if (job->state != HT_PENDING)
		return started ? noted : HT_DECISION_STOCK;
	if (member->dead)
		return HT_DECISION_DEAD;
	if (job_is_held(job))
		return HT_DECISION_HELD;
	if (*job->dependency)
		return HT_DECISION_BLOCKED;
	return (started || (noted && (noted < HT_DECISION_QUEUED)))
		       ? HT_DECISION_QUEUED
		       : noted;
}

/* "n7 (perf:4)". */
static char *_place(const workflows_t *queue, const queued_job_t *job)
{
	const ht_cluster_t *cluster = &queue->site.cluster;
	const char *name = *job->nodes ? job->nodes : job->note.node;
	int node = ht_cluster_find_node(cluster, name);
	const char *detail = "";

	if (node < 0) {
		node = ht_cluster_find_node(cluster, job->note.node);
		detail = "the slowest is ";
	}
	if (node < 0)
		return ht_strdup(name);
	return ht_format(
		"%s (%s%s)", name, detail,
		cluster->classes[cluster->nodes[node].class_index].name);
}

static char *_why_dead(const workflow_job_t *member)
{
	const char *advice = "Cancel it, or give it another dependency with "
			     "scontrol update.";

	if (!member->doomed && member->dead_parent)
		return ht_format("It is dead: it depends on job %s, which can "
				 "never start. %s",
				 job_label(member->dead_parent->job).text,
				 advice);
	return ht_format("It is dead: its dependency %s can never be met. %s",
			 member->job->dependency, advice);
}

static char *_why_blocked(const workflow_job_t *member)
{
	const char *dependency = member->job->dependency;

	if (member->retry)
		return ht_format("It runs only if another job fails: %s.",
				 dependency);
	if (member->on_cycle)
		return ht_format(
			"Its dependencies lead into a cycle, which Slurm "
			"cannot resolve: %s.",
			dependency);
	if (!member->waits_for)
		return ht_format("It depends on other jobs: %s.", dependency);
	if (member->parent_count == 1)
		return ht_format("It depends on job %s, which is %s.",
				 job_label(member->waits_for->job).text,
				 member->waits_for->job->state_name);
	return ht_format("It depends on %s of %zu unfinished jobs. Job %s "
			 "should be the %s to let it start.",
			 member->any_of ? "any" : "all", member->parent_count,
			 job_label(member->waits_for->job).text,
			 member->any_of ? "first" : "last");
}

static char *_why_pending(const workflows_t *queue,
			  const workflow_job_t *member, const char *place)
{
	const queued_job_t *job = member->job;
	const char *waits = job->note.observed ? "would wait" : "waits";
	ht_short_text_t longest = ht_duration_text(
		job->note.max_wait ? job->note.max_wait
				   : queue->site.settings.max_wait);

	switch (reason_decision(member)) {
	case HT_DECISION_DEAD:
		return _why_dead(member);
	case HT_DECISION_BLOCKED:
		return _why_blocked(member);
	case HT_DECISION_HELD:
		return ht_format("It is held (%s), and books no node until "
				 "scontrol release lets it go.",
				 job->reason);
	case HT_DECISION_WAIT:
		return ht_format(
			"It %s for %s, because it should end %s sooner there "
			"than on the best node that is free. It waits %s at "
			"most.",
			waits, place, ht_duration_text(job->note.gain).text,
			longest.text);
	case HT_DECISION_LIMIT:
		return ht_format("It %s for %s, because earlier runs say that "
				 "it would hit its time limit of %s on the "
				 "nodes that are free.",
				 waits, place,
				 ht_duration_text(job->limit).text);
	case HT_DECISION_YIELD:
		if (job->note.parallel)
			return ht_format(
				"It %s for nodes of like speed, such as %s. On "
				"mixed nodes it would run at the slowest one's "
				"pace, and waste the others. Once it could "
				"start there, it waits %s at most.",
				waits, place, longest.text);
		return ht_format(
			"It %s for %s, and leaves the free nodes to jobs that "
			"gain more from them. It waits %s at most.",
			waits, place, longest.text);
	case HT_DECISION_QUEUED:
		return ht_format(
			"Its dependencies are met, and it takes the "
			"best free node when Slurm reaches it. Slurm's "
			"reason: %s.",
			job->reason);
	default:
		return ht_format("Slurm alone decides where it runs. Slurm's "
				 "reason: %s.",
				 job->reason);
	}
}

static char *_why_there(const workflow_job_t *member, const char *place)
{
	static const char *const kept_by[] = {
		[HT_KEPT_BY_WEIGHT] = "Weight decided: they are heavier, and "
				      "Weight outranks speed",
		[HT_KEPT_BY_BILLING] =
			"billing decided: they would cost it more. The hint "
			"\"dearer\" or the site's hetero_dearer allows that",
		[HT_KEPT_BY_MODE] = "Slurm chose. With hetero_mode=on, it "
				    "would have had them",
	};
	const char *runs = job_is_live(member) ? "runs" : "ran";
	ht_decision_t decision = member->job->note.observed
					 ? HT_DECISION_STOCK
					 : reason_decision(member);

	if (!*member->job->nodes)
		return ht_strdup("It ended without having started.");
	if (member->job->state == HT_SUSPENDED)
		return ht_format("It is suspended on %s, and makes no progress "
				 "until it is resumed.",
				 place);
	if (member->job->note.kept_by)
		return ht_format("It %s on %s. Better nodes had room, but %s.",
				 runs, place,
				 kept_by[member->job->note.kept_by]);
	switch (decision) {
	case HT_DECISION_PLACED:
		return ht_format("It %s on %s, the best choice that was free "
				 "when Slurm reached it.",
				 runs, place);
	case HT_DECISION_WAITED:
		return ht_format("It %s on %s, after waiting for a node of "
				 "that class.",
				 runs, place);
	case HT_DECISION_GAVE_UP:
		return ht_format(
			"It %s on %s. It waited for another node, "
			"until that no longer paid or had gone on too long.",
			runs, place);
	default:
		return ht_format("It %s on %s, which Slurm chose.", runs,
				 place);
	}
}

/* What keeps hetero from steering the job, or from letting it wait. */
static char *_with_restriction(char *reason, const workflow_job_t *member)
{
	ht_reason_t restriction = member->job->note.reason;
	char *longer;

	if (!restriction)
		return reason;
	longer = ht_format("%s %s, as %s.", reason,
			   (reason_decision(member) == HT_DECISION_STOCK)
				   ? "hetero does not steer it"
				   : "It may not wait for a better node",
			   ht_reason_text(restriction));
	free(reason);
	return longer;
}

char *reason_for_decision(const workflows_t *queue,
			  const workflow_job_t *member)
{
	char *place = _place(queue, member->job);
	char *reason = (member->job->state == HT_PENDING)
			       ? _why_pending(queue, member, place)
			       : _why_there(member, place);

	free(place);
	return _with_restriction(reason, member);
}

char *reason_for_estimate(const queued_job_t *job)
{
	const ht_note_t *note = &job->note;
	ht_short_text_t work = ht_duration_text(note->work);
	char input[64] = "";

	switch (note->source) {
	case HT_SOURCE_HINT:
		return ht_format(
			"%s at factor 1, from the hint in its comment.",
			work.text);
	case HT_SOURCE_LEARNED:
		if (note->relative_input > 0)
			snprintf(input, sizeof(input),
				 ", for an input of %.2g times the usual size",
				 note->relative_input);
		return ht_format("%s at factor 1, learned from %u earlier "
				 "run%s of its kind%s.",
				 work.text, note->samples,
				 (note->samples == 1) ? "" : "s", input);
	case HT_SOURCE_HABIT:
		return ht_format("%s at factor 1: its time limit, scaled by "
				 "how much of their limits this user's jobs "
				 "have used.",
				 work.text);
	case HT_SOURCE_LIMIT:
		return ht_format("%s at factor 1, from its time limit: it has "
				 "no hint, and its kind no history.",
				 work.text);
	default:
		return ht_format("%s at factor 1, a default: it has no hint, "
				 "no history and no time limit.",
				 work.text);
	}
}

const char *reason_for_workflow(ht_tool_t tool)
{
	static const char *const texts[HT_TOOLS] = {
		[HT_TOOL_NONE] = "",
		[HT_TOOL_HINT] = ", joined by the hint wf=",
		[HT_TOOL_SNAKEMAKE] = ", a run of Snakemake",
		[HT_TOOL_NEXTFLOW] = ", a run of Nextflow",
	};

	return texts[tool];
}

static bool _is_covered(const ht_settings_t *settings, const queued_job_t *job)
{
	char *copy = ht_strdup(job->partitions), *rest = copy;
	bool covered = true;

	for (const char *name; (name = strsep(&rest, ","));)
		covered &= ht_settings_cover_partition(settings, name);
	free(copy);
	return covered;
}

char *reason_for_no_note(const workflows_t *queue, const queued_job_t *job)
{
	const ht_settings_t *settings = &queue->site.settings;
	const char *cause = "the plugin is not loaded, which shetero check "
			    "can tell, or has not seen the job yet";

	if (settings->mode == HT_MODE_OFF)
		cause = "hetero_mode is off";
	else if (!_is_covered(settings, job))
		cause = "its partition is not among hetero_partitions";
	else if (job->newer_note)
		cause = "the note there is from a later release";
	return ht_format("hetero has left no note on this job: %s.", cause);
}
