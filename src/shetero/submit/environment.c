/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/submit/environment.h"

#include <stdlib.h>
#include <unistd.h>

#include "src/common/base/text.h"

static bool _has_prefix(const char *entry, const char *const *prefixes)
{
	while (*prefixes && (strncmp(entry, *prefixes, strlen(*prefixes)) != 0))
		prefixes++;
	return *prefixes;
}

/*
 * Slurm sets only the variables that apply to a new job, so it would keep the
 * others from the job that submitted it, and its srun would obey them.
 */
static bool _describes_job(const char *entry)
{
	static const char *const of_job[] = { "SLURM_",
					      "SRUN_CPUS_PER_TASK=",
					      "PMI_",
					      "PMIX_",
					      "CUDA_VISIBLE_DEVICES=",
					      "ROCR_VISIBLE_DEVICES=",
					      "GPU_DEVICE_ORDINAL=",
					      "ZE_AFFINITY_MASK=",
					      "HETERO_PARENT=",
					      "HETERO_VARIANT=",
					      NULL };
	static const char *const of_user[] = {
		"SLURM_CONF",	      "SLURM_JWT=",  "SLURM_CLUSTERS=",
		"SLURM_ACCOUNT=",     "SLURM_HINT=", "SLURM_MPI_TYPE=",
		"SLURM_TIME_FORMAT=", NULL
	};

	return _has_prefix(entry, of_job) && !_has_prefix(entry, of_user);
}

workflow_words_t environment_strays(const workflow_t *workflow)
{
	/* sbatch would wait for a held job, or make other jobs than asked. */
	static const char *const always[] = {
		"SBATCH_WAIT=", "SBATCH_ARRAY_INX=", "SBATCH_CLUSTERS=", NULL
	};
	bool in_job = getenv("SLURM_JOB_ID"), gpus = false, variants = false;
	workflow_words_t names = { 0 };

	for (size_t i = 0; i < workflow->task_count; i++) {
		gpus |= workflow->tasks[i].spec.request.gpus > 0;
		variants |= workflow->tasks[i].variant_count > 0;
	}
	/* Options override the other variables, but these would add GPUs. */
	for (char **entry = environ; *entry; entry++)
		if (_has_prefix(*entry, always) ||
		    (in_job && _describes_job(*entry)) ||
		    ((gpus || variants) &&
		     ht_after_prefix(*entry, "SBATCH_GPUS")) ||
		    (variants && ht_after_prefix(*entry, "SBATCH_GRES=")))
			HT_PUSH(names.items, names.count,
				ht_strndup(*entry, strcspn(*entry, "=")));
	return names;
}
