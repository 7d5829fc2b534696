/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * UMDA beside the genetic algorithm, HEFT and best, on queues of graphs of all
 * five shapes with about 20 to 40 tasks, and 32 nodes of factors 1, 1, 2, 4.
 */
#include "contribs/bench/plan_bench.h"
#include "src/shetero/planner/measures.h"

#define HOSTS_A_SWITCH 4

static void _report(ht_plan_t *plan, ht_method_t method)
{
	const ht_dag_t *dag = plan->dag;
	double seconds = bench_plan(plan, method, INFINITY);
	ht_measures_t whole = ht_plan_measure(plan, ht_plan_tasks(plan));
	double workflows = (double) dag->workflow_count, wait = 0, hosts = 0;

	for (size_t i = 0; i < dag->workflow_count; i++) {
		ht_measures_t own = ht_plan_measure(plan, dag->workflows[i]);

		wait += own.start / workflows;
		hosts += own.hosts_used / workflows;
		ht_measures_free(&own);
	}
	printf("%6zu  %-6s %9.0f %10.0f %7.1f%% %12.1f %10.2f %7.2f\n",
	       dag->workflow_count, ht_method_names[method], whole.end, wait,
	       100 * whole.quality, hosts,
	       (double) whole.distance / dag->graph.edge_count, seconds);
	fflush(stdout);
	ht_measures_free(&whole);
}

int main(void)
{
	static const double speeds[] = { 1, 1, 2, 4 };
	static const int lengths[] = { 25, 100, 250, 1000 };
	static const ht_method_t methods[] = { HT_METHOD_UMDA, HT_METHOD_GA,
					       HT_METHOD_HEFT, HT_METHOD_BEST };
	ht_machine_t machine = { 0 };

	ht_generate_machine(&machine, speeds, HT_COUNT(speeds), 8);
	for (uint32_t host = 0; host < machine.host_count; host++)
		machine.hosts[host].leaf_switch = (int) (host / HOSTS_A_SWITCH);
	puts("Graphs  Method  Makespan  Mean wait  Quality  Nodes/graph  "
	     "Hops/edge   CPU s");
	for (size_t i = 0; i < HT_COUNT(lengths); i++) {
		ht_random_t random = { 1 };
		ht_dag_t dag = { 0 };
		ht_plan_t plan;

		for (int graph = 0; graph < lengths[i]; graph++) {
			ht_recipe_t recipe = bench_recipe(
				graph % HT_SHAPE_COUNT,
				ht_random_between(&random, 20, 40), &random);

			ht_generate_graph(&dag, &recipe, &random);
		}
		graph_finish(&dag.graph);
		plan = ht_plan_create(&dag, &machine, true);
		for (size_t method = 0; method < HT_COUNT(methods); method++)
			_report(&plan, methods[method]);
		ht_plan_free(&plan);
		ht_dag_free(&dag);
	}
	ht_machine_free(&machine);
	return 0;
}
