/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * slurm.conf does not name generations. So each NodeName line starts as one,
 * and those are merged that the history does not tell apart.
 */
#include "src/shetero/advise/generations.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/cli.h"
#include "src/shetero/formats/hostlist.h"

#define MAX_GENERATIONS 256
/* With more NodeName lines, those of one description start as one. */
#define MAX_LINES 128
/* In a shorter run, the launch hides the speed. */
#define LEAST_SECONDS 5
/* With more timeouts, a kind's runs say little of what it needs. */
#define MOST_TIMEOUTS 0.1
/* A standard error beyond which a factor counts as unknown, and as rough. */
#define USELESS_ERROR 0.3
#define ROUGH_ERROR 0.07
/*
 * Differences within so many standard errors are chance. Many pairs are
 * compared.
 */
#define CHANCE 3.5
#define LEAST_DIFFERENCE 0.03

/* The same work, as far as a history can tell. It has no padding. */
typedef struct {
	const char *name;
	const char *partition; /* these two only where choices are kept apart */
	const char *constraint;
	uint32_t user;
	uint32_t size;
} kind_key_t;

typedef struct {
	double runs, timeouts, log_seconds;
} kind_sums_t;

size_t *generations_node_lines(const conf_t *conf, const ht_cluster_t *cluster)
{
	size_t *lines = ht_alloc(cluster->node_count, sizeof(*lines));

	for (size_t i = 0; i < conf->count; i++) {
		const char *names = conf_subject(&conf->lines[i], "NodeName");
		hostlist_t list = { 0 };
		ht_error_t ignored;

		if (names)
			hostlist_expand(&list, names, &ignored);
		for (size_t n = 0; n < list.count; n++) {
			int node = ht_cluster_find_node(cluster, list.names[n]);

			if (node >= 0)
				lines[node] = i;
		}
		hostlist_free(&list);
	}
	return lines;
}

size_t generations_find_type(const generations_t *gpus, const char *type)
{
	size_t at = 0;

	while ((at < gpus->count) && (strcmp(gpus->items[at].name, type) != 0))
		at++;
	return at;
}

int generations_of_run(const generations_t *generations,
		       const ht_cluster_t *cluster,
		       const trace_record_t *record, uint32_t index)
{
	const ht_node_t *node = &cluster->nodes[index];
	int found = -1;

	if (!generations->of_gpus)
		return (int) generations->of_node[index];
	for (size_t i = 0; i < node->gpu_types; i++) {
		if (!ht_gpu_matches(node->gpus[i].type, record->gpu))
			continue;
		if (found >= 0)
			return -1;
		found = (int) generations_find_type(generations,
						    node->gpus[i].type);
	}
	return found;
}

/* -1 unless all its nodes are of one. */
static int _sole_generation(const generations_t *generations,
			    const ht_cluster_t *cluster,
			    const trace_record_t *record)
{
	int found = -1;

	for (uint32_t i = 0; i < record->node_count; i++) {
		int own = generations_of_run(generations, cluster, record,
					     record->nodes[i]);

		if (i && (own != found))
			return -1;
		found = own;
	}
	return found;
}

/* Gives their number. */
static size_t _number_kinds(generations_t *generations, const trace_t *trace,
			    bool by_choice)
{
	ht_map_t numbers = { 0 };
	size_t count = 0;

	generations->jobs = 0;
	for (uint32_t i = 0; i < trace->job_count; i++) {
		const trace_job_t *job = &trace->jobs[i];
		const trace_record_t *record = job->record;
		const uint32_t *known;
		kind_key_t key;

		generations->kind_of_job[i] = NO_KIND;
		if (!job->needs->request.gpus == generations->of_gpus)
			continue;
		generations->jobs++;
		if (!record || (generations->of_gpus && !record->gpu))
			continue;
		key = (kind_key_t){
			job->kind, by_choice ? record->partition : NULL,
			by_choice ? record->constraint : NULL, job->user,
			generations->of_gpus ? record->totals.gpus
					     : record->totals.cpus
		};
		if (!(known = ht_map_get(&numbers, HT_KEY(key)))) {
			generations->job_of_kind[count] = i;
			ht_map_put(&numbers, HT_KEY(key),
				   &generations->kind_of_job[i]);
		}
		generations->kind_of_job[i] = known ? *known : count++;
	}
	ht_map_clear(&numbers, NULL);
	return count;
}

/*
 * Whole kinds are left out, since leaving out single runs by their length would
 * bias the rest.
 */
static size_t _keep_telling_kinds(observed_run_t *runs, size_t count,
				  const kind_sums_t *sums)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		const kind_sums_t *kind = &sums[runs[i].kind];

		if ((kind->timeouts <= MOST_TIMEOUTS * kind->runs) &&
		    (kind->log_seconds >= log(LEAST_SECONDS) * kind->runs))
			runs[kept++] = runs[i];
	}
	return kept;
}

static void _fit(generations_t *generations, const trace_t *trace,
		 bool by_choice)
{
	size_t kinds = _number_kinds(generations, trace, by_choice), count = 0;
	observed_run_t *runs = ht_alloc(trace->job_count, sizeof(*runs));
	kind_sums_t *sums = ht_alloc(kinds, sizeof(*sums));

	for (size_t i = 0; i < trace->job_count; i++) {
		const trace_job_t *job = &trace->jobs[i];
		uint32_t kind = generations->kind_of_job[i];
		int generation;

		if ((kind == NO_KIND) || isnan(job->record->seconds) ||
		    ((job->state != HT_COMPLETED) &&
		     (job->state != HT_TIMEOUT)) ||
		    ((generation = _sole_generation(generations,
						    &trace->site->cluster,
						    job->record)) < 0))
			continue;
		runs[count] =
			(observed_run_t){ kind, generation,
					  log(fmax(job->record->seconds, 1)) };
		sums[kind].runs++;
		sums[kind].timeouts += (job->state == HT_TIMEOUT);
		sums[kind].log_seconds += runs[count++].log_seconds;
	}
	count = _keep_telling_kinds(runs, count, sums);
	for (size_t g = 0; g < generations->count; g++)
		generations->items[g].runs = 0;
	for (size_t i = 0; i < count; i++)
		generations->items[runs[i].generation].runs++;
	speed_fit_free(&generations->fit);
	generations->fit = speed_fit(runs, count, kinds, generations->count);
	free(runs);
	free(sums);
}

static size_t _most_used(const generations_t *generations)
{
	size_t most = 0;

	for (size_t g = 1; g < generations->count; g++)
		if (generations->items[g].runs > generations->items[most].runs)
			most = g;
	return most;
}

/*
 * A user may send a kind's larger jobs to the faster partition. Comparing only
 * jobs of the same partition and constraint is free of that, but less exact. So
 * it is done only if it gives other speeds than chance explains (Hausman's
 * test).
 */
static void _fit_without_bias(generations_t *generations, const trace_t *trace)
{
	speed_fit_t strict;
	size_t base;

	_fit(generations, trace, true);
	strict = generations->fit;
	base = _most_used(generations);
	generations->fit = (speed_fit_t){ 0 };
	_fit(generations, trace, false);
	generations->choices_mislead = false;
	for (size_t g = 0; g < generations->count; g++) {
		const double *loose = generations->fit.log_speeds;
		double error = speed_fit_error(&strict, g, base),
		       difference = fabs(strict.log_speeds[g] -
					 strict.log_speeds[base] - loose[g] +
					 loose[base]);

		generations->choices_mislead |=
			(error < USELESS_ERROR) &&
			(difference > fmax(LEAST_DIFFERENCE, 2.5 * error));
	}
	speed_fit_free(&strict);
	if (generations->choices_mislead)
		_fit(generations, trace, true);
}

/*
 * One whose factor is stated, so that the others keep its scale; else the
 * slowest.
 */
static size_t _choose_reference(const generations_t *generations)
{
	const generation_t *items = generations->items;
	const speed_fit_t *fit = &generations->fit;
	size_t base = _most_used(generations), best = base;

	for (size_t g = 0; g < generations->count; g++) {
		if (speed_fit_error(fit, g, base) >= USELESS_ERROR)
			continue;
		if ((!items[g].stated != !items[best].stated)
			    ? (items[g].stated > 0)
			    : (fit->log_speeds[g] < fit->log_speeds[best]))
			best = g;
	}
	return best;
}

static double _rounded(double factor)
{
	double unit = pow(10, floor(log10(factor)) - 2);

	return fmin(fmax(round(factor / unit) * unit, HT_MIN_FACTOR),
		    HT_MAX_FACTOR);
}

static void _set_factors(generations_t *generations)
{
	const speed_fit_t *fit = &generations->fit;
	size_t reference = generations->reference =
		       _choose_reference(generations),
	       found = 0;
	double scale = generations->items[reference].stated
			       ? generations->items[reference].stated
			       : 1;

	for (size_t g = 0; g < generations->count; g++) {
		generation_t *own = &generations->items[g];
		double factor = scale * exp(fit->log_speeds[g] -
					    fit->log_speeds[reference]),
		       error = speed_fit_error(fit, g, reference);

		own->source = own->stated ? FACTOR_STATED : FACTOR_UNKNOWN;
		own->factor = own->stated ? own->stated : 1;
		if ((error >= USELESS_ERROR) || (g == reference))
			continue;
		found++;
		own->source = FACTOR_FOUND;
		own->error = error;
		if (!own->stated ||
		    (fabs(log(factor / own->stated)) > STANDARD_ERRORS * error))
			own->factor = _rounded(factor);
	}
	if (found || (generations->count == 1))
		generations->items[reference].source = FACTOR_FOUND;
}

static void _begin_fits(generations_t *generations, const trace_t *trace)
{
	if (generations->count > MAX_GENERATIONS)
		cli_die("slurm.conf has over %d sorts of %s", MAX_GENERATIONS,
			generations->of_gpus ? "GPU" : "node");
	generations->kind_of_job = ht_alloc(trace->job_count, sizeof(uint32_t));
	generations->job_of_kind = ht_alloc(trace->job_count, sizeof(uint32_t));
}

/*
 * Its hardware, its features, and its name without the digits. The caller frees
 * it.
 */
static char *_description(const ht_node_t *node, bool with_names)
{
	char *text = ht_format(
		"%u %u %u %g %s %s ", node->cpus, node->sockets, node->threads,
		node->traits.perf, node->gpu_types ? node->gpus->type : "",
		(with_names && node->features) ? node->features : "");

	for (const char *at = node->name; with_names && *at; at++)
		if (!isdigit((unsigned char) *at))
			ht_append_item(&text, "", "%c", *at);
	return text;
}

static bool _are_alike(const ht_node_t *a, const ht_node_t *b)
{
	char *first = _description(a, true), *second = _description(b, true);
	bool alike = !strcmp(first, second);

	free(first);
	free(second);
	return alike;
}

/* "detail" is 2 for lines, 1 for descriptions, and 0 for the hardware alone. */
static void _group_nodes(generations_t *cpus, const ht_cluster_t *cluster,
			 const size_t *lines, size_t line_count, int detail)
{
	const uint32_t **by_line = ht_alloc(line_count, sizeof(*by_line));
	ht_map_t firsts = { 0 };

	free(cpus->items);
	cpus->items = NULL;
	cpus->count = 0;
	for (uint32_t i = 0; i < cluster->node_count; i++) {
		const ht_node_t *node = &cluster->nodes[i];
		/*
		 * A line is given one factor, so its first node speaks for it.
		 */
		const uint32_t *known = by_line[lines[i]];
		char *key = (detail == 2) ? ht_format("%zu", lines[i])
					  : _description(node, detail);

		known = known ? known : ht_map_get(&firsts, HT_TEXT_KEY(key));
		by_line[lines[i]] = &cpus->of_node[i];
		cpus->of_node[i] = known ? *known : cpus->count;
		if (!known) {
			ht_map_put(&firsts, HT_TEXT_KEY(key),
				   &cpus->of_node[i]);
			HT_PUSH(cpus->items, cpus->count,
				(generation_t){
					.example = i,
					.stated = (node->features &&
						   strcasestr(node->features,
							      "perf:"))
							  ? node->traits.perf
							  : 0 });
		}
		free(key);
	}
	ht_map_clear(&firsts, NULL);
	free(by_line);
}

static bool _is_same_speed(const generations_t *cpus,
			   const ht_cluster_t *cluster, size_t a, size_t b)
{
	double error = speed_fit_error(&cpus->fit, a, b),
	       difference =
		       fabs(cpus->fit.log_speeds[a] - cpus->fit.log_speeds[b]);

	return (difference < fmax(CHANCE * error, LEAST_DIFFERENCE)) &&
	       ((error < ROUGH_ERROR) ||
		_are_alike(&cluster->nodes[cpus->items[a].example],
			   &cluster->nodes[cpus->items[b].example]));
}

static int _most_runs_first(const void *left, const void *right, void *context)
{
	const generation_t *items = context;
	size_t a = *(const size_t *) left, b = *(const size_t *) right;

	return (items[a].runs != items[b].runs)
		       ? HT_COMPARE(items[b].runs, items[a].runs)
		       : HT_COMPARE(a, b);
}

/*
 * Each joins the nearest of the better-known ones that it may be the same as.
 */
static void _merge(generations_t *cpus, const ht_cluster_t *cluster)
{
	size_t order[MAX_GENERATIONS], leaders[MAX_GENERATIONS],
		into[MAX_GENERATIONS] = { 0 }, count = 0;
	const double *speeds = cpus->fit.log_speeds;
	generation_t *merged = NULL;

	for (size_t g = 0; g < cpus->count; g++)
		order[g] = g;
	qsort_r(order, cpus->count, sizeof(*order), _most_runs_first,
		cpus->items);
	for (size_t i = 0; i < cpus->count; i++) {
		size_t g = order[i];

		into[g] = count;
		for (size_t l = 0; l < count; l++)
			if (_is_same_speed(cpus, cluster, g, leaders[l]) &&
			    ((into[g] == count) ||
			     (fabs(speeds[g] - speeds[leaders[l]]) <
			      fabs(speeds[g] - speeds[leaders[into[g]]]))))
				into[g] = l;
		if (into[g] == count) {
			leaders[count] = g;
			HT_PUSH(merged, count, cpus->items[g]);
		}
	}
	for (size_t i = 0; i < cluster->node_count; i++)
		cpus->of_node[i] = into[cpus->of_node[i]];
	free(cpus->items);
	cpus->items = merged;
	cpus->count = count;
}

static void _name_generations(generations_t *cpus, const conf_t *conf,
			      const ht_cluster_t *cluster, const size_t *lines)
{
	bool *named = ht_alloc(conf->count, sizeof(*named));

	for (size_t i = 0; i < cluster->node_count; i++) {
		generation_t *own = &cpus->items[cpus->of_node[i]];

		own->units++;
		if (!named[lines[i]])
			ht_append_item(&own->name, ",", "%s",
				       conf->lines[lines[i]].pairs->value);
		named[lines[i]] = true;
	}
	free(named);
}

generations_t generations_of_cpus(const trace_t *trace, const conf_t *conf)
{
	const ht_cluster_t *cluster = &trace->site->cluster;
	generations_t cpus = { .of_node = ht_alloc(cluster->node_count,
						   sizeof(uint32_t)) };
	size_t *lines = generations_node_lines(conf, cluster), before;

	_group_nodes(&cpus, cluster, lines, conf->count, 2);
	if (cpus.count > MAX_LINES)
		_group_nodes(&cpus, cluster, lines, conf->count, 1);
	if (cpus.count > MAX_GENERATIONS)
		_group_nodes(&cpus, cluster, lines, conf->count, 0);
	_begin_fits(&cpus, trace);
	do {
		before = cpus.count;
		_fit_without_bias(&cpus, trace);
		_merge(&cpus, cluster);
	} while (cpus.count < before);
	/* The merge has changed their order. */
	_fit(&cpus, trace, cpus.choices_mislead);
	_set_factors(&cpus);
	_name_generations(&cpus, conf, cluster, lines);
	free(lines);
	return cpus;
}

static double _stated_gpu_factor(const ht_settings_t *settings,
				 const char *type)
{
	for (size_t i = 0; i < settings->gres_count; i++)
		if (ht_gpu_matches(type, settings->gres[i].type))
			return ht_settings_gres_factor(settings, type);
	return 0;
}

generations_t generations_of_gpus(const trace_t *trace)
{
	const ht_cluster_t *cluster = &trace->site->cluster;
	generations_t gpus = { .of_gpus = true };

	for (uint32_t i = 0;
	     (i < cluster->node_count) && (gpus.count <= MAX_GENERATIONS);
	     i++) {
		for (size_t g = 0; g < cluster->nodes[i].gpu_types; g++) {
			const ht_gpus_t *own = &cluster->nodes[i].gpus[g];
			size_t at = generations_find_type(&gpus, own->type);

			if (at == gpus.count)
				HT_PUSH(gpus.items, gpus.count,
					(generation_t){
						.name = ht_strdup(own->type),
						.example = i,
						.stated = _stated_gpu_factor(
							&trace->site->settings,
							own->type) });
			gpus.items[at].units += own->count;
		}
	}
	_begin_fits(&gpus, trace);
	if (gpus.count) {
		_fit_without_bias(&gpus, trace);
		_set_factors(&gpus);
	}
	return gpus;
}

bool generation_needs_calibrating(const generations_t *generations,
				  size_t index)
{
	const generation_t *own = &generations->items[index];

	/*
	 * Among GPUs, a wide interval is the kinds' own spread, which no
	 * calibration lessens.
	 */
	return generations->jobs && ((own->source == FACTOR_UNKNOWN) ||
				     (!generations->of_gpus && !own->stated &&
				      (own->error > ROUGH_ERROR)));
}

void generations_free(generations_t *generations)
{
	for (size_t g = 0; g < generations->count; g++)
		free(generations->items[g].name);
	free(generations->items);
	free(generations->of_node);
	free(generations->kind_of_job);
	free(generations->job_of_kind);
	speed_fit_free(&generations->fit);
}
