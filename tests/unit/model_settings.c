/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/model/settings.h"

#include "tests/unit/complaints.h"

static ht_settings_t _parse_cleanly(const char *parameters)
{
	complaints_t complaints = { 0 };
	ht_settings_t settings;

	ht_settings_parse(&settings, parameters, COLLECT(&complaints));
	assert_string_equal(complaints.last.text, "");
	return settings;
}

static void _assert_defaults(const ht_settings_t *settings)
{
	assert_string_equal(ht_mode_name(settings->mode), "on");
	assert_string_equal(ht_order_name(settings->order), "hcmms");
	assert_string_equal(ht_place_name(settings->place), "finish");
	assert_true(settings->handoff && settings->hints);
	assert_false(settings->variants || settings->dearer || settings->defer);
	assert_near(settings->wait_gain, 1.5, 0);
	assert_near(settings->max_wait, 3600, 0);
	assert_near(settings->alpha, 1.01, 0);
	assert_near(settings->balance, 0.3, 0);
	assert_near(settings->redistribution, 0.15, 0);
	assert_near(settings->capacity, 0.1, 0);
	assert_near(settings->energy, 0, 0);
	assert_null(settings->stats_dir);
	assert_null(settings->partitions);
	assert_int_equal(settings->gres_count + settings->cpu_levels.count, 0);
}

TEST(without_keys_of_ours_the_defaults_hold)
{
	const char *lists[] = { NULL, "", ",,",
				"bf_hetjob_prio=min,bf_continue" };

	for (size_t i = 0; i < HT_COUNT(lists); i++) {
		ht_settings_t settings = _parse_cleanly(lists[i]);

		_assert_defaults(&settings);
		ht_settings_free(&settings);
	}
}

TEST(values_are_read_whatever_the_case_and_spacing)
{
	ht_settings_t settings = _parse_cleanly(
		"Hetero_Mode=Observe, hetero_order = heft ,hetero_place=stock,"
		"hetero_handoff=NO,hetero_variants=yes,hetero_wait_gain=9,"
		"hetero_wait_gain=2,hetero_max_wait=0,hetero_stats_dir=/x,"
		"hetero_stats_dir=/Var/h,hetero_cpu_steps=800:2400\r");

	assert_int_equal(settings.mode, HT_MODE_OBSERVE);
	assert_int_equal(settings.order, HT_ORDER_HEFT);
	assert_int_equal(settings.place, HT_PLACE_STOCK);
	assert_true(!settings.handoff && settings.variants);
	assert_near(settings.wait_gain, 2, 0);
	assert_near(settings.max_wait, 0, 0);
	assert_string_equal(settings.stats_dir, "/Var/h");
	assert_int_equal(settings.cpu_levels.count, 2);
	assert_near(settings.cpu_levels.mhz[1], 2400, 0);
	ht_settings_free(&settings);
}

TEST(a_mistake_is_named_once_and_takes_the_default)
{
	const char *mistakes[] = {
		"hetero_mode=maybe",	  "hetero_mode",
		"hetero_mdoe=off",	  "hetro_mode=off",
		"hetero_handoff=0",	  "hetero_wait_gain=0.5",
		"hetero_wait_gain=nan",	  "hetero_max_wait=-1",
		"hetero_max_wait=1h",	  "hetero_energy=2",
		"hetero_partitions=",	  "hetero_stats_dir=stats",
		"hetero_gres=4",	  "hetero_gres=:4",
		"hetero_gres=gpu::4",	  "hetero_gres=gpu:a100",
		"hetero_gres=gpu:a100:0", "hetero_cpu_steps=2400:800",
	};

	for (size_t i = 0; i < HT_COUNT(mistakes); i++) {
		complaints_t complaints = { 0 };
		ht_settings_t settings;

		ht_settings_parse(&settings, mistakes[i], COLLECT(&complaints));
		assert_one_complaint(&complaints, mistakes[i]);
		_assert_defaults(&settings);
		ht_settings_free(&settings);
	}
}

TEST(a_mistake_spares_the_other_keys)
{
	complaints_t complaints = { 0 };
	ht_settings_t settings;

	ht_settings_parse(&settings, "hetero_order=x,hetero_mode=off",
			  COLLECT(&complaints));
	assert_one_complaint(&complaints, "hcmms, heft or stock");
	assert_int_equal(settings.mode, HT_MODE_OFF);
	ht_settings_free(&settings);
}

TEST(a_gres_type_outranks_its_name)
{
	ht_settings_t settings =
		_parse_cleanly("hetero_gres=gpu:a100:9,hetero_gres=gpu:a100:4,"
			       "hetero_gres=gpu:2,"
			       "hetero_gres=fpga:u250:3");

	assert_near(ht_settings_gres_factor(&settings, "gpu:A100"), 4, 0);
	assert_near(ht_settings_gres_factor(&settings, "gpu:a1000"), 2, 0);
	assert_near(ht_settings_gres_factor(&settings, "gpu"), 2, 0);
	assert_near(ht_settings_gres_factor(&settings, "fpga:u50"), 1, 0);
	assert_true(ht_settings_is_accelerator(&settings, "fpga"));
	assert_false(ht_settings_is_accelerator(&settings, "fp"));
	assert_false(ht_settings_is_accelerator(&settings, "mps"));
	ht_settings_free(&settings);
	assert_true(ht_settings_is_accelerator(&settings, "gpu"));
}

TEST(typed_gpus_take_the_last_factor_of_their_name)
{
	ht_settings_t settings =
		_parse_cleanly("hetero_gres=gpu:2,hetero_gres=gpu:3");

	assert_near(ht_settings_gres_factor(&settings, "gpu:a100"), 3, 0);
	assert_near(ht_settings_gres_factor(&settings, "gpu"), 3, 0);
	ht_settings_free(&settings);
}

TEST(the_lesser_depth_holds_in_either_order)
{
	const char *lists[] = {
		"partition_job_depth=200,default_queue_depth=500",
		"default_queue_depth=500,partition_job_depth=200",
		"partition_job_depth=500,default_queue_depth=200",
		"default_queue_depth=200,partition_job_depth=500",
		"default_queue_depth=200,partition_job_depth=0",
	};

	for (size_t i = 0; i < HT_COUNT(lists); i++) {
		ht_settings_t settings = _parse_cleanly(lists[i]);

		assert_int_equal(settings.queue_depth, 200);
		ht_settings_free(&settings);
	}
}

TEST(a_pilot_covers_only_its_partitions)
{
	ht_settings_t settings = _parse_cleanly("hetero_partitions=a:gpu");

	assert_true(ht_settings_cover_partition(&settings, "gpu"));
	assert_false(ht_settings_cover_partition(&settings, "gpu2"));
	ht_settings_free(&settings);
	assert_true(ht_settings_cover_partition(&settings, "gpu2"));
}

TEST(slurms_throttles_are_noticed)
{
	complaints_t complaints = { 0 };
	ht_settings_t settings =
		_parse_cleanly("defer,max_rpc_cnt=150,default_queue_depth=500");

	assert_true(settings.defer);
	assert_int_equal(settings.max_rpc_count, 150);
	assert_int_equal(settings.queue_depth, 500);
	ht_settings_free(&settings);

	ht_settings_parse(&settings, "hetero_partitions=deferred",
			  COLLECT(&complaints));
	assert_one_complaint(&complaints, "its own option");
	ht_settings_free(&settings);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(without_keys_of_ours_the_defaults_hold),
		cmocka_unit_test(values_are_read_whatever_the_case_and_spacing),
		cmocka_unit_test(a_mistake_is_named_once_and_takes_the_default),
		cmocka_unit_test(a_mistake_spares_the_other_keys),
		cmocka_unit_test(a_gres_type_outranks_its_name),
		cmocka_unit_test(typed_gpus_take_the_last_factor_of_their_name),
		cmocka_unit_test(the_lesser_depth_holds_in_either_order),
		cmocka_unit_test(a_pilot_covers_only_its_partitions),
		cmocka_unit_test(slurms_throttles_are_noticed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
