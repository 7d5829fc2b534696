/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/model/cluster.h"

#include <stdlib.h>

#include "src/common/base/random.h"
#include "tests/unit/complaints.h"

static ht_cluster_t cluster;
static ht_settings_t settings;
static complaints_t complaints;

static void _begin(const char *parameters)
{
	ht_cluster_free(&cluster);
	ht_settings_free(&settings);
	ht_settings_parse(&settings, parameters, NULL);
	complaints = (complaints_t){ 0 };
}

static ht_node_t *_add(const char *features, const char *gres)
{
	char name[32];
	ht_node_t *node;

	snprintf(name, sizeof(name), "n%zu", cluster.node_count);
	node = ht_cluster_add_node(&cluster, name, features);
	ht_node_add_gres(node, gres, &settings);
	return node;
}

static const ht_class_t *_class_of(size_t node)
{
	return &cluster.classes[cluster.nodes[node].class_index];
}

/* Classifies, and checks what must hold of any cluster. */
static void _classify(void)
{
	size_t members = 0;

	ht_cluster_classify(&cluster, &settings, COLLECT(&complaints));
	assert_in_range(cluster.class_count, 0, HT_MAX_CLASSES);
	for (int c = 0; c < cluster.class_count; c++) {
		const ht_class_t *class = &cluster.classes[c];

		assert_true(class->node_count > 0);
		members += class->node_count;
		for (size_t i = 0; i < class->node_count; i++) {
			assert_ptr_equal(_class_of(class->nodes[i]), class);
			assert_true(!i ||
				    class->nodes[i - 1] < class->nodes[i]);
		}
		for (const ht_class_t *other = cluster.classes; other < class;
		     other++) {
			assert_true(other->traits.perf >= class->traits.perf);
			assert_string_not_equal(other->name, class->name);
		}
	}
	assert_int_equal(members, cluster.node_count);
}

TEST(an_empty_cluster_has_no_class)
{
	_begin(NULL);
	_classify();
	assert_int_equal(cluster.class_count, 0);
	assert_near(ht_cluster_heterogeneity(&cluster), 1, 0);
	assert_int_equal(ht_cluster_find_node(&cluster, "n0"), -1);
}

TEST(nodes_and_partitions_are_found_by_name)
{
	_begin(NULL);
	for (int i = 0; i < 100; i++)
		_add(NULL, NULL);
	ht_cluster_add_partition(&cluster, "old");
	assert_false(ht_cluster_add_partition(&cluster, "new")->has_node[99]);
	assert_int_equal(ht_cluster_find_node(&cluster, "n73"), 73);
	assert_int_equal(ht_cluster_find_node(&cluster, "n100"), -1);
	assert_int_equal(ht_cluster_find_partition(&cluster, "new"), 1);
	assert_int_equal(ht_cluster_find_partition(&cluster, "ne"), -1);
}

TEST(equal_speeds_share_a_class)
{
	_begin(NULL);
	_add("perf:1", NULL)->cpus = 8;
	_add("perf:4", NULL);
	_add("ib", NULL)->cpus = 16;
	_add("perf:2.5", NULL);
	_classify();
	_classify();
	assert_int_equal(cluster.class_count, 3);
	assert_string_equal(cluster.classes[1].name, "perf:2.5");
	assert_ptr_equal(_class_of(0), _class_of(2));
	assert_int_equal(_class_of(0)->cpus, 24);
	assert_near(ht_cluster_heterogeneity(&cluster), 4, 0);
}

TEST(a_class_averages_the_numbers_that_its_nodes_state)
{
	_begin(NULL);
	_add("watts:300,idle_watts:0,bw:1K", NULL);
	_add(NULL, NULL);
	_add("watts:500,idle_watts:100", NULL);
	_classify();
	assert_near(_class_of(0)->traits.watts, 400, 1e-9);
	assert_near(_class_of(0)->traits.idle_watts, 50, 1e-9);
	assert_near(_class_of(0)->traits.bandwidth, 1024, 1e-9);
}

TEST(one_mistake_on_many_nodes_is_reported_once)
{
	_begin(NULL);
	_add("perf:2", NULL);
	for (int i = 0; i < 50; i++)
		_add("perf:fast", NULL);
	_classify();
	assert_one_complaint(&complaints, "node n1: feature perf:fast");
	assert_near(ht_class_factor(_class_of(50), NULL), 1, 0);
}

TEST(gres_values_are_read_as_slurm_writes_them)
{
	const ht_node_t *node;

	_begin(NULL);
	node = _add(NULL, "gpu:a100:2(S:0,1),mps:200,gpu:2080:no_consume:3,"
			  "gpu:A100,gpu:k80:0");
	assert_int_equal(node->gpu_types, 2);
	assert_int_equal(ht_node_gpu_count(node, "gpu:a100"), 3);
	assert_int_equal(ht_node_gpu_count(node, "gpu:2080"), 3);
	assert_int_equal(ht_node_gpu_count(node, "gpu:a10"), 0);
	assert_int_equal(ht_node_gpu_count(node, "gpu"), 6);
	assert_int_equal(ht_node_gpu_count(_add(NULL, "gpu:4"), NULL), 4);
	assert_int_equal(_add(NULL, "(null)")->gpu_types, 0);
}

TEST(a_gpu_job_runs_at_the_slowest_gpu_that_it_might_get)
{
	_begin("hetero_gres=gpu:a100:6,hetero_gres=gpu:v100:2");
	_add("perf:2", "gpu:v100:1,gpu:a100:2");
	_add("perf:2", "gpu:a100:4,gpu:v100:1");
	_add("perf:2", NULL);
	_classify();
	assert_int_equal(cluster.class_count, 2);
	assert_string_equal(_class_of(0)->name, "perf:2+gpu:a100+gpu:v100");
	assert_int_equal(_class_of(0)->gpus[0].count, 6);
	assert_near(ht_class_factor(_class_of(0), "gpu:a100"), 6, 0);
	assert_near(ht_class_factor(_class_of(0), "gpu"), 2, 0);
	assert_near(ht_class_factor(_class_of(2), "gpu"), 0, 0);
	assert_near(ht_cluster_heterogeneity(&cluster), 3, 0);
}

TEST(many_speeds_merge_into_near_classes)
{
	ht_random_t random = { 7 };
	char features[32];

	_begin(NULL);
	for (int i = 0; i < 2000; i++) {
		snprintf(features, sizeof(features), "perf:%.4f",
			 ht_random_between(&random, 1, 4));
		_add(features, (i % 10) ? NULL : "gpu:1");
	}
	_classify();
	for (size_t i = 0; i < cluster.node_count; i++) {
		assert_near(_class_of(i)->traits.perf /
				    cluster.nodes[i].traits.perf,
			    1.075, 0.0751);
		assert_int_equal(_class_of(i)->gpu_types, !(i % 10));
	}
}

TEST(classes_that_print_alike_get_distinct_names)
{
	_begin(NULL);
	_add("perf:1.0000001", NULL);
	_add("perf:1.0000002", NULL);
	_add("perf:1.0000003", NULL);
	_classify();
	assert_int_equal(cluster.class_count, 3);
}

TEST(too_many_gpu_types_leave_the_cpu_speeds_apart)
{
	char gres[32];

	_begin(NULL);
	for (int i = 0; i <= HT_MAX_CLASSES; i++) {
		snprintf(gres, sizeof(gres), "gpu:model%d:1", i);
		_add((i % 2) ? "perf:4" : "perf:1", gres);
	}
	_classify();
	assert_near(ht_class_factor(_class_of(0), NULL), 1, 0);
	assert_near(ht_class_factor(_class_of(1), NULL), 4, 0);
	assert_one_complaint(&complaints, "GPU");
	assert_near(ht_class_factor(_class_of(0), "gpu"), 1, 0);
}

TEST(a_set_of_classes_reaches_the_last_bit)
{
	ht_class_set_t set = HT_CLASS_BIT(3) | HT_CLASS_BIT(HT_MAX_CLASSES - 1);
	int sum = 0;

	HT_EACH_CLASS(set, index)
		sum += index;
	assert_int_equal(sum, 3 + HT_MAX_CLASSES - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_empty_cluster_has_no_class),
		cmocka_unit_test(nodes_and_partitions_are_found_by_name),
		cmocka_unit_test(equal_speeds_share_a_class),
		cmocka_unit_test(
			a_class_averages_the_numbers_that_its_nodes_state),
		cmocka_unit_test(one_mistake_on_many_nodes_is_reported_once),
		cmocka_unit_test(gres_values_are_read_as_slurm_writes_them),
		cmocka_unit_test(
			a_gpu_job_runs_at_the_slowest_gpu_that_it_might_get),
		cmocka_unit_test(many_speeds_merge_into_near_classes),
		cmocka_unit_test(classes_that_print_alike_get_distinct_names),
		cmocka_unit_test(too_many_gpu_types_leave_the_cpu_speeds_apart),
		cmocka_unit_test(a_set_of_classes_reaches_the_last_bit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
