/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/check/findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/text.h"

void finding_add(findings_t *findings, finding_level_t level, const char *topic,
		 const char *format, ...)
{
	char text[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	HT_PUSH(findings->items, findings->count,
		(finding_t){ level, topic,
			     ht_strdup(ht_make_printable(text)) });
	findings->at_level[level]++;
}

void findings_free(findings_t *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		free(findings->items[i].message);
	free(findings->items);
	*findings = (findings_t){ 0 };
}
