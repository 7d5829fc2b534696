/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/base/text.h"

#include <stdlib.h>
#include <string.h>

#include "src/common/base/alloc.h"
#include "src/common/base/random.h"
#include "tests/unit/unit.h"

typedef bool parser_t(const char *text, double *value);

static double _parsed(parser_t *parse, const char *text)
{
	double value = NAN;

	if (!parse(text, &value))
		fail_msg("\"%s\" was refused", text);
	return value;
}

static void _assert_refused(parser_t *parse, const char *text)
{
	double value = 42;

	if (parse(text, &value) || (value != 42))
		fail_msg("\"%s\" was read as %g", text, value);
}

static void _assert_printed(const char *text, const char *expected)
{
	char *copy = ht_strdup(text);

	assert_string_equal(ht_make_printable(copy), expected);
	free(copy);
}

TEST(numbers_are_decimal_and_finite)
{
	const char *bad[] = { "",  " 1",   "1 ",  "1,5", "1.2.3", "1e",	 ".",
			      "-", "0x10", "inf", "nan", "1e999", "fast" };

	assert_near(_parsed(ht_parse_number, "2.5"), 2.5, 0);
	assert_near(_parsed(ht_parse_number, "-.5"), -0.5, 0);
	assert_near(_parsed(ht_parse_number, "+1E3"), 1000, 0);
	assert_near(_parsed(ht_parse_number, "010"), 10, 0);
	for (size_t i = 0; i < HT_COUNT(bad); i++)
		_assert_refused(ht_parse_number, bad[i]);
}

TEST(unsigned_numbers_must_fit)
{
	const char *bad[] = {
		"", "-1", "+1", " 1", "1.0", "1k", "18446744073709551616"
	};
	uint64_t value;

	assert_true(ht_parse_unsigned("18446744073709551615", &value));
	assert_true(value == UINT64_MAX);
	assert_true(ht_parse_unsigned("010", &value));
	for (size_t i = 0; i < HT_COUNT(bad); i++)
		assert_false(ht_parse_unsigned(bad[i], &value));
	assert_int_equal(value, 10);
}

TEST(bytes_take_a_unit_in_any_spelling)
{
	const char *good[] = { "1536",	 "1536B",  "1.5K",   "1.5k",
			       "1.5 KB", "1.5KiB", "1.5kib", "1.5KIB" };
	const char *bad[] = { "",    "K",   "-1K",  "1X",
			      "1KK", "1iB", "1K B", "1e308P" };

	for (size_t i = 0; i < HT_COUNT(good); i++)
		assert_near(_parsed(ht_parse_bytes, good[i]), 1536, 0);
	assert_near(_parsed(ht_parse_bytes, "2P"), 0x1p51, 0);
	for (size_t i = 0; i < HT_COUNT(bad); i++)
		_assert_refused(ht_parse_bytes, bad[i]);
}

TEST(trimming_keeps_the_inside)
{
	char padded[] = " \t a b \r\n", blank[] = " \n";

	assert_string_equal(ht_trim(padded), "a b");
	assert_string_equal(ht_trim(blank), "");
}

TEST(prefixes_ignore_case)
{
	assert_string_equal(ht_after_prefix("Perf:2", "perf"), ":2");
	assert_string_equal(ht_after_prefix("perf", "perf"), "");
	assert_null(ht_after_prefix("per", "perf"));
}

TEST(lists_match_whole_items)
{
	assert_true(ht_list_has("old:new:gpu", ':', "old"));
	assert_true(ht_list_has("old:new:gpu", ':', "gpu"));
	assert_true(ht_list_has("newer:new", ':', "new"));
	assert_false(ht_list_has("renew:newer", ':', "new"));
	assert_false(ht_list_has("old:new", ':', "old:new"));
	assert_false(ht_list_has("old", ':', ""));
	assert_false(ht_list_has(NULL, ':', "old"));
}

TEST(printable_text_keeps_utf8_and_loses_controls)
{
	const char *good = "a \xc3\xa9 \xe2\x82\xac \xf0\x9f\x98\x80 <b>\"";

	_assert_printed(good, good);
	_assert_printed("a\nb\x1b[0m\x7f", "a?b?[0m?");
	_assert_printed("\xc2\x9b", "??"); /* the one-character CSI */
	_assert_printed("\xc0\xaf\xe0\x80\xaf", "?????"); /* overlong */
	_assert_printed("\xed\xa0\x80", "???"); /* a surrogate */
	_assert_printed("\xf4\x90\x80\x80", "????"); /* past U+10FFFF */
	_assert_printed("x\xe2\x82", "x??"); /* cut short */
}

TEST(any_bytes_are_printable_after_one_pass)
{
	ht_random_t random = { 1 };

	for (int round = 0; round < 20000; round++) {
		char text[9] = "";

		for (size_t i = 0; i < 8; i++)
			text[i] = (char) (1 + ht_random_below(&random, 255));
		assert_int_equal(strlen(ht_make_printable(text)), 8);
		assert_null(strpbrk(text, "\n\r\t\x1b\x7f\xc0\xff"));
		_assert_printed(text, text);
	}
}

TEST(durations_choose_their_unit)
{
	assert_string_equal(ht_duration_text(0.25).text, "0.25 s");
	assert_string_equal(ht_duration_text(2.5).text, "2.5 s");
	assert_string_equal(ht_duration_text(90).text, "90 s");
	assert_string_equal(ht_duration_text(750).text, "12.5 min");
	assert_string_equal(ht_duration_text(11520).text, "3.2 h");
	assert_string_equal(ht_duration_text(172800).text, "2.0 days");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_decimal_and_finite),
		cmocka_unit_test(unsigned_numbers_must_fit),
		cmocka_unit_test(bytes_take_a_unit_in_any_spelling),
		cmocka_unit_test(trimming_keeps_the_inside),
		cmocka_unit_test(prefixes_ignore_case),
		cmocka_unit_test(lists_match_whole_items),
		cmocka_unit_test(printable_text_keeps_utf8_and_loses_controls),
		cmocka_unit_test(any_bytes_are_printable_after_one_pass),
		cmocka_unit_test(durations_choose_their_unit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
