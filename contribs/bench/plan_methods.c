/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Every method's makespan over HEFT's, on generated graphs of 20 to 1,000 tasks
 * and three nodes on which each task has a run time of its own.
 */
#include "contribs/bench/plan_bench.h"

#define RANDOM_GRAPHS 200
#define SHAPED_GRAPHS 10
#define TARGET 0.99

static const struct {
	const char *name;
	ht_method_t method;
	bool prefetch;
} entrants[] = {
	{ "heft", HT_METHOD_HEFT, true },
	{ "best", HT_METHOD_BEST, true },
	{ "hcmms", HT_METHOD_HCMMS, true },
	{ "hcmms --no-prefetch", HT_METHOD_HCMMS, false },
	{ "peft", HT_METHOD_PEFT, true },
	{ "umda", HT_METHOD_UMDA, true },
	{ "ga", HT_METHOD_GA, true },
};

typedef struct {
	double ratios;
	double worst;
	double seconds;
	int outcomes[3]; /* shorter than HEFT, equal, longer */
} tally_t;

static void _race(ht_shape_t shape, ht_random_t *random, tally_t *tallies)
{
	static const double speeds[] = { 1, 1, 1 };
	ht_recipe_t recipe = bench_recipe(
		shape, 20 * pow(50, ht_random_between(random, 0, 1)), random);
	ht_machine_t machine = { 0 };
	ht_dag_t dag = { 0 };
	double heft = 0;

	ht_generate_machine(&machine, speeds, HT_COUNT(speeds), 1);
	ht_generate_graph(&dag, &recipe, random);
	ht_generate_affinities(&dag, &machine,
			       ht_random_between(random, 0.1, 1.5), random);
	graph_finish(&dag.graph);
	for (size_t i = 0; i < HT_COUNT(entrants); i++) {
		ht_plan_t plan =
			ht_plan_create(&dag, &machine, entrants[i].prefetch);
		double ratio;

		tallies[i].seconds +=
			bench_plan(&plan, entrants[i].method, INFINITY);
		if (!i)
			heft = ht_plan_makespan(&plan);
		ratio = ht_plan_makespan(&plan) / heft;
		tallies[i].ratios += ratio;
		tallies[i].worst = fmax(tallies[i].worst, ratio);
		tallies[i].outcomes[1 + HT_COMPARE(ratio, 1)]++;
		ht_plan_free(&plan);
	}
	ht_dag_free(&dag);
	ht_machine_free(&machine);
}

int main(void)
{
	bool met = true;

	puts("Graphs        Method                Mean  Worst  "
	     "Shorter/equal/longer  CPU ms");
	for (int shape = 0; shape < HT_SHAPE_COUNT; shape++) {
		int count = (shape == HT_SHAPE_RANDOM) ? RANDOM_GRAPHS
						       : SHAPED_GRAPHS;
		tally_t tallies[HT_COUNT(entrants)] = { 0 };
		ht_random_t random = { shape };

		for (int graph = 0; graph < count; graph++)
			_race(shape, &random, tallies);
		for (size_t i = 0; i < HT_COUNT(entrants); i++)
			printf("%-13s %-20s %5.3f  %5.3f  %7d/%5d/%6d %7.1f\n",
			       ht_shape_names[shape], entrants[i].name,
			       tallies[i].ratios / count, tallies[i].worst,
			       tallies[i].outcomes[0], tallies[i].outcomes[1],
			       tallies[i].outcomes[2],
			       1e3 * tallies[i].seconds / count);
		fflush(stdout);
		met &= (tallies[1].worst <= 1) &&
		       ((shape != HT_SHAPE_RANDOM) ||
			(tallies[1].ratios / count <= TARGET));
	}
	printf("best is never longer than HEFT, and at most %g of it on random "
	       "graphs: %s\n",
	       TARGET, met ? "met" : "MISSED");
	return !met;
}
