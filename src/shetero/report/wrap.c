/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/report/wrap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/common/base/text.h"

void text_print_wrapped(const char *label, size_t indent, size_t width,
			const char *text)
{
	char *copy = ht_make_printable(ht_strdup(text)), *rest = copy;
	size_t column = printf("%-*s", (int) indent, label);

	for (const char *word; (word = strsep(&rest, " "));) {
		if ((column > indent) && (column + 1 + strlen(word) > width))
			column = printf("\n%*s", (int) indent, "") - 1;
		column += printf("%s%s", column ? " " : "", word);
	}
	putchar('\n');
	free(copy);
}
