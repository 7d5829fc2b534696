/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ways to show a plan. */
#pragma once

#include <stdio.h>

#include "src/shetero/planner/energy/deadline.h"
#include "src/shetero/planner/measures.h"
#include "src/shetero/report/table.h"

typedef struct {
	const model_t *model;
	const ht_plan_t *plan;
	const char *method;
	ht_measures_t measures; /* of the whole queue */

	/* The rest counts only if the goal has a deadline. */
	ht_goal_t goal;
	ht_energy_t energy;
	ht_energy_t fastest_energy;
	double fastest_makespan;
} report_t;

/* These print on stdout. */
void report_summary(const report_t *report);
void report_workflows(const report_t *report, const table_style_t *style);
void report_tasks(const report_t *report, const table_style_t *style);
void report_json(const report_t *report);
void report_gantt(const report_t *report);

void report_svg(const report_t *report, FILE *out);
void report_dot(const report_t *report, FILE *out);

/* By task: whether it is on the critical path. Free it. */
bool *report_critical(const report_t *report);
