/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/report/plot.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "src/common/base/alloc.h"
#include "src/shetero/report/html.h"

/* Lengths are in the SVG's units, which are about a pixel. */
#define COLOURS 6
#define FAILED_COLOUR 5
/* For what is not one of several series. */
#define PLAIN_COLOUR 6
#define BAR_HEIGHT 12
#define ROW_GAP 6
#define AXIS_HEIGHT 18
#define CHARACTER_WIDTH 7
#define MAX_TICKS 8

typedef struct {
	FILE *out;
	double left; /* of the bars; labels are to the left of it */
	double width; /* of the bars' area */
	double height;
} frame_t;

static void _begin(const frame_t *frame, const char *title)
{
	fprintf(frame->out,
		"<svg role=\"img\" viewBox=\"0 0 %.0f %.0f\" aria-label=\"",
		frame->left + frame->width + 45, frame->height + AXIS_HEIGHT);
	html_text(frame->out, title);
	fputs("\">\n", frame->out);
}

static void _tick(const frame_t *frame, double share, const char *label)
{
	double x = frame->left + (share * frame->width);

	fprintf(frame->out,
		"<line x1=\"%.1f\" x2=\"%.1f\" y2=\"%.0f\"/>"
		"<text class=\"middle\" x=\"%.1f\" y=\"%.0f\">%s</text>\n",
		x, x, frame->height, x, frame->height + 13, label);
}

/* Cut between characters if it is too long. */
static void _row_label(const frame_t *frame, double middle, const char *label)
{
	int characters = (int) (frame->left / CHARACTER_WIDTH) - 1;
	size_t length = 0;
	char *shown;

	while (label[length] &&
	       (((label[length] & 0xc0) == 0x80) || characters--))
		length++;
	shown = ht_format("%.*s%s", (int) length, label,
			  label[length] ? "\u2026" : "");
	fprintf(frame->out, "<text class=\"end\" x=\"%.0f\" y=\"%.1f\">",
		frame->left - 6, middle + 4);
	html_text(frame->out, shown);
	fputs("</text>\n", frame->out);
	free(shown);
}

/* "from" and "to" are shares of the frame's width. */
static void _bar(const frame_t *frame, double top, double from, double to,
		 size_t colour, bool pale, const char *detail)
{
	fprintf(frame->out,
		"<rect class=\"s%zu%s\" x=\"%.1f\" y=\"%.0f\" width=\"%.1f\" "
		"height=\"%d\">",
		colour, pale ? " pale" : "",
		frame->left + (from * frame->width), top,
		fmax(1, (to - from) * frame->width), BAR_HEIGHT - 1);
	html_element(frame->out, "title", detail);
	fputs("</rect>\n", frame->out);
}

static void _key(FILE *out, size_t colour, const char *name)
{
	fprintf(out, "<span class=\"key s%zu\">", colour);
	html_text(out, name);
	fputs("</span> ", out);
}

static void _draw_row(const frame_t *frame, const plot_bars_t *bars, size_t row,
		      double full)
{
	double height = frame->height / (double) bars->row_count;
	double top = ((double) row * height) + (ROW_GAP / 2.0);

	_row_label(frame, ((double) row + 0.5) * height, bars->rows[row]);
	for (size_t i = 0; i < bars->series_count; i++, top += BAR_HEIGHT) {
		double share = bars->shares[(row * bars->series_count) + i];
		double end = fmin(share / full, 1);
		char *detail;

		if (!(share >= 0))
			continue;
		detail = ht_format("%s, %s: %.1f%%", bars->series[i],
				   bars->rows[row], 100 * share);
		_bar(frame, top, 0, end,
		     (bars->series_count > 1) ? (i % COLOURS) : PLAIN_COLOUR,
		     false, detail);
		fprintf(frame->out,
			"<text x=\"%.1f\" y=\"%.0f\">%.0f%%</text>\n",
			frame->left + (end * frame->width) + 5,
			top + BAR_HEIGHT - 2, 100 * share);
		free(detail);
	}
}

void plot_bars(FILE *out, const plot_bars_t *bars)
{
	size_t row_height = (bars->series_count * BAR_HEIGHT) + ROW_GAP;
	frame_t frame = { out, 135, 360, bars->row_count * row_height };
	double largest = 0;
	int fifths;

	for (size_t i = 0; i < bars->row_count * bars->series_count; i++)
		largest = fmax(largest, fmin(bars->shares[i], 1));
	fifths = (int) fmax(1, ceil(largest * 5));
	if (bars->series_count > 1) {
		fputs("<p>", out);
		for (size_t i = 0; i < bars->series_count; i++)
			_key(out, i % COLOURS, bars->series[i]);
		fputs("</p>\n", out);
	}
	_begin(&frame, bars->title);
	for (int i = 0; i <= fifths; i++) {
		char label[16];

		snprintf(label, sizeof(label), "%d%%", 20 * i);
		_tick(&frame, (double) i / fifths, label);
	}
	for (size_t row = 0; row < bars->row_count; row++)
		_draw_row(&frame, bars, row, fifths / 5.0);
	fputs("</svg>\n", out);
}

void plot_ratios(FILE *out, const char *title, const plot_ratio_t *ratios,
		 size_t count)
{
	double row_height = BAR_HEIGHT + ROW_GAP, largest = 1, step = 0.25,
	       full;
	frame_t frame = { out, 170, 360, (double) count * row_height };

	for (size_t i = 0; i < count; i++)
		largest = fmax(largest, fmin(ratios[i].high, 100));
	while (largest > step * MAX_TICKS)
		step *= 2;
	full = ceil(largest / step) * step;
	fputs("<figure>", out);
	_begin(&frame, title);
	for (int i = 0; i * step <= full; i++) {
		char label[16];

		snprintf(label, sizeof(label), "%.0f%%", 100 * i * step);
		_tick(&frame, i * step / full, label);
	}
	for (size_t i = 0; i < count; i++) {
		const plot_ratio_t *ratio = &ratios[i];
		double top = ((double) i * row_height) + (ROW_GAP / 2.0),
		       end = fmin(ratio->high / full, 1);
		size_t colour = (ratio->value > 1.005) ? FAILED_COLOUR : 0;
		char *detail = ht_format("%s: %.0f%%, from %.0f%% to %.0f%%",
					 ratio->label, 100 * ratio->value,
					 100 * ratio->low, 100 * ratio->high);

		_row_label(&frame, top + (BAR_HEIGHT / 2.0), ratio->label);
		_bar(&frame, top, 0, fmin(ratio->value / full, 1), colour,
		     false, detail);
		fprintf(out,
			"<line class=\"mark\" x1=\"%.1f\" x2=\"%.1f\" "
			"y1=\"%.1f\" y2=\"%.1f\"/><text x=\"%.1f\" "
			"y=\"%.0f\">%.0f%%</text>\n",
			frame.left + (fmin(ratio->low / full, 1) * frame.width),
			frame.left + (end * frame.width), top + 5.5, top + 5.5,
			frame.left + (end * frame.width) + 5,
			top + BAR_HEIGHT - 2, 100 * ratio->value);
		free(detail);
	}
	fputs("</svg></figure>\n", out);
}

/* Ticks at round local times. */
static void _time_axis(const frame_t *frame, double first, double length)
{
	static const int intervals[] = { 1,    2,    5,	    10,	   15,	 30,
					 60,   120,  300,   600,   900,	 1800,
					 3600, 7200, 10800, 21600, 43200 };
	double interval = 86400 * ceil(length / MAX_TICKS / 86400), zone = 0;
	time_t time = (time_t) first;
	struct tm local;

	for (size_t i = HT_COUNT(intervals); i--;)
		if (length <= intervals[i] * MAX_TICKS)
			interval = intervals[i];
	if (localtime_r(&time, &local))
		zone = (double) local.tm_gmtoff;
	for (int i = 0; i <= MAX_TICKS; i++) {
		double at = ((ceil((first + zone) / interval) + i) * interval) -
			    zone;
		char label[64] = "";

		time = (time_t) at;
		if ((at > first + length) || !localtime_r(&time, &local))
			break;
		strftime(label, sizeof(label),
			 (interval < 60)      ? "%H:%M:%S"
			 : (interval < 86400) ? "%b %d %H:%M"
					      : "%Y-%m-%d",
			 &local);
		_tick(frame, (at - first) / length, label);
	}
}

void plot_spans(FILE *out, const char *title, const plot_span_t *spans,
		size_t count)
{
	frame_t frame = { out, 220, 855, count * (BAR_HEIGHT + 4) };
	double first = INFINITY, last = -INFINITY, length;

	for (size_t i = 0; i < count; i++) {
		first = fmin(first, fmin(spans[i].queued, spans[i].start));
		last = fmax(last, spans[i].end);
	}
	length = fmax(last - first, 1);
	fputs("<p>", out);
	_key(out, PLAIN_COLOUR, "completed");
	_key(out, FAILED_COLOUR, "had a job that did not complete");
	fputs("Pale: before the first job started.</p>\n", out);
	_begin(&frame, title);
	_time_axis(&frame, first, length);
	for (size_t i = 0; i < count; i++) {
		const plot_span_t *span = &spans[i];
		double top = (double) (i * (BAR_HEIGHT + 4)) + 2;
		double start = (fmin(span->start, span->end) - first) / length;
		size_t colour = span->failed ? FAILED_COLOUR : PLAIN_COLOUR;

		_row_label(&frame, top + (BAR_HEIGHT / 2.0), span->label);
		_bar(&frame, top, (span->queued - first) / length, start,
		     colour, true, span->detail);
		if (!isnan(span->start))
			_bar(&frame, top, start, (span->end - first) / length,
			     colour, false, span->detail);
	}
	fputs("</svg>\n", out);
}
