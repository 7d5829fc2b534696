/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/model/billing.h"

#include "tests/unit/unit.h"

#define WEIGHTS "CPU=2, Mem=0.25G,node=7,GRES/gpu=1,gres/gpu:a100=10"

static double _rate(const char *weights, bool largest_only, ht_demand_t demand)
{
	ht_gpus_t gpus[] = { { "gpu:a100", 2, 1 }, { "gpu:t4", 4, 1 } };
	ht_node_t node = {
		.cpus = 16, .memory_mb = 65536, .gpus = gpus, .gpu_types = 2
	};
	ht_billing_t billing = ht_billing_parse(weights, largest_only);

	return ht_billing_rate(&billing, &node, &demand);
}

TEST(without_weights_the_cpus_are_billed)
{
	ht_demand_t demand = {
		.cpus = 3, .gpus = 1, .memory_mb = 1024, .gpu = "gpu"
	};

	assert_near(_rate(NULL, false, demand), 3, 0);
	assert_near(_rate("node=5", false, demand), 5, 0);
}

TEST(terms_add_up_or_the_largest_counts)
{
	ht_demand_t demand = { .cpus = 3, .memory_mb = 8192 };

	assert_near(_rate(WEIGHTS, false, demand), 6 + 2 + 7, 1e-9);
	assert_near(_rate(WEIGHTS, true, demand), 7, 1e-9);
	assert_near(_rate("mem=0.5", false, demand), 4096, 1e-9);
}

TEST(a_gpu_is_billed_as_the_dearest_that_the_job_may_get)
{
	ht_demand_t demand = { .gpus = 2, .gpu = "gpu:t4" };

	assert_near(_rate(WEIGHTS, false, demand), 7 + 2, 1e-9);
	demand.gpu = "gpu";
	assert_near(_rate(WEIGHTS, false, demand), 7 + 22, 1e-9);
}

TEST(a_whole_node_is_billed_whole)
{
	ht_demand_t demand = { .cpus = 1,
			       .exclusive = true,
			       .memory_mb = HT_ALL_MEMORY };

	assert_near(_rate(WEIGHTS, false, demand), 32 + 16 + 7 + 22 + 4, 1e-9);
}

TEST(other_resources_and_scraps_are_skipped)
{
	assert_near(_rate(",license/x=9,mem,=4,gres/=,cpu=2", false,
			  (ht_demand_t){ .cpus = 1, .memory_mb = 10 }),
		    2, 0);
}

TEST(only_some_demands_cost_more_on_some_nodes)
{
	ht_billing_t full = ht_billing_parse(WEIGHTS, false),
		     plain = ht_billing_parse(NULL, false);
	ht_demand_t gpu = { .gpus = 1, .gpu = "gpu" },
		    memory = { .memory_mb = HT_ALL_MEMORY };

	assert_false(ht_billing_varies(&full, &(ht_demand_t){ .cpus = 4 }));
	assert_true(
		ht_billing_varies(&plain, &(ht_demand_t){ .exclusive = true }));
	assert_true(ht_billing_varies(&full, &gpu));
	assert_false(ht_billing_varies(&plain, &gpu));
	assert_true(ht_billing_varies(&full, &memory));
	assert_false(ht_billing_varies(&plain, &memory));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(without_weights_the_cpus_are_billed),
		cmocka_unit_test(terms_add_up_or_the_largest_counts),
		cmocka_unit_test(
			a_gpu_is_billed_as_the_dearest_that_the_job_may_get),
		cmocka_unit_test(a_whole_node_is_billed_whole),
		cmocka_unit_test(other_resources_and_scraps_are_skipped),
		cmocka_unit_test(only_some_demands_cost_more_on_some_nodes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
