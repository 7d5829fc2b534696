/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libFuzzer's entry points, for the target that HETERO_FUZZ_TARGET names. */
#include <stdint.h>

#include "tests/fuzz/targets.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const target_t *target;

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *name = getenv("HETERO_FUZZ_TARGET");

	(void) argc;
	for (size_t i = 0; name && (target = target_at(i)); i++)
		if (!strcmp(target->name, name))
			return 0;
	fprintf(stderr, "%s: HETERO_FUZZ_TARGET names no target\n", **argv);
	exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	target_run(target, data, size);
	return 0;
}
