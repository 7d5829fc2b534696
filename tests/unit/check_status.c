/* SPDX-License-Identifier: GPL-2.0-or-later */
/* "shetero check": the plugin's status line, and the audit of node weights. */
#include "src/common/model/note.h"
#include "src/shetero/check/audit.h"
#include "src/shetero/check/probe.h"
#include "tests/unit/unit.h"

TEST(a_status_is_read_with_its_drift)
{
	status_t status = { 0 };

	assert_true(status_parse(HT_STATUS_PREFIX
				 "version=1.2 mode=off new=1 drift=n3:0.66:12 "
				 "drift=n4:x:1 drift=n5 drift=n6:1.5:8\n",
				 &status));
	assert_string_equal(status.version, "1.2");
	assert_string_equal(status.mode, "off");
	assert_int_equal(status.drift_count, 2);
	assert_string_equal(status.drifts[0].node, "n3");
	assert_near(status.drifts[0].ratio, 0.66, 0);
	assert_int_equal(status.drifts[1].samples, 8);
	status_free(&status);
}

TEST(other_comments_are_no_answer)
{
	status_t status = { 0 };

	assert_false(status_parse("(null)\n", &status));
	assert_false(status_parse("hetero: held [v1 do=held]", &status));
	assert_false(status_parse(HT_STATUS_PREFIX "version=1", &status));
	assert_null(status.version);
}

/* Gives the level of the one finding on two nodes, or -1 if there is none. */
static int _weigh(const char *light, const char *light_gres, const char *heavy,
		  const char *heavy_gres, bool together)
{
	site_t site = { 0 };
	findings_t findings = { 0 };
	ht_partition_t *partition;
	ht_node_t *node;
	int level = -1;

	ht_settings_parse(&site.settings, "hetero_gres=gpu:new:3", NULL);
	ht_node_add_gres(ht_cluster_add_node(&site.cluster, "light", light),
			 light_gres, &site.settings);
	node = ht_cluster_add_node(&site.cluster, "heavy", heavy);
	node->weight = 10;
	ht_node_add_gres(node, heavy_gres, &site.settings);
	partition = ht_cluster_add_partition(&site.cluster, "main");
	partition->has_node[0] = together;
	partition->has_node[1] = true;
	ht_cluster_classify(&site.cluster, &site.settings, NULL);
	audit_settings(&site, &findings);
	for (size_t i = 0; i < findings.count; i++) {
		if (strcmp(findings.items[i].topic, "weight") != 0)
			continue;
		assert_int_equal(level, -1);
		level = (int) findings.items[i].level;
	}
	findings_free(&findings);
	site_free(&site);
	return level;
}

TEST(weight_is_compared_with_speed)
{
	assert_int_equal(_weigh("perf:1", "", "perf:2", "", true),
			 FINDING_WARNING);
	assert_int_equal(_weigh("perf:1", "", "perf:2", "", false), -1);
	assert_int_equal(_weigh("perf:2", "", "perf:1", "", true), -1);
	assert_int_equal(_weigh("perf:1", "", "perf:2", "gpu:new:1", true),
			 FINDING_REMARK);
	assert_int_equal(_weigh("", "gpu:old:1", "", "gpu:new:1", true),
			 FINDING_WARNING);
	assert_int_equal(_weigh("", "gpu:new:1", "", "gpu:old:1", true), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_status_is_read_with_its_drift),
		cmocka_unit_test(other_comments_are_no_answer),
		cmocka_unit_test(weight_is_compared_with_speed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
