/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/simulator/compare.h"

#include <math.h>
#include <stdlib.h>

#include "src/shetero/report/progress.h"
#include "src/shetero/stats/page.h"

#define HOUR 3600.0
/* Beyond these, users are summed up as "(other)" in JSON and on the page. */
#define MAX_TALLIED_USERS 2000

static const char *const keys[] = { "stock", "tuned", "hetero", "one_class" };
static const char *const titles[] = { "stock", "tuned stock", "hetero",
				      "one-class stock" };

/* Shown after the tally's own figures. */
static const stats_figure_t own_figures[] = {
	{ "", "Submission turnaround, mean", "submission_turnaround_seconds",
	  "mean", UNIT_SECONDS, true },
	{ "", "First submission to last end", "span_seconds", NULL,
	  UNIT_SECONDS, true },
	{ "", "Billed hours", "billed_hours", NULL, UNIT_RATIO, true },
};

static double _mean_turnaround(const totals_t *totals)
{
	return totals->submissions ? (totals->turnaround / totals->submissions)
				   : NAN;
}

static void _add_totals(json_object *json, const totals_t *totals)
{
	json_object *turnaround =
		ht_json_add_object(json, "submission_turnaround_seconds");

	ht_json_set_number(turnaround, "count", totals->submissions);
	ht_json_set_number(turnaround, "mean", _mean_turnaround(totals));
	ht_json_set_number(json, "billed_hours", totals->billed / HOUR);
}

/* The tally knows users by their index; this gives them their names. */
static void _name_users(json_object *summary, const trace_t *trace,
			const outcome_t *outcome)
{
	json_object *named = json_object_new_object(),
		    *numbered =
			    ht_json_member(summary, "users", json_type_object);
	json_object_iter user;

	json_object_object_foreachC(numbered, user)
	{
		uint64_t index;
		bool known = ht_parse_unsigned(user.key, &index);
		char *name = ht_strdup(known ? trace->users[index] : user.key);

		if (known)
			_add_totals(user.val, &outcome->users[index]);
		json_object_object_add(named, ht_make_printable(name),
				       json_object_get(user.val));
		free(name);
	}
	json_object_object_add(summary, "users", named);
}

comparison_t comparison_run(const replay_t *replay)
{
	comparison_t comparison = { .trace = replay->trace };

	for (int policy = 0; policy < POLICY_COUNT; policy++) {
		outcome_t *outcome = &comparison.outcomes[policy];
		replay_t own = *replay;
		json_object *summary;

		own.policy = policy;
		own.progress = titles[policy];
		own.tally = ht_tally_create();
		ht_tally_count_users(own.tally, MAX_TALLIED_USERS);
		ht_tally_cluster(own.tally, &replay->trace->site->cluster);
		*outcome = replay_run(&own);
		summary = comparison.summaries[policy] =
			ht_tally_json(own.tally);
		ht_tally_free(own.tally);
		_add_totals(summary, &outcome->all);
		ht_json_set_number(summary, "span_seconds", outcome->makespan);
		_name_users(summary, replay->trace, outcome);
	}
	progress_clear();
	return comparison;
}

void comparison_free(comparison_t *comparison)
{
	for (int policy = 0; policy < POLICY_COUNT; policy++) {
		free(comparison->outcomes[policy].users);
		json_object_put(comparison->summaries[policy]);
	}
}

void comparison_describe(const comparison_t *comparison, json_object *json)
{
	json_object *policies = ht_json_add_object(json, "policies");

	for (int policy = 0; policy < POLICY_COUNT; policy++)
		json_object_object_add(
			policies, keys[policy],
			json_object_get(comparison->summaries[policy]));
}

static ht_short_text_t _change(double value, double base, bool raw)
{
	ht_short_text_t out = { "-" };
	double percent = (value == base) ? 0 : (100 * ((value / base) - 1));

	if (isfinite(percent))
		snprintf(out.text, sizeof(out.text), raw ? "%.4f" : "%+.1f%%",
			 percent);
	else if (raw)
		*out.text = '\0';
	return out;
}

/* Adds a cell for each policy, and then hetero's change against the others. */
static void _add_cells(table_t *table, const stats_figure_t *figure,
		       const double *values, bool raw)
{
	json_object *holder = json_object_new_object();
	stats_figure_t plain = { .key = "value", .unit = figure->unit };

	for (int policy = 0; policy <= POLICY_HETERO; policy++) {
		ht_json_set_number(holder, plain.key, values[policy]);
		table_cell(table, "%s",
			   stats_text(&(stats_group_t){ .json = holder },
				      &plain, raw)
				   .text);
	}
	for (int policy = 0; policy < POLICY_HETERO; policy++)
		table_cell(table, "%s",
			   _change(values[POLICY_HETERO], values[policy], raw)
				   .text);
	json_object_put(holder);
}

static void _add_figure(table_t *table, const comparison_t *comparison,
			const stats_figure_t *figure, bool raw)
{
	double values[POLICY_COUNT];
	bool any = false;

	for (int policy = 0; policy < POLICY_COUNT; policy++) {
		values[policy] = stats_value(
			&(stats_group_t){
				.json = comparison->summaries[policy] },
			figure);
		any |= (values[policy] > 0) ||
		       (figure->main && !isnan(values[policy]));
	}
	if (!any)
		return;
	table_cell(table, "%s", figure->label);
	_add_cells(table, figure, values, raw);
}

void comparison_print_overall(const comparison_t *comparison,
			      const table_style_t *style)
{
	table_t *table = table_create(
		"Figure,>Stock,>Tuned,>Hetero,>VsStock,>VsTuned", style);

	for (const stats_figure_t *each = stats_figures; each->column; each++)
		if (each->main ||
		    ht_list_has(
			    "Timeout,Run,Turnaround,WorkflowTurnaround,Energy",
			    ',', each->column))
			_add_figure(table, comparison, each, style->parsable);
	for (size_t i = 0; i < HT_COUNT(own_figures); i++)
		_add_figure(table, comparison, &own_figures[i],
			    style->parsable);
	table_print(table);
}

static double _harm(const comparison_t *comparison, uint32_t user)
{
	double stock =
		comparison->outcomes[POLICY_STOCK].users[user].turnaround;

	return (stock > 0) ? (comparison->outcomes[POLICY_HETERO]
				      .users[user]
				      .turnaround /
			      stock)
			   : 1;
}

static int _worst_hit_first(const void *left, const void *right, void *context)
{
	uint32_t a = *(const uint32_t *) left, b = *(const uint32_t *) right;
	double harm_a = _harm(context, a), harm_b = _harm(context, b);

	return (harm_a != harm_b) ? HT_COMPARE(harm_b, harm_a)
				  : HT_COMPARE(a, b);
}

/* Those who have jobs, worst hit first. */
static uint32_t *_sorted_users(const comparison_t *comparison, size_t *count)
{
	uint32_t *users =
		ht_alloc(comparison->trace->user_count, sizeof(*users));

	*count = 0;
	for (uint32_t i = 0; i < comparison->trace->user_count; i++)
		if (comparison->outcomes->users[i].submissions)
			users[(*count)++] = i;
	qsort_r(users, *count, sizeof(*users), _worst_hit_first,
		(void *) comparison);
	return users;
}

void comparison_print_users(const comparison_t *comparison,
			    const table_style_t *style, size_t most)
{
	table_t *table =
		table_create("User,>Jobs,>Stock,>Tuned,>Hetero,>VsStock,"
			     ">VsTuned,>BilledHours,>BilledVsStock",
			     style);
	const outcome_t *outcomes = comparison->outcomes;
	size_t count;
	uint32_t *users = _sorted_users(comparison, &count);

	for (size_t i = 0; i < HT_MIN(count, most); i++) {
		const totals_t *stock = &outcomes[POLICY_STOCK].users[users[i]],
			       *hetero =
				       &outcomes[POLICY_HETERO].users[users[i]];
		double values[POLICY_COUNT];

		for (int policy = 0; policy < POLICY_COUNT; policy++)
			values[policy] = _mean_turnaround(
				&outcomes[policy].users[users[i]]);
		table_cell(table, "%s", comparison->trace->users[users[i]]);
		table_cell(table, "%.0f", hetero->jobs);
		_add_cells(table, own_figures, values, style->parsable);
		table_cell(table, "%.2f", hetero->billed / HOUR);
		table_cell(
			table, "%s",
			_change(hetero->billed, stock->billed, style->parsable)
				.text);
	}
	table_print(table);
	free(users);
}

void comparison_write_page(const comparison_t *comparison, FILE *out)
{
	const trace_t *trace = comparison->trace;
	const outcome_t *stock = &comparison->outcomes[POLICY_STOCK],
			*hetero = &comparison->outcomes[POLICY_HETERO];
	stats_group_t groups[POLICY_COUNT];
	size_t count;
	uint32_t *users = _sorted_users(comparison, &count);
	char *subtitle = ht_format(
		"%zu jobs replayed, %zu rows skipped. hetero against stock: "
		"billed hours %s; turnaround %s overall, and %s for %s, who "
		"fares worst.",
		trace->job_count, trace_skipped(trace),
		_change(hetero->all.billed, stock->all.billed, false).text,
		_change(hetero->all.turnaround, stock->all.turnaround, false)
			.text,
		_change(_harm(comparison, *users), 1, false).text,
		trace->users[*users]);

	for (int policy = 0; policy < POLICY_COUNT; policy++)
		groups[policy] =
			(stats_group_t){ titles[policy],
					 comparison->summaries[policy], NULL };
	stats_write_page(
		out, &(stats_page_t){ .title = "Simulated scheduling",
				      .subtitle = ht_make_printable(subtitle),
				      .summaries = groups,
				      .summary_count = POLICY_COUNT });
	free(subtitle);
	free(users);
}
