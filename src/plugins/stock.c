/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/plugins/compat.h"

#include "src/plugins/stock.h"

#include <dlfcn.h>
#include <limits.h>

/* A program that opens libslurm privately does not offer this to plugins. */
#pragma weak slurm_conf

/* Marks a wrapper. "shetero check" looks for the text in the file. */
EXPORTED const char hetero_built_for[] =
	"hetero built for Slurm " HETERO_SLURM_RELEASE;

/* Opens the file in the next directory of "*rest" that has one. */
static void *_open_next(const char **rest, const char *file_name, int flags)
{
	while (*rest && **rest) {
		int length = (int) strcspn(*rest, ":");
		char path[PATH_MAX];
		void *plugin;

		snprintf(path, sizeof(path), "%.*s/%s", length, *rest,
			 file_name);
		*rest += length + ((*rest)[length] == ':');
		if ((plugin = dlopen(path, RTLD_LAZY | flags)))
			return plugin;
	}
	return NULL;
}

static bool _is_stock(void *plugin)
{
	const uint32_t *version = dlsym(plugin, "plugin_version");

	return !dlsym(plugin, "hetero_built_for") && version &&
	       (*version == SLURM_VERSION_NUMBER);
}

void *stock_open(const char *file_name)
{
	const char *rest = &slurm_conf ? slurm_conf.plugindir : NULL;

	for (void *plugin; (plugin = _open_next(&rest, file_name, 0));
	     dlclose(plugin)) {
		int (*stock_init)(void) = dlsym(plugin, "init");

		if (_is_stock(plugin) &&
		    (!stock_init || (stock_init() == SLURM_SUCCESS)))
			return plugin;
	}
	return NULL;
}

uint32_t stock_running_version(const char *file_name)
{
	const char *slash, *rest;
	char directory[PATH_MAX];
	const uint32_t *version;
	uint32_t running = 0;
	Dl_info library;
	void *plugin;

	/* Slurm installs its private library beside its plugins. */
	if (!dladdr(dlsym(RTLD_DEFAULT, "slurm_api_version"), &library) ||
	    !(slash = strrchr(library.dli_fname, '/')))
		return 0;
	snprintf(directory, sizeof(directory), "%.*s",
		 (int) (slash - library.dli_fname), library.dli_fname);
	rest = directory;
	if (!(plugin = _open_next(&rest, file_name, 0)))
		return 0;
	if ((version = dlsym(plugin, "plugin_version")))
		running = *version;
	dlclose(plugin);
	return running;
}

void stock_close(void *stock)
{
	void (*stock_fini)(void) = stock ? dlsym(stock, "fini") : NULL;

	if (stock_fini)
		stock_fini();
	if (stock)
		dlclose(stock);
}

void *stock_find_loaded(const char *file_name, const char *symbol)
{
	const char *rest = slurm_conf.plugindir;

	for (void *plugin;
	     (plugin = _open_next(&rest, file_name, RTLD_NOLOAD));) {
		void *found = dlsym(plugin, symbol);

		/* Slurm's own reference keeps the plugin loaded. */
		dlclose(plugin);
		if (found)
			return found;
	}
	return NULL;
}
