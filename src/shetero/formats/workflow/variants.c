/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/workflow/variants.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/shetero/formats/config/conf.h"
#include "src/shetero/formats/workflow/options.h"

#define MAX_NAME_LENGTH 24
#define MAX_LIBRARY_BYTES ((size_t) 16 << 20)

typedef struct {
	const tree_t *variants;
	const char *path;
} set_t;

static bool _is_word(const char *text, const char *also)
{
	const char *next = text;

	while (*next && (isalnum((unsigned char) *next) || strchr(also, *next)))
		next++;
	return *text && !*next;
}

int variants_add_sets(builder_t *builder, variants_library_t *library,
		      const tree_t *sets)
{
	if (sets && (sets->kind != TREE_MAP))
		return BUILDER_FAIL(
			builder, sets->line,
			"variants must map names to sets of variants");
	for (TREE_ITEMS(sets, item)) {
		const set_t *taken =
			ht_map_get(&library->sets, HT_TEXT_KEY(item->key));
		set_t set = { item, builder->path };

		if (taken && (taken->path == builder->path))
			return BUILDER_FAIL(builder, item->line,
					    "%s is given twice", item->key);
		if (!taken)
			ht_map_put(&library->sets, HT_TEXT_KEY(item->key),
				   pool_copy(&library->nodes, &set, 1,
					     sizeof(set)));
	}
	return 0;
}

void variants_free_library(variants_library_t *library)
{
	ht_map_clear(&library->sets, NULL);
	pool_free(&library->nodes);
}

/* Takes over the path, which may be NULL. */
static int _load(builder_t *builder, variants_library_t *library, char *path,
		 bool must_exist)
{
	static const char *const keys[] = { "version", "variants", NULL };
	builder_t file = { .workflow = builder->workflow,
			   .path = pool_take(&library->nodes, path),
			   .error = builder->error };
	const tree_t *root;
	source_t source;

	if (!file.path || !*file.path ||
	    (!must_exist && access(file.path, F_OK)))
		return 0;
	if (source_read(&source, file.path, MAX_LIBRARY_BYTES, file.error))
		return -1;
	root = tree_parse(&source, file.path, &library->nodes,
			  &file.workflow->pool, file.error);
	free(source.text);
	if (!root || !fields_version(&file, root, 1) ||
	    (root->kind &&
	     fields_check_keys(&file, root, "a file of variants", keys)))
		return -1;
	return variants_add_sets(&file, library, tree_get(root, "variants"));
}

static char *_user_file(void)
{
	const char *config = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");

	if (config && *config)
		return ht_format("%s/hetero/variants.yaml", config);
	return home ? ht_format("%s/.config/hetero/variants.yaml", home) : NULL;
}

static char *_site_file(void)
{
	const char *conf = getenv("SLURM_CONF");

	return conf_beside((conf && *conf) ? conf : "/etc/slurm/slurm.conf",
			   "hetero-variants.yaml");
}

static const set_t *_find_set(builder_t *builder, variants_library_t *library,
			      const tree_t *name)
{
	const set_t *set = ht_map_get(&library->sets, HT_TEXT_KEY(name->text));

	if (!set && !library->searched && builder->may_open_files) {
		library->searched = true;
		if (_load(builder, library,
			  ht_strdup(getenv("HETERO_VARIANTS")), true) ||
		    _load(builder, library, _user_file(), false) ||
		    _load(builder, library, _site_file(), false))
			return NULL;
		set = ht_map_get(&library->sets, HT_TEXT_KEY(name->text));
	}
	if (!set)
		(void) BUILDER_FAIL(
			builder, name->line,
			"no variants named \"%s\" in this file, "
			"$HETERO_VARIANTS, ~/.config/hetero/variants.yaml or "
			"the site's hetero-variants.yaml",
			name->text);
	return set;
}

static int _read_variant(builder_t *builder, fields_t *task, const tree_t *node,
			 workflow_variant_t *variant)
{
	fields_t own = *task;
	const char *name;

	own.task.name = NULL;
	if (fields_read(builder, &own, node, FIELDS_IN_VARIANT))
		return -1;
	/* The variants share the options, less those that a key replaced. */
	task->task.options = own.task.options;
	name = node->key ? node->key : own.task.name;
	if (!name || !_is_word(name, "_-") || (strlen(name) > MAX_NAME_LENGTH))
		return BUILDER_FAIL(builder, node->line,
				    "a variant needs a name of at most %d "
				    "letters, digits, '_' or '-'",
				    MAX_NAME_LENGTH);
	if (!own.task.estimate)
		return BUILDER_FAIL(builder, node->line,
				    "variant %s needs an estimate", name);
	*variant = (workflow_variant_t){ name, own.task.command,
					 own.task.estimate * task->scale,
					 own.task.spec };
	return 0;
}

static int _read_set(builder_t *builder, fields_t *fields, const tree_t *set)
{
	workflow_task_t *task = &fields->task;

	if (!set->count || (set->count > WORKFLOW_MAX_VARIANTS))
		return BUILDER_FAIL(builder, set->line,
				    "%s must hold from 1 to %d variants",
				    set->key, WORKFLOW_MAX_VARIANTS);
	task->variants = pool_alloc(&builder->workflow->pool, set->count,
				    sizeof(*task->variants));
	task->variant_count = set->count;
	for (uint32_t i = 0; i < set->count; i++)
		if (_read_variant(builder, fields, &set->items[i],
				  &task->variants[i]))
			return -1;
	if (variants_check(task->variants, set->count, &task->options,
			   builder->error))
		return BUILDER_FAIL(builder, set->line, "task \"%s\": %s",
				    task->id, builder->error->text);
	task->command = task->variants[0].command;
	task->estimate = task->variants[0].estimate;
	task->spec = task->variants[0].spec;
	return 0;
}

int variants_read(builder_t *builder, variants_library_t *library,
		  fields_t *fields)
{
	const char *path = builder->path;
	const set_t *set;
	int status;

	if (!fields->variants->text)
		return _read_set(builder, fields, fields->variants);
	if (!(set = _find_set(builder, library, fields->variants)))
		return -1;
	/* Tasks that share a set do the same kind of work. */
	if (!fields->task.name && _is_word(fields->variants->text, "_.-"))
		fields->task.name = fields->variants->text;
	builder->path = set->path;
	status = _read_set(builder, fields, set->variants);
	builder->path = path;
	return status;
}

static int _check_pair(const workflow_variant_t *first,
		       const workflow_variant_t *second, ht_error_t *error)
{
	const job_spec_t *a = &first->spec, *b = &second->spec;
	bool same_partition = job_spec_same_partition(a, b);
	const char *uneven = (!a->request.memory_mb != !b->request.memory_mb)
				     ? "memory"
			     : (!a->minutes != !b->minutes)	? "time"
			     : (!a->partition != !b->partition) ? "partition"
								: NULL;

	if (!strcmp(first->name, second->name))
		return HT_FAIL(error, "two variants are named %s", first->name);
	if (uneven)
		return HT_FAIL(error,
			       "only one of variants %s and %s has a %s; give "
			       "it for all or none",
			       first->name, second->name, uneven);
	if (a->partition && b->partition && !same_partition &&
	    (!_is_word(a->partition, "_.-") || !_is_word(b->partition, "_.-")))
		return HT_FAIL(error,
			       "variants %s and %s differ in partition, so "
			       "each must name just one",
			       first->name, second->name);
	if (ht_request_same_gpus(&a->request, &b->request) &&
	    (a->request.cpus_per_task == b->request.cpus_per_task) &&
	    same_partition)
		return HT_FAIL(error,
			       "variants %s and %s cannot be told apart; they "
			       "must differ in GPUs, CPUs or partition",
			       first->name, second->name);
	return 0;
}

int variants_check(const workflow_variant_t *variants, size_t count,
		   const workflow_words_t *options, ht_error_t *error)
{
	if (options_ask_gpus(options) || options_value(options, "gres"))
		return HT_FAIL(error, "with variants, the only gres are the "
				      "variants' gpus; drop --gpus and --gres");
	for (size_t i = 0; i < count; i++)
		for (size_t k = 0; k < i; k++)
			if (_check_pair(&variants[k], &variants[i], error))
				return -1;
	return 0;
}
