/* SPDX-License-Identifier: GPL-2.0-or-later */
/* shetero check: is the plugin loaded, and are its settings sound. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/shetero/check/check.h"
#include "src/shetero/check/placement.h"
#include "src/shetero/cli.h"
#include "src/shetero/commands/commands.h"
#include "src/shetero/report/table.h"

static const char help[] =
	"Usage: shetero check [OPTION]...\n"
	"Says whether the running controller has loaded hetero, lists the\n"
	"node classes, and looks for mistakes in the settings. It asks the\n"
	"plugin through a held job, which it cancels again.\n\n"
	"      --conf FILE       check this slurm.conf, and ask no controller\n"
	"  -p, --partition NAME  the held job's partition,\n"
	"  -A, --account NAME    account\n"
	"  -q, --qos NAME        and QOS, where the site needs them\n"
	"      --timeout SECONDS wait this long for the answer (10)\n"
	"      --no-probe        submit no job; check settings and files\n"
	"      --strict          exit with 1 on a warning too\n"
	"      --json            print JSON\n";

static const char *const level_names[] = { "error", "warning", "remark" };

static void _read_options(check_t *check, int argc, char **argv)
{
	static const struct option options[] = {
		{ "conf", required_argument, NULL, 'C' },
		{ "partition", required_argument, NULL, 'p' },
		{ "account", required_argument, NULL, 'A' },
		{ "qos", required_argument, NULL, 'q' },
		{ "timeout", required_argument, NULL, 'T' },
		{ "no-probe", no_argument, NULL, 'N' },
		{ "strict", no_argument, NULL, 'S' },
		{ "json", no_argument, NULL, 'J' },
		{ 0 }
	};
	int option;

	while ((option = cli_option(argc, argv, "p:A:q:", options, help)) >=
	       0) {
		if (option == 'C')
			check->conf = optarg;
		else if (option == 'p')
			check->probe.partition = optarg;
		else if (option == 'A')
			check->probe.account = optarg;
		else if (option == 'q')
			check->probe.qos = optarg;
		else if (option == 'T')
			check->probe.timeout =
				cli_number("--timeout", optarg, 0, 3600);
		check->no_probe |= (option == 'N');
		check->strict |= (option == 'S');
		check->json |= (option == 'J');
	}
	if (optind < argc)
		cli_usage_error("unexpected argument \"%s\"", argv[optind]);
}

static const char *_mode(const check_t *check)
{
	return check->status.mode ? check->status.mode
				  : ht_mode_name(check->site.settings.mode);
}

static void _print_classes(const ht_cluster_t *cluster)
{
	table_t *table =
		table_create("Class,>Factor,>Nodes,>CPUs,GPUs,Example", NULL);

	for (int c = 0; c < cluster->class_count; c++) {
		const ht_class_t *class = &cluster->classes[c];
		ht_error_t gpus = { "" };

		for (size_t g = 0; g < class->gpu_types; g++)
			ht_error_set(&gpus, "%s%s%u %s at %g", gpus.text,
				     g ? ", " : "", class->gpus[g].count,
				     class->gpus[g].type,
				     class->gpus[g].factor);
		table_cell(table, "%s", class->name);
		table_cell(table, "%g", class->traits.perf);
		table_cell(table, "%zu", class->node_count);
		table_cell(table, "%" PRIu64, class->cpus);
		table_cell(table, "%s", *gpus.text ? gpus.text : "-");
		table_cell(table, "%s", cluster->nodes[class->nodes[0]].name);
	}
	putchar('\n');
	table_print(table);
	printf("\nH = %.3g (the fastest factor over the slowest)\n",
	       ht_cluster_heterogeneity(cluster));
}

static void _print_outcome(const check_t *check)
{
	const char *release = site_value(&check->site, "SLURM_VERSION");

	if (check->outcome == PROBE_ANSWERED)
		printf("hetero %s is loaded", check->status.version);
	else if (check->outcome == PROBE_UNANSWERED)
		printf("hetero is not running");
	else
		printf("It is not known whether hetero is loaded");
	printf(" in slurmctld %s.\n", release ? release : "");
}

static void _print_text(const check_t *check)
{
	static const char *const colours[] = { "\033[1;31m", "\033[1;33m",
					       "\033[1m" };
	const ht_settings_t *settings = &check->site.settings;
	bool colour = cli_colour(STDOUT_FILENO);

	if (!check->conf)
		_print_outcome(check);
	printf("Settings: mode %s, order %s, placement %s, hand-off %s\n",
	       _mode(check), ht_order_name(settings->order),
	       ht_place_name(settings->place),
	       settings->handoff ? "yes" : "no");
	if (check->site.cluster.class_count)
		_print_classes(&check->site.cluster);
	if (check->site.cluster.partition_count) {
		putchar('\n');
		table_print(partition_verdicts_table(&check->site));
	}

	putchar('\n');
	for (int level = 0; level < FINDING_LEVELS; level++)
		for (size_t i = 0; i < check->findings.count; i++)
			if ((int) check->findings.items[i].level == level)
				printf("%s%s:%s %s\n",
				       colour ? colours[level] : "",
				       level_names[level],
				       colour ? "\033[0m" : "",
				       check->findings.items[i].message);
	if (!check->findings.count)
		puts("No problems found.");
}

static json_object *_class_json(const ht_cluster_t *cluster,
				const ht_class_t *class)
{
	json_object *json = json_object_new_object(), *list;

	ht_json_set_text(json, "name", class->name);
	ht_json_set_number(json, "factor", class->traits.perf);
	ht_json_set_integer(json, "cpus", (int64_t) class->cpus);
	list = ht_json_add_array(json, "nodes");
	for (size_t i = 0; i < class->node_count; i++)
		json_object_array_add(
			list,
			ht_json_text(cluster->nodes[class->nodes[i]].name));
	list = ht_json_add_array(json, "gpus");
	for (size_t g = 0; g < class->gpu_types; g++) {
		json_object *gpus = json_object_new_object();

		ht_json_set_text(gpus, "type", class->gpus[g].type);
		ht_json_set_integer(gpus, "count", class->gpus[g].count);
		ht_json_set_number(gpus, "factor", class->gpus[g].factor);
		json_object_array_add(list, gpus);
	}
	return json;
}

static void _add_lists(json_object *json, const check_t *check)
{
	const ht_cluster_t *cluster = &check->site.cluster;
	json_object *list = ht_json_add_array(json, "classes");

	for (int c = 0; c < cluster->class_count; c++)
		json_object_array_add(
			list, _class_json(cluster, &cluster->classes[c]));
	list = ht_json_add_array(json, "drift");
	for (size_t i = 0; i < check->status.drift_count; i++) {
		const drift_t *drift = &check->status.drifts[i];
		json_object *item = json_object_new_object();

		ht_json_set_text(item, "node", drift->node);
		ht_json_set_number(item, "ratio", drift->ratio);
		ht_json_set_integer(item, "samples", (int64_t) drift->samples);
		json_object_array_add(list, item);
	}
	list = ht_json_add_array(json, "findings");
	for (size_t i = 0; i < check->findings.count; i++) {
		const finding_t *finding = &check->findings.items[i];
		json_object *item = json_object_new_object();

		ht_json_set_text(item, "level", level_names[finding->level]);
		ht_json_set_text(item, "topic", finding->topic);
		ht_json_set_text(item, "message", finding->message);
		json_object_array_add(list, item);
	}
}

static void _print_json(const check_t *check, bool ok)
{
	const ht_cluster_t *cluster = &check->site.cluster;
	json_object *json = json_object_new_object();

	ht_json_set_integer(json, "version", 1);
	ht_json_set_bool(json, "ok", ok);
	if (check->outcome >= PROBE_UNANSWERED)
		ht_json_set_bool(json, "loaded",
				 check->outcome == PROBE_ANSWERED);
	else
		json_object_object_add(json, "loaded", NULL);
	ht_json_set_text(json, "plugin_version", check->status.version);
	ht_json_set_text(json, "slurm_version",
			 site_value(&check->site, "SLURM_VERSION"));
	ht_json_set_text(json, "mode", _mode(check));
	ht_json_set_number(
		json, "heterogeneity",
		cluster->class_count ? ht_cluster_heterogeneity(cluster) : NAN);
	partition_verdicts_describe(&check->site, json);
	_add_lists(json, check);
	cli_print_json(json);
}

int command_check(int argc, char **argv)
{
	check_t check = { .probe.timeout = 10 };
	bool ok;

	_read_options(&check, argc, argv);
	ok = check_run(&check);
	if (check.json)
		_print_json(&check, ok);
	else
		_print_text(&check);
	check_free(&check);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
