/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writing and reading jobs.jsonl. */
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "src/common/stats/journal.h"

#define GOOD "{\"version\":1,\"type\":\"job\",\"submit\":1,\"end\":2}"

typedef struct {
	int status;
	int records;
	int complaints;
	ht_error_t last; /* the last record as a line */
	ht_error_t message; /* the last complaint, or the error */
} result_t;

static void _keep(result_t *result, char *line)
{
	result->records++;
	ht_error_set(&result->last, "%s", line);
	free(line);
}

static void _keep_job(void *context, const ht_job_record_t *job)
{
	_keep(context, ht_journal_job_line(job));
}

static void _keep_workflow(void *context, const ht_workflow_record_t *workflow)
{
	_keep(context, ht_journal_workflow_line(workflow));
}

static void _complain(void *context, const char *message)
{
	result_t *result = context;

	result->complaints++;
	ht_error_set(&result->message, "%s", message);
}

static result_t _read(const char *text)
{
	result_t result = { 0 };
	ht_journal_visitor_t visitor = { _keep_job, _keep_workflow, &result };
	ht_problems_t problems = { _complain, &result };
	FILE *file = fmemopen((char *) text, strlen(text), "r");

	result.status = ht_journal_read(file, "log", &visitor, &problems,
					&result.message);
	fclose(file);
	return result;
}

TEST(every_field_of_version_1_is_read_and_written)
{
	static const char job[] =
		"{\"version\":1,\"type\":\"job\",\"id\":4294967295,\"array_"
		"id\":2,"
		"\"array_task\":3,\"het_id\":4,\"workflow\":5,\"uid\":6,"
		"\"name\":\"a \\\"b\\\"\",\"kind\":\"k\",\"partition\":\"p\","
		"\"state\":\"timeout\",\"mode\":\"on\",\"submit\":1767225600."
		"125,"
		"\"eligible\":8,\"start\":9,\"end\":10,\"blocked\":11,"
		"\"limit\":12,"
		"\"hint\":13,\"run_time\":14,\"node\":\"n\",\"class_name\":"
		"\"c\","
		"\"factor\":2.5,\"node_count\":15,\"cpus\":16,\"class_cpus\":"
		"null,\"gpus\":17,"
		"\"gpu_type\":\"gpu:a\",\"exclusive\":true,\"predicted\":18,"
		"\"source\":\"s\",\"decision\":\"d\",\"balance\":0.5,"
		"\"joules\":19,\"earlier_cpu_seconds\":22,\"earlier_work\":23,"
		"\"repeated\":true,"
		"\"parents\":[20,21]}\n";
	static const char workflow[] =
		"{\"version\":1,\"type\":\"workflow\",\"id\":1,\"uid\":2,"
		"\"partition\":\"p\",\"mode\":\"observe\",\"jobs\":3,"
		"\"failed\":4,"
		"\"submit\":5,\"start\":null,\"end\":7,\"lower_bound\":8}\n";
	result_t result = _read(job);

	assert_string_equal(result.last.text, job);
	result = _read(workflow);
	assert_string_equal(result.last.text, workflow);
}

TEST(a_name_cannot_break_its_line)
{
	char *line = ht_journal_job_line(
		&(ht_job_record_t){ .name = "a\n\033[2J\xff\"}" });
	result_t result = _read(line);

	assert_non_null(strstr(line, "\"name\":\"a??[2J?\\\"}\""));
	assert_int_equal(result.records, 1);
	assert_int_equal(result.complaints, 0);
	free(line);
}

TEST(untidy_files_and_later_additions_are_read)
{
	result_t result = _read("\xef\xbb\xbf" GOOD "\r\n\r\n"
				"{\"version\":1,\"type\":\"job\",\"submit\":1,"
				"\"end\":2,\"later\":[]}\n  " GOOD);

	assert_int_equal(result.status, 0);
	assert_int_equal(result.records, 3);
	assert_int_equal(result.complaints, 0);
}

TEST(a_damaged_line_is_named_and_skipped)
{
	static const char *const lines[][2] = {
		{ "{\"version\":1,\"type\":\"jo", "not one whole" },
		{ GOOD GOOD, "not one whole" },
		{ "{\"version\":1,\"type\":\"Job\"}", "unknown type" },
		{ "[1]", "\"version\" or \"type\"" },
		{ "{\"version\":1,\"type\":\"job\",\"submit\":1}",
		  "\"end\" is missing" },
		{ "{\"version\":1,\"type\":\"job\",\"id\":-1}",
		  "\"id\" has a bad" },
		{ "{\"version\":1,\"type\":\"job\",\"name\":7}",
		  "\"name\" has a bad" },
		{ "{\"version\":1,\"type\":\"workflow\",\"submit\":1e99}",
		  "\"submit\" has a bad" },
	};

	for (size_t i = 0; i < HT_COUNT(lines); i++) {
		char *text = ht_format(GOOD "\n%s\n" GOOD "\n", lines[i][0]);
		result_t result = _read(text);

		assert_int_equal(result.status, 0);
		assert_int_equal(result.records, 2);
		assert_non_null(strstr(result.message.text, "log:2: "));
		assert_non_null(strstr(result.message.text, lines[i][1]));
		free(text);
	}
}

TEST(newer_foreign_and_endless_files_are_refused)
{
	char *endless = ht_alloc(HT_JOURNAL_MAX_LINE + 2, 1);
	result_t result = _read(GOOD "\n{\"version\":2}\n");

	assert_int_equal(result.status, -1);
	assert_non_null(
		strstr(result.message.text, "log:2: version 2 is newer"));
	result = _read("JobID|State\n1|COMPLETED\n");
	assert_int_equal(result.status, -1);
	result = _read(memset(endless, ' ', HT_JOURNAL_MAX_LINE + 1));
	assert_int_equal(result.status, -1);
	assert_non_null(
		strstr(result.message.text, "log:1: the line is longer"));
	free(endless);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_field_of_version_1_is_read_and_written),
		cmocka_unit_test(a_name_cannot_break_its_line),
		cmocka_unit_test(untidy_files_and_later_additions_are_read),
		cmocka_unit_test(a_damaged_line_is_named_and_skipped),
		cmocka_unit_test(newer_foreign_and_endless_files_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
