/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A plan as text. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/report/plan/report.h"

#define SHOWN_CRITICAL_TASKS 12
#define LABEL "%-20s"

bool *report_critical(const report_t *report)
{
	bool *critical =
		ht_alloc(report->model->dag.graph.task_count, sizeof(bool));

	for (uint32_t i = 0; i < report->measures.critical_count; i++)
		critical[report->measures.critical_path[i]] = true;
	return critical;
}

static void _print_name(const char *name)
{
	char *copy = ht_format("%.60s", name);

	fputs(ht_make_printable(copy), stdout);
	free(copy);
}

static void _print_critical_path(const report_t *report)
{
	const ht_measures_t *measures = &report->measures;

	printf(LABEL "%.2f s: ", "Critical path", measures->critical_seconds);
	for (uint32_t i = 0; i < measures->critical_count; i++) {
		if (i == SHOWN_CRITICAL_TASKS) {
			printf(" and %u more", measures->critical_count - i);
			break;
		}
		fputs(i ? " > " : "", stdout);
		_print_name(
			model_task(report->model, measures->critical_path[i])
				->id);
	}
	putchar('\n');
}

static void _print_shape(const report_t *report)
{
	const ht_measures_t *measures = &report->measures;
	const model_t *model = report->model;

	if (model->workflow_count == 1) {
		printf(LABEL, "Workflow");
		_print_name(model->workflows[0].name);
	} else {
		printf(LABEL "%zu workflows", "Queue", model->workflow_count);
	}
	printf(": %u tasks, %u edges\n", model->dag.graph.task_count,
	       model->dag.graph.edge_count);
	printf(LABEL "%u, the widest with %u tasks; density %.3g\n", "Levels",
	       measures->levels, measures->width, measures->density);
	if (isfinite(measures->paths))
		printf(LABEL "%.15g\n", "Paths", measures->paths);
	else
		printf(LABEL "about 10^%.0f\n", "Paths", measures->log10_paths);
	_print_critical_path(report);
}

static ht_short_text_t _joules_text(double joules)
{
	static const char *const units[] = { "J", "kJ", "MJ", "GJ", "TJ" };
	ht_short_text_t text;
	size_t unit = 0;

	for (; (joules >= 1000) && (unit + 1 < HT_COUNT(units)); unit++)
		joules /= 1000;
	snprintf(text.text, sizeof(text.text), "%.4g %s", joules, units[unit]);
	return text;
}

static double _percent_saved(double joules, double fastest)
{
	return fastest ? (100 * fmax(0, 1 - (joules / fastest))) : 0;
}

static void _print_energy(const report_t *report)
{
	const ht_goal_t *goal = &report->goal;
	const ht_energy_t *energy = &report->energy,
			  *fastest = &report->fastest_energy;

	printf(LABEL "%.2f s, with a margin of %.1f%%\n", "Deadline",
	       goal->deadline,
	       100 * fmax(0, 1 - (report->measures.end / goal->deadline)));
	printf(LABEL "%s (modelled, not metered)\n", "Energy",
	       _joules_text(energy->joules).text);
	printf(LABEL "%.2f s and %s; this plan saves %.1f%%\n", "Fastest plan",
	       report->fastest_makespan, _joules_text(fastest->joules).text,
	       _percent_saved(energy->joules, fastest->joules));
	printf(LABEL "%.1f%%, if run times are off by a lognormal %g\n",
	       "Risk of missing it", 100 * energy->risk, goal->spread);
	printf(LABEL "%s over such runs, which saves %.1f%%\n", "Mean energy",
	       _joules_text(energy->mean_joules).text,
	       _percent_saved(energy->mean_joules, fastest->mean_joules));
	printf(LABEL "%s\n", "Failure overhead",
	       _joules_text(report->energy.failure_joules).text);
}

void report_summary(const report_t *report)
{
	const ht_measures_t *measures = &report->measures;

	_print_shape(report);
	printf(LABEL "%s%s\n", "Method", report->method,
	       report->plan->prefetch ? "" : ", without prefetch");
	printf(LABEL "%.2f s, %.3f times the lower bound of %.2f s\n",
	       "Makespan", measures->end, measures->end / measures->lower_bound,
	       measures->lower_bound);
	printf(LABEL "%.2f s on average, %.2f s at most\n", "Task waits",
	       measures->mean_wait, measures->max_wait);
	printf(LABEL "%.1f%% of the CPUs in use, on %u of %u nodes\n",
	       "Allocation quality", 100 * measures->quality,
	       measures->hosts_used, report->model->machine.host_count);
	printf(LABEL "%" PRIu64 " hops\n", "Distance", measures->distance);
	if (report->goal.deadline > 0)
		_print_energy(report);
}

void report_workflows(const report_t *report, const table_style_t *style)
{
	const model_t *model = report->model;
	table_t *table = table_create(
		"Workflow,>Tasks,>Wait,>Makespan,>End,>LowerBound,>Nodes",
		style);

	for (size_t i = 0; i < model->workflow_count; i++) {
		ht_measures_t own =
			ht_plan_measure(report->plan, model->dag.workflows[i]);

		table_cell(table, "%s", model->workflows[i].path);
		table_cell(table, "%zu", model->workflows[i].task_count);
		table_cell(table, "%.2f", own.start);
		table_cell(table, "%.2f", own.end - own.start);
		table_cell(table, "%.2f", own.end);
		table_cell(table, "%.2f", own.lower_bound);
		table_cell(table, "%u", own.hosts_used);
		ht_measures_free(&own);
	}
	table_print(table);
}

void report_tasks(const report_t *report, const table_style_t *style)
{
	const model_t *model = report->model;
	const ht_plan_t *plan = report->plan;
	table_t *table = table_create(
		">Workflow,Task,Node,Variant,>Start,>End,>Wait,>MHz", style);

	for (uint32_t task = 0; task < model->dag.graph.task_count; task++) {
		const ht_slot_t *slot = &plan->slots[task];
		const workflow_variant_t *variant =
			model_variant(model, plan, task);

		table_cell(table, "%zu", model_workflow(model, task));
		table_cell(table, "%s", model_task(model, task)->id);
		table_cell(table, "%s", model_node(model, slot->host)->name);
		table_cell(table, "%s", variant ? variant->name : "");
		table_cell(table, "%.2f", slot->start);
		table_cell(table, "%.2f", slot->end);
		table_cell(table, "%.2f", ht_plan_wait(plan, task));
		/* No digits for 0, which stands for no frequency. */
		table_cell(table, "%.0d",
			   (int) model_mhz(plan, &report->goal, task));
	}
	table_print(table);
}
