/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/stats/recount.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/stats/tally.h"
#include "src/shetero/cli.h"
#include "src/shetero/stats/figures.h"
#include "src/shetero/stats/files.h"

#define MAX_USERS 10000

typedef struct {
	const stats_recount_t *request;
	ht_tally_t *tally;
	stats_group_t *classes;
	size_t class_count;
	double *busy; /* CPU seconds inside the filter's times, by class */
	/* What the records cover, chosen or not. */
	double first;
	double last;
} recount_t;

static bool _ends_in_time(const stats_filter_t *filter, double end)
{
	return (end >= filter->start) && (end < filter->end);
}

static double _cpus_in(const ht_job_record_t *job, const char *class)
{
	size_t length = strlen(class);

	if (!job->class_cpus)
		return strcmp(class, job->class_name) ? 0 : job->cpus;
	for (const char *at = job->class_cpus; *at;
	     at += strcspn(at, " "), at += (*at == ' '))
		if (!strncmp(at, class, length) && (at[length] == '='))
			return (double) strtoul(at + length + 1, NULL, 10);
	return 0;
}

static void _add_busy_time(recount_t *count, const ht_job_record_t *job)
{
	const stats_filter_t *filter = count->request->filter;
	double inside =
		fmin(job->end, filter->end) - fmax(job->start, filter->start);

	if (!(job->end > job->start) || (inside <= 0) || !job->class_name)
		return;
	for (size_t i = 0; i < count->class_count; i++)
		count->busy[i] += _cpus_in(job, count->classes[i].name) *
				  job->run_time * inside /
				  (job->end - job->start);
}

static void _count_job(void *context, const ht_job_record_t *job)
{
	recount_t *count = context;
	const stats_recount_t *request = count->request;

	count->first = fmin(count->first, fmin(job->start, job->end));
	count->last = fmax(count->last, job->end);
	if (request->recent)
		recent_add_job(request->recent, job);
	if (!stats_filter_passes(request->filter, job->uid, job->partition,
				 job->mode))
		return;
	_add_busy_time(count, job);
	if (_ends_in_time(request->filter, job->end))
		ht_tally_job(count->tally, job);
}

static void _count_workflow(void *context, const ht_workflow_record_t *workflow)
{
	const recount_t *count = context;
	const stats_recount_t *request = count->request;

	if (!_ends_in_time(request->filter, workflow->end) ||
	    !stats_filter_passes(request->filter, workflow->uid,
				 workflow->partition, workflow->mode))
		return;
	ht_tally_workflow(count->tally, workflow);
	if (request->recent)
		recent_add_workflow(request->recent, workflow);
}

/* Jobs may have shared CPUs, or held some that the class no longer has. */
static void _add_usage(const recount_t *count, double seconds)
{
	for (size_t i = 0; i < count->class_count; i++) {
		const json_object *class = count->classes[i].json;
		double cpus = ht_json_get_number(class, "cpus", 0);

		if (cpus > 0)
			ht_tally_class_usage(
				count->tally, count->classes[i].name,
				ht_json_get_number(class, "factor", 1),
				fmin(count->busy[i], cpus * seconds),
				cpus * seconds);
	}
}

static void _copy(json_object *to, const json_object *from, const char *key)
{
	json_object *member;

	if (to && json_object_object_get_ex(from, key, &member))
		json_object_object_add(to, key, json_object_get(member));
}

/* Adds what the records lack: H, the mode, class sizes and user names. */
static void _describe(json_object *summary, const recount_t *count)
{
	json_object *classes =
		ht_json_member(summary, "classes", json_type_object);
	json_object *users = ht_json_member(summary, "users", json_type_object);
	json_object_iter user;

	_copy(summary, count->request->totals, "heterogeneity");
	_copy(summary, count->request->totals, "mode");
	for (size_t i = 0; i < count->class_count; i++) {
		const stats_group_t *known = &count->classes[i];
		json_object *class =
			ht_json_member(classes, known->name, json_type_object);

		_copy(class, known->json, "factor");
		_copy(class, known->json, "nodes");
		_copy(class, known->json, "cpus");
	}
	if (!users)
		return;
	json_object_object_foreachC(users, user)
	{
		uint64_t uid;
		char *name;

		if (!ht_parse_unsigned(user.key, &uid))
			continue;
		name = stats_user_name(uid);
		ht_json_set_text(user.val, "name", name);
		free(name);
	}
}

static json_object *_summarise(const recount_t *count)
{
	const stats_filter_t *filter = count->request->filter;
	double flushed =
		ht_json_get_number(count->request->totals, "until", NAN);
	double since = fmax(filter->start, count->first);
	double until = fmin(filter->end, fmax(count->last, flushed));
	json_object *summary;

	/* The records do not say for how long each mode was in force. */
	if ((until > since) && isfinite(until - since) && !filter->modes.head)
		_add_usage(count, until - since);
	summary = ht_tally_json(count->tally);
	_describe(summary, count);
	ht_json_set_number(summary, "since",
			   (until >= since) ? since : filter->start);
	ht_json_set_number(summary, "until",
			   (until >= since) ? until : filter->end);
	return summary;
}

json_object *stats_recount(const stats_recount_t *request,
			   const ht_problems_t *problems, ht_error_t *error)
{
	recount_t count = { .request = request,
			    .tally = ht_tally_create(),
			    .first = INFINITY,
			    .last = -INFINITY };
	ht_journal_visitor_t visitor = { _count_job, _count_workflow, &count };
	json_object *summary = NULL;

	ht_tally_count_users(count.tally, request->by_user ? MAX_USERS : 0);
	stats_add_groups(&count.classes, &count.class_count, request->totals,
			 "class");
	count.busy = ht_alloc(count.class_count, sizeof(*count.busy));
	/* Lists the classes in the totals' order. */
	_add_usage(&count, 0);
	if (!stats_read_journal(request->directory, request->rotated, &visitor,
				problems, error))
		summary = _summarise(&count);
	ht_tally_free(count.tally);
	free(count.classes);
	free(count.busy);
	return summary;
}

json_object *stats_load(stats_recount_t request)
{
	ht_error_t no_totals, error;
	json_object *totals = stats_read_summary(request.directory, &no_totals);
	json_object *summary;

	request.totals = totals;
	if (request.by_user || stats_filter_is_set(request.filter)) {
		if (!(summary = stats_recount(&request, &cli_warnings, &error)))
			cli_die("%s", error.text);
		if (!totals)
			cli_warn("utilisation is left out: %s", no_totals.text);
		json_object_put(totals);
		return summary;
	}
	if (!totals)
		cli_die("%s", no_totals.text);
	if (request.recent) {
		request.rotated = 1;
		if (!(summary = stats_recount(&request, &cli_warnings, &error)))
			cli_warn("the timeline is left out: %s", error.text);
		json_object_put(summary);
	}
	return totals;
}
