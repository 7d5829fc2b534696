/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/submit/script.h"
#include "src/shetero/formats/workflow/options.h"

#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/formats/shell.h"

/*
 * The environment does not name the GPU's type, so the script asks. It sets
 * $1 to GPUS/CPUS/PARTITION, such as "gpu:a100:1/4/batch" or "/8/batch", in a
 * subshell that leaves the task's variables alone. Slurm writes "gres:gpu" up
 * to 22.05 and "gres/gpu" after it.
 */
static const char find_given[] =
	"given() {\n"
	"for pause in 1 2 4 8 16 32 64 0; do\n"
	"  job=$(scontrol show job \"$SLURM_JOB_ID\") && break\n"
	"  sleep $pause\n"
	"done\n"
	"field() { printf '%s\\n' \"$job\" | sed -n \"s|$1|\\\\1|p\" | head -n "
	"1; }\n"
	"gpus=$(field '^ *TresPerNode=\\(.*\\)' | tr ,= '\\n:' |\n"
	"  sed -n '/:0$/d; s|^gres[:/]gpu|gpu|p' | sed "
	"'/:[0-9][0-9]*$/!s/$/:1/')\n"
	"[ -z \"$job\" ] || echo \"$gpus/$(field '^ *NumNodes=.* "
	"CPUs/Task=\\([0-9]*\\).*')/$SLURM_JOB_PARTITION\"\n"
	"}\n"
	"set -- \"$(given)\"\n";

static void _export(FILE *out, const char *name, int length, const char *value)
{
	fprintf(out, "export %.*s=", length, name);
	shell_quote(out, value);
	fputc('\n', out);
}

static FILE *_begin(draft_t *draft, const workflow_task_t *task)
{
	FILE *out = draft_open(draft);

	/* sbatch --export sets it, and srun would drop what is set here. */
	fputs("unset SLURM_EXPORT_ENV\n", out);
	for (size_t i = 0; i < task->environment.count; i++) {
		const char *entry = task->environment.items[i];
		size_t length = strcspn(entry, "=");

		_export(out, entry, (int) length, entry + length + 1);
	}
	_export(out, "HETERO_TASK", -1, task->id);
	return out;
}

/* In a shell of its own, a command cannot disturb the text around it. */
static void _run(FILE *out, const workflow_t *workflow,
		 const workflow_task_t *task, const char *step,
		 const char *command)
{
	/* Debian's sh has no pipefail. */
	bool pipefail = workflow->version >= 2;
	const char *shell = task->shell ? task->shell
			    : pipefail	? "/bin/bash"
					: "/bin/sh";

	fprintf(out, "%s ", step ? step : "exec");
	shell_quote(out, shell);
	if (pipefail && ht_list_has("bash,ksh,zsh", ',', basename(shell)))
		fputs(" -o pipefail", out);
	fputs(" -ec ", out);
	shell_quote(out, command);
}

static void _run_variant(FILE *out, const workflow_t *workflow,
			 const workflow_task_t *task, const char *step,
			 const workflow_variant_t *variant)
{
	if (variant->name)
		_export(out, "HETERO_VARIANT", -1, variant->name);
	fprintf(out, "export HETERO_WORK=%.6f\n", variant->estimate);
	_run(out, workflow, task, step, variant->command);
}

/*
 * Tests no more than it takes to tell this variant from the others, since Slurm
 * may raise a job's CPUs to fit its memory, and a site may add a GPU type.
 */
static void _write_pattern(FILE *out, const workflow_task_t *task,
			   const job_spec_t *own)
{
	bool by_cpus = false, by_partition = false;

	for (size_t i = 0; i < task->variant_count; i++) {
		const job_spec_t *other = &task->variants[i].spec;

		if ((other != own) &&
		    ht_request_same_gpus(&own->request, &other->request)) {
			by_cpus |= job_spec_same_partition(own, other);
			by_partition |= !job_spec_same_partition(own, other);
		}
	}
	if (own->request.gpus)
		fprintf(out, "%s%s:%u", own->request.gpu,
			strchr(own->request.gpu, ':') ? "" : "*",
			own->request.gpus);
	if (by_cpus)
		fprintf(out, "/%u/", own->request.cpus_per_task);
	else
		fputs("/*/", out);
	fprintf(out, "%s)\n", by_partition ? own->partition : "*");
}

static void _switch(FILE *out, const workflow_t *workflow,
		    const workflow_task_t *task, const char *step)
{
	fputs(find_given, out);
	fputs("case $1 in\n", out);
	/* Variants that name a type go first, since the others match any. */
	for (int typed = 1; typed >= 0; typed--) {
		for (size_t i = 0; i < task->variant_count; i++) {
			const workflow_variant_t *variant = &task->variants[i];
			const char *type = variant->spec.request.gpu;

			if ((strchr(type, ':') != NULL) != typed)
				continue;
			_write_pattern(out, task, &variant->spec);
			_run_variant(out, workflow, task, step, variant);
			fputs(" ;;\n", out);
		}
	}
	fputs("esac\n"
	      "printf 'shetero: no variant of %s fits GPUs/CPUs/partition "
	      "%s\\n' \"$HETERO_TASK\" \"${1:-unknown}\" >&2\n"
	      "exit 1",
	      out);
}

/* --signal=B:... goes to the batch script alone, which must be the command. */
static bool _signals_script(const workflow_task_t *task)
{
	const char *signal = options_value(&task->options, "signal");

	if (!signal)
		signal = getenv("SBATCH_SIGNAL");
	return signal && strchr(signal, ':') &&
	       memchr(signal, 'B', strcspn(signal, ":"));
}

/*
 * Takes over the script, and gives one that leaves the marker if that succeeds.
 * The outer shell outlasts signals, so that the command may handle them. After
 * Slurm's SIGTERM, an exit code of 0 is no success.
 */
static char *_with_marker(char *script, const char *folder, const char *marker,
			  bool is_array)
{
	draft_t draft;
	FILE *out = draft_open(&draft);

	fputs("set -- ", out);
	shell_quote(out, folder);
	fprintf(out, "/%s%s\n", marker,
		is_array ? "_$SLURM_ARRAY_TASK_ID\n[ ! -e \"$1\" ] || exit 0"
			 : "");
	fprintf(out,
		"trap exit TERM\n"
		"trap : HUP INT QUIT USR1 USR2\n"
		"(set --\n%s\n) || exit\n"
		"true >\"$1\" || true",
		script);
	free(script);
	return draft_close(&draft);
}

char *script_for_task(const submission_t *submission,
		      const workflow_task_t *task)
{
	size_t index = task - submission->workflow.tasks;
	const char *step = submission->decisions[index].step;
	workflow_variant_t variant = submission_variant(submission, task);
	draft_t draft;
	FILE *out = _begin(&draft, task);

	if (submission->decisions[index].variant == CHOOSE_WHEN_READY)
		_switch(out, &submission->workflow, task, step);
	else
		_run_variant(out, &submission->workflow, task, step, &variant);
	if (!submission->record_path || _signals_script(task))
		return draft_close(&draft);
	return _with_marker(draft_close(&draft), submission->record_path,
			    submission->decisions[index].marker,
			    options_value(&task->options, "array"));
}

char *script_for_stage_in(const submission_t *submission,
			  const workflow_task_t *task,
			  const graph_edge_t *parent)
{
	workflow_variant_t fetch = {
		.command =
			submission->command
				? submission->command
				: submission->workflow.stage_ins[parent->label]
	};
	draft_t draft;
	FILE *out = _begin(&draft, task);

	_export(out, "HETERO_PARENT", -1,
		submission->workflow.tasks[parent->task].id);
	_run_variant(out, &submission->workflow, task, NULL, &fetch);
	return draft_close(&draft);
}
