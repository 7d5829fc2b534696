/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Gantt chart as SVG, and the graph as DOT. */
#include <math.h>
#include <stdlib.h>

#include "src/shetero/report/html.h"
#include "src/shetero/report/plan/rows.h"

/* In pixels. */
#define LEFT 130
#define TOP 40
#define CHART_WIDTH 1000
#define BORDER 40
#define ROW 18
#define LETTER 6.5

/* Paul Tol's light scheme, which suits colour-blind readers and black text. */
static const char *const palette[] = { "#77aadd", "#ee8866", "#eedd88",
				       "#ffaabb", "#99ddff", "#44bb99",
				       "#bbcc33", "#aaaa00", "#dddddd" };

/* Graphviz reads the same entities as XML, and needs backslashes doubled. */
static void _put_text(FILE *out, const char *text, bool for_dot)
{
	char *copy = ht_format("%s", text), *rest = copy;

	while (rest) {
		html_text(out, strsep(&rest, for_dot ? "\\" : ""));
		if (rest)
			fputs("\\\\", out);
	}
	free(copy);
}

static void _put_place(FILE *out, const report_t *report, uint32_t task,
		       bool for_dot)
{
	const ht_slot_t *slot = &report->plan->slots[task];
	const workflow_variant_t *variant =
		model_variant(report->model, report->plan, task);
	double mhz = model_mhz(report->plan, &report->goal, task);

	_put_text(out, model_task(report->model, task)->id, for_dot);
	fputs(for_dot ? "\\n" : ": ", out);
	if (variant) {
		_put_text(out, variant->name, for_dot);
		fputs(" on ", out);
	}
	_put_text(out, model_node(report->model, slot->host)->name, for_dot);
	if (mhz > 0)
		fprintf(out, " at %.0f MHz", mhz);
	fprintf(out, "%s%.2f to %.2f s", for_dot ? "\\n" : ", ", slot->start,
		slot->end);
}

static void _draw_frame(FILE *out, const report_t *report, const rows_t *rows,
			double scale)
{
	double tick = rows_tick(CHART_WIDTH / scale, 10);
	double deadline = LEFT + (report->goal.deadline * scale);
	size_t bottom = TOP + ((size_t) rows->count * ROW);

	fprintf(out,
		"<text x=\"%d\" y=\"20\" font-size=\"14\">%s: makespan %.2f s, "
		"lower bound %.2f s; the critical path is outlined</text>\n",
		LEFT, report->method, report->measures.end,
		report->measures.lower_bound);
	for (int mark = 0; mark * tick * scale <= CHART_WIDTH; mark++) {
		double x = LEFT + (mark * tick * scale);

		fprintf(out,
			"<path d=\"M%.2f %dV%zu\" stroke=\"#ddd\"/><text "
			"x=\"%.2f\" y=\"%zu\" text-anchor=\"middle\">%g "
			"s</text>\n",
			x, TOP, bottom + 4, x, bottom + 16, mark * tick);
	}
	if (report->goal.deadline > 0)
		fprintf(out,
			"<path d=\"M%.2f %dV%zu\" stroke=\"#c00\"/><text "
			"x=\"%.2f\" y=\"%d\" text-anchor=\"middle\" "
			"fill=\"#c00\">deadline</text>\n",
			deadline, TOP, bottom, deadline, TOP - 4);
	for (uint32_t row = 0; row < rows->count; row++) {
		const char *name = rows_label(rows, report->model, row);

		if (!*name)
			continue;
		fprintf(out, "<text x=\"%d\" y=\"%u\" text-anchor=\"end\">",
			LEFT - 6, TOP + (row * ROW) + 12);
		_put_text(out, name, false);
		fputs("</text>\n", out);
	}
}

static void _draw_bars(FILE *out, const report_t *report, const rows_t *rows,
		       double scale)
{
	bool *critical = report_critical(report);
	uint32_t *colours = rows_colours(report->model);

	for (uint32_t task = 0; task < report->model->dag.graph.task_count;
	     task++) {
		const ht_slot_t *slot = &report->plan->slots[task];
		const char *id = model_task(report->model, task)->id;
		double x = LEFT + (slot->start * scale);
		double width = fmax(0.5, (slot->end - slot->start) * scale);
		uint32_t y = TOP + (rows->of_task[task] * ROW);

		fprintf(out,
			"<rect class=\"task%s\" x=\"%.2f\" y=\"%u\" "
			"width=\"%.2f\" height=\"%d\" fill=\"%s\"><title>",
			critical[task] ? " critical" : "", x, y, width, ROW - 2,
			palette[colours[task] % HT_COUNT(palette)]);
		_put_place(out, report, task, false);
		fputs("</title></rect>\n", out);
		if (width < LETTER * (double) (strlen(id) + 1))
			continue;
		fprintf(out, "<text x=\"%.2f\" y=\"%u\">", x + 3, y + 12);
		_put_text(out, id, false);
		fputs("</text>\n", out);
	}
	free(colours);
	free(critical);
}

void report_svg(const report_t *report, FILE *out)
{
	double scale =
		CHART_WIDTH / fmax(report->measures.end, report->goal.deadline);
	rows_t rows = rows_create(report);

	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" "
		"height=\"%u\" font-family=\"sans-serif\" font-size=\"11\">\n"
		"<style>.task{stroke:#fff;stroke-width:.4}.critical{stroke:#"
		"000;stroke-width:1.2}text{pointer-events:none}</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		LEFT + CHART_WIDTH + BORDER, TOP + (rows.count * ROW) + BORDER);
	_draw_frame(out, report, &rows, scale);
	_draw_bars(out, report, &rows, scale);
	fputs("</svg>\n", out);
	rows_free(&rows);
}

void report_dot(const report_t *report, FILE *out)
{
	const ht_dag_t *dag = &report->model->dag;
	bool *critical = report_critical(report);
	uint32_t *colours = rows_colours(report->model);

	fputs("digraph plan {\n\tnode [shape=box, style=filled];\n", out);
	for (uint32_t task = 0; task < dag->graph.task_count; task++) {
		fprintf(out, "\tt%u [label=\"", task);
		_put_place(out, report, task, true);
		fprintf(out, "\", fillcolor=\"%s\"%s];\n",
			palette[colours[task] % HT_COUNT(palette)],
			critical[task] ? ", penwidth=3" : "");
		for (GRAPH_EACH_EDGE(&dag->graph.parents, task, parent))
			fprintf(out, "\tt%u -> t%u;\n", parent->task, task);
	}
	fputs("}\n", out);
	free(colours);
	free(critical);
}
