/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/base/id_map.h"

#include <stdbool.h>

#include "src/common/base/random.h"
#include "tests/unit/unit.h"

#define IDS 3000

static void _unmark(void *present)
{
	*(bool *) present = false;
}

TEST(it_agrees_with_an_array_through_random_changes)
{
	static bool present[IDS];
	ht_random_t random = { 7 };
	ht_id_map_t map = { 0 };
	size_t count = 0;

	for (int step = 0; step < 200000; step++) {
		uint32_t id = ht_random_below(&random, IDS);

		assert_ptr_equal(ht_id_map_get(&map, id),
				 present[id] ? &present[id] : NULL);
		if (present[id])
			assert_ptr_equal(ht_id_map_remove(&map, id),
					 &present[id]);
		else
			ht_id_map_add(&map, id, &present[id]);
		present[id] = !present[id];
		count += present[id] ? 1 : -1;
		assert_int_equal(map.count, count);
	}
	ht_id_map_clear(&map, _unmark);
	for (uint32_t id = 0; id < IDS; id++)
		assert_false(present[id]);
	assert_null(ht_id_map_remove(&map, 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			it_agrees_with_an_array_through_random_changes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
