/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/worker.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/common/base/clock.h"
#include "src/common/base/text.h"
#include "src/shetero/cli.h"
#include "src/shetero/runner/process.h"
#include "src/shetero/runner/protocol.h"

#define GRACE_SECONDS 5
/* So much output, escaped, fits one of slurmstepd's messages. */
#define CHUNK_BYTES 320
#define EXIT_CANNOT_START 126

typedef struct {
	pid_t pid;
	double started;
	int outputs[2];
} child_t;

typedef struct {
	const char *output_dir;
	uint32_t cpus;
	child_t *children; /* by their first CPU slot */
	size_t running;
	int *cpu_ids; /* by slot; NULL if tasks cannot be bound */
	bool stopping;
} worker_t;

typedef struct {
	size_t line;
	unsigned attempt;
	double factor;
	char *cpus;
	char *gpus;
	char *command;
} task_message_t;

/* Unless Slurm confines the step, the CPUs that are the job's are unknown. */
static int *_own_cpus(uint32_t count)
{
	cpu_set_t allowed;
	int *ids, found = 0;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) ||
	    (CPU_COUNT(&allowed) != (int) count))
		return NULL;
	ids = ht_alloc(count, sizeof(*ids));
	for (int id = 0; id < CPU_SETSIZE; id++)
		if (CPU_ISSET(id, &allowed))
			ids[found++] = id;
	return ids;
}

/* Gives the number of CPUs. */
static unsigned _bind_cpus(const worker_t *worker, char *slots)
{
	unsigned count = 0;
	cpu_set_t set;

	CPU_ZERO(&set);
	for (const char *word; (word = strsep(&slots, ",")); count++) {
		unsigned long slot = strtoul(word, NULL, 10);

		if (worker->cpu_ids && (slot < worker->cpus))
			CPU_SET(worker->cpu_ids[slot], &set);
	}
	if (worker->cpu_ids)
		sched_setaffinity(0, sizeof(set), &set);
	return count;
}

/* Leaves in a list of devices only those at the given positions. */
static void _narrow_devices(const char *variable, const char *slots)
{
	char *devices = ht_strdup(getenv(variable)), *rest = devices;
	char *kept, *end;
	const char *device;

	if (!devices)
		return;
	end = kept = ht_alloc(strlen(devices) + 1, 1);
	for (unsigned slot = 0; (device = strsep(&rest, ",")); slot++) {
		char word[16];

		snprintf(word, sizeof(word), "%u", slot);
		if (ht_list_has(slots, ',', word))
			end += sprintf(end, "%s%s", (end == kept) ? "" : ",",
				       device);
	}
	setenv(variable, kept, true);
	free(kept);
	free(devices);
}

_Noreturn static void _become_task(const worker_t *worker, task_message_t *task)
{
	static const char *const device_lists[] = { "CUDA_VISIBLE_DEVICES",
						    "ROCR_VISIBLE_DEVICES",
						    "GPU_DEVICE_ORDINAL",
						    "ZE_AFFINITY_MASK" };
	unsigned cpus = _bind_cpus(worker, task->cpus);

	for (size_t i = 0; i < HT_COUNT(device_lists); i++)
		if (*task->gpus != '*')
			_narrow_devices(device_lists[i], task->gpus);
	process_describe_task(task->line, task->attempt, task->factor, cpus);
	process_setenv("SLURM_CPUS_PER_TASK", "%u", cpus);
	process_exec((char *[]){ "/bin/sh", "-c", "--", task->command, NULL });
}

static void _refuse(unsigned long slot, const char *cause)
{
	char *message = ht_format("shetero: error: %s\n", cause);
	char *text = ht_alloc((3 * strlen(message)) + 1, 1);

	protocol_escape(message, strlen(message), text);
	printf("@err %s\n@end %lu %d 0\n", text, slot, EXIT_CANNOT_START);
	free(text);
	free(message);
}

static bool _parse_task(char *line, task_message_t *task)
{
	task->line = strtoul(line, &line, 10);
	task->attempt = strtoul(line, &line, 10);
	task->factor = strtod(line, &line);
	line += (*line == ' ');
	task->cpus = strsep(&line, " ");
	task->gpus = strsep(&line, " ");
	task->command = line;
	return line != NULL;
}

static void _start(worker_t *worker, char *line)
{
	unsigned long slot;
	ht_error_t error;
	child_t child;
	task_message_t task;

	if (!_parse_task(line, &task) ||
	    ((slot = strtoul(task.cpus, NULL, 10)) >= worker->cpus) ||
	    worker->children[slot].pid)
		cli_die("--worker is for \"shetero run\" itself to use");
	if (process_open_outputs(worker->output_dir, task.line, child.outputs,
				 &error)) {
		_refuse(slot, error.text);
		return;
	}
	child.started = ht_monotonic();
	child.pid =
		process_fork(-1, child.outputs[0], child.outputs[1], SIGKILL);
	if (!child.pid)
		_become_task(worker, &task);
	if (child.pid < 0) {
		_refuse(slot, strerror(errno));
		process_close_outputs(child.outputs);
		return;
	}
	worker->children[slot] = child;
	worker->running++;
}

static void _send_output(const char *word, int fd)
{
	char bytes[CHUNK_BYTES * 32], text[(3 * CHUNK_BYTES) + 1];
	ssize_t length;

	for (off_t at = 0; (length = pread(fd, bytes, sizeof(bytes), at)) > 0;
	     at += length) {
		for (ssize_t i = 0; i < length; i += CHUNK_BYTES) {
			protocol_escape(bytes + i,
					HT_MIN(length - i, CHUNK_BYTES), text);
			printf("%s %s\n", word, text);
		}
	}
}

static void _finish(worker_t *worker, uint32_t slot, int status)
{
	child_t *child = &worker->children[slot];
	double seconds = ht_monotonic() - child->started;

	/* The task's background processes would share the next task's CPUs. */
	kill(-child->pid, SIGKILL);
	if (!worker->stopping && !worker->output_dir) {
		_send_output("@out", child->outputs[0]);
		_send_output("@err", child->outputs[1]);
	}
	if (!worker->stopping)
		printf("@end %u %d %.6f\n", slot, process_exit_code(status),
		       seconds);
	process_close_outputs(child->outputs);
	child->pid = 0;
	worker->running--;
}

static void _reap(worker_t *worker)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
		for (uint32_t slot = 0; slot < worker->cpus; slot++)
			if (worker->children[slot].pid == pid)
				_finish(worker, slot, status);
}

static void _signal_all(const worker_t *worker, int signal)
{
	for (uint32_t slot = 0; slot < worker->cpus; slot++)
		if (worker->children[slot].pid)
			kill(-worker->children[slot].pid, signal);
}

static void _stop(worker_t *worker, int signals)
{
	double deadline = ht_monotonic() + GRACE_SECONDS;

	worker->stopping = true;
	_signal_all(worker, SIGTERM);
	while (worker->running && (ht_monotonic() < deadline)) {
		poll(&(struct pollfd){ signals, POLLIN, 0 }, 1, 100);
		process_stop_signal(signals);
		_reap(worker);
	}
	_signal_all(worker, SIGKILL);
}

static void _serve(worker_t *worker, int signals)
{
	struct pollfd watched[] = { { STDIN_FILENO, POLLIN, 0 },
				    { signals, POLLIN, 0 } };
	protocol_buffer_t received = { 0 };
	double next_alive = 0;
	bool wanted = true;

	puts("@ready " PROTOCOL_VERSION);
	while (!fflush(stdout) && wanted) {
		poll(watched, HT_COUNT(watched), PROTOCOL_ALIVE_SECONDS * 1000);
		/* Slurm signals the tasks too: do not report them as failed. */
		if (process_stop_signal(signals))
			break;
		_reap(worker);
		if (watched[0].revents)
			wanted = protocol_receive(&received, STDIN_FILENO);
		for (char *line; (line = protocol_line(&received));)
			_start(worker, line);
		if (ht_monotonic() >= next_alive) {
			next_alive = ht_monotonic() + PROTOCOL_ALIVE_SECONDS;
			puts("@alive");
		}
	}
	free(received.bytes);
}

int worker_main(uint32_t cpus, const char *output_dir)
{
	worker_t worker = { .output_dir = output_dir,
			    .cpus = cpus,
			    .children = ht_alloc(cpus, sizeof(child_t)),
			    .cpu_ids = _own_cpus(cpus) };
	int signals = process_supervise();

	_serve(&worker, signals);
	_stop(&worker, signals);
	free(worker.children);
	free(worker.cpu_ids);
	return EXIT_SUCCESS;
}
