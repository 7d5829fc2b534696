/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The HTML page of "shetero stats". */
#include "tests/unit/unit.h"

#include <stdlib.h>

#include "src/common/stats/tally.h"
#include "src/shetero/stats/page.h"

static json_object *_one_job(const char *partition, double wait)
{
	ht_tally_t *tally = ht_tally_create();
	json_object *summary;

	ht_tally_job(tally, &(ht_job_record_t){ .partition = partition,
						.state = "completed",
						.start = wait,
						.end = wait + 1,
						.run_time = 1 });
	ht_tally_class_usage(tally, "perf:2", 2, wait, 100);
	summary = ht_tally_json(tally);
	ht_tally_free(tally);
	return summary;
}

TEST(summaries_stand_side_by_side)
{
	static const char *const expected[] = {
		"<th>stock</th><th>&#60;new&#62;</th>",
		"<th>Wait, mean</th><td>50 s</td><td>20 s</td>",
		"<title>stock, 30 s to 1 min: 100.0%</title>",
		"<title>&#60;new&#62;, perf:2: 20.0%</title>",
		"<th>a&#38;b &middot; stock</th><td>1</td><td>50 s</td>",
		"<th>c &middot; &#60;new&#62;</th><td>1</td><td>20 s</td>",
	};
	json_object *stock = _one_job("a&b", 50), *other = _one_job("c", 20);
	stats_group_t summaries[] = { { "stock", stock, NULL },
				      { "<new>", other, NULL } };
	char *text;
	size_t length;
	FILE *out = open_memstream(&text, &length);

	stats_write_page(out, &(stats_page_t){ .title = "Policies",
					       .summaries = summaries,
					       .summary_count = 2 });
	fclose(out);
	for (size_t i = 0; i < HT_COUNT(expected); i++)
		if (!strstr(text, expected[i]))
			fail_msg("the page lacks %s", expected[i]);
	assert_null(strstr(text, "<new>"));
	free(text);
	json_object_put(stock);
	json_object_put(other);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(summaries_stand_side_by_side),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
