/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The errors, warnings and remarks that "shetero check" collects. */
#pragma once

#include <stddef.h>

#include "src/common/base/alloc.h"

typedef enum {
	FINDING_ERROR,
	FINDING_WARNING,
	FINDING_REMARK,
	FINDING_LEVELS
} finding_level_t;

typedef struct {
	finding_level_t level;
	const char *topic; /* a fixed word, for scripts */
	char *message;
} finding_t;

/* All zero is an empty list. */
typedef struct {
	finding_t *items;
	size_t count;
	size_t at_level[FINDING_LEVELS];
} findings_t;

HT_PRINTF(4, 5)
void finding_add(findings_t *findings, finding_level_t level, const char *topic,
		 const char *format, ...);
void findings_free(findings_t *findings);
