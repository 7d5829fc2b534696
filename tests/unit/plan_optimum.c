/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The methods against an exhaustive search that shares no code with them. */
#include "tests/unit/plan_fixture.h"

#include "src/shetero/planner/measures.h"

#define GRAPHS 120
#define MAX_TASKS 8
#define HOSTS 3

typedef struct {
	const fixture_t *fixture;
	int hosts[MAX_TASKS];
	double ends[MAX_TASKS];
	double free_at[HOSTS];
	double optimum;
} exhaustion_t;

/* Infinite until the task's parents are placed. */
static double _start(const exhaustion_t *search, unsigned placed, uint32_t task,
		     int host)
{
	double start = search->free_at[host];

	for (GRAPH_EACH_EDGE(&search->fixture->dag.graph.parents, task,
			     parent)) {
		bool moves = search->hosts[parent->task] != host;

		if (!(placed & (1U << parent->task)))
			return INFINITY;
		start = fmax(start, search->ends[parent->task] +
					    (moves * parent->bytes));
	}
	return start;
}

/* Every order of starts with every allocation. */
static void _exhaust(exhaustion_t *search, unsigned placed, double last_start,
		     double makespan)
{
	const ht_dag_t *dag = &search->fixture->dag;

	if (placed + 1 == 1U << dag->graph.task_count)
		search->optimum = makespan;
	for (uint32_t task = 0; task < dag->graph.task_count; task++) {
		for (int host = 0; !(placed & (1U << task)) && (host < HOSTS);
		     host++) {
			const ht_task_variant_t *variant = &dag->variants[task];
			double unit_seconds =
				ht_machine_fit(&search->fixture->machine,
					       variant->demand, host)
					->unit_seconds;
			double start = _start(search, placed, task, host);
			double end = start + (variant->work * unit_seconds);
			double was_free = search->free_at[host];

			if ((start < last_start) ||
			    (fmax(makespan, end) >= search->optimum))
				continue;
			search->hosts[task] = host;
			search->ends[task] = search->free_at[host] = end;
			_exhaust(search, placed | (1U << task), start,
				 fmax(makespan, end));
			search->free_at[host] = was_free;
		}
	}
}

TEST(none_beats_the_optimum_and_best_is_near_it)
{
	double ratios[HT_METHOD_COUNT] = { 0 };
	ht_random_t random = { 5 };

	for (int graph = 0; graph < GRAPHS; graph++) {
		fixture_t fixture = { 0 };
		exhaustion_t search = { .fixture = &fixture,
					.optimum = INFINITY };
		ht_measures_t measures;

		fixture_unrelated(&fixture, MAX_TASKS - (graph % 4), &random);
		_exhaust(&search, 0, 0, 0);
		for (int method = 0; method < HT_METHOD_COUNT; method++) {
			double ratio =
				fixture_plan(&fixture, method) / search.optimum;

			assert_true(ratio >= 1 - HT_PLAN_ROUNDING);
			ratios[method] += ratio / GRAPHS;
		}
		measures = ht_plan_measure(&fixture.plan,
					   ht_plan_tasks(&fixture.plan));
		assert_true(measures.lower_bound <=
			    search.optimum * (1 + HT_PLAN_ROUNDING));
		ht_measures_free(&measures);
		fixture_free(&fixture);
	}
	for (int method = 0; method < HT_METHOD_COUNT; method++)
		print_message("%s: %.4f of the optimum\n",
			      ht_method_names[method], ratios[method]);
	assert_true(ratios[HT_METHOD_BEST] <= 1.02);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(none_beats_the_optimum_and_best_is_near_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
