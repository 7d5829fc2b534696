/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/shetero/formats/config/slurm_conf.h"
#include "src/shetero/formats/hostlist.h"
#include "src/shetero/formats/shell.h"
#include "tests/unit/inputs.h"

static site_t site;
static ht_error_t error;
static complaints_t warnings;

static int _parse(const char *text)
{
	site_free(&site);
	site = (site_t){ 0 };
	warnings.count = 0;
	return site_parse_conf(&site, text, strlen(text), COLLECT(&warnings),
			       &error);
}

static int _load(char *path)
{
	int status;

	site_free(&site);
	site = (site_t){ 0 };
	warnings.count = 0;
	status = site_load_conf(&site, path, COLLECT(&warnings), &error);
	free(path);
	return status;
}

static const ht_node_t *_node(const char *name)
{
	int index = ht_cluster_find_node(&site.cluster, name);

	assert_true(index >= 0);
	return &site.cluster.nodes[index];
}

static size_t _size_of(const char *partition)
{
	int index = ht_cluster_find_partition(&site.cluster, partition);
	size_t count = 0;

	assert_true(index >= 0);
	for (size_t i = 0; i < site.cluster.node_count; i++)
		count += site.cluster.partitions[index].has_node[i];
	return count;
}

TEST(host_lists_expand_as_in_slurm)
{
	static const char *const bad[] = { "n[1-",
					   "n[3-1]",
					   "n[]",
					   "n[a-c]",
					   "n1]",
					   "n[1-2000000]",
					   "a[1-2000]b[1-2000]" };
	hostlist_t list = { 0 };
	draft_t draft;

	assert_int_equal(
		hostlist_expand(&list, "a,r[1-2]n[09-10,7] x[9-10]y,", &error),
		0);
	draft_open(&draft);
	for (size_t i = 0; i < list.count; i++)
		fprintf(draft.out, "%s ", list.names[i]);
	assert_string_equal(draft_close(&draft),
			    "a r1n09 r1n10 r1n7 r2n09 r2n10 r2n7 x9y x10y ");
	free(draft.text);
	hostlist_free(&list);
	for (size_t i = 0; i < HT_COUNT(bad); i++)
		assert_int_equal(hostlist_expand(&list, bad[i], &error), -1);
	assert_int_equal(list.count, 0);
}

TEST(defaults_accumulate_and_cpus_are_inferred)
{
	assert_int_equal(
		_parse("NodeName=DEFAULT Sockets=2 CoresPerSocket=8 Weight=5\n"
		       "NodeName=n10 Feature=perf:2,ib\n"
		       "nodename=default threadspercore=2 RealMemory=4k\n"
		       "NodeName=n2\n"
		       "NodeName=cores CPUs=16\n"
		       "NodeName=misfit CPUs=7\n"
		       "NodeName=later State=FUTURE\n"
		       "PartitionName=p Nodes=later,n2\n"),
		0);
	assert_int_equal(site.cluster.node_count, 4);
	assert_true(_node("n2") < _node("n10"));
	assert_int_equal(_node("n10")->cpus, 16);
	assert_near(_node("n10")->traits.perf, 2, 0);
	assert_int_equal(_node("n2")->cpus, 32);
	assert_int_equal(_node("n2")->weight, 5);
	assert_int_equal(_node("n2")->memory_mb, 4096);
	assert_int_equal(_node("cores")->cpus, 16);
	assert_int_equal(_node("misfit")->cpus, 32);
	assert_int_equal(_size_of("p"), 1);
	assert_int_equal(warnings.count, 0);
}

TEST(partitions_sets_and_values)
{
	const ht_partition_t *partitions;

	assert_int_equal(
		_parse("\xef\xbb\xbfPartitionName=DEFAULT MaxTime=1-02 \\ \r\n"
		       "  PriorityTier=3 # a comment\r\n"
		       "PartitionName=a Nodes=ALL Default=YES\r\n"
		       "PartitionName=b Nodes=fast,n1 Default=yes "
		       "MaxTime=UNLIMITED "
		       "Priority=9 TRESBillingWeights=\"CPU=1.0, Mem=2G\"\r\n"
		       "NodeSet=fast Feature=f Nodes=n2\r\n"
		       "NodeName=n[1-3] Featurs=x\r\n"
		       "NodeName=g Features=f Gres=gpu:a100:2,mps:10\r\n"
		       "SchedulerParameters = hetero_gres=gpu:a100:4\r\n"
		       "MailProg=/a\\#b\r\n"),
		0);
	partitions = site.cluster.partitions;
	assert_int_equal(_size_of("a"), 4);
	assert_int_equal(_size_of("b"), 3);
	assert_near(partitions[0].max_time, 26 * 3600, 0);
	assert_near(partitions[1].max_time, 0, 0);
	assert_int_equal(partitions[0].tier, 3);
	assert_int_equal(partitions[1].tier, 9);
	assert_true(!partitions[0].is_default && partitions[1].is_default);
	assert_string_equal(partitions[1].billing_weights, "CPU=1.0, Mem=2G");
	assert_near(_node("g")->gpus[0].factor, 4, 0);
	assert_string_equal(site_value(&site, "mailprog"), "/a#b");
	assert_int_equal(warnings.count, 1);
}

TEST(mistakes_name_their_line)
{
	static const char *const cases[][2] = {
		{ "\nNodeName=a CPUs=two", ":2: CPUs=two" },
		{ "NodeName=a \\\n CPUs=1\nNodeName=a",
		  ":3: node a is already" },
		{ "NodeName=a\nPartitionName=p Nodes=b",
		  ":2: no NodeName line" },
		{ "NodeName=a\nPartitionName=p MaxTime=soon", ":2: MaxTime" },
		{ "NodeName=a\nPartitionName=p\nPartitionName=p",
		  ":3: partition" },
		{ "NodeName=a stray", ":1: expected KEY=VALUE" },
		{ "NodeName=a[1-", ":1: bad host list" },
		{ "NodeName=a[1-200001]", ":1: more than the limit" },
		{ "Include /dev/null", ":1: Include" },
		{ "ClusterName=x", "defines a node" },
	};

	for (size_t i = 0; i < HT_COUNT(cases); i++) {
		assert_int_equal(_parse(cases[i][0]), -1);
		assert_contains(error.text, cases[i][1]);
	}
}

TEST(includes_and_topology)
{
	char *directory = scratch_directory();

	scratch_file(directory, "slurm.conf",
		     "ClusterName=x\nInclude %c.conf\ninclude more-*.conf\n"
		     "Include /nonexistent/etc/moved.conf\n");
	scratch_file(directory, "x.conf", "NodeName=a[1-2]\n");
	scratch_file(directory, "more-1.conf", "NodeName=b\n");
	scratch_file(directory, "moved.conf", "NodeName=c\n");
	scratch_file(directory, "loop.conf", "Include loop.conf\n");
	scratch_file(directory, "lost.conf", "\nInclude none.conf\n");
	scratch_file(directory, "topology.conf",
		     "SwitchName=s1 Nodes=a[1-2]\nSwitchName=s2 Nodes=b\n"
		     "SwitchName=top Switches=s[1-2]\n");
	assert_int_equal(_load(ht_format("%s/slurm.conf", directory)), 0);
	assert_int_equal(warnings.count, 1);
	assert_int_equal(_node("a1")->leaf_switch, 0);
	assert_int_equal(_node("a2")->leaf_switch, 0);
	assert_int_equal(_node("b")->leaf_switch, 1);
	assert_int_equal(_node("c")->leaf_switch, -1);
	assert_int_equal(_load(ht_format("%s/loop.conf", directory)), -1);
	assert_contains(error.text, "include itself");
	assert_int_equal(_load(ht_format("%s/lost.conf", directory)), -1);
	assert_contains(error.text, "lost.conf:2: cannot read");
	scratch_remove(directory);
}

TEST(public_configurations)
{
	static const struct {
		const char *name;
		size_t nodes, partitions, cpus, gpus;
	} sites[] = {
		{ "cirrus", 407, 11, 14880, 152 },
		{ "genomedk", 63, 4, 1032, 0 },
		{ "griz", 1, 1, 8, 0 },
		{ "pal", 4, 5, 212, 13 },
		{ "slac", 36, 6, 1632, 322 },
		{ "ub-ccr", 217, 2, 7968, 20 },
	};

	for (size_t i = 0; i < HT_COUNT(sites); i++) {
		size_t cpus = 0, gpus = 0;

		if (_load(ht_format("%s/slurm-conf/%s/slurm.conf", need_data(),
				    sites[i].name)))
			fail_msg("%s", error.text);
		for (size_t k = 0; k < site.cluster.node_count; k++) {
			cpus += site.cluster.nodes[k].cpus;
			gpus += ht_node_gpu_count(&site.cluster.nodes[k], NULL);
		}
		assert_int_equal(site.cluster.node_count, sites[i].nodes);
		assert_int_equal(site.cluster.partition_count,
				 sites[i].partitions);
		assert_int_equal(cpus, sites[i].cpus);
		assert_int_equal(gpus, sites[i].gpus);
		assert_int_equal(warnings.count, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(host_lists_expand_as_in_slurm),
		cmocka_unit_test(defaults_accumulate_and_cpus_are_inferred),
		cmocka_unit_test(partitions_sets_and_values),
		cmocka_unit_test(mistakes_name_their_line),
		cmocka_unit_test(includes_and_topology),
		cmocka_unit_test(public_configurations),
	};
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	site_free(&site);
	return failed;
}
