/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The history's file, and the thread that writes it. */
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/common/base/clock.h"
#include "src/common/base/store.h"
#include "tests/unit/learner.h"

#ifndef SOURCE_DIR
#define SOURCE_DIR "."
#endif
#define FIXTURE SOURCE_DIR "/tests/fixtures/history-version-1.json"

#define HEAD "{\"format\":\"hetero-history\",\"version\":1,"
#define WITH_KIND(members) \
	HEAD "\"nodes\":[],\"users\":[{\"uid\":1,\"hint_errors\":\"\"," \
	     "\"habit\":\"\",\"work\":\"\",\"kinds\":[{" members "}]}]}"

/* Written by the first release. It must always load, so never edit it. */
static char version_1[4096];

static char *directory;
static ht_error_t message;
static int messages;

static void _hear(void *context, const char *text)
{
	(void) context;
	ht_error_set(&message, "%s", text);
	messages++;
}

static const ht_problems_t problems = { _hear, NULL };

static void *_decode(const json_object *json, ht_error_t *error)
{
	return ht_history_from_json(json, error);
}

static ht_store_t store = { "state", HT_HISTORY_FORMAT, HT_HISTORY_VERSION,
			    _decode, false };

/* A disk that hangs: the next call of the kind in "trap" lasts until _wake. */
enum {
	NO_CALL,
	READ,
	FSYNC,
	RENAME
};
static atomic_int trap;
static atomic_bool hung, hung_thread_ended;

static void _note_end(void *unused)
{
	(void) unused;
	hung_thread_ended = true;
}

static void _hang_if(int call)
{
	pthread_key_t key;

	if (!atomic_compare_exchange_strong(&trap, &call, NO_CALL))
		return;
	pthread_key_create(&key, _note_end);
	pthread_setspecific(key, &trap);
	hung_thread_ended = false;
	for (hung = true; hung;)
		usleep(1000);
}

/* Lets an abandoned thread do all that it is going to. */
static void _wake(void)
{
	assert_true(hung);
	for (hung = false; !hung_thread_ended;)
		usleep(1000);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ssize_t read(int fd, void *buffer, size_t size)
{
	_hang_if(READ);
	return syscall(SYS_read, fd, buffer, size);
}

int fsync(int fd)
{
	_hang_if(FSYNC);
	return fdatasync(fd);
}

int rename(const char *from, const char *to)
{
	_hang_if(RENAME);
	return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static int _enter(void **state)
{
	const char *parent = getenv("TMPDIR");

	directory = ht_format("%s/store.XXXXXX", parent ? parent : "/tmp");
	messages = 0;
	return !mkdtemp(directory) || chdir(directory) || learner_up(state);
}

static int _remove(const char *path, const struct stat *status, int type,
		   struct FTW *walk)
{
	(void) status, (void) type, (void) walk;
	return remove(path);
}

static int _leave(void **state __attribute__((unused)))
{
	int failure =
		chdir("/") || nftw(directory, _remove, 8, FTW_DEPTH | FTW_PHYS);

	free(directory);
	return failure;
}

static void _put(const char *path, const char *text, mode_t mode)
{
	ht_writer_t *writer = ht_writer_start(&problems);

	ht_writer_replace(writer, path, ht_strdup(text), mode);
	ht_writer_stop(writer);
}

static void _append(const char *text)
{
	ht_writer_t *writer = ht_writer_start(&problems);

	ht_writer_append(writer, "log", ht_strdup(text), 0640, 6, 2);
	ht_writer_stop(writer);
}

static void _expect_file(const char *path, const char *text, mode_t mode)
{
	char found[4096] = "";
	FILE *file = fopen(path, "r");
	struct stat status;

	assert_non_null(file);
	assert_int_equal(fread(found, 1, sizeof(found) - 1, file),
			 strlen(text));
	fclose(file);
	assert_string_equal(found, text);
	assert_int_equal(stat(path, &status), 0);
	assert_int_equal(status.st_mode & 0777, mode);
}

static void _load(void)
{
	ht_writer_t *writer = ht_writer_start(&problems);

	ht_history_destroy(history);
	history = ht_store_load(&store, writer, &problems);
	ht_writer_stop(writer);
}

static void _save(void)
{
	ht_writer_t *writer = ht_writer_start(&problems);

	ht_store_save(&store, writer, ht_history_to_json(history));
	ht_writer_stop(writer);
}

static void _expect_the_fixtures_history(void)
{
	const ht_subject_t *flat = JOB(.uid = 1000, .kind = "a \"flat\" é");
	ht_drift_t drift;

	assert_non_null(history);
	assert_near(estimate(flat).work, 10, 0.05);
	assert_near(speed_on(flat, FAST), 1, 0.01);
	assert_near(estimate(JOB(.uid = 1000, .limit = 1000)).work, 100, 0.5);
	assert_near(estimate(JOB(.uid = 4294967294, .kind = "train",
				 .gpu = "gpu", .hint = 9999))
			    .work,
		    30, 0.1);
	assert_int_equal(ht_history_drift(history, &cluster, &drift, 1), 1);
	assert_int_equal(drift.node, 1);
	assert_int_equal(messages, 0);
}

TEST(version_1_loads_and_survives_a_save)
{
	_put("state", version_1, 0600);
	_load();
	_expect_the_fixtures_history();
	assert_int_equal(unlink("state"), 0);
	_save();
	_load();
	_expect_the_fixtures_history();
}

TEST(a_missing_file_is_no_problem)
{
	_load();
	assert_null(history);
	assert_int_equal(messages, 0);
}

TEST(unusable_files_are_set_aside_under_new_names)
{
	static const char *const cases[][2] = {
		{ "", "damaged: line 1" },
		{ HEAD "\n\"users\":[", "damaged: line 2" },
		{ HEAD "\"users\":[],\"nodes\":[]} x", "damaged" },
		{ "[]", "no hetero-history file" },
		{ "{\"format\":\"hetero-history\",\"version\":3}", "newer" },
		{ HEAD "\"users\":[7],\"nodes\":[]}", "users[0]" },
		{ WITH_KIND("\"kind\":\"a\",\"samples\":\"\""), "no samples" },
		{ WITH_KIND("\"kind\":\"a\",\"samples\":\"1,2,3\""), "row 1" },
		{ WITH_KIND("\"kind\":\"a\",\"samples\":\"1,2,3,99999,5\""),
		  "row 1" },
	};

	for (size_t i = 0; i < HT_COUNT(cases); i++) {
		char name[32];

		_put("state", cases[i][0], 0600);
		_load();
		assert_null(history);
		assert_int_equal(messages, i + 1);
		assert_non_null(strstr(message.text, cases[i][1]));
		snprintf(name, sizeof(name), "state.aside.%zu", i + 1);
		_expect_file(name, cases[i][0], 0600);
	}
	_put("state", version_1, 0666);
	_load();
	assert_null(history);
	assert_non_null(strstr(message.text, "other users can write"));
}

TEST(a_file_that_cannot_be_set_aside_is_never_overwritten)
{
	for (int i = 1; i <= 1000; i++) {
		char name[32];

		snprintf(name, sizeof(name), "state.aside.%d", i);
		assert_int_equal(symlink("taken", name), 0);
	}
	_put("state", "precious", 0600);
	_load();
	assert_true(store.read_only);
	forget_all();
	_save();
	_expect_file("state", "precious", 0600);
}

TEST(no_truncation_of_a_file_loads)
{
	for (size_t length = 0; version_1[length + 1]; length++) {
		char *part = ht_strndup(version_1, length);

		assert_null(ht_store_decode(&store, part, length, &message));
		free(part);
	}
}

TEST(the_newest_replacement_wins_and_directories_are_made)
{
	ht_writer_t *writer = ht_writer_start(&problems);
	mode_t mask = umask(077);

	for (int i = 1; i <= 500; i++)
		ht_writer_replace(writer, "a/b/file", ht_format("%d", i), 0644);
	ht_writer_stop(writer);
	umask(mask);
	_expect_file("a/b/file", "500", 0644);
}

TEST(appends_rotate_and_mend_half_a_line)
{
	_put("log", "ha", 0600);
	_append("one\n");
	_expect_file("log", "ha\none\n", 0640);
	_append("second\n");
	_append("third\n");
	_append("4\n");
	_expect_file("log", "4\n", 0640);
	_expect_file("log.1", "third\n", 0640);
	_expect_file("log.2", "second\n", 0640);
	assert_int_equal(access("log.3", F_OK), -1);
}

TEST(a_full_disk_keeps_the_old_content_and_is_reported_once)
{
	ht_writer_t *writer = ht_writer_start(&problems);
	struct rlimit before, small;

	_put("file", "old", 0600);
	_append("one\n");
	getrlimit(RLIMIT_FSIZE, &before);
	small = (struct rlimit){ 8, before.rlim_max };
	setrlimit(RLIMIT_FSIZE, &small);
	for (int i = 0; i < 20; i++) {
		ht_writer_replace(writer, "file", ht_strdup("far too long"),
				  0600);
		ht_writer_append(writer, "log", ht_strdup("too long\n"), 0640,
				 0, 0);
		usleep(1000);
	}
	ht_writer_stop(writer);
	setrlimit(RLIMIT_FSIZE, &before);
	_expect_file("file", "old", 0600);
	_expect_file("log", "one\n", 0640);
	assert_int_equal(access("file.new", F_OK), -1);
	assert_int_equal(messages, 1);
}

static ht_writer_t *_hung_writer(int call)
{
	ht_writer_t *writer = ht_writer_start(&problems);

	trap = call;
	ht_writer_replace(writer, "file", ht_strdup("stale"), 0600);
	while (!hung)
		usleep(1000);
	return writer;
}

TEST(an_abandoned_writer_leaves_its_successors_files_alone)
{
	for (int call = FSYNC; call <= RENAME; call++) {
		ht_writer_t *writer = _hung_writer(call);

		messages = 0;
		ht_writer_replace(writer, "queued", ht_strdup("stale"), 0600);
		ht_writer_stop(writer);
		_put("file", "new", 0600);
		_put("queued", "new", 0600);
		_wake();
		_expect_file("file", "new", 0600);
		_expect_file("queued", "new", 0600);
		assert_int_equal(messages, 1);
		assert_non_null(strstr(message.text, "does not answer"));
	}
}

TEST(a_hang_is_reported_once_and_writing_resumes_after_it)
{
	ht_writer_t *writer = _hung_writer(FSYNC);

	while (!messages) {
		ht_writer_replace(writer, "file", ht_strdup("stale"), 0600);
		usleep(10000);
	}
	ht_writer_replace(writer, "file", ht_strdup("new"), 0600);
	ht_writer_replace(writer, "last", ht_strdup(""), 0600);
	for (hung = false; access("last", F_OK);)
		usleep(1000);
	ht_writer_stop(writer);
	_expect_file("file", "new", 0600);
	assert_int_equal(messages, 1);
}

TEST(a_file_that_is_not_read_in_time_is_never_overwritten)
{
	ht_writer_t *writer = ht_writer_start(&problems);
	ht_store_t second = store;
	double began;

	_put("state", version_1, 0600);
	trap = READ;
	assert_null(ht_store_load(&store, writer, &problems));
	assert_int_equal(messages, 1);

	/* The patience is spent once. */
	began = ht_monotonic();
	assert_null(ht_store_load(&second, writer, &problems));
	assert_true(second.read_only);
	ht_writer_stop(writer);
	assert_true(ht_monotonic() - began < HT_WRITER_TIMEOUT - 0.1);

	_wake();
	_save();
	_expect_file("state", version_1, 0600);
}

#define STORE_TEST(name) cmocka_unit_test_setup_teardown(name, _enter, _leave)

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORE_TEST(version_1_loads_and_survives_a_save),
		STORE_TEST(a_missing_file_is_no_problem),
		STORE_TEST(unusable_files_are_set_aside_under_new_names),
		STORE_TEST(
			a_file_that_cannot_be_set_aside_is_never_overwritten),
		STORE_TEST(no_truncation_of_a_file_loads),
		STORE_TEST(
			the_newest_replacement_wins_and_directories_are_made),
		STORE_TEST(appends_rotate_and_mend_half_a_line),
		STORE_TEST(
			a_full_disk_keeps_the_old_content_and_is_reported_once),
		STORE_TEST(
			an_abandoned_writer_leaves_its_successors_files_alone),
		STORE_TEST(
			a_hang_is_reported_once_and_writing_resumes_after_it),
		STORE_TEST(
			a_file_that_is_not_read_in_time_is_never_overwritten),
	};
	FILE *fixture = fopen(FIXTURE, "r");

	if (!fixture || !fread(version_1, 1, sizeof(version_1) - 1, fixture) ||
	    fclose(fixture))
		return EXIT_FAILURE;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
