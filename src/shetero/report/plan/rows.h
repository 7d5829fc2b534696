/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rows of a Gantt chart: a node has one for each task that runs at once. */
#pragma once

#include "src/shetero/report/plan/report.h"

typedef struct {
	uint32_t count;
	uint32_t *of_task;
	uint32_t *hosts; /* by row; the nodes stand in the cluster's order */
} rows_t;

rows_t rows_create(const report_t *report);
void rows_free(rows_t *rows);

/* The node's name on its first row, else "". */
const char *rows_label(const rows_t *rows, const model_t *model, uint32_t row);

/* Tasks share a colour if they share a workflow or, in one workflow, a name. */
uint32_t *rows_colours(const model_t *model);

/* A round distance between about this many marks on the time axis. */
double rows_tick(double seconds, int marks);
