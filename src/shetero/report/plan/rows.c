/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Assigns the rows, colours and time ticks of a Gantt chart. */
#include "src/shetero/report/plan/rows.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/heap.h"

typedef struct {
	uint32_t node;
	uint32_t task;
	double start;
} bar_t;

static int _by_node_and_start(const void *left, const void *right)
{
	const bar_t *a = left, *b = right;

	if (a->node != b->node)
		return HT_COMPARE(a->node, b->node);
	return (a->start != b->start) ? HT_COMPARE(a->start, b->start)
				      : HT_COMPARE(a->task, b->task);
}

rows_t rows_create(const report_t *report)
{
	const ht_slot_t *slots = report->plan->slots;
	uint32_t count = report->model->dag.graph.task_count;
	bar_t *bars = ht_alloc(count, sizeof(*bars));
	rows_t rows = { .of_task = ht_alloc(count, sizeof(uint32_t)) };
	ht_heap_t ends = { 0 }, vacant = { 0 };

	for (uint32_t task = 0; task < count; task++)
		bars[task] = (bar_t){
			report->model->machine.hosts[slots[task].host].label,
			task, slots[task].start
		};
	qsort(bars, count, sizeof(*bars), _by_node_and_start);
	for (uint32_t i = 0; i < count; i++) {
		const ht_slot_t *slot = &slots[bars[i].task];
		uint32_t row = rows.count;

		if (i && (bars[i].node != bars[i - 1].node))
			ends.count = vacant.count = 0;
		while (ends.count && (ends.items[0].key <= slot->start))
			ht_heap_push(&vacant, 0, ht_heap_pop(&ends).id);
		if (vacant.count)
			row = ht_heap_pop(&vacant).id;
		else
			HT_PUSH(rows.hosts, rows.count, slot->host);
		ht_heap_push(&ends, slot->end, row);
		rows.of_task[bars[i].task] = row;
	}
	ht_heap_free(&ends);
	ht_heap_free(&vacant);
	free(bars);
	return rows;
}

void rows_free(rows_t *rows)
{
	free(rows->of_task);
	free(rows->hosts);
}

const char *rows_label(const rows_t *rows, const model_t *model, uint32_t row)
{
	if (row && (rows->hosts[row] == rows->hosts[row - 1]))
		return "";
	return model_node(model, rows->hosts[row])->name;
}

uint32_t *rows_colours(const model_t *model)
{
	uint32_t *colours =
		ht_alloc(model->dag.graph.task_count, sizeof(*colours));
	ht_map_t names = { 0 };

	for (uint32_t task = 0; task < model->dag.graph.task_count; task++) {
		const char *name = model_task(model, task)->name;
		const uint32_t *known = ht_map_get(&names, HT_TEXT_KEY(name));

		if (model->workflow_count > 1) {
			colours[task] = model_workflow(model, task);
		} else if (known) {
			colours[task] = *known;
		} else {
			colours[task] = ht_map_count(&names);
			ht_map_put(&names, HT_TEXT_KEY(name), &colours[task]);
		}
	}
	ht_map_clear(&names, NULL);
	return colours;
}

double rows_tick(double seconds, int marks)
{
	double least = seconds / marks, power = pow(10, floor(log10(least)));

	if (least <= 2 * power)
		return (least <= power) ? power : (2 * power);
	return (least <= 5 * power) ? (5 * power) : (10 * power);
}
