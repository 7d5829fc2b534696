/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/base/heap.h"

#include "src/common/base/random.h"
#include "tests/unit/unit.h"

#define IDS 300

/* The id with the least key, the lowest among equals; NAN marks a free id. */
static size_t _least(const double *keys)
{
	size_t least = 0;

	for (size_t id = 1; id < IDS; id++)
		if (isnan(keys[least]) || (keys[id] < keys[least]))
			least = id;
	return least;
}

TEST(equal_keys_leave_by_id)
{
	ht_heap_t heap = { 0 };
	const size_t expected[] = { 9, 1, 2, 3, 0 };

	ht_heap_push(&heap, 5, 3);
	ht_heap_push(&heap, INFINITY, 0);
	ht_heap_push(&heap, 5, 1);
	ht_heap_push(&heap, -1, 9);
	ht_heap_push(&heap, 5, 2);
	for (size_t i = 0; i < 5; i++)
		assert_int_equal(ht_heap_pop(&heap).id, expected[i]);
	assert_int_equal(heap.count, 0);
	ht_heap_free(&heap);
}

TEST(a_freed_heap_can_be_used_again)
{
	ht_heap_t heap = { 0 };

	ht_heap_push(&heap, 1, 1);
	ht_heap_free(&heap);
	ht_heap_push(&heap, 2, 2);
	assert_int_equal(ht_heap_pop(&heap).id, 2);
	ht_heap_free(&heap);
}

TEST(random_changes_agree_with_a_search)
{
	ht_random_t random = { 3 };
	ht_heap_t heap = { 0 };
	double keys[IDS];

	for (size_t id = 0; id < IDS; id++)
		keys[id] = NAN;
	for (int round = 0; round < 20000; round++) {
		size_t id = ht_random_below(&random, IDS), top = _least(keys);
		double key = (double) ht_random_below(&random, 50);

		if (isnan(keys[id])) {
			ht_heap_push(&heap, keys[id] = key, id);
		} else if (round % 2) {
			assert_int_equal(heap.items[0].id, top);
			ht_heap_replace_top(&heap, keys[top] = key, top);
		} else {
			ht_heap_item_t item = ht_heap_pop(&heap);

			assert_int_equal(item.id, top);
			assert_near(item.key, keys[top], 0);
			keys[top] = NAN;
		}
	}
	ht_heap_free(&heap);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_keys_leave_by_id),
		cmocka_unit_test(a_freed_heap_can_be_used_again),
		cmocka_unit_test(random_changes_agree_with_a_search),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
