/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The split of work between CPU and GPU that takes least energy. */
#include "tests/unit/unit.h"

#include "src/common/balance/energy.h"
#include "src/common/base/random.h"

#define SHARES 20000

static double cpu_mhz[] = { 800, 1200, 1600, 2400, 3000 };
static double gpu_mhz[] = { 500, 900, 1100, 1400 };

/* The model, written again; infinite if the deadline is missed. */
static double _joules(const ht_device_t *cpu, const ht_device_t *gpu, double f,
		      double g, double share, double deadline)
{
	double on_cpu = 100 * share / (cpu->speed * f);
	double on_gpu = 100 * (1 - share) / (gpu->speed * g);
	double end = fmax(on_cpu, on_gpu);

	if (end > deadline * (1 + 1e-9))
		return INFINITY;
	return ((cpu->watts - cpu->idle_watts) * f * f * f * on_cpu) +
	       ((gpu->watts - gpu->idle_watts) * g * g * g * on_gpu) +
	       ((cpu->idle_watts + gpu->idle_watts) * end);
}

static double _brute_force(const ht_device_t *devices, double deadline)
{
	double best = INFINITY;

	for (size_t c = 0; c < HT_COUNT(cpu_mhz); c++)
		for (size_t g = 0; g < HT_COUNT(gpu_mhz); g++)
			for (int s = 0; s <= SHARES; s++)
				best = fmin(best,
					    _joules(&devices[0], &devices[1],
						    cpu_mhz[c] / 3000,
						    gpu_mhz[g] / 1400,
						    (double) s / SHARES,
						    deadline));
	return best;
}

TEST(it_matches_brute_force)
{
	ht_random_t random = { 5 };

	for (int round = 0; round < 60; round++) {
		ht_device_t devices[] = { { .levels = { cpu_mhz, 5 } },
					  { .levels = { gpu_mhz, 4 } } };
		ht_energy_split_t split;
		double deadline, best;
		ht_error_t error;

		for (int d = 0; d < HT_DEVICES; d++) {
			devices[d].speed = ht_random_between(&random, 1, 10);
			devices[d].watts = ht_random_between(&random, 50, 400);
			devices[d].idle_watts =
				devices[d].watts * (round % 3) *
				ht_random_between(&random, 0, 0.4);
		}
		deadline = ht_fastest_split(devices, 100).seconds *
			   ht_random_between(&random, 1.01, 5);
		assert_int_equal(
			ht_energy_split(devices, 100, deadline, &split, &error),
			0);
		assert_near(split.joules,
			    _joules(&devices[0], &devices[1],
				    split.use[HT_CPU].mhz / 3000,
				    split.use[HT_GPU].mhz / 1400,
				    split.use[HT_CPU].share, deadline),
			    1e-6);
		best = _brute_force(devices, deadline);
		assert_true(split.joules <= best + 1e-6);
		assert_near(split.joules / best, 1, 1e-3);
	}
}

TEST(without_idle_power_or_levels_it_gives_the_closed_form)
{
	const ht_device_t devices[] = { { .speed = 1, .watts = 100 },
					{ .speed = 1, .watts = 400 } };
	ht_energy_split_t split;
	ht_error_t error;

	assert_int_equal(ht_energy_split(devices, 90, 100, &split, &error), 0);
	/* sqrt(400) / (sqrt(100) + sqrt(400)): the frugal device does more. */
	assert_near(split.use[HT_CPU].share, 2.0 / 3, 2e-3);
	assert_near(split.use[HT_CPU].seconds, 100, 0.2);
	assert_near(split.use[HT_GPU].seconds, 100, 0.2);
}

TEST(high_idle_power_makes_it_race)
{
	const ht_device_t devices[] = {
		{ .speed = 1, .watts = 100, .idle_watts = 90 },
		{ .speed = 3, .watts = 300, .idle_watts = 270 }
	};
	ht_energy_split_t split;
	ht_error_t error;

	assert_int_equal(ht_energy_split(devices, 100, 1000, &split, &error),
			 0);
	assert_near(split.seconds, 25, 1e-9);
	assert_int_equal(ht_energy_split(devices, 100, 25, &split, &error), 0);
	assert_int_equal(ht_energy_split(devices, 100, 24.9, &split, &error),
			 -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_matches_brute_force),
		cmocka_unit_test(
			without_idle_power_or_levels_it_gives_the_closed_form),
		cmocka_unit_test(high_idle_power_makes_it_race),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
