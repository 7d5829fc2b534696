/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/workflow/options.h"

#include <stdlib.h>

#include "src/common/base/text.h"
#include "src/shetero/formats/shell.h"

typedef struct {
	const char *name;
	char letter;
	/* The shortest abbreviation that sbatch takes, where it matters here.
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
static bool _absorb_gres(char *list, job_spec_t *request, pool_t *pool)
{
	for (char *entry = list; *entry;) {
		size_t length = strcspn(entry, ",");
		char *copy = ht_strndup(entry, length);
		char *next = entry + length + (entry[length] == ',');
		bool taken =
			(!strcmp(copy, "gpu") || !strncmp(copy, "gpu:", 4)) &&
			request_set_gpus(request, copy, pool);

		free(copy);
		if (taken) {
			if (!*next && (entry > list))
				entry--;
			memmove(entry, next, strlen(next) + 1);
			return !*list;
		}
		entry = next;
	}
	return false;
}

/* True if the request now says all that the option did. */
static bool _absorb(char *option, job_spec_t *request, pool_t *pool)
{
	const char *value;

	if ((value = option_value(option, "cpus-per-task")))
		return request_set_cpus(request, value);
	if ((value = option_value(option, "partition"))) {
		request->partition = pool_text(pool, value);
		return true;
	}
	if ((value = option_value(option, "gres")))
		return _absorb_gres(option + (value - option), request, pool);
	if ((value = _gpus_value(option)))
		request_set_gpus(request, value, pool);
	/* Such values as --mem=0 and --time=infinite are left for sbatch. */
	if ((value = option_value(option, "mem")))
		request->memory_mb = 0;
	if (value)
		return request_set_memory(request, value);
	if ((value = option_value(option, "time")))
		request->minutes = 0;
	return value && request_set_time(request, value);
}

int options_read(const workflow_words_t *arguments, workflow_words_t *options,
		 job_spec_t *request, pool_t *pool, ht_error_t *error)
{
	char **items = pool_alloc(pool, options->count + arguments->count,
				  sizeof(*items));

	if (options->count)
		memcpy(items, options->items, options->count * sizeof(*items));
	options->items = items;
	for (size_t at = 0; at < arguments->count;) {
		char *option = _spell_out(arguments, &at, error);

		if (!option)
			return -1;
		if (!_absorb(option, request, pool))
			items[options->count++] = pool_text(pool, option);
		free(option);
	}
	return 0;
}
