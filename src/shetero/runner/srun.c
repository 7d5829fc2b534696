/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/srun.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/common/base/text.h"
#include "src/shetero/cli.h"

void srun_add(srun_t *srun, const char *format, ...)
{
	va_list arguments;

	srun->words = ht_realloc(srun->words, srun->count + 2, sizeof(char *));
	va_start(arguments, format);
	if (vasprintf(&srun->words[srun->count], format, arguments) < 0)
		cli_die("out of memory");
	va_end(arguments);
	srun->words[++srun->count] = NULL;
}

void srun_begin(srun_t *srun, const allocation_t *allocation,
		unsigned component)
{
	srun_add(srun, "%s", srun->count ? ":" : "srun");
	if (allocation->component_count > 1)
		srun_add(srun, "--het-group=%u", component);
	srun_add(srun, "--export=ALL");
}

/* By prefix, which also covers each component's copy of a variable. */
static void _forget(const char *const *prefixes, size_t count)
{
	char **names = NULL;
	size_t name_count = 0;

	for (char **entry = environ; *entry; entry++)
		for (size_t i = 0; i < count; i++)
			if (ht_after_prefix(*entry, prefixes[i]))
				HT_PUSH(names, name_count,
					ht_strndup(*entry,
						   strcspn(*entry, "=")));
	for (size_t i = 0; i < name_count; i++) {
		unsetenv(names[i]);
		free(names[i]);
	}
	free(names);
}

void srun_forget_layout(void)
{
	static const char *const prefixes[] = {
		"SLURM_NTASKS",
		"SLURM_NPROCS",
		"SLURM_DISTRIBUTION",
		"SLURM_HOSTFILE",
		"SLURM_ARBITRARY_NODELIST",
		"SLURM_CPU_BIND",
		"SLURM_NNODES",
		"SLURM_JOB_NUM_NODES",
	};

	_forget(prefixes, HT_COUNT(prefixes));
}

void srun_forget_resources(void)
{
	static const char *const prefixes[] = {
		"SLURM_CPUS_PER_", "SRUN_CPUS_PER_",   "SLURM_GPUS",
		"SLURM_GPU_BIND",  "SLURM_GRES",       "SLURM_TRES_",
		"SLURM_MEM_PER_",  "SLURM_EXACT",      "SLURM_EXCLUSIVE",
		"SLURM_OVER",	   "SLURM_LABELIO",    "SLURM_UNBUFFEREDIO",
		"SLURM_STDINMODE", "SLURM_STDOUTMODE", "SLURM_STDERRMODE",
		"SRUN_INPUT",	   "SRUN_OUTPUT",      "SRUN_ERROR",
	};

	_forget(prefixes, HT_COUNT(prefixes));
}

/* The first goes on, since it may be the only one: "srun -N4 --pty bash". */
void srun_refuse_copies(void)
{
	const char *rank = getenv("SLURM_PROCID");
	uint64_t number;

	if (rank && ht_parse_unsigned(rank, &number) && number)
		cli_die("task %s of an srun step would repeat the work of task "
			"0: "
			"this command uses the whole allocation, so start it "
			"without srun",
			rank);
}
