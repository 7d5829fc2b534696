/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/stats/page.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/alloc.h"
#include "src/common/base/map.h"
#include "src/common/stats/group.h"
#include "src/shetero/report/html.h"

static void _begin_section(FILE *out, const char *heading)
{
	fputs("<section>", out);
	html_element(out, "h2", heading);
	fputc('\n', out);
}

static void _write_comparison(FILE *out, const stats_group_t *groups,
			      size_t count, bool every_figure)
{
	size_t rows;
	stats_figure_t *figures = stats_known_figures(groups, count, &rows);

	_begin_section(out, every_figure ? "Every figure" : "Summary");
	fputs("<table><thead><tr><td></td>", out);
	for (size_t i = 0; i < count; i++)
		html_element(out, "th", groups[i].name);
	fputs("</tr></thead><tbody>\n", out);
	for (size_t row = 0; row < rows; row++) {
		if (!every_figure && !figures[row].main)
			continue;
		fputs("<tr>", out);
		html_element(out, "th", figures[row].label);
		for (size_t i = 0; i < count; i++)
			html_element(
				out, "td",
				stats_text(&groups[i], &figures[row], false)
					.text);
		fputs("</tr>\n", out);
	}
	fputs("</tbody></table></section>\n", out);
	stats_free_figures(figures, rows);
}

/* "rows" maps each row's label to the groups' shares, and is emptied. */
static void _write_bars(FILE *out, const char *heading, ht_map_t *rows,
			const stats_group_t *groups, size_t count)
{
	const char **labels = ht_alloc(ht_map_count(rows), sizeof(*labels));
	const char **series = ht_alloc(count, sizeof(*series));
	double *shares = ht_alloc(ht_map_count(rows) * count, sizeof(*shares));
	plot_bars_t bars = { heading, labels, 0, series, count, shares };

	for (size_t i = 0; i < count; i++)
		series[i] = groups[i].name;
	HT_MAP_EACH(rows, entry) {
		memcpy(&shares[bars.row_count * count], ht_map_value(entry),
		       count * sizeof(*shares));
		labels[bars.row_count++] = ht_map_key(entry);
	}
	_begin_section(out, heading);
	if (bars.row_count)
		plot_bars(out, &bars);
	else
		html_element(out, "p", "Nothing has been recorded.");
	fputs("</section>\n", out);
	free(labels);
	free(series);
	free(shares);
	ht_map_clear(rows, free);
}

/* The row's "count" shares, which start unknown. */
static double *_row(ht_map_t *rows, const char *label, size_t count)
{
	double *shares = ht_map_get(rows, HT_TEXT_KEY(label));

	if (!shares) {
		shares = ht_alloc(count, sizeof(*shares));
		for (size_t i = 0; i < count; i++)
			shares[i] = NAN;
		ht_map_put(rows, HT_TEXT_KEY(label), shares);
	}
	return shares;
}

static const json_object *_waits(const stats_group_t *group)
{
	return ht_json_member(group->json, "wait_seconds", json_type_object);
}

/* NULL past the last one. */
/*
 * The page has a bar for each of the exact bins, which are fewer than the
 * JSON's.
 */
static double _waits_in_bin(const stats_group_t *group, size_t bin)
{
	const json_object *buckets =
		ht_json_member(_waits(group), "histogram", json_type_array);
	double count = 0;

	for (size_t i = 0; buckets && (i < json_object_array_length(buckets));
	     i++) {
		const json_object *bucket =
			json_object_array_get_idx(buckets, i);
		double bound = ht_json_get_number(bucket, "up_to", INFINITY);

		if ((bound > ht_bin_bounds[bin - 1]) &&
		    (bound <= ht_bin_bounds[bin]))
			count += ht_json_get_number(bucket, "count", 0);
	}
	return count;
}

static ht_short_text_t _round_time(double seconds)
{
	static const struct {
		double seconds;
		const char *name;
	} units[] = {
		{ 1, "s" }, { 60, "min" }, { 3600, "h" }, { 86400, "d" }
	};
	size_t unit = HT_COUNT(units) - 1;
	ht_short_text_t out;

	while (unit && (seconds < units[unit].seconds))
		unit--;
	snprintf(out.text, sizeof(out.text), "%g %s",
		 seconds / units[unit].seconds, units[unit].name);
	return out;
}

static char *_bin_label(size_t bin)
{
	double from = ht_bin_bounds[bin - 1], to = ht_bin_bounds[bin];
	ht_short_text_t low = _round_time(
		(from < ht_distributions[HT_WAIT].lowest_bound) ? 0 : from);

	if (isinf(to))
		return ht_format("over %s", low.text);
	return ht_format("%s to %s", low.text, _round_time(to).text);
}

static void _write_waits(FILE *out, const stats_group_t *groups, size_t count)
{
	size_t first = SIZE_MAX, end = 0;
	ht_map_t rows = { 0 };

	for (size_t i = 0; i < count; i++) {
		for (size_t bin = 1; bin < HT_BIN_COUNT; bin++) {
			if (_waits_in_bin(&groups[i], bin) > 0) {
				first = HT_MIN(first, bin);
				end = HT_MAX(end, bin + 1);
			}
		}
	}
	for (size_t bin = first; bin < end; bin++) {
		char *label = _bin_label(bin);
		double *shares = _row(&rows, label, count);

		for (size_t i = 0; i < count; i++)
			shares[i] = _waits_in_bin(&groups[i], bin) /
				    ht_json_get_number(_waits(&groups[i]),
						       "count", NAN);
		free(label);
	}
	_write_bars(out, "Jobs by their wait from eligibility", &rows, groups,
		    count);
}

static void _write_utilisation(FILE *out, const stats_page_t *page)
{
	ht_map_t rows = { 0 };

	for (size_t i = 0; i < page->summary_count; i++) {
		stats_group_t *classes = NULL;
		size_t count = 0;

		stats_add_groups(&classes, &count, page->summaries[i].json,
				 "class");
		for (size_t c = 0; c < count; c++) {
			double share = ht_json_get_number(classes[c].json,
							  "utilisation", NAN);

			if (!isnan(share))
				_row(&rows, classes[c].name,
				     page->summary_count)[i] = share;
		}
		free(classes);
	}
	_write_bars(out, "Utilisation by node class", &rows, page->summaries,
		    page->summary_count);
}

/* The same group in each summary: one row for each that has it. */
static void _write_rows(FILE *out, const stats_page_t *page, const char *name,
			const ht_map_t *by_name, const bool *shown)
{
	for (size_t i = 0; i < page->summary_count; i++) {
		const stats_group_t *group =
			ht_map_get(&by_name[i], HT_TEXT_KEY(name));

		if (!group)
			continue;
		fputs("<tr><th>", out);
		html_text(out, name);
		if (page->summary_count > 1) {
			fputs(" &middot; ", out);
			html_text(out, page->summaries[i].name);
		}
		fputs("</th>", out);
		for (size_t f = 0; stats_figures[f].column; f++)
			if (shown[f])
				html_element(out, "td",
					     stats_text(group,
							&stats_figures[f],
							false)
						     .text);
		fputs("</tr>\n", out);
	}
}

/* Gives which figures have a column. */
static bool *_write_header(FILE *out, const stats_group_t *groups, size_t count)
{
	bool *shown = NULL;
	size_t figures = 0;

	fputs("<table><thead><tr><td></td>", out);
	for (const stats_figure_t *each = stats_figures; each->column; each++) {
		HT_PUSH(shown, figures,
			each->main && stats_any_value(groups, count, each));
		if (shown[figures - 1])
			html_element(out, "th", each->label);
	}
	fputs("</tr></thead><tbody>\n", out);
	return shown;
}

static void _write_scope(FILE *out, const stats_page_t *page, const char *scope,
			 const char *heading)
{
	size_t summaries = page->summary_count, count = 0;
	size_t *ends = ht_alloc(summaries, sizeof(*ends));
	ht_map_t *by_name = ht_alloc(summaries, sizeof(*by_name)),
		 names = { 0 };
	stats_group_t *groups = NULL;

	for (size_t i = 0; i < summaries; i++) {
		stats_add_groups(&groups, &count, page->summaries[i].json,
				 scope);
		ends[i] = count;
	}
	for (size_t i = 0, g = 0; i < summaries; i++) {
		for (; g < ends[i]; g++) {
			ht_map_put(&by_name[i], HT_TEXT_KEY(groups[g].name),
				   &groups[g]);
			ht_map_put(&names, HT_TEXT_KEY(groups[g].name), NULL);
		}
	}
	if (count) {
		bool *shown;

		_begin_section(out, heading);
		shown = _write_header(out, groups, count);
		HT_MAP_EACH(&names, name)
			_write_rows(out, page, ht_map_key(name), by_name,
				    shown);
		fputs("</tbody></table></section>\n", out);
		free(shown);
	}
	for (size_t i = 0; i < summaries; i++)
		ht_map_clear(&by_name[i], NULL);
	ht_map_clear(&names, NULL);
	free(by_name);
	free(groups);
	free(ends);
}

/* The summaries. A single one that spans several modes is followed by those. */
static stats_group_t *_compared(const stats_page_t *page, size_t *count)
{
	stats_group_t *groups = NULL;

	*count = 0;
	do
		HT_PUSH(groups, *count, page->summaries[*count]);
	while (*count < page->summary_count);
	if (*count == 1) {
		stats_add_groups(&groups, count, groups[0].json, "mode");
		if (*count == 2)
			*count = 1;
	}
	return groups;
}

void stats_write_page(FILE *out, const stats_page_t *page)
{
	size_t count;
	stats_group_t *groups = _compared(page, &count);
	bool modes = count > page->summary_count;

	html_begin(out, page->title);
	if (page->subtitle)
		html_element(out, "p", page->subtitle);
	fputs("<div class=\"columns\"><div>\n", out);
	_write_comparison(out, groups, count, false);
	_write_utilisation(out, page);
	fputs("</div><div>\n", out);
	_write_waits(out, groups + modes, count - modes);
	fputs("</div></div>\n", out);
	if (page->workflow_count) {
		_begin_section(out, "Recent workflows");
		plot_spans(out, "Recent workflows", page->workflows,
			   page->workflow_count);
		fputs("</section>\n", out);
	}
	_write_scope(out, page, "class", "By node class");
	_write_scope(out, page, "partition", "By partition");
	_write_scope(out, page, "size", "By job size");
	_write_scope(out, page, "user", "By user");
	_write_comparison(out, groups, count, true);
	html_end(out);
	free(groups);
}
