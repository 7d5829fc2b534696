/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/split/deadline.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/balance/energy.h"
#include "src/common/base/text.h"
#include "src/shetero/cli.h"

#define MAX_WATTS 1e9

static const char *const device_names[] = { "cpu", "gpu" };

static void _read_pair(const char *option, const char *text, double *cpu,
		       double *gpu)
{
	char *copy = ht_strdup(text), *second = copy;
	char *first = strsep(&second, ",");

	if (!second)
		cli_usage_error("%s: expected two numbers, CPU,GPU, not \"%s\"",
				option, text);
	*cpu = cli_number(option, ht_trim(first), 0, MAX_WATTS);
	*gpu = cli_number(option, ht_trim(second), 0, MAX_WATTS);
	free(copy);
}

static void _describe(const split_t *split, ht_device_t *cpu, ht_device_t *gpu)
{
	const allocation_t *allocation = &split->allocation;

	if (!split->total || !split->watts)
		cli_usage_error(
			"--deadline needs --total SECONDS and --watts CPU,GPU");
	if (split->perf && (split->members.count != HT_DEVICES))
		cli_usage_error(
			"with --deadline, --perf takes two speeds: CPU,GPU");
	if (split->perf) {
		cpu->speed = split->members.speeds[HT_CPU];
		gpu->speed = split->members.speeds[HT_GPU];
	}
	for (size_t i = 0; i < allocation->node_count; i++) {
		cpu->speed += allocated_speed(&allocation->nodes[i], false);
		gpu->speed += allocated_speed(&allocation->nodes[i], true);
	}
	if (!gpu->speed)
		cli_die("the job asked for no GPU");
	_read_pair("--watts", split->watts, &cpu->watts, &gpu->watts);
	if (split->idle_watts)
		_read_pair("--idle-watts", split->idle_watts, &cpu->idle_watts,
			   &gpu->idle_watts);
	if ((cpu->idle_watts > cpu->watts) || (gpu->idle_watts > gpu->watts))
		cli_usage_error("--idle-watts cannot be above --watts");
	cpu->levels = split->settings.cpu_levels;
	gpu->levels = split->settings.gpu_levels;
}

static void _add_json(json_object *json, const ht_energy_split_t *plan)
{
	ht_json_set_number(json, "seconds", plan->seconds);
	ht_json_set_number(json, "modelled_joules", plan->joules);
	for (int d = 0; d < HT_DEVICES; d++) {
		json_object *device = ht_json_add_object(json, device_names[d]);
		const ht_device_use_t *use = &plan->use[d];

		ht_json_set_number(device, "share", use->share);
		ht_json_set_number(device, "frequency", use->frequency);
		ht_json_set_number(device, "mhz", use->mhz ? use->mhz : NAN);
		ht_json_set_number(device, "seconds", use->seconds);
		ht_json_set_number(device, "modelled_joules", use->joules);
	}
}

static void _print_table(const split_t *split, const ht_energy_split_t *plan,
			 const ht_energy_split_t *fastest)
{
	const ht_device_use_t *use = plan->use;
	table_t *table = table_create(
		"Device,>Share,>Frequency,>MHz,>Seconds,>ModelledJoules",
		&split->style);

	for (int d = 0; d < HT_DEVICES; d++) {
		table_cell(table, "%s", device_names[d]);
		table_cell(table, "%.4f", use[d].share);
		table_cell(table, "%.3f", use[d].frequency);
		if (use[d].mhz)
			table_cell(table, "%.0f", use[d].mhz);
		else
			table_cell(table, "-");
		table_cell(table, "%.6g", use[d].seconds);
		table_cell(table, "%.0f", use[d].joules);
	}
	table_print(table);
	if (split->style.parsable || split->style.no_header)
		return;
	printf("\n%.0f J in %.6g s, against %.0f J in %.6g s at top speed. "
	       "Energy is modelled, not metered.\n",
	       plan->joules, plan->seconds, fastest->joules, fastest->seconds);
	if (use[HT_CPU].mhz || use[HT_GPU].mhz)
		fputs("For srun:", stdout);
	if (use[HT_CPU].mhz)
		printf(" --cpu-freq=%.0f", use[HT_CPU].mhz * 1000);
	if (use[HT_GPU].mhz)
		printf(" --gpu-freq=%.0f", use[HT_GPU].mhz);
	if (use[HT_CPU].mhz || use[HT_GPU].mhz)
		putchar('\n');
}

void split_print_energy(const split_t *split)
{
	ht_device_t devices[HT_DEVICES] = { 0 };
	ht_energy_split_t plan, fastest;
	json_object *json;
	ht_error_t error;
	double work;

	_describe(split, &devices[HT_CPU], &devices[HT_GPU]);
	work = cli_number("--total", split->total, 1e-6, 1e18);
	if (ht_energy_split(devices, work, split->deadline, &plan, &error))
		cli_die("%s", error.text);
	fastest = ht_fastest_split(devices, work);
	if (!split->json) {
		_print_table(split, &plan, &fastest);
		return;
	}
	json = json_object_new_object();
	ht_json_set_integer(json, "version", 1);
	_add_json(json, &plan);
	_add_json(ht_json_add_object(json, "fastest"), &fastest);
	cli_print_json(json);
}
