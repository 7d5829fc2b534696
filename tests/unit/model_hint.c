/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/model/hint.h"

#include <stdlib.h>
#include <string.h>

#include "src/common/base/alloc.h"
#include "tests/unit/unit.h"

TEST(most_comments_hold_no_hint)
{
	const char *comments[] = {
		NULL, "", "est=5", "hetero", "nonhetero:est=5", "hetero:"
	};

	for (size_t i = 0; i < HT_COUNT(comments); i++) {
		ht_hint_t hint = ht_hint_parse(comments[i]);

		assert_near(hint.estimate, 0, 0);
		assert_false(*hint.kind || hint.off || *hint.unread);
	}
}

TEST(a_hint_is_found_among_other_words)
{
	const char *comments[] = {
		"hetero:est=90.5,kind=align",
		"run 7 hetero:kind=align,est=90.5 for a paper",
		"a=b;HETERO:Est=90.5,Kind=align;c=d",
		"\"hetero: est=90.5, kind=align\"",
		"hetero:est=90.5,,kind=align\r\n",
	};

	for (size_t i = 0; i < HT_COUNT(comments); i++) {
		ht_hint_t hint = ht_hint_parse(comments[i]);

		assert_near(hint.estimate, 90.5, 0);
		assert_string_equal(hint.kind, "align");
		assert_false(*hint.unread);
	}
}

TEST(flags_and_output_are_read)
{
	ht_hint_t hint = ht_hint_parse("hetero:dearer,out=2M");

	assert_true(hint.dearer && !hint.off && !hint.probe);
	assert_near(hint.output, 2 << 20, 0);
	assert_true(ht_hint_parse("hetero:off").off);
	assert_true(ht_hint_parse("hetero:probe").probe);
}

TEST(a_bad_part_is_skipped)
{
	const char *parts[] = { "est=0", "est=-1", "est=inf", "est=1e999",
				"est=",	 "est=5x", "out=-1",  "offline" };

	for (size_t i = 0; i < HT_COUNT(parts); i++) {
		char *comment = ht_format("hetero:%s,kind=a", parts[i]);
		ht_hint_t hint = ht_hint_parse(comment);

		assert_true(*hint.unread && !hint.off);
		assert_near(hint.estimate + hint.output, 0, 0);
		assert_string_equal(hint.kind, "a");
		free(comment);
	}
}

TEST(times_take_units_and_slurms_forms)
{
	assert_near(ht_hint_parse("hetero:est=90m").estimate, 5400, 0);
	assert_near(ht_hint_parse("hetero:est=1:30").estimate, 90, 0);
	assert_near(ht_hint_parse("hetero:tail=2H").tail, 7200, 0);
	assert_near(ht_hint_parse("hetero:tail=1-00:30").tail, 88200, 0);
	assert_string_equal(ht_hint_parse("hetero:tail=x,nowait,size=0").unread,
			    "tail=x,size=0");
}

TEST(a_kind_is_bounded_and_printable)
{
	char *comment = ht_format("hetero:kind=\x1b%0*d", 5000, 0);
	ht_hint_t hint = ht_hint_parse(comment);

	assert_int_equal(strlen(hint.kind), HT_KIND_SIZE - 1);
	assert_int_equal(hint.kind[0], '?');
	free(comment);
}

TEST(the_search_has_a_limit)
{
	char *near = ht_format("%*shetero:off", HT_MAX_HINT_OFFSET - 1, "");
	char *far = ht_format(" %s", near);

	assert_true(ht_hint_parse(near).off);
	assert_false(ht_hint_parse(far).off);
	free(near);
	free(far);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(most_comments_hold_no_hint),
		cmocka_unit_test(a_hint_is_found_among_other_words),
		cmocka_unit_test(flags_and_output_are_read),
		cmocka_unit_test(a_bad_part_is_skipped),
		cmocka_unit_test(times_take_units_and_slurms_forms),
		cmocka_unit_test(a_kind_is_bounded_and_printable),
		cmocka_unit_test(the_search_has_a_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
