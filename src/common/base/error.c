/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "src/common/base/text.h"

void ht_error_set(ht_error_t *error, const char *format, ...)
{
	/* The arguments may point into the old message. */
	ht_error_t fresh;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(fresh.text, sizeof(fresh.text), format, arguments);
	va_end(arguments);
	*error = fresh;
}

void ht_problem(const ht_problems_t *problems, const char *format, ...)
{
	ht_error_t message;
	va_list arguments;

	if (!problems)
		return;
	va_start(arguments, format);
	vsnprintf(message.text, sizeof(message.text), format, arguments);
	va_end(arguments);
	problems->report(problems->context, ht_make_printable(message.text));
}
