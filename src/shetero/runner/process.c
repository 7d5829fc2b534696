/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/runner/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/shetero/cli.h"

#define EXIT_CANNOT_RUN 127

static struct rlimit usual_files;

pid_t process_fork(int input, int output, int errors, int orphan_signal)
{
	const int streams[] = { input, output, errors };
	pid_t pid = fork();
	sigset_t none;

	/* Both sides set the group, so that neither has to wait. */
	if (pid >= 0)
		setpgid(pid, pid);
	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, orphan_signal);
	for (int fd = 0; fd < (int) HT_COUNT(streams); fd++)
		dup2((streams[fd] < 0) ? open("/dev/null", O_RDWR | O_CLOEXEC)
				       : streams[fd],
		     fd);
	if (usual_files.rlim_max)
		setrlimit(RLIMIT_NOFILE, &usual_files);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	return 0;
}

void process_exec(char *const *argv)
{
	execvp(argv[0], argv);
	dprintf(STDERR_FILENO, "shetero: error: cannot run %s: %s\n", argv[0],
		strerror(errno));
	_exit(EXIT_CANNOT_RUN);
}

int process_exit_code(int status)
{
	return WIFSIGNALED(status) ? (128 + WTERMSIG(status))
				   : WEXITSTATUS(status);
}

int process_supervise(void)
{
	/* "scancel --signal=USR1" is meant for the tasks. */
	static const int taken[] = { SIGCHLD, SIGINT,  SIGTERM,
				     SIGPIPE, SIGUSR1, SIGUSR2 };
	struct sigaction hangup;
	sigset_t signals;
	int fd;

	if (!getrlimit(RLIMIT_NOFILE, &usual_files))
		setrlimit(RLIMIT_NOFILE,
			  &(struct rlimit){ usual_files.rlim_max,
					    usual_files.rlim_max });
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&signals);
	for (size_t i = 0; i < HT_COUNT(taken); i++)
		sigaddset(&signals, taken[i]);
	/* Under nohup it stays ignored. */
	if (!sigaction(SIGHUP, NULL, &hangup) && (hangup.sa_handler != SIG_IGN))
		sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	if ((fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC)) < 0)
		cli_die("cannot watch signals: %s", strerror(errno));
	return fd;
}

int process_stop_signal(int fd)
{
	struct signalfd_siginfo info;
	int stop = 0;

	while (read(fd, &info, sizeof(info)) == sizeof(info))
		if ((info.ssi_signo == SIGINT) || (info.ssi_signo == SIGTERM) ||
		    (info.ssi_signo == SIGHUP))
			stop = (int) info.ssi_signo;
	return stop;
}

char *process_own_path(void)
{
	char *path = realpath("/proc/self/exe", NULL);

	return path ? path : ht_strdup(program_invocation_name);
}

void process_setenv(const char *name, const char *format, ...)
{
	char value[64];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(value, sizeof(value), format, arguments);
	va_end(arguments);
	setenv(name, value, true);
}

void process_describe_task(size_t line, unsigned attempt, double factor,
			   unsigned cpus)
{
	process_setenv("SHETERO_TASK", "%zu", line);
	process_setenv("SHETERO_ATTEMPT", "%u", attempt);
	process_setenv("SHETERO_FACTOR", "%.10g", factor);
	process_setenv("SHETERO_CPUS", "%u", cpus);
	if (!getenv("OMP_NUM_THREADS"))
		process_setenv("OMP_NUM_THREADS", "%u", cpus);
}

int process_spool(void)
{
	const char *directory = getenv("TMPDIR");
	int fd = open(directory ? directory : "/tmp",
		      O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	if (fd < 0)
		fd = memfd_create("shetero", MFD_CLOEXEC);
	/* So that a task's ">>/dev/stdout" does not get overwritten. */
	if (fd >= 0)
		fcntl(fd, F_SETFL, O_APPEND);
	return fd;
}

int process_open_outputs(const char *directory, size_t line, int outputs[2],
			 ht_error_t *error)
{
	outputs[0] = outputs[1] = -1;
	for (int i = 0; i < 2; i++) {
		char *path = directory ? ht_format("%s/%zu.%s", directory, line,
						   i ? "err" : "out")
				       : NULL;

		outputs[i] = path ? open(path,
					 O_WRONLY | O_CREAT | O_TRUNC |
						 O_APPEND | O_CLOEXEC,
					 0666)
				  : process_spool();
		if (outputs[i] < 0)
			ht_error_set(error, "cannot create %s: %s",
				     path ? path : "a temporary file",
				     strerror(errno));
		free(path);
		if (outputs[i] < 0) {
			process_close_outputs(outputs);
			return -1;
		}
	}
	return 0;
}

void process_close_outputs(int outputs[2])
{
	for (int i = 0; i < 2; i++) {
		if (outputs[i] >= 0)
			close(outputs[i]);
		outputs[i] = -1;
	}
}

bool process_write(int fd, const char *bytes, size_t length)
{
	while (length) {
		ssize_t written = write(fd, bytes, length);

		if (written >= 0) {
			bytes += written;
			length -= written;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, -1);
		} else if (errno != EINTR) {
			return false;
		}
	}
	return true;
}
