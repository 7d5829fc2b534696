/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/advise/report.h"
#include "src/shetero/check/placement.h"

static const char *const setup_keys[SETUPS] = { "hetero", "present", "stock",
						"tuned", "one_class" };

static void _add_range(json_object *json, const char *key,
		       const ratio_range_t *range)
{
	json = ht_json_add_object(json, key);
	ht_json_set_number(json, "mean", range->mean);
	ht_json_set_number(json, "low", range->low);
	ht_json_set_number(json, "high", range->high);
}

static void _add_waits(json_object *json, const char *key,
		       const wait_figures_t *waits)
{
	json = ht_json_add_object(json, key);
	ht_json_set_number(json, "mean", waits->mean);
	ht_json_set_number(json, "median", waits->median);
	ht_json_set_number(json, "p95", waits->p95);
}

static void _set_interval(json_object *json, const char *key, double value,
			  double error)
{
	ht_json_set_number(json, key, value);
	ht_json_set_number(json, "low", value / exp(STANDARD_ERRORS * error));
	ht_json_set_number(json, "high", value * exp(STANDARD_ERRORS * error));
}

static json_object *_add_named(json_object *json, const char *name)
{
	char *key = ht_make_printable(ht_strdup(name));
	json_object *member = ht_json_add_object(json, key);

	free(key);
	return member;
}

static void _describe_factor(json_object *json, const generation_t *own)
{
	static const char *const sources[] = { "unknown", "stated", "history" };

	_set_interval(json, "factor", own->factor,
		      (own->source == FACTOR_FOUND) ? own->error : NAN);
	ht_json_set_text(json, "source", sources[own->source]);
	ht_json_set_integer(json, "runs", (int64_t) own->runs);
}

/*
 * Those that ran on several generations, each of which is named by a node or a
 * GPU type.
 */
static void _add_kinds(json_object *list, const trace_t *trace,
		       const generations_t *generations)
{
	const speed_fit_t *fit = &generations->fit;

	for (size_t kind = 0; kind < fit->kinds; kind++) {
		const trace_job_t *job =
			&trace->jobs[generations->job_of_kind[kind]];
		json_object *item, *speeds;

		if (fit->first_cells[kind + 1] - fit->first_cells[kind] < 2)
			continue;
		item = json_object_new_object();
		ht_json_set_text(item, "user", trace->users[job->user]);
		ht_json_set_text(item, "kind", job->kind);
		ht_json_set_integer(
			item, generations->of_gpus ? "gpus" : "cpus",
			generations->of_gpus ? job->record->totals.gpus
					     : job->record->totals.cpus);
		speeds = ht_json_add_object(item, "speeds");
		for (size_t i = fit->first_cells[kind];
		     i < fit->first_cells[kind + 1]; i++) {
			const generation_t *generation =
				&generations->items[fit->cells[i].generation];
			own_speed_t own = speed_fit_own(
				fit, kind, fit->cells[i].generation);
			json_object *speed = _add_named(
				speeds,
				generations->of_gpus
					? generation->name
					: trace->site->cluster
						  .nodes[generation->example]
						  .name);

			_set_interval(
				speed, "speed",
				generation->factor * exp(own.deviation),
				hypot(own.error,
				      (1 - own.trust) * generation->error));
			ht_json_set_number(speed, "runs", own.runs);
		}
		json_object_array_add(list, item);
	}
}

static void _add_speeds(json_object *json, const site_advice_t *advice)
{
	const ht_cluster_t *cluster = &advice->trace->site->cluster;
	const generations_t *cpus = &advice->hardware[0],
			    *gpus = &advice->hardware[1];
	json_object *nodes = ht_json_add_object(json, "nodes"),
		    *types = ht_json_add_object(json, "gpu_types"),
		    *calibrate = ht_json_add_object(json, "calibrate"),
		    *kinds = ht_json_add_array(json, "kinds");

	for (size_t i = 0; i < cluster->node_count; i++)
		_describe_factor(_add_named(nodes, cluster->nodes[i].name),
				 &cpus->items[cpus->of_node[i]]);
	for (size_t g = 0; g < gpus->count; g++)
		_describe_factor(_add_named(types, gpus->items[g].name),
				 &gpus->items[g]);
	for (int of_gpus = 0; of_gpus < 2; of_gpus++) {
		char *names = advice_nodes_to_calibrate(advice, of_gpus);

		ht_json_set_text(calibrate, of_gpus ? "gpus" : "cpus", names);
		_add_kinds(kinds, advice->trace, &advice->hardware[of_gpus]);
		free(names);
	}
}

static void _add_groups(json_object *json, const gain_t *gain)
{
	static const char *const keys[GROUPINGS] = { "users", "accounts",
						     "sizes" };

	for (grouping_id_t grouping = 0; grouping < GROUPINGS; grouping++) {
		json_object *groups = ht_json_add_object(json, keys[grouping]);

		for (size_t i = 0; i < gain->group_counts[grouping]; i++) {
			const group_gain_t *group = &gain->groups[grouping][i];
			json_object *item = _add_named(groups, group->name);

			ht_json_set_number(item, "share_of_jobs",
					   group->jobs / gain->jobs_each /
						   (double) gain->runs);
			ht_json_set_number(
				item, "turnaround_ratio",
				group->turnaround[SETUP_HETERO] /
					group->turnaround[SETUP_PRESENT]);
			ht_json_set_number(
				item, "bill_ratio",
				group->billed[SETUP_HETERO] /
					group->billed[SETUP_PRESENT]);
		}
	}
}

static void _add_gain(json_object *json, const site_advice_t *advice)
{
	const gain_t *gain = &advice->gain;
	json_object *part;

	_add_range(json, "turnaround_ratio", &gain->turnaround);
	_add_range(json, "turnaround_ratio_to_best_stock", &gain->over_best);
	_add_range(json, "wait_ratio", &gain->wait);
	_add_range(json, "bill_ratio", &gain->bill);
	_add_range(json, "nodes_gained", &gain->capacity[0]);
	_add_range(json, "gpus_gained", &gain->capacity[1]);
	ht_json_set_text(json, "best_stock", setup_keys[gain->best_stock]);
	part = ht_json_add_object(json, "setups");
	for (setup_t setup = 0; setup < SETUPS; setup++) {
		json_object *item = ht_json_add_object(part, setup_keys[setup]);

		ht_json_set_number(item, "turnaround_seconds",
				   gain->setups[setup].turnaround);
		_add_waits(item, "wait_seconds", &gain->setups[setup].waits);
		ht_json_set_number(item, "timeout_share",
				   gain->setups[setup].timeouts);
	}
	part = ht_json_add_object(json, "replay");
	ht_json_set_integer(part, "runs", (int64_t) gain->runs);
	ht_json_set_number(part, "jobs_each", gain->jobs_each);
	ht_json_set_bool(part, "cut_short", gain->cut_short);
	_add_waits(part, "real_wait_seconds", &gain->real_waits);
	ht_json_set_bool(part, "matches", advice_replay_matches(advice));
	part = ht_json_add_array(part, "not_modelled");
	for (const char *const *item = advice_not_modelled; *item; item++)
		json_object_array_add(part, ht_json_text(*item));
}

void advice_describe(const site_advice_t *advice, json_object *json)
{
	const conf_edit_t *edit = &advice->proposal.edit;
	char *verdict = advice_verdict(advice);
	json_object *changes;

	ht_json_set_text(json, "verdict", verdict);
	ht_json_set_bool(json, "install", advice_is_to_install(advice));
	_add_gain(json, advice);
	_add_groups(json, &advice->gain);
	changes = ht_json_add_array(json, "changes");
	for (size_t i = 0; i < edit->reason_count; i++)
		json_object_array_add(changes, ht_json_text(edit->reasons[i]));
	partition_verdicts_describe(&advice->proposal.present,
				    ht_json_add_object(json, "present"));
	partition_verdicts_describe(&advice->proposal.proposed,
				    ht_json_add_object(json, "proposed"));
	_add_speeds(json, advice);
	free(verdict);
}
