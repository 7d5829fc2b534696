/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/adapter/trace.h"

#include <stdarg.h>

#include "src/plugins/adapter/locking.h"

#define MAX_LINES 1000
#define LINE_SIZE 256

typedef struct {
	char text[LINE_SIZE];
} trace_line_t;

/* Guarded like "shared". */
static struct queue {
	trace_line_t *lines;
	size_t count;
	size_t dropped;
} queue;

void trace(const job_record_t *job, const char *format, ...)
{
	trace_line_t line;
	va_list arguments;
	int length;

	ASSERT(locks_held);
	if (!shared.site->settings.debug)
		return;
	if (queue.count == MAX_LINES) {
		queue.dropped++;
		return;
	}
	length = snprintf(line.text, LINE_SIZE, "JobId=%u ", job->job_id);
	va_start(arguments, format);
	vsnprintf(line.text + length, LINE_SIZE - length, format, arguments);
	va_end(arguments);
	HT_PUSH(queue.lines, queue.count, line);
}

void trace_flush(void)
{
	struct queue taken;

	lock_hold_begin();
	taken = queue;
	queue = (struct queue){ 0 };
	lock_hold_end();
	for (size_t i = 0; i < taken.count; i++)
		info("hetero: %s", taken.lines[i].text);
	if (taken.dropped)
		info("hetero: %zu more decisions are not logged",
		     taken.dropped);
	free(taken.lines);
}
