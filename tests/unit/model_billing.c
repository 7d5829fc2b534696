/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/model/billing.h"

#include "tests/unit/unit.h"

#define WEIGHTS "CPU=2, Mem=0.25G,node=7,GRES/gpu=1,gres/gpu:a100=10"
/* CPUs, megabytes, A100s and quarters of a T4. */
#define HOLDS(...) ((ht_resources_t){ { __VA_ARGS__ } })

static double _rate(const char *weights, bool largest_only,
		    ht_resources_t holds)
{
	ht_gpus_t gpus[] = { { "gpu:a100", 2, 0, 1 }, { "gpu:t4", 4, 4, 1 } };
	ht_node_t node = {
		.cpus = 16, .memory_mb = 65536, .gpus = gpus, .gpu_types = 2
	};
	ht_billing_t billing = ht_billing_parse(weights, largest_only);

	return ht_billing_rate(&billing, &node, &holds);
}

TEST(without_weights_the_cpus_are_billed)
{
	assert_near(_rate(NULL, false, HOLDS(3, 1024, 1)), 3, 0);
	assert_near(_rate("node=5", false, HOLDS(3, 1024, 1)), 5, 0);
}

TEST(terms_add_up_or_the_largest_counts)
{
	assert_near(_rate(WEIGHTS, false, HOLDS(3, 8192)), 6 + 2 + 7, 1e-9);
	assert_near(_rate(WEIGHTS, true, HOLDS(3, 8192)), 7, 1e-9);
	assert_near(_rate("mem=0.5", false, HOLDS(3, 8192)), 4096, 1e-9);
}

TEST(a_gpu_is_billed_under_its_name_and_its_type)
{
	assert_near(_rate(WEIGHTS, false, HOLDS(0, 0, 0, 8)), 7 + 2, 1e-9);
	assert_near(_rate(WEIGHTS, false, HOLDS(0, 0, 2)), 7 + 22, 1e-9);
	assert_near(_rate(WEIGHTS, false, HOLDS(16, 65536, 2, 16)),
		    32 + 16 + 7 + 22 + 4, 1e-9);
}

TEST(other_resources_and_scraps_are_skipped)
{
	assert_near(
		_rate(",license/x=9,mem,=4,gres/=,cpu=2", false, HOLDS(1, 10)),
		2, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(without_weights_the_cpus_are_billed),
		cmocka_unit_test(terms_add_up_or_the_largest_counts),
		cmocka_unit_test(a_gpu_is_billed_under_its_name_and_its_type),
		cmocka_unit_test(other_resources_and_scraps_are_skipped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
