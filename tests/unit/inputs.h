/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the tests of the file readers share. */
#pragma once

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/unit/complaints.h"

#define assert_contains(text, part) \
	do { \
		if (!strstr((text), (part))) \
			fail_msg("\"%s\" lacks \"%s\"", (text), (part)); \
	} while (0)

/* The public inputs beside the project; make runs the tests in build/. */
static inline const char *need_data(void)
{
	const char *path = getenv("HETERO_DATA");

	path = path ? path : "../../shared/data";
	if (access(path, F_OK))
		skip();
	return path;
}

static inline char *scratch_directory(void)
{
	const char *parent = getenv("TMPDIR");
	char *path =
		ht_format("%s/hetero-unit.XXXXXX", parent ? parent : "/tmp");

	assert_non_null(mkdtemp(path));
	return path;
}

static inline void scratch_file(const char *directory, const char *name,
				const char *text)
{
	char *path = ht_format("%s/%s", directory, name);
	FILE *file = fopen(path, "w");

	free(path);
	assert_true(file && (fputs(text, file) >= 0) && !fclose(file));
}

static inline void scratch_remove(char *directory)
{
	DIR *entries = opendir(directory);

	for (struct dirent *entry; entries && (entry = readdir(entries));)
		unlinkat(dirfd(entries), entry->d_name, 0);
	assert_true(entries && !closedir(entries) && !rmdir(directory));
	free(directory);
}
