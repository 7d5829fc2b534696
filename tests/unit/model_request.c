/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one parser of requests, and of lists of GRES. */
#include "src/common/model/request.h"

#include "tests/unit/unit.h"

static void _expect(const char **list, const char *name, const char *typed_name,
		    double count)
{
	ht_tres_t tres;

	assert_true(ht_tres_next(list, &tres));
	assert_string_equal(tres.name, name);
	assert_string_equal(tres.typed_name, typed_name);
	assert_near(ht_tres_count(&tres), count, 0);
}

TEST(gres_are_read_in_each_of_slurms_spellings)
{
	const char *list =
		"gpu:a100:2(S:0,1), shard:8,,gres:gpu:1g.5gb,"
		"gres/gpu:2080=3,bandwidth:lustre:no_consume:4K,mem=1.5G,cpu=x";
	ht_tres_t tres;

	_expect(&list, "gpu", "gpu:a100", 2);
	_expect(&list, "shard", "shard", 8);
	_expect(&list, "gpu", "gpu:1g.5gb", 1);
	_expect(&list, "gpu", "gpu:2080", 3);
	_expect(&list, "bandwidth", "bandwidth:lustre", 4096);
	_expect(&list, "mem", "mem", 1.5 * (1 << 30));
	_expect(&list, "cpu", "cpu", -1);
	assert_false(ht_tres_next(&list, &tres));
}

TEST(a_bad_value_leaves_the_request_alone)
{
	static const char *const bad[][2] = {
		{ "nodes", "3-2" },  { "nodes", "0" },
		{ "ntasks", "1.5" }, { "mem", "-1" },
		{ "mem", "lots" },   { "gpus", "-1" },
		{ "gpus", "a b:1" }, { "gpus", "a:1,b:1" },
		{ "gpus", "a:b:1" }, { "cpus-per-task", "65534" },
	};
	ht_request_t request = { 0 };

	for (size_t i = 0; i < HT_COUNT(bad); i++)
		assert_int_equal(
			ht_request_set(&request, bad[i][0], bad[i][1], NULL),
			HT_OPTION_BAD_VALUE);
	assert_int_equal(ht_request_set(&request, "mem-bind", "local", NULL),
			 HT_OPTION_UNKNOWN);
	assert_memory_equal(&request, &(ht_request_t){ 0 }, sizeof(request));
}

TEST(totals_follow_from_tasks_nodes_and_gpus)
{
	ht_request_t request = { 0 };

	ht_request_set(&request, "ntasks", "10", NULL);
	assert_true(ht_request_may_span(&request));
	ht_request_set(&request, "ntasks-per-node", "4", NULL);
	ht_request_set(&request, "gpus-per-task", "a100:2", NULL);
	assert_int_equal(ht_request_nodes(&request), 3);
	assert_near(ht_request_gpus(&request), 20, 0);
	assert_string_equal(request.gpu, "gpu:a100");
	assert_near(ht_request_cpus(&request), 10, 0);
	ht_request_set(&request, "cpus-per-gpu", "3", NULL);
	assert_near(ht_request_cpus(&request), 60, 0);
	assert_false(ht_request_may_span(
		&(ht_request_t){ .tasks = 9, .max_nodes = 1 }));
}

TEST(equal_requests_are_held_once)
{
	ht_request_t one = { .tasks = 2, .gpu = "stale" },
		     same = { .tasks = 2 };
	ht_request_set_t set = { 0 };
	const ht_request_t *held = ht_requests_hold(&set, &one);

	assert_ptr_equal(ht_requests_hold(&set, &same), held);
	ht_requests_release(&set, held);
	assert_int_equal(ht_map_count(&set.entries), 1);
	ht_requests_release(&set, held);
	assert_int_equal(ht_map_count(&set.entries), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gres_are_read_in_each_of_slurms_spellings),
		cmocka_unit_test(a_bad_value_leaves_the_request_alone),
		cmocka_unit_test(totals_follow_from_tasks_nodes_and_gpus),
		cmocka_unit_test(equal_requests_are_held_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
