/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/base/json.h"

#include "tests/unit/unit.h"

static void _assert_line(json_object *object, const char *expected)
{
	json_object *again = json_tokener_parse(ht_json_pretty(object));

	assert_string_equal(ht_json_line(object), expected);
	assert_string_equal(ht_json_line(again), expected);
	json_object_put(again);
	json_object_put(object);
}

TEST(numbers_are_short_and_finite)
{
	json_object *object = json_object_new_object();

	ht_json_set_number(object, "sum", 0.1 + 0.2);
	ht_json_set_number(object, "time", 1798180023.125);
	ht_json_set_number(object, "nan", NAN);
	ht_json_set_number(object, "inf", -INFINITY);
	ht_json_set_integer(object, "big", INT64_MAX);
	_assert_line(object,
		     "{\"sum\":0.3,\"time\":1798180023.125,\"nan\":null,"
		     "\"inf\":null,\"big\":9223372036854775807}");
}

TEST(any_text_stays_text)
{
	json_object *object = json_object_new_object();

	ht_json_set_text(object, "name", "a/\"b\\\n\x1b\xff\xc3\xa9");
	ht_json_set_text(object, "none", NULL);
	_assert_line(object,
		     "{\"name\":\"a/\\\"b\\\\???\xc3\xa9\",\"none\":null}");
}

TEST(members_nest)
{
	json_object *object = json_object_new_object();

	ht_json_set_bool(ht_json_add_object(object, "a"), "on", true);
	json_object_array_add(ht_json_add_array(object, "b"),
			      ht_json_number(2));
	_assert_line(object, "{\"a\":{\"on\":true},\"b\":[2]}");
}

TEST(a_member_of_another_type_is_absent)
{
	json_object *object = json_tokener_parse(
		"{\"whole\":3,\"real\":2.5,\"text\":\"7\",\"huge\":1e999,"
		"\"null\":null,\"list\":[]}");
	json_object *list = ht_json_member(object, "list", json_type_array);

	assert_near(ht_json_get_number(object, "whole", -1), 3, 0);
	assert_near(ht_json_get_number(object, "real", -1), 2.5, 0);
	assert_near(ht_json_get_number(object, "text", -1), -1, 0);
	assert_near(ht_json_get_number(object, "huge", -1), -1, 0);
	assert_near(ht_json_get_number(object, "null", -1), -1, 0);
	assert_string_equal(ht_json_get_text(object, "text"), "7");
	assert_null(ht_json_get_text(object, "whole"));
	assert_null(ht_json_get_text(object, "missing"));
	assert_null(ht_json_member(object, "list", json_type_object));
	assert_non_null(list);
	assert_null(ht_json_get_text(list, "text"));
	assert_near(ht_json_get_number(NULL, "whole", -1), -1, 0);
	json_object_put(object);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_short_and_finite),
		cmocka_unit_test(any_text_stays_text),
		cmocka_unit_test(members_nest),
		cmocka_unit_test(a_member_of_another_type_is_absent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
