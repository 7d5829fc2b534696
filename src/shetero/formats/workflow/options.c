/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/workflow/options.h"

#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/formats/shell.h"

typedef struct {
	const char *name;
	char letter;
	/*
	 * The shortest abbreviation that sbatch takes, where it matters here.
	 */
	unsigned char shortest;
	bool is_flag;
	bool refused;
} known_t;

static const known_t known[] = {
	{ "account", 'A', 0, false, false },
	{ "array", 'a', 0, false, false },
	{ "begin", 'b', 0, false, false },
	{ "chdir", 'D', 0, false, false },
	{ "cluster", 0, 0, false, true },
	{ "clusters", 'M', 0, false, true },
	{ "comment", 0, 3, false, false },
	{ "constraint", 'C', 4, false, false },
	{ "core-spec", 'S', 0, false, false },
	{ "cpus-per-task", 'c', 10, false, false },
	{ "dependency", 'd', 3, false, false },
	{ "distribution", 'm', 0, false, false },
	{ "error", 'e', 0, false, false },
	{ "exclude", 'x', 0, false, false },
	{ "extra-node-info", 'B', 0, false, false },
	{ "gpus", 'G', 0, false, false },
	{ "help", 'h', 3, true, true },
	{ "hold", 'H', 2, true, false },
	{ "input", 'i', 0, false, false },
	{ "job-name", 'J', 1, false, false },
	{ "licenses", 'L', 0, false, false },
	{ "no-kill", 'k', 0, true, false },
	{ "nodefile", 'F', 0, false, false },
	{ "nodelist", 'w', 0, false, false },
	{ "nodes", 'N', 0, false, false },
	{ "ntasks", 'n', 0, false, false },
	{ "output", 'o', 0, false, false },
	{ "overcommit", 'O', 0, true, false },
	{ "oversubscribe", 's', 0, true, false },
	{ "partition", 'p', 4, false, false },
	{ "qos", 'q', 0, false, false },
	{ "quiet", 'Q', 2, true, true },
	{ "test-only", 0, 2, true, true },
	{ "time", 't', 0, false, false },
	{ "usage", 0, 3, true, true },
	{ "verbose", 'v', 0, true, false },
	{ "version", 'V', 4, true, true },
	{ "wait", 'W', 0, true, true },
	{ "wrap", 0, 2, false, true },
};

const char *option_value(const char *option, const char *name)
{
	size_t length = strlen(name);

	if (strncmp(option + 2, name, length) != 0)
		return NULL;
	option += 2 + length;
	if (*option == '=')
		return option + 1;
	return *option ? NULL : option;
}

const char *options_value(const workflow_words_t *options, const char *name)
{
	const char *value = NULL;

	for (size_t i = options->count; !value && i--;)
		value = option_value(options->items[i], name);
	return value;
}

ht_option_result_t option_apply(const char *option, ht_request_t *request,
				const ht_settings_t *settings)
{
	char *copy = ht_strdup(option + strlen("--")), *value = copy;
	const char *name = strsep(&value, "=");
	ht_option_result_t result =
		ht_request_set(request, name, value ? value : "", settings);

	free(copy);
	return result;
}

char *options_constraint(const workflow_words_t *options,
			 const workflow_words_t *devices)
{
	const char *own = options_value(options, "constraint");
	bool bracket = own && (devices->count > 1);
	draft_t draft;
	FILE *out;

	if (!own && !devices->count)
		return NULL;
	out = draft_open(&draft);
	fputs(bracket ? "(" : "", out);
	for (size_t i = 0; i < devices->count; i++)
		fprintf(out, "%s%s", i ? "|" : "", devices->items[i]);
	fputs(bracket ? ")" : "", out);
	bracket = own && devices->count && strchr(own, '|') &&
		  !strpbrk(own, "([");
	if (own)
		fprintf(out, "%s%s%s%s", devices->count ? "&" : "",
			bracket ? "(" : "", own, bracket ? ")" : "");
	return draft_close(&draft);
}

static const char *_gpus_value(const char *option)
{
	static const char *const names[] = { "gpus", "gpus-per-node",
					     "gpus-per-task",
					     "gpus-per-socket" };
	const char *value = NULL;

	for (size_t i = 0; !value && (i < HT_COUNT(names)); i++)
		value = option_value(option, names[i]);
	return value;
}

bool options_ask_gpus(const workflow_words_t *options)
{
	for (size_t i = 0; i < options->count; i++)
		if (_gpus_value(options->items[i]))
			return true;
	return false;
}

static const known_t *_find(const char *word, size_t length)
{
	for (const known_t *option = known; option < (known + HT_COUNT(known));
	     option++) {
		size_t least = option->shortest ? option->shortest
						: strlen(option->name);

		if ((word[1] != '-')
			    ? (word[1] == option->letter)
			    : ((length >= least) &&
			       !strncmp(word + 2, option->name, length)))
			return option;
	}
	return NULL;
}

/* Gives the option at *at in its long form, and moves past its value. */
static char *_spell_out(const workflow_words_t *arguments, size_t *at,
			ht_error_t *error)
{
	const char *word = arguments->items[(*at)++], *name, *value;
	const char *next =
		(*at < arguments->count) ? arguments->items[*at] : NULL;
	bool is_long = !strncmp(word, "--", 2);
	size_t length = is_long ? strcspn(word + 2, "=") : 0;
	const known_t *option =
		((*word == '-') && word[1]) ? _find(word, length) : NULL;

	if (option ? (!is_long && option->is_flag && word[2]) : !length) {
		ht_error_set(error, "\"%s\" is not an sbatch option", word);
		return NULL;
	}
	if (option && option->refused) {
		ht_error_set(error, "a workflow's jobs cannot take --%s",
			     option->name);
		return NULL;
	}
	name = option ? option->name : (word + 2);
	value = word[2 + length] ? (word + 2 + length + is_long) : NULL;
	/* No script is named here, so a word without a dash is a value. */
	if (!value && next && (option ? !option->is_flag : (*next != '-')))
		value = arguments->items[(*at)++];
	if (!value && option && !option->is_flag) {
		ht_error_set(error, "%s needs a value", word);
		return NULL;
	}
	return ht_format("--%.*s%s%s", (int) (option ? strlen(name) : length),
			 name, value ? "=" : "", value ? value : "");
}

/* Takes the first GPU entry out of a --gres list; true if none is left. */
static bool _absorb_gres(char *list, ht_request_t *request)
{
	ht_tres_t tres;

	for (const char *rest = list; ht_tres_next(&rest, &tres);) {
		char *entry = list + (tres.text - list);

		if ((strcmp(tres.name, "gpu") != 0) ||
		    !ht_request_set_gres(request, &tres, HT_PER_NODE, NULL))
			continue;
		entry -= !*rest && (entry > list);
		rest += (*rest == ',');
		memmove(entry, rest, strlen(rest) + 1);
		return !*list;
	}
	return false;
}

/* True if the spec now says all that the option did. */
static bool _absorb(char *option, job_spec_t *spec, pool_t *pool)
{
	ht_request_t *request = &spec->request;
	const char *value;

	if (option_value(option, "cpus-per-task"))
		return option_apply(option, request, NULL) == HT_OPTION_SET;
	if ((value = option_value(option, "partition"))) {
		spec->partition = pool_text(pool, value);
		return true;
	}
	if ((value = option_value(option, "gres")))
		return _absorb_gres(option + (value - option), request);
	if (_gpus_value(option))
		option_apply(option, request, NULL);

	/* Such values as --mem=0 and --time=infinite are left for sbatch. */
	if (option_value(option, "mem")) {
		request->memory_mb = 0;
		option_apply(option, request, NULL);
		request->memory_per =
			request->memory_mb ? HT_PER_NODE : HT_UNSTATED;
		return request->memory_mb;
	}
	if ((value = option_value(option, "time")))
		spec->minutes = 0;
	return value && job_spec_set_time(spec, value);
}

static unsigned _subject(const char *option)
{
	const char *gres = option_value(option, "gres");
	ht_tres_t tres;

	if (ht_after_prefix(option, "--cpus-per-"))
		return OPTIONS_CPUS;
	if (option_value(option, "mem") ||
	    ht_after_prefix(option, "--mem-per-"))
		return OPTIONS_MEMORY;
	while (ht_tres_next(&gres, &tres))
		if (!strcmp(tres.name, "gpu") || !strcmp(tres.name, "none"))
			return OPTIONS_GPUS;
	return _gpus_value(option) ? OPTIONS_GPUS : 0;
}

static void _renew(workflow_words_t *options, unsigned without, size_t room,
		   pool_t *pool)
{
	workflow_words_t kept = {
		pool_alloc(pool, options->count + room, sizeof(char *)), 0
	};

	for (size_t i = 0; i < options->count; i++)
		if (!(_subject(options->items[i]) & without))
			kept.items[kept.count++] = options->items[i];
	*options = kept;
}

void options_drop(workflow_words_t *options, unsigned subjects, pool_t *pool)
{
	_renew(options, subjects, 0, pool);
}

int options_read(const workflow_words_t *arguments, workflow_words_t *options,
		 job_spec_t *spec, pool_t *pool, ht_error_t *error)
{
	workflow_words_t spelt = { 0 };
	unsigned subjects = 0;

	for (size_t at = 0; at < arguments->count;) {
		char *option = _spell_out(arguments, &at, error);

		if (!option) {
			shell_free_words(&spelt);
			return -1;
		}
		subjects |= _subject(option);
		HT_PUSH(spelt.items, spelt.count, option);
	}
	if (subjects & OPTIONS_CPUS)
		spec->request.cpus_per_task = 1;
	if (subjects & OPTIONS_GPUS)
		option_apply("--gpus=0", &spec->request, NULL);
	if (subjects & OPTIONS_MEMORY)
		spec->request.memory_mb = spec->request.memory_per = 0;
	_renew(options, subjects, spelt.count, pool);
	for (size_t i = 0; i < spelt.count; i++)
		if (!_absorb(spelt.items[i], spec, pool))
			options->items[options->count++] =
				pool_text(pool, spelt.items[i]);
	shell_free_words(&spelt);
	return 0;
}
