/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds the planner's node groups, and models their power and distances. */
#include "src/shetero/planner/machine.h"

#include <math.h>
#include <stdlib.h>

void ht_machine_add_group(ht_machine_t *machine, ht_node_group_t group)
{
	group.first_host = machine->host_count;
	group.host_count = 0;
	HT_PUSH(machine->groups, machine->group_count, group);
}

void ht_machine_add_host(ht_machine_t *machine, int leaf_switch, uint32_t label)
{
	uint32_t group = machine->group_count - 1;

	HT_PUSH(machine->hosts, machine->host_count,
		(ht_host_t){ group, leaf_switch, label });
	machine->groups[group].host_count++;
}

uint32_t ht_machine_add_demand(ht_machine_t *machine)
{
	for (uint32_t group = 0; group < machine->group_count; group++)
		HT_PUSH(machine->fits, machine->fit_count, (ht_fit_t){ 0 });
	return (machine->fit_count / HT_MAX(1, machine->group_count)) - 1;
}

void ht_machine_free(ht_machine_t *machine)
{
	free(machine->groups);
	free(machine->hosts);
	free(machine->fits);
	memset(machine, 0, sizeof(*machine));
}

double ht_fit_watts(const ht_fit_t *fit, const ht_node_group_t *group)
{
	double share =
		(double) fit->needs.of[HT_CPUS] / group->capacity.of[HT_CPUS];
	double gpus = ht_resources_gpu_units(&fit->needs);

	if (gpus > 0)
		share = fmax(share,
			     gpus / ht_resources_gpu_units(&group->capacity));
	return share * fmax(0, group->watts - group->idle_watts);
}

int ht_machine_hops(const ht_machine_t *machine, uint32_t from, uint32_t to)
{
	if (from == to)
		return 0;
	return (machine->hosts[from].leaf_switch ==
		machine->hosts[to].leaf_switch)
		       ? 1
		       : 3;
}
