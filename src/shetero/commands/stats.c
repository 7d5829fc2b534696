/* SPDX-License-Identifier: GPL-2.0-or-later */
/* shetero stats: waiting times and efficiency, from the plugin's files. */
#include <math.h>
#include <stdlib.h>

#include "src/shetero/cli.h"
#include "src/shetero/commands/commands.h"
#include "src/shetero/stats/files.h"
#include "src/shetero/stats/page.h"
#include "src/shetero/stats/recount.h"
#include "src/shetero/stats/speeds.h"
#include "src/shetero/stats/tables.h"

static const char help[] =
	"Usage: shetero stats [OPTION]...\n"
	"Show the waiting times and efficiency of the jobs that have ended.\n"
	"\n"
	"  -S, --starttime TIME only jobs that ended at or after TIME\n"
	"  -E, --endtime TIME   only jobs that ended before TIME\n"
	"  -u, --user A,B       only these users' jobs\n"
	"  -r, --partition A,B  only jobs in these partitions\n"
	"      --mode A,B       only jobs that ended under this hetero_mode\n"
	"      --by A,B         group by partition, class, mode, user or size\n"
	"                       (default: partition,class,mode)\n"
	"  -l, --long           show every figure, with the groups side by "
	"side\n"
	"                       (default: --by mode)\n" TABLE_HELP
	"      --speeds         show each kind of job's learned speeds "
	"instead\n"
	"      --json           print everything as JSON\n"
	"      --html FILE      write one page with plots; - is standard "
	"output\n"
	"      --dir DIR        read the files in DIR (default: "
	"hetero_stats_dir)\n"
	"\n"
	"TIME is YYYY-MM-DD[THH:MM[:SS]], HH:MM[:SS], today, @SECONDS or\n"
	"now[-COUNT[seconds|minutes|hours|days|weeks]].\n";

enum {
	OPTION_MODE = 256,
	OPTION_BY,
	OPTION_SPEEDS,
	OPTION_JSON,
	OPTION_HTML,
	OPTION_DIR
};

static const struct option long_options[] = {
	{ "starttime", required_argument, NULL, 'S' },
	{ "endtime", required_argument, NULL, 'E' },
	{ "user", required_argument, NULL, 'u' },
	{ "partition", required_argument, NULL, 'r' },
	{ "mode", required_argument, NULL, OPTION_MODE },
	{ "by", required_argument, NULL, OPTION_BY },
	{ "long", no_argument, NULL, 'l' },
	{ "speeds", no_argument, NULL, OPTION_SPEEDS },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "html", required_argument, NULL, OPTION_HTML },
	{ "dir", required_argument, NULL, OPTION_DIR },
	TABLE_OPTIONS,
	{ 0 },
};

typedef struct {
	stats_filter_t filter;
	ht_map_t scopes;
	table_style_t style;
	bool long_form;
	bool speeds;
	bool json;
	const char *html;
	const char *directory;
} stats_options_t;

/* Adds a list's words to a set; each must be one of "words". */
static void _add_choices(ht_map_t *set, const char *option, const char *list,
			 const char *const *words)
{
	ht_map_t given = { 0 };

	stats_add_names(&given, option, list);
	HT_MAP_EACH(&given, entry) {
		int choice = cli_choice(option, ht_map_key(entry), words);

		ht_map_put(set, HT_TEXT_KEY(words[choice]), set);
	}
	ht_map_clear(&given, NULL);
}

static void _take_option(stats_options_t *options, int option)
{
	static const char *const modes[] = { "on", "observe", "off", NULL };
	static const char *const scopes[] = { "partition", "class", "mode",
					      "user",	   "size",  NULL };
	stats_filter_t *filter = &options->filter;

	if (option == 'S')
		filter->start = stats_parse_time("--starttime", optarg);
	else if (option == 'E')
		filter->end = stats_parse_time("--endtime", optarg);
	else if (option == 'u')
		stats_add_users(&filter->uids, "--user", optarg);
	else if (option == 'r')
		stats_add_names(&filter->partitions, "--partition", optarg);
	else if (option == OPTION_MODE)
		_add_choices(&filter->modes, "--mode", optarg, modes);
	else if (option == OPTION_BY)
		_add_choices(&options->scopes, "--by", optarg, scopes);
	else if (option == 'l')
		options->long_form = true;
	else if (option == OPTION_SPEEDS)
		options->speeds = true;
	else if (option == OPTION_JSON)
		options->json = true;
	else if (option == OPTION_HTML)
		options->html = optarg;
	else if (option == OPTION_DIR)
		options->directory = optarg;
	else
		table_option(&options->style, option, optarg);
}

static void _parse_options(stats_options_t *options, int argc, char **argv)
{
	const stats_filter_t *filter = &options->filter;
	int option;

	while ((option = cli_option(argc, argv, "S:E:u:r:l" TABLE_LETTERS,
				    long_options, help)) != -1)
		_take_option(options, option);
	if (optind < argc)
		cli_usage_error("unexpected argument \"%s\"", argv[optind]);
	if (options->filter.start >= options->filter.end)
		cli_usage_error("--starttime must be before --endtime");
	if (options->json && options->html)
		cli_usage_error("choose one of --json and --html");
	if (options->speeds &&
	    (options->html || options->long_form || options->scopes.head ||
	     filter->partitions.head || filter->modes.head ||
	     isfinite(filter->start) || isfinite(filter->end)))
		cli_usage_error("--speeds goes only with --user, --dir, --json "
				"and the options for tables");
	if (!options->scopes.head)
		stats_add_names(&options->scopes, "--by",
				options->long_form ? "mode"
						   : "partition,class,mode");
}

static json_object *_load(const stats_options_t *options,
			  recent_workflows_t *recent)
{
	stats_recount_t request = {
		.directory = options->directory,
		.rotated = HT_JOURNAL_KEEP,
		.filter = &options->filter,
		.by_user = ht_map_get(&options->scopes, HT_TEXT_KEY("user")),
		.recent = options->html ? recent : NULL,
	};

	return stats_load(request);
}

/* Takes over the text, and appends the set's names, if it has any. */
static char *_add_names(char *text, const char *label, const ht_map_t *set,
			bool uids)
{
	HT_MAP_EACH(set, entry) {
		char *before = text, *user = NULL;

		if (uids) {
			uint32_t uid;

			memcpy(&uid, ht_map_key(entry), sizeof(uid));
			user = stats_user_name(uid);
		}
		text = ht_format("%s%s%s", before,
				 (entry == set->head) ? label : ",",
				 user ? user : ht_map_key(entry));
		free(before);
		free(user);
	}
	return text;
}

static char *_caption(const json_object *summary, const stats_filter_t *filter)
{
	double since = ht_json_get_number(summary, "since", NAN);
	double until = ht_json_get_number(summary, "until", NAN);
	char *text = ht_format("Jobs that ended%s%s%s%s",
			       isnan(since) ? "" : " from ",
			       isnan(since) ? "" : stats_time_text(since).text,
			       isnan(until) ? "" : " until ",
			       isnan(until) ? "" : stats_time_text(until).text);

	text = _add_names(text, "; user ", &filter->uids, true);
	text = _add_names(text, "; partition ", &filter->partitions, false);
	text = _add_names(text, "; mode ", &filter->modes, false);
	return ht_make_printable(text);
}

static void _print_table(const stats_options_t *options,
			 const stats_group_t *all, const char *caption)
{
	const table_style_t *style = &options->style;
	stats_group_t *groups = NULL;
	size_t count = 0;

	HT_PUSH(groups, count, *all);
	HT_MAP_EACH(&options->scopes, scope)
		stats_add_groups(&groups, &count, all->json, ht_map_key(scope));
	if (!style->no_header && !style->parsable && !style->format)
		printf("%s\n\n", caption);
	if (options->long_form)
		stats_print_columns(groups, count, style);
	else
		stats_print_rows(groups, count, style,
				 style->format || style->parsable);
	free(groups);
}

static void _write_page(const char *path, const stats_group_t *all,
			const char *caption, const recent_workflows_t *recent)
{
	stats_page_t page = { .title = "Scheduling statistics",
			      .subtitle = caption,
			      .summaries = all,
			      .summary_count = 1,
			      .workflows = recent->spans,
			      .workflow_count = recent->count };
	FILE *out = cli_create(path);

	stats_write_page(out, &page);
	cli_close(out, path);
}

static void _print_figures(stats_options_t *options)
{
	recent_workflows_t recent = { 0 };
	stats_group_t all = { .name = "all" };
	char *found = NULL, *caption;
	json_object *summary;
	ht_error_t error;

	if (!options->directory &&
	    !(options->directory = found = stats_find_directory(&error)))
		cli_die("%s; --dir names the statistics' directory",
			error.text);
	all.json = summary = _load(options, &recent);
	caption = _caption(summary, &options->filter);
	if (options->json)
		puts(ht_json_pretty(summary));
	else if (options->html)
		_write_page(options->html, &all, caption, &recent);
	else
		_print_table(options, &all, caption);

	json_object_put(summary);
	recent_free(&recent);
	free(caption);
	free(found);
}

int command_stats(int argc, char **argv)
{
	stats_options_t options = { .filter = { .start = -INFINITY,
						.end = INFINITY } };

	_parse_options(&options, argc, argv);
	if (options.speeds)
		speeds_print(options.directory, &options.filter,
			     options.json ? NULL : &options.style);
	else
		_print_figures(&options);
	stats_filter_free(&options.filter);
	ht_map_clear(&options.scopes, NULL);
	return EXIT_SUCCESS;
}
