/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/srun.h"

#include <fnmatch.h>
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

/* By pattern, so that "*" also covers each component's copy of a variable. */
static void _forget(const char *const *patterns, size_t count)
{
	char **names = NULL;
	size_t name_count = 0;

	for (char **entry = environ; *entry; entry++)
		HT_PUSH(names, name_count,
			ht_strndup(*entry, strcspn(*entry, "=")));
	for (size_t n = 0; n < name_count; n++) {
		for (size_t i = 0; i < count; i++)
			if (!fnmatch(patterns[i], names[n], 0))
				unsetenv(names[n]);
		free(names[n]);
	}
	free(names);
}

void srun_forget_request(const allocation_t *allocation)
{
	static const char *const request[] = {
		"SLURM_NTASKS*",
		"SLURM_NPROCS*",
		"SLURM_DISTRIBUTION*",
		"SLURM_HOSTFILE*",
		"SLURM_ARBITRARY_NODELIST*",
		"SLURM_CPU_BIND*",
		"SLURM_NNODES*",
		"SLURM_JOB_NUM_NODES*",
		"SLURM_CPUS_PER_*",
		"SRUN_CPUS_PER_*",
		"SLURM_GPUS*",
		"SLURM_GRES*",
		"SLURM_TRES_PER_*",
		"SLURM_MEM_PER_*",
		"SLURM_THREADS_PER_CORE*",
	};
	static const char *const components[] = { "SLURM_HET_SIZE",
						  "SLURM_PACK_SIZE",
						  "SLURM_*_HET_GROUP_*",
						  "SLURM_*_PACK_GROUP_*" };

	_forget(request, HT_COUNT(request));
	if (allocation->component_count == 1)
		_forget(components, HT_COUNT(components));
}

void srun_forget_preferences(void)
{
	static const char *const patterns[] = {
		"SLURM_GPU_BIND*",     "SLURM_TRES_*",	  "SLURM_EXACT*",
		"SLURM_EXCLUSIVE*",    "SLURM_OVER*",	  "SLURM_LABELIO*",
		"SLURM_UNBUFFEREDIO*", "SLURM_STD*MODE*", "SRUN_INPUT*",
		"SRUN_OUTPUT*",	       "SRUN_ERROR*",
	};

	_forget(patterns, HT_COUNT(patterns));
}

/* The first goes on, since it may be the only one: "srun -N4 --pty bash". */
void srun_refuse_copies(void)
{
	const char *rank = getenv("SLURM_PROCID");
	uint64_t number;

	if (rank && ht_parse_unsigned(rank, &number) && number)
		cli_die("task %s of an srun step would repeat the work of task "
			"0: this command uses the whole allocation, so start "
			"it without srun",
			rank);
}
