/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/model/traits.h"

#include "tests/unit/complaints.h"

TEST(a_node_without_numbers_has_factor_1)
{
	const char *lists[] = { NULL, "", "(null)",
				"avx2,perf,perfect:2,bwa:1" };

	for (size_t i = 0; i < HT_COUNT(lists); i++) {
		complaints_t complaints = { 0 };
		ht_traits_t traits =
			ht_traits_parse(lists[i], COLLECT(&complaints));

		assert_near(traits.perf, 1, 0);
		assert_near(traits.watts + traits.bandwidth, 0, 0);
		assert_int_equal(complaints.count, 0);
	}
}

TEST(numbers_are_found_among_other_features)
{
	ht_traits_t traits = ht_traits_parse(
		"ib, Perf:2.5 ,watts:350,,idle_watts:90,bw:1.5G\r", NULL);

	assert_near(traits.perf, 2.5, 0);
	assert_near(traits.watts, 350, 0);
	assert_near(traits.idle_watts, 90, 0);
	assert_near(traits.bandwidth, 1.5 * 0x1p30, 0);
}

TEST(a_mistake_is_named_once_and_takes_the_default)
{
	const char *mistakes[] = { "perf:0",	    "perf:fast", "perf:-2",
				   "perf:",	    "perf=2",	 "perf:inf",
				   "perf:1e7",	    "perf:2x",	 "watts:0",
				   "idle_watts:-1", "bw:1X" };

	for (size_t i = 0; i < HT_COUNT(mistakes); i++) {
		complaints_t complaints = { 0 };
		ht_traits_t traits =
			ht_traits_parse(mistakes[i], COLLECT(&complaints));

		assert_one_complaint(&complaints, mistakes[i]);
		assert_near(traits.perf, 1, 0);
		assert_near(traits.watts + traits.idle_watts + traits.bandwidth,
			    0, 0);
	}
}

TEST(a_complaint_carries_no_escape_code)
{
	complaints_t complaints = { 0 };

	ht_traits_parse("perf:\x1b[2J", COLLECT(&complaints));
	assert_one_complaint(&complaints, "perf:?[2J");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_node_without_numbers_has_factor_1),
		cmocka_unit_test(numbers_are_found_among_other_features),
		cmocka_unit_test(a_mistake_is_named_once_and_takes_the_default),
		cmocka_unit_test(a_complaint_carries_no_escape_code),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
