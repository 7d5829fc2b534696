/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/workflow/builder.h"

#include <math.h>

#include "src/common/model/job.h"

#include <stdlib.h>

#include "src/common/base/text.h"

#define MAX_ID_LENGTH 1000
/* Larger values are mistakes, and sums of these stay finite. */
#define MAX_CYCLE_SHOWN 20
#define MAX_SECONDS 1e12
#define MAX_BYTES 1e18

/* One task's inputs or outputs, sorted by file. */
typedef struct {
	const builder_use_t *first;
	size_t count;
} files_t;

static bool _is_usable_id(const char *id)
{
	char copy[MAX_ID_LENGTH + 1];
	size_t length = strlen(id);

	return length && (length <= MAX_ID_LENGTH) &&
	       !strcmp(ht_make_printable(memcpy(copy, id, length + 1)), id);
}

workflow_task_t *builder_find_task(const builder_t *builder, const char *id)
{
	const uint32_t *index =
		ht_map_get(&builder->task_by_id, HT_TEXT_KEY(id));

	return index ? &builder->workflow->tasks[*index] : NULL;
}

int builder_check_id(builder_t *builder, const char *id, unsigned line)
{
	const workflow_task_t *twin;

	if (!id || !*id)
		return BUILDER_FAIL(builder, line, "this task has no id");
	if (!_is_usable_id(id))
		return BUILDER_FAIL(
			builder, line,
			"a task's id must be at most %d printable characters",
			MAX_ID_LENGTH);
	if ((twin = builder_find_task(builder, id)))
		return BUILDER_FAIL(
			builder, line,
			"duplicate id \"%s\", first used on line %u", id,
			twin->line);
	if (builder->workflow->task_count == WORKFLOW_MAX_TASKS)
		return BUILDER_FAIL(builder, line,
				    "more than the limit of %d tasks",
				    WORKFLOW_MAX_TASKS);
	return 0;
}

workflow_task_t *builder_add_task(builder_t *builder, const char *id,
				  unsigned line)
{
	workflow_t *workflow = builder->workflow;
	uint32_t index = workflow->task_count;

	if (builder_check_id(builder, id, line))
		return NULL;
	ht_map_put(&builder->task_by_id, HT_TEXT_KEY(id),
		   pool_copy(&builder->scratch, &index, 1, sizeof(index)));
	id = pool_text(&workflow->pool, id);
	HT_PUSH(workflow->tasks, workflow->task_count,
		(workflow_task_t){ .id = id,
				   .name = id,
				   .line = line,
				   .spec.request.cpus_per_task = 1 });
	return &workflow->tasks[index];
}

int builder_add_edge(builder_t *builder, builder_edge_t edge)
{
	/* WfFormat lists each edge at both of its ends. */
	if (builder->edge_count == (2 * (size_t) WORKFLOW_MAX_EDGES))
		return BUILDER_FAIL(builder, edge.line,
				    "more than the limit of %d edges",
				    WORKFLOW_MAX_EDGES);
	HT_PUSH(builder->edges, builder->edge_count, edge);
	return 0;
}

void builder_add_use(builder_t *builder, const char *file, double bytes,
		     bool is_output)
{
	size_t next = ht_map_count(&builder->file_by_name);
	size_t *index = ht_map_get(&builder->file_by_name, HT_TEXT_KEY(file));

	if (!index) {
		index = pool_copy(&builder->scratch, &next, 1, sizeof(next));
		ht_map_put(&builder->file_by_name, HT_TEXT_KEY(file), index);
	}
	HT_PUSH(builder->uses, builder->use_count,
		(builder_use_t){ builder->workflow->task_count - 1, is_output,
				 *index, bytes });
}

static void _count(builder_tally_t *tally, unsigned line)
{
	if (!tally->count++)
		tally->first_line = line;
}

double builder_run_time(builder_t *builder, double seconds, unsigned line)
{
	if (seconds > 0)
		return HT_MIN(seconds, MAX_SECONDS);
	_count(&builder->bad_times, line);
	return WORKFLOW_LEAST_ESTIMATE;
}

uint16_t builder_cpus(double cores)
{
	return (uint16_t) fmin(fmax(ceil(cores), 1), HT_MAX_TASK_CPUS);
}

double builder_size(builder_t *builder, double bytes, unsigned line)
{
	if (bytes > 0)
		return HT_MIN(bytes, MAX_BYTES);
	_count(&builder->bad_sizes, line);
	return 0;
}

static int _compare_files(const void *left, const void *right)
{
	const builder_use_t *a = left, *b = right;

	return HT_COMPARE(a->file, b->file);
}

static int _compare_uses(const void *left, const void *right)
{
	const builder_use_t *a = left, *b = right;

	if (a->task != b->task)
		return HT_COMPARE(a->task, b->task);
	if (a->is_output != b->is_output)
		return HT_COMPARE(a->is_output, b->is_output);
	if (a->file != b->file)
		return HT_COMPARE(a->file, b->file);
	return HT_COMPARE(b->bytes, a->bytes);
}

/* Gives each task's inputs at [2 * task] and its outputs right after. */
static files_t *_index_files(builder_t *builder)
{
	workflow_t *workflow = builder->workflow;
	files_t *index = pool_alloc(&builder->scratch, 2 * workflow->task_count,
				    sizeof(*index));
	builder_use_t *kept = builder->uses;

	qsort(builder->uses, builder->use_count, sizeof(*kept), _compare_uses);
	for (size_t i = 0; i < builder->use_count; i++) {
		builder_use_t use = builder->uses[i];
		files_t *files = &index[(2 * use.task) + use.is_output];

		if (files->count && (kept[-1].file == use.file))
			continue;
		if (!files->count++)
			files->first = kept;
		*kept++ = use;
		if (use.is_output)
			workflow->tasks[use.task].output += use.bytes;
	}
	return index;
}

/* Where the two ends disagree about a file's size, its producer is believed. */
static double _shared_bytes(const files_t *outputs, const files_t *inputs)
{
	bool few_outputs = outputs->count < inputs->count;
	const files_t *few = few_outputs ? outputs : inputs;
	const files_t *many = few_outputs ? inputs : outputs;
	double bytes = 0;

	for (size_t i = 0; i < few->count; i++) {
		const builder_use_t *use = &few->first[i];
		const builder_use_t *match =
			bsearch(use, many->first, many->count, sizeof(*use),
				_compare_files);

		if (match)
			bytes += (few_outputs ? use : match)->bytes;
	}
	return bytes;
}

/* A task's edges in the file's order, as a list through the builder's array. */
typedef struct {
	/* by task; these are indices plus one, and 0 ends a list */
	size_t *first;
	size_t *next; /* by edge */
	uint32_t *parent; /* by edge */
} edge_lists_t;

static int _resolve_edges(builder_t *builder, edge_lists_t *lists)
{
	const workflow_t *workflow = builder->workflow;
	size_t *last = pool_alloc(&builder->scratch, workflow->task_count,
				  sizeof(*last));

	for (size_t i = 0; i < builder->edge_count; i++) {
		const builder_edge_t *edge = &builder->edges[i];
		const workflow_task_t *child = builder_find_task(builder,
								 edge->child),
				      *parent = builder_find_task(builder,
								  edge->parent);
		size_t at;

		if (!child)
			return BUILDER_FAIL(builder, edge->line,
					    "unknown child \"%s\" of \"%s\"",
					    edge->child, edge->parent);
		if (!parent)
			return BUILDER_FAIL(builder, edge->line,
					    "unknown parent \"%s\" of \"%s\"",
					    edge->parent, edge->child);
		at = child - workflow->tasks;
		*(last[at] ? &lists->next[last[at] - 1] : &lists->first[at]) =
			i + 1;
		last[at] = i + 1;
		lists->parent[i] = parent - workflow->tasks;
	}
	return 0;
}

/*
 * Adds the newest task's edges, with a repeated parent once. "places" holds,
 * for each parent, its latest edge's index plus one.
 */
static void _add_parents(builder_t *builder, const edge_lists_t *lists,
			 uint32_t *places)
{
	workflow_t *workflow = builder->workflow;
	graph_t *graph = &workflow->graph;
	uint32_t own_first = graph->edge_count;

	for (size_t at = lists->first[graph->task_count - 1]; at;
	     at = lists->next[at - 1]) {
		const builder_edge_t *listed = &builder->edges[at - 1];
		uint32_t parent = lists->parent[at - 1];
		graph_edge_t *edge;

		if (places[parent] <= own_first) {
			graph_add_parent(
				graph,
				(graph_edge_t){ .task = parent,
						.type = HT_AFTER_OK,
						.bytes = listed->bytes });
			places[parent] = graph->edge_count;
		}
		edge = &graph->parents.edges[places[parent] - 1];
		edge->bytes = HT_MAX(edge->bytes, listed->bytes);
		if (listed->stage_in) {
			edge->label = workflow->stage_in_count;
			HT_PUSH(workflow->stage_ins, workflow->stage_in_count,
				listed->stage_in);
		}
	}
}

static int _build_graph(builder_t *builder)
{
	workflow_t *workflow = builder->workflow;
	pool_t *scratch = &builder->scratch;
	size_t tasks = workflow->task_count, edges = builder->edge_count;
	edge_lists_t lists = { pool_alloc(scratch, tasks, sizeof(size_t)),
			       pool_alloc(scratch, edges, sizeof(size_t)),
			       pool_alloc(scratch, edges, sizeof(uint32_t)) };
	uint32_t *places = pool_alloc(scratch, tasks, sizeof(*places));

	if (_resolve_edges(builder, &lists))
		return -1;
	HT_PUSH(workflow->stage_ins, workflow->stage_in_count, NULL);
	for (size_t i = 0; i < tasks; i++) {
		graph_add_task(&workflow->graph);
		_add_parents(builder, &lists, places);
	}
	return 0;
}

static void _weigh_edges(builder_t *builder)
{
	workflow_t *workflow = builder->workflow;
	const graph_side_t *parents = &workflow->graph.parents;
	const files_t *files = builder->uses ? _index_files(builder) : NULL;

	for (size_t i = 0; i < workflow->task_count; i++) {
		graph_edge_t *edges = parents->edges + parents->first[i];

		workflow->tasks[i].parents = edges;
		workflow->tasks[i].parent_count = graph_degree(parents, i);
		for (graph_edge_t *edge = edges;
		     edge < edges + graph_degree(parents, i); edge++) {
			if ((edge->bytes < 0) && files)
				edge->bytes = _shared_bytes(
					&files[(2 * edge->task) + 1],
					&files[2 * i]);
			else if (edge->bytes < 0)
				edge->bytes =
					workflow->tasks[edge->task].output;
		}
	}
}

static int _refuse_cycle(builder_t *builder)
{
	const graph_t *graph = &builder->workflow->graph;
	const workflow_task_t *tasks = builder->workflow->tasks,
			      *first = &tasks[graph->cycle[0]];
	size_t length = graph->cycle_length;
	ht_error_t path = { "" };

	for (size_t i = 1; i < HT_MIN(length, MAX_CYCLE_SHOWN + 1); i++)
		ht_error_set(&path, "%s -> %s", path.text,
			     (i < MAX_CYCLE_SHOWN) ? tasks[graph->cycle[i]].id
						   : "...");
	return BUILDER_FAIL(builder, first->line,
			    "a cycle of %zu task%s: %s%s -> %s", length,
			    (length == 1) ? "" : "s", first->id, path.text,
			    first->id);
}

static void _warn(const builder_t *builder, const ht_problems_t *problems)
{
	const builder_tally_t *times = &builder->bad_times;
	const builder_tally_t *sizes = &builder->bad_sizes;
	ht_error_t about_times = { "" }, about_sizes = { "" };

	if (times->count)
		ht_error_set(&about_times,
			     "run times of zero or less count as %g s (%zu, "
			     "from line %u)",
			     WORKFLOW_LEAST_ESTIMATE, times->count,
			     times->first_line);
	if (sizes->count)
		ht_error_set(&about_sizes,
			     "%ssizes of zero or less count as no data (%zu, "
			     "from line %u)",
			     times->count ? "; " : "", sizes->count,
			     sizes->first_line);
	if (times->count || sizes->count)
		ht_problem(problems, "%s: %s%s", builder->path,
			   about_times.text, about_sizes.text);
}

int builder_finish(builder_t *builder, const ht_problems_t *problems)
{
	workflow_t *workflow = builder->workflow;

	if (!workflow->task_count)
		return HT_FAIL(builder->error, "%s: it has no tasks",
			       builder->path);
	if (_build_graph(builder))
		return -1;
	_weigh_edges(builder);
	if (workflow->graph.edge_count > WORKFLOW_MAX_EDGES)
		return HT_FAIL(builder->error,
			       "%s: more than the limit of %d edges",
			       builder->path, WORKFLOW_MAX_EDGES);
	if (!graph_finish(&workflow->graph))
		return _refuse_cycle(builder);
	_warn(builder, problems);
	return 0;
}

void builder_free(builder_t *builder)
{
	ht_map_clear(&builder->task_by_id, NULL);
	ht_map_clear(&builder->file_by_name, NULL);
	free(builder->edges);
	free(builder->uses);
	pool_free(&builder->scratch);
}
