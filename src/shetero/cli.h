/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the subcommands share: messages, exit codes and option values. */
#pragma once

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "src/common/base/error.h"
#include "src/common/base/json.h"

#define EXIT_USAGE 2

/* Lines on stderr, with control characters replaced. */
HT_PRINTF(1, 2) void cli_warn(const char *format, ...);
HT_PRINTF(1, 2) _Noreturn void cli_die(const char *format, ...);
HT_PRINTF(1, 2) _Noreturn void cli_usage_error(const char *format, ...);

/* Shows each problem as a warning. */
extern const ht_problems_t cli_warnings;

/*
 * getopt_long() that itself answers -h, --help, -V, --version and bad options.
 * A subcommand's argv[0] is its name.
 */
int cli_option(int argc, char **argv, const char *letters,
	       const struct option *options, const char *help);

/* These end the program, naming the option, unless the value is good. */
double cli_number(const char *option, const char *text, double low,
		  double high);
uint64_t cli_integer(const char *option, const char *text, uint64_t low,
		     uint64_t high);
/* Gives the index in "words", which ends with NULL. */
int cli_choice(const char *option, const char *text, const char *const *words);

/* Prints the object on stdout, and frees it. */
void cli_print_json(json_object *json);

/*
 * For a file that an option names; "-" is stdout. Both end the program on
 * failure.
 */
FILE *cli_create(const char *path);
void cli_close(FILE *file, const char *path);

/* Whether to colour what goes to the descriptor. */
bool cli_colour(int fd);
