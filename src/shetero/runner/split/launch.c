/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/split/launch.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/common/base/text.h"
#include "src/shetero/cli.h"
#include "src/shetero/runner/process.h"
#include "src/shetero/runner/split/shares.h"
#include "src/shetero/runner/srun.h"

/*
 * A host file fixes each rank's node. It is in memory, and srun inherits the
 * descriptor, so that no file is left to remove.
 */
static int _hostfile(const members_t *members, size_t first, size_t count)
{
	int fd = memfd_create("hosts", 0);

	for (size_t i = first; i < first + count; i++)
		if (dprintf(fd, "%s\n", members->nodes[i]) < 0)
			cli_die("cannot write a host file: %s",
				strerror(errno));
	return fd;
}

/* The step takes the rest of the job's request from the controller. */
static void _add_rank_needs(srun_t *srun, const allocation_t *allocation,
			    unsigned component)
{
	const allocated_node_t *node = allocation->nodes;
	const char *type;

	while (node->component != component)
		node++;
	if (allocation_variable(allocation, component, "SLURM_CPUS_PER_TASK"))
		srun_add(srun, "--cpus-per-task=%u",
			 HT_MAX(node->task.cpus_per_task, 1));
	type = ht_after_prefix(node->task.gpu, "gpu:");
	if (node->task.gpus && !node->task.shards)
		srun_add(srun, "--gpus-per-task=%s%s%u", type ? type : "",
			 type ? ":" : "", node->task.gpus);
}

static void _add_component(srun_t *srun, const split_t *split, size_t first,
			   size_t count)
{
	unsigned component = split->members.components[first];
	char *self = process_own_path();

	srun_begin(srun, &split->allocation, component);
	srun_add(srun, "--job-name=%s", basename(split->program[0]));
	srun_add(srun, "--ntasks=%zu", count);
	srun_add(srun, "--distribution=arbitrary");
	srun_add(srun, "--nodelist=/proc/self/fd/%d",
		 _hostfile(&split->members, first, count));
	if (split->by_rank)
		_add_rank_needs(srun, &split->allocation, component);
	else
		srun_add(srun, "--whole");
	for (size_t i = 0; i < split->srun_options.count; i++)
		srun_add(srun, "%s", split->srun_options.items[i]);
	srun_add(srun, "%s", self);
	srun_add(srun, "split");
	srun_add(srun, "--as-rank");
	/*
	 * The '+' stops srun from taking a ":" argument as its own separator.
	 */
	for (char **word = split->program; *word; word++)
		srun_add(srun, "+%s", *word);
	free(self);
}

void split_launch(const split_t *split)
{
	const members_t *members = &split->members;
	srun_t srun = { 0 };

	srun_refuse_copies();
	setenv("SHETERO_SPEEDS", members_format(members), true);
	unsetenv("SHETERO_TOTAL");
	if (split->total)
		process_setenv("SHETERO_TOTAL", "%" PRIu64, split_items(split));
	for (size_t first = 0, i = 1; i <= members->count; i++) {
		if ((i < members->count) &&
		    (members->components[i] == members->components[first]))
			continue;
		_add_component(&srun, split, first, i - first);
		first = i;
	}
	srun_forget_request(&split->allocation);
	if (!split->by_rank)
		srun_forget_preferences();
	process_exec(srun.words);
}

static void _export_range(const members_t *members, size_t rank, uint64_t total)
{
	uint64_t *counts = ht_alloc(members->count, sizeof(*counts)), first = 0;

	ht_balance_items(members->speeds, members->count, total, counts);
	for (size_t i = 0; i < rank; i++)
		first += counts[i];
	process_setenv("SHETERO_FIRST", "%" PRIu64, first);
	process_setenv("SHETERO_COUNT", "%" PRIu64, counts[rank]);
	process_setenv("SHETERO_END", "%" PRIu64, first + counts[rank]);
	free(counts);
}

void split_become_rank(char **words)
{
	const char *speeds = getenv("SHETERO_SPEEDS");
	const char *total = getenv("SHETERO_TOTAL");
	const char *rank_text = getenv("SLURM_PROCID");
	members_t members = { 0 };
	double before = 0, speed;
	ht_error_t error;
	uint64_t rank;

	if (!speeds || !rank_text || !*words ||
	    members_parse(&members, speeds, &error) ||
	    !ht_parse_unsigned(rank_text, &rank) || (rank >= members.count))
		cli_die("--as-rank is for \"shetero split\" itself to use");
	speed = members_speed(&members);
	for (size_t i = 0; i < rank; i++)
		before += members.speeds[i];
	process_setenv("SHETERO_SHARE", "%.15g", members.speeds[rank] / speed);
	process_setenv("SHETERO_FROM", "%.15g", before / speed);
	process_setenv("SHETERO_TO", "%.15g",
		       (before + members.speeds[rank]) / speed);
	if (total)
		_export_range(
			&members, rank,
			cli_integer("SHETERO_TOTAL", total, 1, HT_MAX_ITEMS));
	for (char **word = words; *word; word++)
		*word += (**word == '+');
	process_exec(words);
}
