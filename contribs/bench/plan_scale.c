/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Time and memory for 10,000 and 100,000 tasks on 1,000 nodes in 8 classes. */
#include <sys/resource.h>

#include "contribs/bench/plan_bench.h"

#define SMALL 10000
#define LARGE 100000
/* On average, and for both sizes: a task for each node. */
#define LEVEL_WIDTH 1000
#define REPEATS 7
#define TARGET_RATIO 15
#define TARGET_BYTES 1024

static void _generate(ht_dag_t *dag, uint32_t tasks)
{
	ht_recipe_t recipe = { .shape = HT_SHAPE_RANDOM,
			       .size = tasks,
			       .width = LEVEL_WIDTH / sqrt(tasks),
			       .bytes_per_work = 0.1 };
	ht_random_t random = { 1 };

	ht_generate_graph(dag, &recipe, &random);
	graph_finish(&dag->graph);
}

/* Gives the growth in time from the small plan to the large one. */
static double _measure(ht_plan_t *small, ht_plan_t *large, ht_method_t method,
		       int repeats)
{
	const double limit = HT_PLANNING_DEFAULTS.time_limit;
	double small_seconds = INFINITY, large_seconds = INFINITY;

	while (repeats--) {
		small_seconds =
			fmin(small_seconds, bench_plan(small, method, limit));
		large_seconds =
			fmin(large_seconds, bench_plan(large, method, limit));
	}
	printf("%-6s %14.3f %15.3f %6.1f %13.1f\n", ht_method_names[method],
	       small_seconds, large_seconds, large_seconds / small_seconds,
	       ht_plan_makespan(large));
	fflush(stdout);
	return large_seconds / small_seconds;
}

int main(void)
{
	static const double speeds[] = { 1, 1.25, 1.5, 2, 2.5, 3, 3.5, 4 };
	ht_dag_t small_dag = { 0 }, large_dag = { 0 };
	ht_machine_t machine = { 0 };
	ht_plan_t small, large;
	struct rusage usage;
	double ratio, bytes;
	bool met;

	ht_generate_machine(&machine, speeds, HT_COUNT(speeds), 125);
	_generate(&small_dag, SMALL);
	_generate(&large_dag, LARGE);
	small = ht_plan_create(&small_dag, &machine, true);
	large = ht_plan_create(&large_dag, &machine, true);

	printf("%u and %u edges\n", small_dag.graph.edge_count,
	       large_dag.graph.edge_count);
	puts("Method  CPU s, 10,000  CPU s, 100,000  Ratio  Makespan (s)");
	ratio = _measure(&small, &large, HT_METHOD_HCMMS, REPEATS);
	getrusage(RUSAGE_SELF, &usage);
	bytes = 1024.0 * (double) usage.ru_maxrss / LARGE;
	_measure(&small, &large, HT_METHOD_HEFT, 1);
	_measure(&small, &large, HT_METHOD_PEFT, 1);
	_measure(&small, &large, HT_METHOD_BEST, 1);

	met = (ratio <= TARGET_RATIO) && (bytes < TARGET_BYTES);
	printf("hcmms: %.1f times the time (target %d), and a peak of %.0f "
	       "bytes a task (target %d): %s\n",
	       ratio, TARGET_RATIO, bytes, TARGET_BYTES,
	       met ? "met" : "MISSED");
	ht_plan_free(&small);
	ht_plan_free(&large);
	ht_dag_free(&small_dag);
	ht_dag_free(&large_dag);
	ht_machine_free(&machine);
	return !met;
}
