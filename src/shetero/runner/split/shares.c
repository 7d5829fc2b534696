/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/split/shares.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/shetero/cli.h"

uint64_t split_items(const split_t *split)
{
	return split->total
		       ? cli_integer("--total", split->total, 1, HT_MAX_ITEMS)
		       : 0;
}

json_object *split_member_json(const split_t *split, size_t index,
			       json_object *array)
{
	json_object *member = json_object_new_object();

	ht_json_set_text(member, "node", split->members.nodes[index]);
	ht_json_set_number(member, "speed", split->members.speeds[index]);
	json_object_array_add(array, member);
	return member;
}

const char *split_member_columns(const split_t *split)
{
	return split->by_rank ? ">Rank,Node,>Speed" : ">Index,Node,>Speed";
}

void split_member_cells(const split_t *split, size_t index, table_t *table)
{
	const char *node = split->members.nodes[index];

	table_cell(table, "%zu", index);
	table_cell(table, "%s", node ? node : "-");
	table_cell(table, "%.6g", split->members.speeds[index]);
}

static void _print_json(const split_t *split, double speed,
			const uint64_t *counts)
{
	json_object *json = json_object_new_object(), *array;
	uint64_t first = 0;

	ht_json_set_integer(json, "version", 1);
	array = ht_json_add_array(json, split->by_rank ? "ranks" : "nodes");
	for (size_t i = 0; i < split->members.count; i++) {
		json_object *member = split_member_json(split, i, array);

		ht_json_set_number(member, "share",
				   split->members.speeds[i] / speed);
		if (!split->total)
			continue;
		ht_json_set_integer(member, "first", first);
		ht_json_set_integer(member, "count", counts[i]);
		first += counts[i];
	}
	cli_print_json(json);
}

static void _print_table(const split_t *split, double speed,
			 const uint64_t *counts)
{
	char *columns = ht_format("%s,>Share%s", split_member_columns(split),
				  split->total ? ",>First,>Count" : "");
	table_t *table = table_create(columns, &split->style);
	uint64_t first = 0;

	for (size_t i = 0; i < split->members.count; i++) {
		split_member_cells(split, i, table);
		table_cell(table, "%.6g", split->members.speeds[i] / speed);
		if (!split->total)
			continue;
		table_cell(table, "%" PRIu64, first);
		table_cell(table, "%" PRIu64, counts[i]);
		first += counts[i];
	}
	table_print(table);
	free(columns);
}

void split_print_shares(const split_t *split)
{
	const members_t *members = &split->members;
	uint64_t *counts = ht_alloc(members->count, sizeof(*counts));

	ht_balance_items(members->speeds, members->count, split_items(split),
			 counts);
	(split->json ? _print_json
		     : _print_table)(split, members_speed(members), counts);
	free(counts);
}

void split_print_hostfile(const split_t *split)
{
	const members_t *members = &split->members;
	uint64_t *counts;

	for (size_t i = 0; i < members->count; i++)
		if (!members->nodes[i])
			cli_usage_error("a host file needs names, as in --perf "
					"n1=1,n2=4");
	counts = ht_alloc(members->count, sizeof(*counts));
	ht_balance_items(members->speeds, members->count, split->hostfile_ranks,
			 counts);
	for (size_t i = 0; i < members->count; i++)
		for (uint64_t n = 0; n < counts[i]; n++)
			puts(members->nodes[i]);
	free(counts);
}
