/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Jobs from the output of sacct. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/common/learn/history.h"
#include "src/shetero/formats/history/readers.h"
#include "src/shetero/formats/history/sacct_json.h"
#include "src/shetero/formats/history/sheet.h"
#include "src/shetero/formats/hostlist.h"

typedef struct {
	trace_t *trace;
	ht_map_t legs; /* see _follow_legs() */
	ht_map_t node_counts; /* by kind_of_size_t: of its first job */
	ht_map_t flexible; /* the same with no size: see _note_flexibility() */
} sacct_reader_t;

typedef struct {
	const char *kind;
	uint32_t user;
	uint32_t cpus;
} kind_of_size_t;

/* sacct writes large counts as "1.50K". 0 if it is none. */
static uint32_t _count(const char *text)
{
	double count;

	return ht_parse_bytes(text, &count)
		       ? (uint32_t) fmin(round(count), TRACE_MAX_COUNT)
		       : 0;
}

typedef struct {
	trace_totals_t totals;
	ht_request_t gpus; /* typed, if the list has a type */
} sacct_tres_t;

/* "cpu=12,mem=33600M,node=1,gres/gpu=2,gres/gpu:a100=2" */
static sacct_tres_t _tres(const ht_settings_t *settings, const char *list)
{
	sacct_tres_t all = { 0 };
	ht_request_t gpus = { 0 };
	ht_tres_t tres;

	while (ht_tres_next(&list, &tres)) {
		if (!strcasecmp(tres.name, "cpu"))
			all.totals.cpus = _count(tres.count);
		else if (!strcasecmp(tres.name, "node"))
			all.totals.nodes = _count(tres.count);
		else if (!strcasecmp(tres.name, "mem"))
			all.totals.memory_mb =
				fmax(0, ht_tres_count(&tres)) / (1 << 20);
		else if (ht_request_set_gres(&gpus, &tres, HT_PER_JOB,
					     settings) &&
			 gpus.gpus) {
			all.totals.gpus = HT_MAX(all.totals.gpus, gpus.gpus);
			if (strlen(gpus.gpu) > strlen(all.gpus.gpu))
				all.gpus = gpus;
		}
	}
	return all;
}

/* Fills in the record's nodes. Gives the slowest one's factor. */
static double _find_nodes(trace_t *trace, const trace_job_t *job,
			  const hostlist_t *names)
{
	const ht_cluster_t *cluster = &trace->site->cluster;
	uint32_t *nodes =
			 pool_alloc(&trace->pool, names->count, sizeof(*nodes)),
		 count = 0;
	double slowest = INFINITY;

	for (size_t i = 0; i < names->count; i++) {
		int index = ht_cluster_find_node(cluster, names->names[i]);
		const ht_node_t *node = &cluster->nodes[HT_MAX(index, 0)];
		double factor =
			job->record->gpu
				? ht_class_factor(
					  &cluster->classes[node->class_index],
					  job->record->gpu)
				: node->traits.perf;

		if ((index >= 0) && (factor > 0)) {
			slowest = fmin(slowest, factor);
			nodes[count++] = index;
		}
	}
	job->record->nodes = nodes;
	job->record->node_count = (count == names->count) ? count : 0;
	if (names->count && !count)
		trace_adjust(trace, job->line,
			     "its nodes are not in slurm.conf, so its run time "
			     "counts as taken at factor 1");
	return count ? slowest : 1;
}

/*
 * sacct does not say whether a job asked for nodes or only for tasks. It was
 * tasks if a job of its kind got more nodes than it asked for, or if two of one
 * size got different numbers.
 */
static void _note_flexibility(sacct_reader_t *reader, const trace_job_t *job,
			      uint32_t asked_nodes)
{
	trace_totals_t *totals = &job->record->totals;
	kind_of_size_t key = { job->kind, job->user, totals->cpus };
	const trace_totals_t *first =
		ht_map_get(&reader->node_counts, HT_KEY(key));

	if (!first)
		ht_map_put(&reader->node_counts, HT_KEY(key), totals);
	key.cpus = 0;
	if ((first && (first->nodes != totals->nodes)) ||
	    (asked_nodes && (asked_nodes < totals->nodes)))
		ht_map_put(&reader->flexible, HT_KEY(key), reader);
}

static void _free_node_count(const sacct_reader_t *reader, trace_job_t *job)
{
	const trace_record_t *record = job->record;
	kind_of_size_t key = { job->kind, job->user, 0 };
	trace_totals_t totals = record->totals;
	const trace_needs_t *needs;

	if (totals.gpus || !ht_map_get(&reader->flexible, HT_KEY(key)))
		return;
	totals.nodes = 0;
	needs = trace_recorded_needs(
		reader->trace, job->line,
		(job_spec_t){ .partition = record->partition,
			      .constraint = record->constraint },
		totals);
	job->needs = needs->can_run ? needs : job->needs;
}

static void _read_resources(sacct_reader_t *reader, const sacct_row_t *row,
			    trace_job_t *job, job_spec_t spec, double seconds)
{
	trace_t *trace = reader->trace;
	trace_record_t *record = job->record;
	const ht_settings_t *settings = &trace->site->settings;
	sacct_tres_t asked = _tres(settings, sacct_cell(row, REQ_TRES)),
		     got = _tres(settings,
				 sacct_first_cell(row, ALLOC_TRES, REQ_TRES));
	uint32_t nodes = _count(sacct_first_cell(row, NODES, ALLOC_NODES)),
		 cpus = _count(sacct_first_cell(row, CPUS, REQ_CPUS));
	hostlist_t names = { 0 };
	size_t adjustments;
	double factor;
	ht_error_t ignored;

	hostlist_expand(&names, sacct_cell(row, NODE_LIST), &ignored);
	if (nodes || !got.totals.nodes)
		got.totals.nodes = nodes ? nodes : names.count;
	if (cpus)
		got.totals.cpus = cpus;
	record->totals = got.totals;
	record->gpu = trace_text(trace, ht_request_gpu(&got.gpus));
	factor = _find_nodes(trace, job, &names);
	record->factor = (float) factor;
	trace_set_run(trace, job, seconds, factor);
	_note_flexibility(reader, job, asked.totals.nodes);
	adjustments = trace->adjustment_count;
	/* The type that it was given is not one that it asked for. */
	memset(got.gpus.gpu + strcspn(got.gpus.gpu, ":"), 0,
	       strlen(got.gpus.gpu) - strcspn(got.gpus.gpu, ":"));
	spec.request =
		(asked.gpus.gpus && got.gpus.gpus) ? asked.gpus : got.gpus;
	job->needs = trace_recorded_needs(trace, job->line, spec, got.totals);
	if (!job->needs->can_run && spec.constraint) {
		trace->adjustment_count = adjustments;
		trace_adjust(trace, job->line,
			     "no nodes of slurm.conf meet its constraint, so "
			     "that is left out");
		spec.constraint = record->constraint = NULL;
		job->needs = trace_recorded_needs(trace, job->line, spec,
						  got.totals);
	}
	hostlist_free(&names);
}

static double _max_time(const ht_cluster_t *cluster, const job_spec_t *spec)
{
	for (size_t i = 0; i < cluster->partition_count; i++)
		if (job_spec_names(spec, cluster, i))
			return cluster->partitions[i].max_time;
	return 0;
}

/* With --duplicates, each leg of a job has a row. "legs" maps ids to lines. */
static void _follow_legs(const sacct_row_t *row, trace_job_t *job,
			 ht_map_t *legs)
{
	static const char *const interrupted[] = { "REQUEUED",	"RQ",
						   "RESIZING",	"RS",
						   "PREEMPTED", "PR",
						   "NODE_FAIL", "NF" };
	const char *id = sacct_first_cell(row, JOB_ID, JOB_ID_RAW);
	uint32_t *first = ht_map_remove(legs, HT_TEXT_KEY(id));

	job->continues = first;
	job->id = first ? *first : job->line;
	free(first);
	for (size_t i = 0; *id && (i < HT_COUNT(interrupted)); i++)
		if (!strcasecmp(sacct_cell(row, STATE), interrupted[i]))
			ht_map_put(legs, HT_TEXT_KEY(id),
				   memcpy(ht_alloc(1, sizeof(job->id)),
					  &job->id, sizeof(job->id)));
}

static ht_state_t _state(const char *text)
{
	if (!*text || ht_after_prefix(text, "COMPLETED") ||
	    !strcasecmp(text, "CD"))
		return HT_COMPLETED;
	if (ht_after_prefix(text, "CA"))
		return HT_CANCELLED;
	return ht_after_prefix(text, "T") ? HT_TIMEOUT : HT_FAILED;
}

static void _read_hints(trace_t *trace, const sacct_row_t *row,
			trace_job_t *job, const job_spec_t *spec)
{
	const char *comment = sacct_cell(row, COMMENT),
		   *user = sacct_first_cell(row, USER, UID);
	double limit =
		sacct_duration(sacct_first_cell(row, LIMIT_RAW, LIMIT), 60);
	ht_hint_t hint = ht_hint_parse(comment);
	ht_identity_t identity =
		ht_identify(&(ht_job_texts_t){ .name = sacct_cell(row, NAME),
					       .comment = comment },
			    &hint);

	job->kind = trace_text(trace, identity.kind);
	job->hint = (float) fmin(hint.estimate, TRACE_MAX_SECONDS);
	job->opted_out = hint.off;
	job->user = trace_user(trace, *user ? user : "unknown");

	if (isnan(limit))
		limit = _max_time(&trace->site->cluster, spec);
	job->limit = (float) fmin(limit, TRACE_MAX_SECONDS);
}

/* pandas writes job 11 as 11.0. A step has no user. */
static bool _is_step(const sacct_row_t *row)
{
	const char *step =
		strchr(sacct_first_cell(row, JOB_ID, JOB_ID_RAW), '.');

	return step && !strchr(step, '+') &&
	       ((strcmp(step, ".0") != 0) || !*sacct_cell(row, USER));
}

static const char *_text_or_null(trace_t *trace, const char *text)
{
	return (text && *text) ? trace_text(trace, text) : NULL;
}

static trace_record_t *_begin_record(trace_t *trace, const sacct_row_t *row,
				     double seconds, double wait)
{
	trace_record_t *record = pool_alloc(&trace->pool, 1, sizeof(*record));
	uint64_t uid;

	*record = (trace_record_t){
		.seconds = (float) seconds,
		.wait = (float) wait,
		.uid = ht_parse_unsigned(sacct_cell(row, UID), &uid)
			       ? (uint32_t) HT_MIN(uid, TRACE_NO_UID)
			       : TRACE_NO_UID,
		.account = _text_or_null(trace, sacct_cell(row, ACCOUNT)),
		.partition = _text_or_null(
			trace, trace_partition(trace, row->line,
					       sacct_cell(row, PARTITION))),
		.constraint =
			_text_or_null(trace, sacct_cell(row, CONSTRAINTS)),
	};
	return record;
}

/* Gives why the row cannot be used, or NULL. */
static const char *_add_job(sacct_reader_t *reader, const sacct_row_t *row)
{
	trace_t *trace = reader->trace;
	job_spec_t spec = { 0 };
	const char *state = sacct_cell(row, STATE);
	double start = sacct_time(sacct_cell(row, START)),
	       end = sacct_time(sacct_cell(row, END)),
	       seconds = sacct_duration(
		       sacct_first_cell(row, ELAPSED_RAW, ELAPSED), 1);
	/* fmax() passes over a time that is unknown. */
	trace_job_t job = { .line = row->line,
			    .submit =
				    fmax(sacct_time(sacct_cell(row, SUBMIT)),
					 sacct_time(sacct_cell(row, ELIGIBLE))),
			    .state = _state(state) };

	if (_is_step(row))
		return "it is a job step";
	if ((row->cells[START] && isnan(start)) ||
	    ht_after_prefix(state, "PENDING") ||
	    ht_after_prefix(sacct_cell(row, NODE_LIST), "None assigned"))
		return "the job never started";
	if ((row->cells[END] && isnan(end)) ||
	    ht_after_prefix(state, "RUNNING"))
		return "the job had not ended";
	if (isnan(seconds))
		seconds =
			end - start -
			fmax(0, sacct_duration(sacct_cell(row, SUSPENDED), 1));
	if (isnan(job.submit) || !(seconds >= 0))
		return "it has no submit time or no run time";
	if (row->is_cut)
		trace_adjust(trace, row->line,
			     "a column is too narrow for its text; save "
			     "sacct's output with -P");
	job.record = _begin_record(trace, row, seconds, start - job.submit);
	spec.partition = job.record->partition;
	spec.constraint = job.record->constraint;
	_read_hints(trace, row, &job, &spec);
	_read_resources(reader, row, &job, spec, seconds);
	_follow_legs(row, &job, &reader->legs);
	trace_add(trace, job, NULL, 0);
	return NULL;
}

static void _take_row(void *context, const sacct_row_t *row)
{
	sacct_reader_t *reader = context;
	const char *reason = row->damage ? row->damage : _add_job(reader, row);

	if (reason)
		trace_skip(reader->trace, row->line, reason);
}

int trace_parse_sacct(trace_t *trace, const char *path, char *text,
		      ht_error_t *error)
{
	sacct_reader_t reader = { .trace = trace };
	size_t first = trace->job_count;
	int status = (sacct_json_is(text) ? sacct_json_read : sheet_read)(
		path, text, _take_row, &reader, error);

	trace->format = "sacct";
	for (size_t i = first; i < trace->job_count; i++)
		_free_node_count(&reader, &trace->jobs[i]);
	trace->adjustment_count = 0;
	ht_map_clear(&reader.legs, free);
	ht_map_clear(&reader.node_counts, NULL);
	ht_map_clear(&reader.flexible, NULL);
	return status;
}
