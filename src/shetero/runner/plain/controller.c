/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/plain/controller.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/common/base/text.h"
#include "src/shetero/runner/allocation.h"
#include "src/shetero/slurm/command.h"

static ledger_node_t _node(const allocated_node_t *allocated)
{
	ledger_node_t node = {
		.name = ht_strdup(allocated->name),
		.factor = allocated->factor,
		.gpu_factor = HT_MAX_FACTOR,
		.gpus = allocated->gpu_count,
		.cpus = allocated->cpus,
		.threads = allocated->threads,
		.memory_mb = allocated->memory_mb,
		.has_gres = allocated->has_gres,
	};

	for (size_t i = 0; i < allocated->gpu_count; i++)
		node.gpu_factor =
			fmin(node.gpu_factor, allocated->gpus[i].factor);
	return node;
}

/* This asks for every node of the cluster, so the ledger keeps the answer. */
static int _load_nodes(step_ledger_t *ledger, ht_error_t *error)
{
	allocation_t allocation = { 0 };
	int rc = allocation_load(&allocation, NULL, error);

	ledger_clear_nodes(ledger);
	for (size_t i = 0; !rc && (i < allocation.node_count); i++)
		HT_PUSH(ledger->nodes, ledger->node_count,
			_node(&allocation.nodes[i]));
	allocation_free(&allocation);
	return rc;
}

int controller_read_nodes(step_ledger_t *ledger, const char *job_id,
			  ht_error_t *error)
{
	char *text = command_output(
		COMMAND("squeue", "-h", "-j", job_id, "-o", "<%A>%S %N"), NULL,
		error);
	/* For an array's last task, squeue lists the others too. */
	char *key = ht_format("<%s>", job_id), *job;
	const char *line = text ? scontrol_after(text, key) : "";
	int rc = text ? 0 : -1;

	job = ht_strndup(line, strcspn(line, "\n"));
	if (!rc && (!ledger->job || (strcmp(job, ledger->job) != 0)))
		rc = _load_nodes(ledger, error);
	free(ledger->job);
	ledger->job = job;
	free(text);
	free(key);
	return rc;
}

/* Free it. */
static char *_word(const char *record, const char *key)
{
	const char *start = scontrol_after(record, key);

	return ht_strndup(start, strcspn(start, " \n"));
}

static pid_t _local_srun(const char *record)
{
	char own[HOST_NAME_MAX + 1] = "";
	const char *srun = scontrol_after(record, " SrunHost:Pid="), *rest;

	gethostname(own, sizeof(own) - 1);
	own[strcspn(own, ".")] = '\0';
	rest = ht_after_prefix(srun, own);
	return (rest && (*rest == ':')) ? (pid_t) strtol(rest + 1, NULL, 10)
					: 0;
}

/* Only totals are given, so a step on several nodes counts as filling them. */
static void _read_resources(ledger_step_t *step, const char *record)
{
	char *text = _word(record, " TRES=");
	const char *list = text;
	ht_tres_t tres;

	while (ht_after_prefix(scontrol_after(record, " Nodes="), "1 ") &&
	       ht_tres_next(&list, &tres)) {
		double count = fmax(ht_tres_count(&tres), 0);

		if (!strcmp(tres.name, "cpu"))
			step->cpus = count;
		else if (!strcmp(tres.name, "mem"))
			step->memory_mb = ceil(count / (1 << 20));
	}
	free(text);
}

/* Its id is "7.0" or "7_2.0". An array's last task gets the others' too. */
static bool _is_own_step(const char *line)
{
	const char *id = ht_after_prefix(line, "StepId="),
		   *task = getenv("SLURM_ARRAY_TASK_ID");

	if (!id)
		return false;
	id += strspn(id, "0123456789");
	return (*id != '_') || !task ||
	       (strtoul(id + 1, NULL, 10) == strtoul(task, NULL, 10));
}

static void _read_step(step_ledger_t *ledger, const char *record)
{
	ledger_step_t step = { .state = STEP_RUNNING };

	if (ht_after_prefix(scontrol_after(record, " State="), "PENDING"))
		step.state = STEP_PENDING;
	else if (!isdigit(*scontrol_after(record, ".")))
		return; /* batch, extern and interactive hold nothing */
	else
		step.srun = _local_srun(record);
	step.nodes = _word(record, " NodeList=");
	_read_resources(&step, record);
	for (size_t i = ledger->step_count; step.srun && i--;)
		if ((ledger->steps[i].srun == step.srun) &&
		    !ledger_from_controller(&ledger->steps[i]))
			ledger_remove_step(ledger, i);
	HT_PUSH(ledger->steps, ledger->step_count, step);
}

/* Only scontrol gives each step's srun, but it fails if there is no step. */
static char *_show_steps(const char *job_id, ht_error_t *error)
{
	char *text = command_output(COMMAND("scontrol", "--all", "--oneliner",
					    "show", "step", job_id),
				    NULL, error);

	if (text)
		return text;
	text = command_output(COMMAND("squeue", "-hs", "-j", job_id), NULL,
			      error);
	if (!text || !*text)
		return text;
	free(text);
	return NULL;
}

int controller_read_steps(step_ledger_t *ledger, const char *job_id,
			  ht_error_t *error)
{
	char *text = _show_steps(job_id, error), *rest = text;

	if (!text)
		return -1;
	for (size_t i = ledger->step_count; i--;)
		if (ledger_from_controller(&ledger->steps[i]))
			ledger_remove_step(ledger, i);
	for (const char *line; (line = strsep(&rest, "\n"));)
		if (_is_own_step(line))
			_read_step(ledger, line);
	free(text);
	return 0;
}
