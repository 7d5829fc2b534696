/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/model/variants.h"

#include <stdio.h>

#include "tests/unit/unit.h"

#define MARK "hetero-variants/1:"

static ht_variant_t variants[HT_MAX_VARIANTS];

TEST(every_field_is_read_from_amid_other_text)
{
	assert_int_equal(ht_variants_parse("mine " MARK
					   "g,est=2.5,cpus=2,gres=gpu:a100:3,"
					   "mem=512,time=9,part=p.1+c,est=90 x",
					   variants),
			 2);
	assert_string_equal(variants[0].name, "g");
	assert_string_equal(variants[0].request.gpu, "gpu:a100");
	assert_string_equal(variants[0].partition, "p.1");
	assert_near(variants[0].estimate, 2.5, 0);
	assert_int_equal(variants[0].request.cpus_per_task, 2);
	assert_int_equal(variants[0].request.gpus, 3);
	assert_int_equal(variants[0].request.memory_mb, 512);
	assert_int_equal(variants[0].minutes, 9);
	assert_near(variants[1].estimate, 90, 0);
	assert_int_equal(variants[1].request.cpus_per_task, 1);
	assert_int_equal(
		variants[1].request.gpus + variants[1].request.memory_mb, 0);
}

TEST(other_comments_offer_none)
{
	const char *comments[] = { NULL, "", "hetero:est=5", MARK,
				   "hetero-variants/2:a,est=1" };

	for (size_t i = 0; i < HT_COUNT(comments); i++)
		assert_int_equal(ht_variants_parse(comments[i], variants), 0);
}

TEST(one_malformed_variant_voids_all)
{
	const char *mistakes[] = {
		"",
		"b",
		",est=1",
		"b,est=0",
		"b,est=nan",
		"b,est=1,cpus",
		"b,est=1,cpus=0",
		"b,est=1,cpus=4294967297",
		"b,est=1,mem=-1",
		"b,est=1,qos=high",
		"b,est=1,gres=gpu",
		"b,est=1,gres=:1",
		"b,est=1,gres=gpu;x:1",
		"b,est=1,part=a/b",
		"a_name_of_twenty_five_abc,est=1",
	};
	char comment[128];

	for (size_t i = 0; i < HT_COUNT(mistakes); i++) {
		snprintf(comment, sizeof(comment), MARK "a,est=1+%s",
			 mistakes[i]);
		if (ht_variants_parse(comment, variants))
			fail_msg("%s was accepted", mistakes[i]);
	}
}

TEST(too_many_or_too_long_is_refused)
{
	char comment[4096] = MARK "a,est=1";

	for (size_t count = 2; count <= HT_MAX_VARIANTS + 1; count++) {
		size_t length = strlen(comment);

		snprintf(comment + length, sizeof(comment) - length,
			 "+a,est=1");
		assert_int_equal(ht_variants_parse(comment, variants),
				 (count <= HT_MAX_VARIANTS) ? count : 0);
	}
	snprintf(comment, sizeof(comment), MARK "a,est=1.%03000d", 0);
	assert_int_equal(ht_variants_parse(comment, variants), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_field_is_read_from_amid_other_text),
		cmocka_unit_test(other_comments_offer_none),
		cmocka_unit_test(one_malformed_variant_voids_all),
		cmocka_unit_test(too_many_or_too_long_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
