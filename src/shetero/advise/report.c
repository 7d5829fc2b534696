/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text and the page say the same. Only the page has plots. */
#include "src/shetero/advise/report.h"

#include <math.h>
#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/check/placement.h"
#include "src/shetero/report/html.h"
#include "src/shetero/report/plot.h"
#include "src/shetero/report/table.h"
#include "src/shetero/report/wrap.h"

#define SHOWN_GROUPS 8
#define SHOWN_NAME 48
#define LINE_WIDTH 79

typedef struct {
	const site_advice_t *advice;
	const gain_t *gain;
	FILE *page; /* NULL for text */
} advice_writer_t;

static void _heading(const advice_writer_t *writer, const char *text)
{
	if (writer->page)
		html_element(writer->page, "h2", text);
	else
		printf("\n== %s\n", text);
}

/* Frees the text. */
static void _paragraph(const advice_writer_t *writer, char *text)
{
	if (writer->page) {
		html_element(writer->page, "p", text);
		fputc('\n', writer->page);
	} else {
		putchar('\n');
		text_print_wrapped("", 0, LINE_WIDTH, text);
	}
	free(text);
}

static void _item(const advice_writer_t *writer, const char *text)
{
	if (!writer->page) {
		text_print_wrapped("-", 1, LINE_WIDTH, text);
		return;
	}
	fputs("<ul>", writer->page);
	html_element(writer->page, "li", text);
	fputs("</ul>\n", writer->page);
}

static void _table(const advice_writer_t *writer, table_t *table)
{
	if (writer->page) {
		table_write_html(table, writer->page);
	} else {
		putchar('\n');
		table_print(table);
	}
}

static void _add_ratio_row(table_t *table, const char *label,
			   const ratio_range_t *ratio)
{
	if (isnan(ratio->mean))
		return;
	table_cell(table, "%s", label);
	table_cell(table, "%.0f%%", 100 * ratio->mean);
	table_cell(table, "%.0f%% to %.0f%%", 100 * ratio->low,
		   100 * ratio->high);
}

static void _write_setups(const advice_writer_t *writer)
{
	const setup_t shown[] = { SETUP_PRESENT, writer->gain->best_stock,
				  SETUP_HETERO };
	table_t *table = table_create(
		"Set-up,>Turnaround,>Mean wait,>Median wait,>Newly timed out",
		NULL);

	for (size_t i = 0; i < HT_COUNT(shown); i++) {
		const setup_figures_t *figures =
			&writer->gain->setups[shown[i]];

		if (i && (shown[i] == SETUP_PRESENT))
			continue;
		table_cell(table, "%s", advice_setup_name(shown[i]));
		table_cell(table, "%s",
			   ht_duration_text(figures->turnaround).text);
		table_cell(table, "%s",
			   ht_duration_text(figures->waits.mean).text);
		table_cell(table, "%s",
			   ht_duration_text(figures->waits.median).text);
		table_cell(table, "%.1f%%", 100 * figures->timeouts);
	}
	_table(writer, table);
}

static void _write_gain(const advice_writer_t *writer)
{
	const gain_t *gain = writer->gain;
	const plot_ratio_t bars[] = {
		{ "Today", 1, 1, 1 },
		{ "The best stock Slurm", gain->best_stock_ratio.mean,
		  gain->best_stock_ratio.low, gain->best_stock_ratio.high },
		{ "hetero", gain->turnaround.mean, gain->turnaround.low,
		  gain->turnaround.high }
	};
	table_t *table = table_create("With hetero,>Expected,>Range", NULL);

	_heading(writer, "The gain");
	_paragraph(writer,
		   ht_strdup("Turnaround is the time from a job's submission "
			     "to its end, so less is better. "
			     "Nine periods in ten like this history should "
			     "fall within a range."));
	if (writer->page)
		plot_ratios(writer->page, "Mean turnaround, against today's",
			    bars, HT_COUNT(bars));
	_add_ratio_row(table, "Turnaround, against today's", &gain->turnaround);
	_add_ratio_row(table, "Turnaround, against the best stock's",
		       &gain->over_best);
	_add_ratio_row(table, "Wait, against today's", &gain->wait);
	_add_ratio_row(table, "Bills, against today's", &gain->bill);
	for (int of_gpus = 0; of_gpus < 2; of_gpus++) {
		const ratio_range_t *worth = &gain->capacity[of_gpus];

		if (isnan(worth->mean))
			continue;
		table_cell(table, "Capacity gained, in %s' worth",
			   of_gpus ? "GPUs" : "nodes");
		table_cell(table, "%+.1f", worth->mean);
		table_cell(table, "%+.1f to %+.1f", worth->low, worth->high);
	}
	_table(writer, table);
	_write_setups(writer);
}

static void _write_groups(const advice_writer_t *writer, grouping_id_t grouping)
{
	static const char *const names[GROUPINGS] = { "User", "Account",
						      "Job size" };
	size_t all = writer->gain->group_counts[grouping],
	       count = HT_MIN(all, SHOWN_GROUPS), losers = 0;
	plot_ratio_t bars[SHOWN_GROUPS];
	table_t *table;
	char *columns;

	if (!all)
		return;
	columns =
		ht_format("%s,>Share of jobs,>Today,>With hetero,>Change,>Bill",
			  names[grouping]);
	table = table_create(columns, NULL);
	for (size_t i = 0; i < all; i++) {
		const group_gain_t *group = &writer->gain->groups[grouping][i];
		double ratio = group->turnaround[SETUP_HETERO] /
			       group->turnaround[SETUP_PRESENT];

		losers += (ratio > 1.05);
		if (i >= count)
			continue;
		bars[i] = (plot_ratio_t){ group->name, ratio, ratio, ratio };
		table_cell(table, "%s", group->name);
		table_cell(table, "%.1f%%",
			   100 * group->jobs / writer->gain->jobs_each /
				   (double) writer->gain->runs);
		table_cell(table, "%s",
			   ht_duration_text(group->turnaround[SETUP_PRESENT] /
					    group->jobs)
				   .text);
		table_cell(table, "%s",
			   ht_duration_text(group->turnaround[SETUP_HETERO] /
					    group->jobs)
				   .text);
		table_cell(table, "%+.0f%%", 100 * (ratio - 1));
		table_cell(table, "%+.0f%%",
			   (group->billed[SETUP_PRESENT] > 0)
				   ? (100 * ((group->billed[SETUP_HETERO] /
					      group->billed[SETUP_PRESENT]) -
					     1))
				   : 0);
	}
	_paragraph(writer,
		   ht_format("%s: %zu of %zu would have a turnaround over 5%% "
			     "longer. The worst hit come first.",
			     names[grouping], losers, all));
	if (writer->page && (grouping == GROUP_USER))
		plot_ratios(writer->page,
			    "Each user's turnaround, against today's", bars,
			    count);
	_table(writer, table);
	free(columns);
}

static void _add_factor_rows(table_t *table, const generations_t *generations)
{
	static const char *const sources[] = { "unknown", "slurm.conf",
					       "history" };

	for (size_t g = 0; g < generations->count; g++) {
		const generation_t *own = &generations->items[g];
		double margin = exp(STANDARD_ERRORS * own->error);

		table_cell(table, "%.*s%s", SHOWN_NAME, own->name,
			   (strlen(own->name) > SHOWN_NAME) ? "..." : "");
		table_cell(table, "%zu", own->units);
		table_cell(table, "%g", own->factor);
		if (own->error > 0)
			table_cell(table, "%.3g to %.3g", own->factor / margin,
				   own->factor * margin);
		else
			table_cell(table, "%s",
				   (own->source == FACTOR_FOUND) ? "reference"
								 : "-");
		table_cell(table, "%zu", own->runs);
		table_cell(table, "%s", sources[own->source]);
	}
}

static void _write_factors(const advice_writer_t *writer, bool of_gpus)
{
	const generations_t *generations = &writer->advice->hardware[of_gpus];
	char *nodes;
	table_t *table;

	if (!generations->jobs || !generations->count)
		return;
	table = table_create(
		of_gpus ? "GPU type,>GPUs,>Factor,>95% interval,>Runs,From"
			: "Nodes,>Count,>Factor,>95% interval,>Runs,From",
		NULL);
	_add_factor_rows(table, generations);
	_table(writer, table);
	if (generations->fit.own_variance > 0.01)
		_paragraph(
			writer,
			ht_format(
				"A kind of job's own speed is typically %.0f%% "
				"off these factors. The JSON has each kind's.",
				100 * expm1(sqrt(
					      generations->fit.own_variance))));
	if (generations->choices_mislead)
		_paragraph(
			writer,
			ht_strdup("Users sent jobs of other sizes to the nodes "
				  "that they chose, so only jobs of one "
				  "partition and constraint were compared."));
	if ((nodes = advice_nodes_to_calibrate(writer->advice, of_gpus)))
		_paragraph(writer,
			   ht_format("Too few kinds of job ran on more than "
				     "one of these. Measure one node of each: "
				     "shetero calibrate%s --nodelist %s",
				     of_gpus ? " --gres gpu" : "", nodes));
	free(nodes);
}

static void _write_changes(const advice_writer_t *writer)
{
	const proposal_t *proposal = &writer->advice->proposal;
	table_t *table = table_create("Partition,Today,Proposed", NULL);

	_heading(writer, "What to change in slurm.conf");
	_paragraph(writer, ht_strdup(proposal->edit.reason_count
					     ? "--output writes the whole "
					       "file, and --diff these changes:"
					     : "Nothing."));
	for (size_t i = 0; i < proposal->edit.reason_count; i++)
		_item(writer, proposal->edit.reasons[i]);
	_paragraph(writer, ht_strdup("What would decide where a job runs, if "
				     "hetero were loaded:"));
	for (size_t i = 0; i < proposal->proposed.cluster.partition_count;
	     i++) {
		const char *name =
			proposal->proposed.cluster.partitions[i].name;
		int old = ht_cluster_find_partition(&proposal->present.cluster,
						    name);

		table_cell(table, "%s", name);
		table_cell(table, "%s",
			   (old < 0) ? "-"
				     : decided_by_name(
					       partition_verdict(
						       &proposal->present, old)
						       .decided_by));
		if ((old >= 0) && proposal->moves[old])
			table_cell(table, "its jobs are taken to move to %s",
				   proposal->moves[old]);
		else
			table_cell(
				table, "%s",
				decided_by_name(partition_verdict(
							&proposal->proposed, i)
							.decided_by));
	}
	_table(writer, table);
}

static void _add_wait_row(table_t *table, const char *label,
			  const wait_figures_t *waits)
{
	table_cell(table, "%s", label);
	table_cell(table, "%s", ht_duration_text(waits->mean).text);
	table_cell(table, "%s", ht_duration_text(waits->median).text);
	table_cell(table, "%s", ht_duration_text(waits->p95).text);
}

static void _write_trust(const advice_writer_t *writer)
{
	const gain_t *gain = writer->gain;
	const trace_t *trace = writer->advice->trace;

	_heading(writer, "How far to trust this");
	_paragraph(writer,
		   ht_format("Jobs in the history: %zu. Rows skipped: %zu. "
			     "Each of %zu runs replayed about %.0f jobs%s, "
			     "with speeds drawn "
			     "from their intervals, and with nothing learned "
			     "at the start.",
			     trace->job_count, trace_skipped(trace), gain->runs,
			     gain->jobs_each,
			     gain->cut_short
				     ? ", as many as --time-limit allowed"
				     : ""));
	if (isnan(gain->real_waits.mean)) {
		_paragraph(
			writer,
			ht_strdup("The history has no start times, so the "
				  "replay cannot be held against its waits."));
	} else {
		table_t *table = table_create(
			"Waits,>Mean,>Median,>95th percentile", NULL);

		_add_wait_row(table, "in the history", &gain->real_waits);
		_add_wait_row(table, "replayed, under today's set-up",
			      &gain->setups[SETUP_PRESENT].waits);
		_table(writer, table);
		_paragraph(
			writer,
			ht_strdup(
				advice_replay_matches(writer->advice)
					? "The replay has about the real waits."
					: "The replay does not match the real "
					  "waits, so something below matters "
					  "here. Take the gain as rough, and "
					  "try a pilot first."));
	}
	_paragraph(writer, ht_strdup("Not modelled:"));
	for (const char *const *item = advice_not_modelled; *item; item++)
		_item(writer, *item);
}

static void _write(const advice_writer_t *writer)
{
	if (advice_misses_gpus(writer->advice))
		_paragraph(writer, ht_strdup(ADVICE_ON_GPUS));
	_write_gain(writer);
	_heading(writer, "Who gains and who loses");
	for (grouping_id_t grouping = 0; grouping < GROUPINGS; grouping++)
		_write_groups(writer, grouping);
	_heading(writer, "Speeds");
	_write_factors(writer, false);
	_write_factors(writer, true);
	_write_changes(writer);
	_write_trust(writer);
}

void advice_print(const site_advice_t *advice)
{
	char *verdict = advice_verdict(advice);

	puts(verdict);
	_write(&(advice_writer_t){ advice, &advice->gain, NULL });
	free(verdict);
}

void advice_write_page(const site_advice_t *advice, FILE *out)
{
	const char *name = site_value(advice->trace->site, "ClusterName");
	char *verdict = advice_verdict(advice),
	     *title = ht_format("What hetero would give %s",
				name ? name : "this cluster");

	html_begin(out, title);
	html_element(out, "p class=\"lead\"", verdict);
	_write(&(advice_writer_t){ advice, &advice->gain, out });
	html_end(out);
	free(verdict);
	free(title);
}
