/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/base/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/times.h>
#include <unistd.h>

#include "src/common/base/map.h"

#define MAX_BACKLOG_BYTES ((size_t) 16 << 20)
#define POLL_MICROSECONDS 2000
#define OPEN_FLAGS (O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)

typedef struct {
	char *path;
	char *text;
	size_t length;
	mode_t mode;
	bool append;
	bool dropped; /* some text did not fit the backlog */
	off_t rotate_bytes;
	int keep;
} file_request_t;

struct ht_writer {
	pthread_t thread;
	atomic_bool abandoned; /* the thread then frees the writer */
	pthread_mutex_t mutex; /* for all below; never held over a file call */
	pthread_cond_t wake;
	ht_map_t queue; /* one request a path, oldest first */
	ht_writer_call_t call; /* stays set after a timeout */
	bool call_is_due;
	bool stopping;
	double asked_at;
	bool busy;
	double busy_since;
	const char *busy_path; /* NULL during a call */
	bool hang_reported;
	ht_problems_t problems;
	ht_map_t failing; /* the paths whose trouble has been reported */
};

/*
 * Disk timeouts need real time, which times() gives even under a faked clock.
 */
static double _now(void)
{
	struct tms unused;

	return (double) times(&unused) / (double) sysconf(_SC_CLK_TCK);
}

bool ht_writer_is_abandoned(const ht_writer_t *writer)
{
	return writer->abandoned;
}

/* The functions that touch files give 0 or an errno. */

static int _write_all(int fd, const char *text, size_t length)
{
	while (length) {
		ssize_t written = write(fd, text, length);

		if ((written < 0) && (errno == EINTR))
			continue;
		if (written <= 0)
			return written ? errno : EIO;
		text += written;
		length -= written;
	}
	return 0;
}

static void _make_directories(const char *path)
{
	char *copy = ht_strdup(path);

	for (char *slash = copy; *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		/* The daemon's umask must not hide files meant for readers. */
		if (!mkdir(copy, 0755))
			chmod(copy, 0755);
		*slash = '/';
	}
	free(copy);
}

static int _open(const char *path, int flags, mode_t mode)
{
	int fd = open(path, flags | OPEN_FLAGS, mode);

	if ((fd < 0) && (errno == ENOENT)) {
		_make_directories(path);
		fd = open(path, flags | OPEN_FLAGS, mode);
	}
	return fd;
}

/* Makes a rename last through a power cut, where the file system can. */
static void _sync_directory(const char *path)
{
	const char *slash = strrchr(path, '/');
	char *directory =
		slash ? ht_strndup(path, slash - path + 1) : ht_strdup(".");
	int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
	free(directory);
}

static int _write_new(const char *path, const file_request_t *request)
{
	int fd = _open(path, O_WRONLY | O_EXCL, request->mode), failure;

	if (fd < 0)
		return errno;
	failure = _write_all(fd, request->text, request->length);
	if (!failure && (fchmod(fd, request->mode) || fsync(fd)))
		failure = errno;
	if (close(fd) && !failure)
		failure = errno;
	return failure;
}

/*
 * The writer that replaces an abandoned one first removes the same ".new" file,
 * so even a rename that hung cannot bring back older content.
 */
static int _replace(const ht_writer_t *writer, const file_request_t *request)
{
	char *fresh = ht_format("%s.new", request->path);
	int failure;

	unlink(fresh);
	failure = writer->abandoned ? ECANCELED : _write_new(fresh, request);
	if (writer->abandoned)
		failure = ECANCELED;
	else if (!failure && !rename(fresh, request->path))
		_sync_directory(request->path);
	else if (!failure)
		failure = errno;
	if (failure && !writer->abandoned)
		unlink(fresh);
	free(fresh);
	return failure;
}

static int _rotate(const ht_writer_t *writer, const file_request_t *request)
{
	int failure = 0;

	if (request->keep < 1)
		return (!writer->abandoned && unlink(request->path)) ? errno
								     : 0;
	for (int i = request->keep; !failure && (i > 0); i--) {
		char *to = ht_format("%s.%d", request->path, i);
		char *from = (i > 1) ? ht_format("%s.%d", request->path, i - 1)
				     : ht_strdup(request->path);

		if (writer->abandoned)
			failure = ECANCELED;
		else if (rename(from, to) && (errno != ENOENT))
			failure = errno;
		free(from);
		free(to);
	}
	return failure;
}

static int _append_lines(const ht_writer_t *writer, int fd,
			 const file_request_t *request)
{
	off_t size = lseek(fd, 0, SEEK_END);
	char last = '\n';
	int failure = 0;

	if (size < 0)
		return errno;
	/* A crash may have left half a line, which must not spoil the next. */
	if (size && (pread(fd, &last, 1, size - 1) == 1) && (last != '\n'))
		failure = _write_all(fd, "\n", 1);
	if (!failure)
		failure = _write_all(fd, request->text, request->length);
	if (failure && !writer->abandoned && ftruncate(fd, size))
		return errno;
	return failure;
}

/* A mode that has become stricter must hold for the older files too. */
static void _restrict_rotated(const file_request_t *request)
{
	for (int i = 1; i <= request->keep; i++) {
		char *path = ht_format("%s.%d", request->path, i);
		struct stat status;

		if (!lstat(path, &status) && S_ISREG(status.st_mode) &&
		    (status.st_mode & 0777 & ~request->mode))
			chmod(path, status.st_mode & request->mode);
		free(path);
	}
}

static int _append(const ht_writer_t *writer, const file_request_t *request)
{
	struct stat status;
	int fd, failure;

	if ((request->rotate_bytes > 0) && !lstat(request->path, &status) &&
	    S_ISREG(status.st_mode) &&
	    (status.st_size >= request->rotate_bytes) &&
	    (failure = _rotate(writer, request)))
		return failure;
	_restrict_rotated(request);
	if ((fd = _open(request->path, O_RDWR | O_APPEND, request->mode)) < 0)
		return errno;
	if (writer->abandoned)
		failure = ECANCELED;
	else if (fchmod(fd, request->mode))
		failure = errno;
	else
		failure = _append_lines(writer, fd, request);
	if (close(fd) && !failure)
		failure = errno;
	return failure;
}

/* Whether this errno is already reported for a file in the same directory. */
static bool _is_known(const ht_writer_t *writer, const char *path, int failure)
{
	const char *slash = strrchr(path, '/');
	size_t length = slash ? (size_t) (slash - path) + 1 : 0;

	HT_MAP_EACH(&writer->failing, entry) {
		const char *other = ht_map_key(entry);

		if (!strncmp(other, path, length) &&
		    !strchr(other + length, '/') &&
		    (*(const int *) ht_map_value(entry) == failure))
			return true;
	}
	return false;
}

static void _report(ht_writer_t *writer, const file_request_t *request,
		    int failure)
{
	const char *path = request->path;
	char reason[128];
	int *cause;
	bool known;

	if (!failure && !request->dropped) {
		free(ht_map_remove(&writer->failing, HT_TEXT_KEY(path)));
		return;
	}
	if (ht_map_get(&writer->failing, HT_TEXT_KEY(path)))
		return;
	known = _is_known(writer, path, failure);
	cause = ht_alloc(1, sizeof(*cause));
	*cause = failure;
	ht_map_put(&writer->failing, HT_TEXT_KEY(path), cause);
	if (!known && writer->problems.report)
		ht_problem(&writer->problems, "cannot write %s: %s", path,
			   failure ? strerror_r(failure, reason, sizeof(reason))
				   : "the disk is too slow; lines were lost");
}

static void _free_request(void *argument)
{
	file_request_t *request = argument;

	free(request->path);
	free(request->text);
	free(request);
}

static void _free_writer(ht_writer_t *writer)
{
	if (writer->call.release)
		writer->call.release(writer->call.argument);
	ht_map_clear(&writer->failing, free);
	pthread_cond_destroy(&writer->wake);
	pthread_mutex_destroy(&writer->mutex);
	free(writer);
}

static void _begin_io(ht_writer_t *writer, const char *path)
{
	writer->busy = true;
	writer->busy_since = _now();
	writer->busy_path = path;
	pthread_mutex_unlock(&writer->mutex);
}

static void _end_io(ht_writer_t *writer)
{
	pthread_mutex_lock(&writer->mutex);
	writer->busy = false;
	writer->busy_path = NULL;
	writer->hang_reported = false;
}

static void _serve_call(ht_writer_t *writer)
{
	writer->call_is_due = false;
	_begin_io(writer, NULL);
	writer->call.run(writer, writer->call.argument);
	_end_io(writer);
}

static void _serve_request(ht_writer_t *writer)
{
	file_request_t *request = ht_map_value(writer->queue.head);
	int failure;

	ht_map_remove(&writer->queue, HT_TEXT_KEY(request->path));
	_begin_io(writer, request->path);
	failure = request->append ? _append(writer, request)
				  : _replace(writer, request);
	_end_io(writer);
	if (!writer->abandoned)
		_report(writer, request, failure);
	_free_request(request);
}

static void *_work(void *argument)
{
	ht_writer_t *writer = argument;

	pthread_mutex_lock(&writer->mutex);
	while (!writer->stopping) {
		if (writer->call_is_due)
			_serve_call(writer);
		else if (writer->queue.head)
			_serve_request(writer);
		else
			pthread_cond_wait(&writer->wake, &writer->mutex);
	}
	pthread_mutex_unlock(&writer->mutex);
	if (writer->abandoned)
		_free_writer(writer);
	return NULL;
}

ht_writer_t *ht_writer_start(const ht_problems_t *problems)
{
	ht_writer_t *writer = ht_alloc(1, sizeof(*writer));
	sigset_t all, before;
	int failure;

	if (problems)
		writer->problems = *problems;
	pthread_mutex_init(&writer->mutex, NULL);
	pthread_cond_init(&writer->wake, NULL);
	/*
	 * Block all signals: the daemon handles them, and SIGXFSZ would kill
	 * it.
	 */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	failure = pthread_create(&writer->thread, NULL, _work, writer);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!failure)
		return writer;
	_free_writer(writer);
	return NULL;
}

static bool _hangs(const ht_writer_t *writer)
{
	return writer->busy &&
	       (_now() >= writer->busy_since + HT_WRITER_TIMEOUT);
}

static void _report_hang(ht_writer_t *writer)
{
	if (!writer->busy_path || writer->hang_reported)
		return;
	writer->hang_reported = true;
	ht_problem(&writer->problems,
		   "cannot write %s: the file system does not answer",
		   writer->busy_path);
}

static void _ask(ht_writer_t *writer)
{
	writer->asked_at = _now();
	pthread_cond_signal(&writer->wake);
}

/* Gives false on a timeout. It polls, as no timed wait uses _now()'s clock. */
static bool _await(ht_writer_t *writer)
{
	while (writer->busy || writer->call_is_due || writer->queue.head) {
		if (_hangs(writer) ||
		    (_now() >= writer->asked_at + HT_WRITER_TIMEOUT))
			return false;
		pthread_mutex_unlock(&writer->mutex);
		usleep(POLL_MICROSECONDS);
		pthread_mutex_lock(&writer->mutex);
	}
	return true;
}

void ht_writer_stop(ht_writer_t *writer)
{
	pthread_t thread;
	bool done;

	if (!writer)
		return;
	thread = writer->thread;
	pthread_mutex_lock(&writer->mutex);
	if (!(done = _await(writer))) {
		_report_hang(writer);
		ht_map_clear(&writer->queue, _free_request);
		writer->abandoned = true;
	}
	writer->stopping = true;
	pthread_cond_signal(&writer->wake);
	pthread_mutex_unlock(&writer->mutex);
	if (!done) {
		pthread_detach(thread);
		return;
	}
	pthread_join(thread, NULL);
	_free_writer(writer);
}

bool ht_writer_call(ht_writer_t *writer, ht_writer_call_t call)
{
	bool done;

	/* The thread never sets "call", so no lock is needed to look. */
	if (!writer || writer->call.run) {
		call.release(call.argument);
		return false;
	}
	pthread_mutex_lock(&writer->mutex);
	writer->call = call;
	writer->call_is_due = true;
	_ask(writer);
	if ((done = _await(writer)))
		writer->call = (ht_writer_call_t){ 0 };
	writer->call_is_due = false;
	pthread_mutex_unlock(&writer->mutex);
	return done;
}

static void _extend(file_request_t *queued, const file_request_t *more)
{
	if (queued->length + more->length > MAX_BACKLOG_BYTES) {
		queued->dropped = true;
		return;
	}
	queued->text =
		ht_realloc(queued->text, queued->length + more->length + 1, 1);
	memcpy(queued->text + queued->length, more->text, more->length + 1);
	queued->length += more->length;
	queued->mode = more->mode;
}

static void _submit(ht_writer_t *writer, const char *path,
		    file_request_t request)
{
	file_request_t *queued;
	char *unused = request.text;

	if (!writer || !request.text) {
		free(unused);
		return;
	}
	request.length = strlen(request.text);
	pthread_mutex_lock(&writer->mutex);
	if (!(queued = ht_map_get(&writer->queue, HT_TEXT_KEY(path)))) {
		queued = ht_alloc(1, sizeof(*queued));
		queued->path = ht_strdup(path);
		ht_map_put(&writer->queue, HT_TEXT_KEY(path), queued);
	}
	if (request.append && queued->text) {
		_extend(queued, &request);
	} else {
		unused = queued->text;
		request.path = queued->path;
		*queued = request;
	}
	if (_hangs(writer))
		_report_hang(writer);
	_ask(writer);
	pthread_mutex_unlock(&writer->mutex);
	free(unused);
}

void ht_writer_replace(ht_writer_t *writer, const char *path, char *text,
		       mode_t mode)
{
	_submit(writer, path, (file_request_t){ .text = text, .mode = mode });
}

void ht_writer_append(ht_writer_t *writer, const char *path, char *text,
		      mode_t mode, off_t rotate_bytes, int keep)
{
	_submit(writer, path,
		(file_request_t){ .text = text,
				  .mode = mode,
				  .append = true,
				  .rotate_bytes = rotate_bytes,
				  .keep = keep });
}
