/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/base/random.h"

#include "tests/unit/unit.h"

#define DRAWS 100000

TEST(the_sequence_is_splitmix64s)
{
	ht_random_t random = { 0 };

	assert_true(ht_random_bits(&random) == 0xe220a8397b1dcdaf);
	assert_true(ht_random_bits(&random) == 0x6e789e6aa1b965f4);
	assert_true(ht_random_bits(&random) == 0x06c45d188009454f);
}

TEST(whole_numbers_are_even_below_the_bound)
{
	ht_random_t random = { 4 };
	int counts[10] = { 0 };

	for (int i = 0; i < DRAWS; i++) {
		size_t value = ht_random_below(&random, 10);

		assert_in_range(value, 0, 9);
		counts[value]++;
	}
	for (int i = 0; i < 10; i++)
		assert_near(counts[i], DRAWS / 10.0, 400);
	assert_int_equal(ht_random_below(&random, 1), 0);
}

TEST(reals_fill_their_range)
{
	ht_random_t random = { 5 };
	double low = INFINITY, high = -INFINITY, sum = 0;

	for (int i = 0; i < DRAWS; i++) {
		double value = ht_random_between(&random, -2, 6);

		low = fmin(low, value);
		high = fmax(high, value);
		sum += value;
	}
	assert_true((low >= -2) && (low < -1.99));
	assert_true((high < 6) && (high > 5.99));
	assert_near(sum / DRAWS, 2, 0.03);
}

TEST(normal_numbers_have_the_bell_shape)
{
	ht_random_t random = { 6 };
	double sum = 0, squares = 0, within_one = 0;

	for (int i = 0; i < DRAWS; i++) {
		double value = ht_random_normal(&random);

		sum += value;
		squares += value * value;
		within_one += (fabs(value) < 1);
	}
	assert_near(sum / DRAWS, 0, 0.015);
	assert_near(squares / DRAWS, 1, 0.02);
	assert_near(within_one / DRAWS, 0.6827, 0.006);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_sequence_is_splitmix64s),
		cmocka_unit_test(whole_numbers_are_even_below_the_bound),
		cmocka_unit_test(reals_fill_their_range),
		cmocka_unit_test(normal_numbers_have_the_bell_shape),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
