/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdio.h>
#include <stdlib.h>

#include "src/common/model/note.h"
#include "tests/unit/unit.h"

static ht_note_t _round_trip(const ht_note_t *note)
{
	char *line = ht_note_format(note);
	ht_note_t read;

	assert_null(strchr(line, '\n'));
	assert_true(ht_note_parse(line, &read));
	free(line);
	return read;
}

TEST(every_field_survives)
{
	const ht_note_t note = {
		.decision = HT_DECISION_WAIT,
		.observed = true,
		.at = 1798182000.5,
		.node = "r1n07",
		.gain = 12.5,
		.progress = { UINT32_MAX, 7, 1798181000.5 },
		.rank = 1.25e200,
		.path = 90.5,
		.work = 0.001,
		.run_time = 25,
		.source = HT_SOURCE_LEARNED,
		.samples = 9,
		.classes = { { "perf:4+gpu:a100", 30 }, { "perf:1#2", 100 } },
		.class_count = 2,
		.stock_priority = 4294901759,
		.written_priority = 4294901758,
	};
	ht_note_t read = _round_trip(&note);

	assert_true(read.observed);
	assert_string_equal(read.node, note.node);
	assert_int_equal(read.progress.workflow, UINT32_MAX);
	assert_int_equal(read.progress.done, 7);
	assert_near(read.progress.began, note.progress.began, 0);
	assert_near(read.at, note.at, 0);
	assert_near(read.gain, note.gain, 0);
	assert_near(read.rank, note.rank, 0);
	assert_near(read.path, note.path, 0);
	assert_near(read.work, note.work, 0);
	assert_near(read.run_time, note.run_time, 0);
	assert_int_equal(read.samples, 9);
	assert_int_equal(read.class_count, 2);
	for (size_t i = 0; i < 2; i++) {
		assert_string_equal(read.classes[i].name, note.classes[i].name);
		assert_near(read.classes[i].finish, note.classes[i].finish, 0);
	}
	assert_int_equal(read.stock_priority, note.stock_priority);
	assert_int_equal(read.written_priority, note.written_priority);
}

TEST(every_decision_and_source_survives)
{
	for (int decision = 0; decision < HT_DECISIONS; decision++) {
		for (int source = 0; source <= HT_SOURCE_HINT; source++) {
			ht_note_t read = _round_trip(&(ht_note_t){
				.decision = decision, .source = source });

			assert_int_equal(read.decision, decision);
			assert_int_equal(read.source, source);
		}
	}
}

TEST(the_longest_names_fit)
{
	ht_note_t note = { .decision = HT_DECISION_YIELD,
			   .observed = true,
			   .class_count = HT_NOTE_CLASSES },
		  read;

	memset(note.node, 'n', HT_NOTE_NAME_SIZE - 1);
	for (int i = 0; i < HT_NOTE_CLASSES; i++)
		memset(note.classes[i].name, 'c', HT_NOTE_NAME_SIZE - 1);
	read = _round_trip(&note);
	assert_string_equal(read.node, note.node);
	assert_int_equal(read.class_count, HT_NOTE_CLASSES);
	assert_true(read.observed);
}

TEST(other_text_is_refused_and_new_keys_are_skipped)
{
	ht_note_t note;

	assert_false(ht_note_parse(NULL, &note));
	assert_false(ht_note_parse("burst buffer [v1 do=wait]", &note));
	assert_false(ht_note_parse("hetero: held [v2 do=held]", &note));
	assert_false(ht_note_parse(HT_STATUS_PREFIX "mode=on", &note));
	assert_true(ht_note_parse(
		"hetero: [v1 new=1 rank=nan est=-3 on=x wf=1e99 do=held]",
		&note));
	assert_int_equal(note.decision, HT_DECISION_HELD);
	assert_near(note.rank + note.work, 0, 0);
	assert_int_equal(note.class_count, 0);
}

static void _assert_replaced(const char *comment, const char *line,
			     const char *expected)
{
	char *result = ht_note_replace(comment, line);

	assert_string_equal(result ? result : "none", expected);
	free(result);
}

#define HELD "hetero: held [v1 do=held]"
#define DEAD "hetero: dead [v1 do=dead]"

TEST(what_others_wrote_outlasts_the_note)
{
	ht_note_t note;

	_assert_replaced(NULL, HELD, HELD);
	_assert_replaced(HELD, DEAD, DEAD);
	_assert_replaced(HELD, NULL, "none");
	_assert_replaced("theirs [1]", HELD, HELD " ; theirs [1]");
	_assert_replaced(HELD " ; a ; b", DEAD, DEAD " ; a ; b");
	_assert_replaced(HELD "\nstage-in failed", NULL, "stage-in failed");
	assert_true(ht_note_parse(HELD " ; " DEAD, &note));
	assert_int_equal(note.decision, HT_DECISION_HELD);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_field_survives),
		cmocka_unit_test(every_decision_and_source_survives),
		cmocka_unit_test(the_longest_names_fit),
		cmocka_unit_test(what_others_wrote_outlasts_the_note),
		cmocka_unit_test(
			other_text_is_refused_and_new_keys_are_skipped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
