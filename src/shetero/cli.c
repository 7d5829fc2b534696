/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/cli.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/common/base/text.h"

HT_PRINTF(2, 0)
static void _say(const char *level, const char *format, va_list arguments)
{
	char text[4096];

	vsnprintf(text, sizeof(text), format, arguments);
	fflush(stdout);
	fprintf(stderr, "shetero: %s: %s\n", level, ht_make_printable(text));
}

void cli_warn(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	_say("warning", format, arguments);
	va_end(arguments);
}

void cli_die(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	_say("error", format, arguments);
	va_end(arguments);
	exit(EXIT_FAILURE);
}

void cli_usage_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	_say("error", format, arguments);
	va_end(arguments);
	fputs("Add --help to see the options.\n", stderr);
	exit(EXIT_USAGE);
}

static void _report_warning(void *context, const char *message)
{
	(void) context;
	cli_warn("%s", message);
}

const ht_problems_t cli_warnings = { _report_warning, NULL };

int cli_option(int argc, char **argv, const char *letters,
	       const struct option *options, const char *help)
{
	/* A leading '+' must stay first; ':' tells a missing value apart. */
	bool in_order = (*letters == '+');
	char *all_letters =
		ht_format("%s:hV%s", in_order ? "+" : "", letters + in_order);
	int option = getopt_long(argc, argv, all_letters, options, NULL);
	const char *word = (option == -1) ? "" : argv[optind - 1];

	free(all_letters);
	if ((option == 'h') || ((option == '?') && !strcmp(word, "--help"))) {
		fputs(help, stdout);
		exit(EXIT_SUCCESS);
	}
	if ((option == 'V') ||
	    ((option == '?') && !strcmp(word, "--version"))) {
		puts("shetero " PACKAGE_VERSION);
		exit(EXIT_SUCCESS);
	}
	if (option == ':')
		cli_usage_error("%s needs a value", word);
	if ((option == '?') && optopt && (strncmp(word, "--", 2) != 0))
		cli_usage_error("unknown option -%c", optopt);
	if (option == '?')
		cli_usage_error("unknown option %s", word);
	return option;
}

double cli_number(const char *option, const char *text, double low, double high)
{
	double value;

	if (!ht_parse_number(text, &value) || (value < low) || (value > high))
		cli_usage_error(
			"%s: expected a number from %.10g to %.10g, not \"%s\"",
			option, low, high, text);
	return value;
}

uint64_t cli_integer(const char *option, const char *text, uint64_t low,
		     uint64_t high)
{
	uint64_t value;

	if (!ht_parse_unsigned(text, &value) || (value < low) || (value > high))
		cli_usage_error("%s: expected a whole number from %" PRIu64
				" to %" PRIu64 ", not \"%s\"",
				option, low, high, text);
	return value;
}

int cli_choice(const char *option, const char *text, const char *const *words)
{
	ht_error_t list = { "" };

	for (int i = 0; words[i]; i++) {
		if (!strcasecmp(text, words[i]))
			return i;
		ht_error_set(&list, "%s%s%s", list.text, i ? ", " : "",
			     words[i]);
	}
	cli_usage_error("%s: expected one of %s, not \"%s\"", option, list.text,
			text);
}

void cli_print_json(json_object *json)
{
	puts(ht_json_pretty(json));
	json_object_put(json);
}

bool cli_colour(int fd)
{
	const char *terminal = getenv("TERM");

	return isatty(fd) && !getenv("NO_COLOR") && terminal &&
	       (strcmp(terminal, "dumb") != 0);
}

FILE *cli_create(const char *path)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "we") : stdout;

	if (!file)
		cli_die("cannot write %s: %s", path, strerror(errno));
	return file;
}

void cli_close(FILE *file, const char *path)
{
	if ((file != stdout) && (ferror(file) || fclose(file)))
		cli_die("cannot write %s: %s", path, strerror(errno));
}
