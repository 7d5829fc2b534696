/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A cheap hash (after FNV-1a), to notice that a record of Slurm's has changed.
 */
#pragma once

#include <stdint.h>

#define FINGERPRINT_START 0xcbf29ce484222325
/* Longer text is the user's business, and must not cost time under the lock. */
#define FINGERPRINT_TEXT_LIMIT 4608

static inline uint64_t mix(uint64_t print, uint64_t value)
{
	print = (print ^ value) * 0x100000001b3;
	return print ^ (print >> 32);
}

static inline uint64_t mix_text(uint64_t print, const char *text)
{
	for (int i = 0; text && text[i] && (i < FINGERPRINT_TEXT_LIMIT); i++)
		print = (print ^ (unsigned char) text[i]) * 0x100000001b3;
	return mix(print, !text);
}
