/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The nodes that a plan may use, and what each demand (a distinct resource
 * request) takes on them.
 */
#pragma once

#include "src/common/model/cluster.h"

/* Nodes that differ in nothing but their switch. */
typedef struct {
	ht_resources_t capacity;
	double speed; /* only a weight in the lower bound */
	double byte_seconds; /* 1 / bandwidth, or 0 */
	double watts;
	double idle_watts;
	uint32_t first_host;
	uint32_t host_count;
} ht_node_group_t;

typedef struct {
	uint32_t group;
	int leaf_switch; /* -1 if unknown */
	uint32_t label; /* the caller's own number for the node */
} ht_host_t;

/* A demand on one group's nodes. */
typedef struct {
	double unit_seconds; /* for a unit of work; 0 if it cannot run there */
	ht_resources_t needs; /* at least one CPU, and within the capacity */
} ht_fit_t;

/* All zero is an empty machine. */
typedef struct {
	ht_node_group_t *groups;
	uint32_t group_count;
	ht_host_t *hosts;
	uint32_t host_count;
	ht_fit_t *fits;
	size_t fit_count;
} ht_machine_t;

/* Add each group and then its hosts, in rising order of their switches. */
void ht_machine_add_group(ht_machine_t *machine, ht_node_group_t group);
void ht_machine_add_host(ht_machine_t *machine, int leaf_switch,
			 uint32_t label);
/* After the last group. Gives the index of a demand that fits nowhere yet. */
uint32_t ht_machine_add_demand(ht_machine_t *machine);
void ht_machine_free(ht_machine_t *machine);

static inline ht_fit_t *ht_machine_fit(const ht_machine_t *machine,
				       uint32_t demand, uint32_t group)
{
	return &machine->fits[((size_t) demand * machine->group_count) + group];
}

static inline const ht_node_group_t *ht_host_group(const ht_machine_t *machine,
						   uint32_t host)
{
	return &machine->groups[machine->hosts[host].group];
}

/* What a demand draws above idle at full speed: its share of the node's. */
double ht_fit_watts(const ht_fit_t *fit, const ht_node_group_t *group);

/* Switches on the way: 0 on one node, 3 between leaf switches, else 1. */
int ht_machine_hops(const ht_machine_t *machine, uint32_t from, uint32_t to);
