/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Submits jobs for contribs/bench/scale, far faster than one sbatch each.
 *
 * Usage: flood chains|fans|singles COUNT SECONDS [batch]
 *
 * Stops after COUNT jobs or SECONDS, and prints the jobs a second. Without
 * "batch" the jobs are bare allocations, which need no slurmd to start.
 */
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/common/base/clock.h"

#define CHAIN_LENGTH 100
#define FAN_WIDTH 1000

static uint32_t _submit(char *dependency, long index, bool batch)
{
	char comment[64], *environment[] = { "PATH=/bin", NULL };
	resource_allocation_response_msg_t *allocation = NULL;
	submit_response_msg_t *submission = NULL;
	job_desc_msg_t job;
	uint32_t id = 0;

	snprintf(comment, sizeof(comment), "hetero:est=%ld",
		 100 + (index * 7919 % 3000));
	slurm_init_job_desc_msg(&job);
	job.name = "flood";
	job.comment = comment;
	job.dependency = dependency;
	job.user_id = getuid();
	job.group_id = getgid();
	job.time_limit = 60;
	job.work_dir = "/";
	if (batch) {
		job.script = "#!/bin/true\n";
		job.std_out = "/dev/null";
		job.environment = environment;
		job.env_size = 1;
	}
	if (batch && !slurm_submit_batch_job(&job, &submission))
		id = submission->job_id;
	else if (!batch && !slurm_allocate_resources(&job, &allocation))
		id = allocation->job_id;
	slurm_free_submit_response_response_msg(submission);
	slurm_free_resource_allocation_response_msg(allocation);
	return id;
}

int main(int argc, char **argv)
{
	static char parents[16 * FAN_WIDTH];
	double began = ht_monotonic(), seconds;
	long count, done = 0, period;
	bool fans;

	if (argc < 4)
		return 2;
	fans = !strcmp(argv[1], "fans");
	period = fans			     ? FAN_WIDTH
		 : strcmp(argv[1], "chains") ? 1
					     : CHAIN_LENGTH;
	count = strtol(argv[2], NULL, 10);
	seconds = strtod(argv[3], NULL);
	slurm_init(NULL);
	for (size_t length = 0;
	     (done < count) && (ht_monotonic() - began < seconds); done++) {
		long place = done % period;
		bool depends = fans ? (place == period - 1) : (place > 0);
		uint32_t id = _submit(depends ? parents : NULL, done, argc > 4);

		if (!id) {
			slurm_perror("flood");
			return 1;
		}
		if (!fans || !place)
			length = snprintf(parents, sizeof(parents), "afterok");
		length += snprintf(parents + length, sizeof(parents) - length,
				   ":%u", id);
	}
	printf("%.1f\n", (double) done / (ht_monotonic() - began));
	return 0;
}
