/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Replays the fuzzers' seeds and findings. A broken promise aborts. */
#include <glob.h>

#include "tests/fuzz/targets.h"
#include "tests/unit/unit.h"

static void _replay(const target_t *target, const char *path)
{
	static char bytes[1 << 16];
	FILE *file = fopen(path, "r");
	size_t size;

	assert_non_null(file);
	size = fread(bytes, 1, sizeof(bytes), file);
	assert_true(feof(file));
	fclose(file);
	print_message("%s\n", path);
	target_run(target, bytes, size);
}

TEST(every_parser_keeps_its_promises_on_its_inputs)
{
	const char *root = getenv("srcdir"); /* set by "make check" */
	const target_t *target;

	for (size_t i = 0; (target = target_at(i)); i++) {
		char *pattern = ht_format("%s/tests/fuzz/inputs/%s/*",
					  root ? root : "..", target->name);
		glob_t found;

		if (glob(pattern, 0, NULL, &found))
			fail_msg("nothing matches %s", pattern);
		for (size_t j = 0; j < found.gl_pathc; j++)
			_replay(target, found.gl_pathv[j]);
		globfree(&found);
		free(pattern);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_parser_keeps_its_promises_on_its_inputs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
