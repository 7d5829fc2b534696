/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Paragraphs on stdout. */
#pragma once

#include <stddef.h>

/*
 * The text stands beside a label of so many columns, or at the margin for 0.
 * Users' text is safe to pass.
 */
void text_print_wrapped(const char *label, size_t indent, size_t width,
			const char *text);
