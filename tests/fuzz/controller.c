/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parsers that run inside slurmctld, each with a use of its result. */
#include <math.h>

#include "src/common/base/store.h"
#include "src/common/model/billing.h"
#include "src/common/model/note.h"
#include "src/common/model/variants.h"
#include "src/common/stats/tally.h"
#include "tests/fuzz/targets.h"

static bool _is_amount(double value)
{
	return isfinite(value) && (value >= 0);
}

static bool _is_factor(double value)
{
	return (value >= HT_MIN_FACTOR) && (value <= HT_MAX_FACTOR);
}

/* A fixed node, and one as described. */
static ht_cluster_t _two_nodes(const char *parameters, const char *features,
			       const char *gres)
{
	ht_cluster_t cluster = { 0 };
	ht_settings_t settings;

	ht_settings_parse(&settings, parameters, NULL);
	ht_cluster_add_node(&cluster, "n1", "perf:1");
	ht_node_add_gres(ht_cluster_add_node(&cluster, "n2", features), gres,
			 &settings);
	ht_cluster_classify(&cluster, &settings, NULL);
	ht_settings_free(&settings);
	REQUIRE(isfinite(ht_cluster_heterogeneity(&cluster)));
	return cluster;
}

static ht_cluster_t _usual_nodes(void)
{
	return _two_nodes("hetero_gres=gpu:a100:4", "perf:4", "gpu:a100:2");
}

/* Learns from a job on each node, and estimates the next. */
static void _learn(ht_history_t *history, const ht_subject_t *subject)
{
	ht_cluster_t cluster = _usual_nodes();
	ht_estimate_t estimate;
	ht_drift_t drifts[2];

	for (int node = 0; node < 2; node++) {
		ht_history_estimate(history, &cluster, subject, &estimate);
		REQUIRE(isfinite(estimate.work) && (estimate.work > 0));
		ht_history_observe(history, &cluster, subject, node, 10);
	}
	ht_history_drift(history, &cluster, drifts, HT_COUNT(drifts));
	ht_cluster_free(&cluster);
}

static void _hint(input_t input)
{
	ht_hint_t hint = ht_hint_parse(input.text);
	ht_history_t *history = ht_history_create();

	REQUIRE(_is_amount(hint.estimate) && _is_amount(hint.output));
	REQUIRE(IS_TERMINATED(hint.kind));
	_learn(history,
	       &(ht_subject_t){ .kind = hint.kind, .hint = hint.estimate });
	ht_history_destroy(history);
}

static void _variants(input_t input)
{
	ht_variant_t variants[HT_MAX_VARIANTS];
	size_t count = ht_variants_parse(input.text, variants);

	REQUIRE(count <= HT_MAX_VARIANTS);
	for (const ht_variant_t *one = variants; one < variants + count;
	     one++) {
		REQUIRE(IS_TERMINATED(one->name) &&
			IS_TERMINATED(one->request.gpu) &&
			IS_TERMINATED(one->partition));
		REQUIRE(_is_amount(one->estimate) &&
			one->request.cpus_per_task);
	}
}

static void _note(input_t input)
{
	ht_note_t note, again;
	char *line;

	if (!ht_note_parse(input.text, &note))
		return;
	/* The node's name, which is Slurm's, goes into the sentence. */
	*note.node = '\0';
	line = ht_note_format(&note);
	REQUIRE(ht_note_parse(line, &again));
	REQUIRE((again.stock_priority == note.stock_priority) &&
		(again.written_priority == note.written_priority));
	free(line);
}

static void _settings(input_t input)
{
	ht_cluster_t cluster = _two_nodes(input.text, NULL, "gpu:a100:1");
	ht_settings_t settings;

	ht_settings_parse(&settings, input.text, NULL);
	REQUIRE(_is_amount(settings.max_wait) && (settings.stats_period > 0));
	REQUIRE(_is_factor(ht_settings_gres_factor(&settings, "gpu:a100")));
	ht_settings_cover_partition(&settings, "main");
	ht_settings_free(&settings);
	ht_cluster_free(&cluster);
}

static void _traits(input_t input)
{
	ht_cluster_t cluster = _two_nodes(NULL, input.text, "");
	ht_traits_t traits = cluster.nodes[1].traits;

	REQUIRE(_is_factor(traits.perf) && _is_amount(traits.watts) &&
		_is_amount(traits.idle_watts) && _is_amount(traits.bandwidth));
	ht_cluster_free(&cluster);
}

static void _gres(input_t input)
{
	ht_cluster_t cluster =
		_two_nodes("hetero_gres=fpga:2", NULL, input.text);

	for (size_t i = 0; i < cluster.nodes[1].gpu_types; i++)
		REQUIRE(IS_TERMINATED(cluster.nodes[1].gpus[i].type));
	ht_cluster_free(&cluster);
}

static void _billing(input_t input)
{
	ht_billing_t billing = ht_billing_parse(input.text, input.size % 2);
	ht_resources_t holds = { { 1, 0, 1 } };
	ht_cluster_t cluster = _usual_nodes();

	REQUIRE(billing.gpu_types <= HT_MAX_BILLED_GPUS);
	REQUIRE(!isnan(ht_billing_rate(&billing, &cluster.nodes[1], &holds)));
	ht_cluster_free(&cluster);
}

/* The lines are a job's name, comment, command and directory. */
static void _kinds(input_t input)
{
	const char *name = strsep(&input.text, "\n");
	const char *comment = strsep(&input.text, "\n");
	const char *command = strsep(&input.text, "\n");
	ht_hint_t hint = ht_hint_parse(comment);
	ht_identity_t identity = ht_identify(
		&(ht_job_texts_t){ name, comment, command, input.text }, &hint);

	REQUIRE(IS_TERMINATED(identity.kind) && *identity.kind);
	REQUIRE(IS_TERMINATED(identity.sample));
	REQUIRE(strnlen(identity.run.start, identity.run.length) ==
		identity.run.length);
}

static void *_decode_history(const json_object *json, ht_error_t *error)
{
	return ht_history_from_json(json, error);
}

static void _history(input_t input)
{
	const ht_store_t store = { .format = HT_HISTORY_FORMAT,
				   .version = HT_HISTORY_VERSION,
				   .decode = _decode_history };
	ht_error_t error;
	ht_history_t *history =
		ht_store_decode(&store, input.text, input.size, &error);
	json_object *json;

	if (!history)
		return;
	_learn(history, &(ht_subject_t){ .uid = 1000, .kind = "align" });
	json = ht_history_to_json(history);
	ht_history_destroy(history);
	REQUIRE((history = ht_history_from_json(json, &error)));
	ht_history_destroy(history);
	json_object_put(json);
}

static void _totals(input_t input)
{
	json_object *json = json_tokener_parse(input.text);
	ht_error_t error;
	ht_tally_t *tally = json ? ht_tally_decode(json, &error) : NULL;

	json_object_put(json);
	if (!tally)
		return;
	ht_tally_lock_time(tally, "on", 0.001);
	json_object_put(ht_tally_json(tally));
	json_object_put(ht_tally_encode(tally));
	free(ht_tally_metrics(tally, "on", 0));
	ht_tally_free(tally);
}

const target_t controller_targets[] = {
	{ "hint", _hint },	 { "variants", _variants },
	{ "note", _note },	 { "settings", _settings },
	{ "traits", _traits },	 { "gres", _gres },
	{ "billing", _billing }, { "kinds", _kinds },
	{ "history", _history }, { "totals", _totals },
	{ NULL, NULL },
};
