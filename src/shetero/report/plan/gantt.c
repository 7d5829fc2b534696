/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A Gantt chart for the terminal. */
#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "src/common/base/text.h"
#include "src/shetero/cli.h"
#include "src/shetero/report/plan/rows.h"

#define MAX_ROWS 48
#define MAX_LABEL 20
#define LEAST_COLUMNS 40
#define MAX_COLUMNS 240
#define ANSI_COLOURS 6

typedef struct {
	char glyph;
	uint32_t colour;
} cell_t;

typedef struct {
	int width;
	double cell_seconds;
	cell_t cells[MAX_ROWS][MAX_COLUMNS];
} canvas_t;

static int _terminal_columns(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || !size.ws_col)
		return 80;
	return HT_MAX(LEAST_COLUMNS, HT_MIN(MAX_COLUMNS, size.ws_col));
}

/* "|id====", or with '#' on the critical path. */
static void _draw_bar(canvas_t *canvas, uint32_t row, const ht_slot_t *slot,
		      const char *id, cell_t fill)
{
	int first = (int) lround(slot->start / canvas->cell_seconds);
	int end = (int) lround(slot->end / canvas->cell_seconds);
	cell_t *cells = canvas->cells[row];
	int length = (int) strlen(id);

	first = HT_MIN(first, canvas->width - 1);
	end = HT_MIN(end, canvas->width);
	cells[first] = (cell_t){ '|', fill.colour };
	for (int at = first + 1; at < end; at++)
		cells[at] = fill;
	for (int i = 0; (length + 2 <= end - first) && (i < length); i++)
		cells[first + 1 + i].glyph =
			((id[i] >= ' ') && (id[i] <= '~')) ? id[i] : '?';
}

static void _print_row(const canvas_t *canvas, uint32_t row, bool coloured)
{
	const cell_t *cells = canvas->cells[row];

	for (int at = 0; at < canvas->width; at++) {
		if (coloured && cells[at].glyph)
			printf("\033[%um%c\033[0m",
			       31 + ((cells[at].colour + 1) % ANSI_COLOURS),
			       cells[at].glyph);
		else
			putchar(cells[at].glyph ? cells[at].glyph : '.');
	}
	putchar('\n');
}

static void _print_axis(const canvas_t *canvas, int indent)
{
	double seconds = canvas->cell_seconds * canvas->width;
	double tick = rows_tick(seconds, canvas->width / 10);
	int column = -indent;

	for (int mark = 0;; mark++) {
		int at = (int) lround(mark * tick / canvas->cell_seconds);

		if (at + 8 > canvas->width)
			break;
		column += printf("%*s%g", HT_MAX(1, at - column), "",
				 mark * tick);
	}
	puts(" s");
}

static void _draw(canvas_t *canvas, const report_t *report, const rows_t *rows)
{
	const model_t *model = report->model;
	bool *critical = report_critical(report);
	uint32_t *colours = rows_colours(model);

	for (uint32_t task = 0; task < model->dag.graph.task_count; task++)
		if (rows->of_task[task] < MAX_ROWS)
			_draw_bar(canvas, rows->of_task[task],
				  &report->plan->slots[task],
				  model_task(model, task)->id,
				  (cell_t){ critical[task] ? '#' : '=',
					    colours[task] });
	free(colours);
	free(critical);
}

void report_gantt(const report_t *report)
{
	rows_t rows = rows_create(report);
	uint32_t shown = HT_MIN(rows.count, MAX_ROWS);
	canvas_t *canvas = ht_alloc(1, sizeof(*canvas));
	int label = 0;

	for (uint32_t row = 0; row < shown; row++)
		label = HT_MAX(
			label,
			(int) strnlen(rows_label(&rows, report->model, row),
				      MAX_LABEL));
	canvas->width = _terminal_columns() - label - 2;
	canvas->cell_seconds =
		fmax(report->measures.end, report->goal.deadline) /
		canvas->width;
	_draw(canvas, report, &rows);
	for (uint32_t row = 0; row < shown; row++) {
		char *name = ht_format("%.*s", label,
				       rows_label(&rows, report->model, row));

		printf("%-*s ", label, ht_make_printable(name));
		_print_row(canvas, row, cli_colour(STDOUT_FILENO));
		free(name);
	}
	_print_axis(canvas, label + 1);
	printf("%*s | a task starts   = it runs   # on the critical path\n",
	       label, "");
	if (shown < rows.count)
		printf("%*s and %u more rows, which --svg draws\n", label, "",
		       rows.count - shown);
	free(canvas);
	rows_free(&rows);
}
