/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/base/map.h"

#include "src/common/base/random.h"
#include "tests/unit/unit.h"

#define KEYS 500

static void _count_release(void *value)
{
	(*(int *) value)++;
}

TEST(an_empty_map_answers_everything)
{
	ht_map_t map = { 0 };

	assert_null(ht_map_get(&map, HT_TEXT_KEY("a")));
	assert_null(ht_map_remove(&map, HT_TEXT_KEY("a")));
	ht_map_clear(&map, _count_release);
	assert_int_equal(ht_map_count(&map), 0);
}

TEST(keys_are_copied_bytes)
{
	ht_map_t map = { 0 };
	char key[] = "a\0b";
	int values[3] = { 0 };

	ht_map_put(&map, key, 3, &values[0]);
	ht_map_put(&map, key, 1, &values[1]);
	ht_map_put(&map, key, 0, &values[2]);
	key[2] = 'c';
	assert_null(ht_map_get(&map, key, 3));
	assert_ptr_equal(ht_map_get(&map, "a\0b", 3), &values[0]);
	assert_ptr_equal(ht_map_get(&map, HT_TEXT_KEY("a")), &values[1]);
	assert_ptr_equal(ht_map_get(&map, HT_TEXT_KEY("")), &values[2]);
	ht_map_clear(&map, _count_release);
	assert_memory_equal(values, ((int[]){ 1, 1, 1 }), sizeof(values));
	assert_int_equal(ht_map_count(&map), 0);
}

TEST(a_walk_goes_oldest_first_and_may_remove)
{
	ht_map_t map = { 0 };
	char seen[9] = "", *next = seen;

	ht_map_put(&map, HT_TEXT_KEY("z"), "1");
	ht_map_put(&map, HT_TEXT_KEY("a"), "2");
	ht_map_put(&map, HT_TEXT_KEY("m"), "3");
	ht_map_put(&map, HT_TEXT_KEY("z"), "4");
	HT_MAP_EACH(&map, entry) {
		*next++ = *ht_map_key(entry);
		*next++ = *(char *) ht_map_value(entry);
		ht_map_remove(&map, HT_TEXT_KEY(ht_map_key(entry)));
	}
	assert_string_equal(seen, "z4a2m3");
	assert_int_equal(ht_map_count(&map), 0);
}

TEST(random_changes_agree_with_an_array)
{
	ht_random_t random = { 2 };
	ht_map_t map = { 0 };
	char values[KEYS], *expected[KEYS] = { 0 };
	size_t count = 0;

	for (int round = 0; round < 50000; round++) {
		size_t key = ht_random_below(&random, KEYS);

		assert_ptr_equal(ht_map_get(&map, HT_KEY(key)), expected[key]);
		count -= (expected[key] != NULL);
		if (ht_random_below(&random, 3)) {
			expected[key] = &values[round % KEYS];
			ht_map_put(&map, HT_KEY(key), expected[key]);
			count++;
		} else {
			assert_ptr_equal(ht_map_remove(&map, HT_KEY(key)),
					 expected[key]);
			expected[key] = NULL;
		}
		assert_int_equal(ht_map_count(&map), count);
	}
	ht_map_clear(&map, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_empty_map_answers_everything),
		cmocka_unit_test(keys_are_copied_bytes),
		cmocka_unit_test(a_walk_goes_oldest_first_and_may_remove),
		cmocka_unit_test(random_changes_agree_with_an_array),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
