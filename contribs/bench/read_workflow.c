/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Usage: read_workflow yaml|dax|wfformat [TASKS]. Each task has two parents. */
#include <stdlib.h>
#include <sys/resource.h>

#include "src/common/base/clock.h"
#include "src/shetero/formats/shell.h"

static void _write_yaml(FILE *out, long count)
{
	fputs("tasks:\n  t0: {command: ./work 0}\n", out);
	for (long i = 1; i < count; i++)
		fprintf(out,
			"  t%ld: {command: ./work %ld, estimate: 12.5, output: "
			"1M, parents: [t%ld, t%ld]}\n",
			i, i, i - 1, i / 2);
}

static void _write_dax(FILE *out, long count)
{
	fputs("<adag><job id='t0'/>\n", out);
	for (long i = 1; i < count; i++)
		fprintf(out,
			"<job id='t%ld' name='work' runtime='12.5'>"
			"<uses file='f%ld' link='output' size='1000'/>"
			"<uses file='f%ld' link='input' size='1000'/></job>\n"
			"<child ref='t%ld'><parent ref='t%ld'/><parent "
			"ref='t%ld'/></child>\n",
			i, i, i - 1, i, i - 1, i / 2);
	fputs("</adag>\n", out);
}

static void _write_wfformat(FILE *out, long count)
{
	fputs("{\"schemaVersion\": \"1.4\", \"workflow\": {\"tasks\": "
	      "[{\"name\": \"t0\"}",
	      out);
	for (long i = 1; i < count; i++)
		fprintf(out,
			",\n{\"name\": \"t%ld\", \"runtimeInSeconds\": 12.5, "
			"\"parents\": [\"t%ld\", \"t%ld\"], "
			"\"files\": [{\"name\": \"f%ld\", \"link\": "
			"\"output\", \"sizeInBytes\": 1000}]}",
			i, i - 1, i / 2, i);
	fputs("]}}\n", out);
}

int main(int argc, char **argv)
{
	const char *format = (argc > 1) ? argv[1] : "yaml";
	long count = (argc > 2) ? strtol(argv[2], NULL, 10) : 1000000;
	struct rusage usage;
	workflow_t workflow;
	ht_error_t error;
	draft_t file;
	double start;
	int status;

	if (!strcmp(format, "dax"))
		_write_dax(draft_open(&file), count);
	else if (!strcmp(format, "wfformat"))
		_write_wfformat(draft_open(&file), count);
	else
		_write_yaml(draft_open(&file), count);
	draft_close(&file);
	start = ht_clock(CLOCK_PROCESS_CPUTIME_ID);
	status = workflow_parse(&workflow, format, file.text, file.size, NULL,
				&error);
	getrusage(RUSAGE_SELF, &usage);
	if (status)
		fprintf(stderr, "%s\n", error.text);
	else
		printf("%s: %zu tasks, %zu edges, %zu MiB: %.1f s of CPU, peak "
		       "%ld MiB with the generated file\n",
		       workflow.format, workflow.task_count,
		       (size_t) workflow.graph.edge_count, file.size >> 20,
		       ht_clock(CLOCK_PROCESS_CPUTIME_ID) - start,
		       usage.ru_maxrss >> 10);
	workflow_free(&workflow);
	free(file.text);
	return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
