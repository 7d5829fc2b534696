/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A plan as JSON. */
#include <math.h>
#include <stdlib.h>

#include "src/common/base/json.h"
#include "src/shetero/report/plan/report.h"

#define FORMAT_VERSION 1

static void _add_measures(json_object *json, const model_t *model,
			  const ht_measures_t *measures)
{
	json_object *path, *ids, *waits;

	ht_json_set_number(json, "lower_bound", measures->lower_bound);
	path = ht_json_add_object(json, "critical_path");
	ht_json_set_number(path, "seconds", measures->critical_seconds);
	ids = ht_json_add_array(path, "tasks");
	for (uint32_t i = 0; i < measures->critical_count; i++)
		json_object_array_add(
			ids, ht_json_text(model_task(model,
						     measures->critical_path[i])
						  ->id));
	ht_json_set_integer(json, "levels", measures->levels);
	ht_json_set_integer(json, "width", measures->width);
	ht_json_set_number(json, "density", measures->density);
	ht_json_set_number(json, "paths", measures->paths);
	ht_json_set_number(json, "log10_paths", measures->log10_paths);
	waits = ht_json_add_object(json, "task_wait_seconds");
	ht_json_set_number(waits, "mean", measures->mean_wait);
	ht_json_set_number(waits, "max", measures->max_wait);
	ht_json_set_number(json, "allocation_quality", measures->quality);
	ht_json_set_integer(json, "nodes_used", measures->hosts_used);
	ht_json_set_integer(json, "distance", (int64_t) measures->distance);
}

static void _add_workflows(json_object *array, const report_t *report)
{
	const model_t *model = report->model;

	for (size_t i = 0; i < model->workflow_count; i++) {
		const workflow_t *workflow = &model->workflows[i];
		ht_measures_t own =
			ht_plan_measure(report->plan, model->dag.workflows[i]);
		json_object *json = json_object_new_object();

		ht_json_set_text(json, "file", workflow->path);
		ht_json_set_text(json, "name", workflow->name);
		ht_json_set_integer(json, "tasks",
				    (int64_t) workflow->task_count);
		ht_json_set_integer(json, "edges",
				    (int64_t) workflow->graph.edge_count);
		ht_json_set_number(json, "wait", own.start);
		ht_json_set_number(json, "makespan", own.end - own.start);
		ht_json_set_number(json, "end", own.end);
		_add_measures(json, model, &own);
		json_object_array_add(array, json);
		ht_measures_free(&own);
	}
}

static void _add_energy(json_object *json, const ht_energy_t *energy)
{
	ht_json_set_number(json, "modelled_joules", energy->joules);
	ht_json_set_number(json, "mean_modelled_joules", energy->mean_joules);
	ht_json_set_number(json, "risk", energy->risk);
	ht_json_set_number(json, "failure_overhead_joules",
			   energy->failure_joules);
}

static void _add_deadline(json_object *json, const report_t *report)
{
	json_object *fastest;

	ht_json_set_number(json, "seconds", report->goal.deadline);
	ht_json_set_number(json, "margin",
			   1 - (report->measures.end / report->goal.deadline));
	ht_json_set_number(json, "spread", report->goal.spread);
	ht_json_set_text(json, "note", "energy is modelled, not metered");
	_add_energy(json, &report->energy);
	fastest = ht_json_add_object(json, "fastest_plan");
	ht_json_set_number(fastest, "makespan", report->fastest_makespan);
	_add_energy(fastest, &report->fastest_energy);
}

static void _add_catch_up(json_object *array, const ht_catch_up_t *catch_up,
			  const ht_frequency_levels_t *levels)
{
	for (uint32_t i = 0; i < catch_up->count; i++) {
		json_object *json = json_object_new_object();

		ht_json_set_number(json, "after",
				   catch_up->thresholds[i].after);
		ht_json_set_number(
			json, "mhz",
			ht_level_mhz(levels, catch_up->thresholds[i].speed));
		json_object_array_add(array, json);
	}
}

static json_object *_task_json(const report_t *report, uint32_t task,
			       const ht_catch_up_t *catch_ups)
{
	const model_t *model = report->model;
	const ht_slot_t *slot = &report->plan->slots[task];
	const ht_resources_t *needs = &ht_slot_fit(report->plan, slot)->needs;
	const workflow_variant_t *variant =
		model_variant(model, report->plan, task);
	double mhz = model_mhz(report->plan, &report->goal, task);
	json_object *json = json_object_new_object();

	ht_json_set_text(json, "id", model_task(model, task)->id);
	ht_json_set_text(json, "node", model_node(model, slot->host)->name);
	ht_json_set_number(json, "start", slot->start);
	ht_json_set_number(json, "end", slot->end);
	ht_json_set_integer(json, "workflow",
			    (int64_t) model_workflow(model, task));
	ht_json_set_integer(json, "cpus", needs->of[HT_CPUS]);
	ht_json_set_integer(
		json, "gpus",
		(int64_t) ceil(ht_node_gpus_in(
			model_node(report->model, slot->host), needs)));
	if (variant)
		ht_json_set_text(json, "variant", variant->name);
	if (mhz > 0)
		ht_json_set_number(json,
				   ht_resources_gpu_units(needs) ? "gpu_mhz"
								 : "cpu_mhz",
				   mhz);
	if (catch_ups && catch_ups[task].count)
		_add_catch_up(
			ht_json_add_array(json, "catch_up"), &catch_ups[task],
			ht_slot_levels(report->plan, slot, &report->goal));
	return json;
}

/* The tasks are printed one by one: as objects they would take a KB each. */
void report_json(const report_t *report)
{
	uint32_t count = report->model->dag.graph.task_count;
	json_object *json = json_object_new_object();
	ht_catch_up_t *catch_ups = NULL;
	const char *head;

	ht_json_set_integer(json, "version", FORMAT_VERSION);
	ht_json_set_text(json, "method", report->method);
	ht_json_set_bool(json, "prefetch", report->plan->prefetch);
	ht_json_set_number(json, "makespan", report->measures.end);
	_add_measures(json, report->model, &report->measures);
	if (report->goal.deadline > 0) {
		_add_deadline(ht_json_add_object(json, "deadline"), report);
		catch_ups = ht_plan_catch_ups(report->plan, &report->goal);
	}
	_add_workflows(ht_json_add_array(json, "workflows"), report);
	head = ht_json_pretty(json);
	fwrite(head, 1, strrchr(head, ']') + 1 - head, stdout);
	json_object_put(json);

	fputs(",\n  \"tasks\": [\n", stdout);
	for (uint32_t task = 0; task < count; task++) {
		json = _task_json(report, task, catch_ups);
		printf("    %s%s\n", ht_json_line(json),
		       (task + 1 < count) ? "," : "");
		json_object_put(json);
	}
	fputs("  ]\n}\n", stdout);
	free(catch_ups);
}
