/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/config/conf.h"

#include <ctype.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/common/base/text.h"

#define BLANKS " \t\r\v\f"
#define MAX_BYTES ((size_t) 64 << 20)
#define MAX_FILES 10000
#define MAX_DEPTH 16

typedef struct {
	conf_t *conf;
	const ht_problems_t *problems;
	ht_error_t *error;
	bool may_include;
	int depth;
} conf_reader_t;

static int _read_source(conf_reader_t *reader, conf_file_t file,
			source_t *source);

char *conf_beside(const char *path, const char *name)
{
	const char *slash = strrchr(path, '/');
	int length = (slash && (*name != '/')) ? (int) (slash - path + 1) : 0;

	return ht_format("%.*s%s", length, path, name);
}

/*
 * Cuts the next line out of the text, in place: comments and escapes are gone,
 * and lines that end in a backslash are joined. Counts the lines that it
 * passes.
 */
static char *_next_line(char **text, unsigned *number)
{
	char *line = *text, *out = line;
	bool continued = true;

	while (continued && *text) {
		const char *in = strsep(text, "\n");

		continued = false;
		(*number)++;
		for (; *in && (*in != '#') && !continued; in++) {
			const char *next = in + 1;

			if (*in != '\\') {
				*out++ = *in;
				continue;
			}
			next += strspn(next, BLANKS);
			continued =
				!*next || ((*next == '#') && (next > (in + 1)));
			if (!continued)
				*out++ = *++in;
		}
	}
	*out = '\0';
	return line;
}

/* Cuts one pair out of the text, and gives what follows; NULL if it is none. */
static char *_cut_pair(char *text, conf_pair_t *pair)
{
	char *key_end = text, *value, *end;

	while (isalnum((unsigned char) *key_end) || (*key_end == '_') ||
	       (*key_end == '.'))
		key_end++;
	value = key_end + strspn(key_end, BLANKS);
	if ((key_end == text) || (*value != '='))
		return NULL;
	value += 1 + strspn(value + 1, BLANKS);
	if ((*value == '"') && (end = strchr(value + 1, '"')) &&
	    (!end[1] || strchr(BLANKS, end[1])))
		value++;
	else
		end = value + strcspn(value, BLANKS);
	*pair = (conf_pair_t){ text, value };
	if (*end)
		*end++ = '\0';
	*key_end = '\0';
	return end;
}

static int _add_line(conf_reader_t *reader, conf_line_t line, char *text)
{
	conf_t *conf = reader->conf;
	conf_pair_t *pairs = NULL, pair;
	char *rest;

	for (; *text; text = rest + strspn(rest, BLANKS)) {
		if (!(rest = _cut_pair(text, &pair))) {
			free(pairs);
			return CONF_FAIL(reader->error, &line,
					 "expected KEY=VALUE, not \"%.60s\"",
					 text);
		}
		if (!strcasecmp(pair.key, "ClusterName"))
			conf->cluster_name = pair.value;
		HT_PUSH(pairs, line.count, pair);
	}
	line.pairs = pool_copy(&conf->pool, pairs, line.count, sizeof(pair));
	HT_PUSH(conf->lines, conf->count, line);
	free(pairs);
	return 0;
}

static int _include_file(conf_reader_t *reader, const conf_line_t *line,
			 const char *path, bool is_relative)
{
	source_t source;
	int status;

	if ((reader->depth == MAX_DEPTH) ||
	    (reader->conf->file_count > MAX_FILES))
		return CONF_FAIL(reader->error, line,
				 "more than %d levels or %d files of Include; "
				 "does a file include itself?",
				 MAX_DEPTH, MAX_FILES);
	if (source_read(&source, strcmp(path, "-") ? path : "./-", MAX_BYTES,
			reader->error))
		return CONF_FAIL(reader->error, line, "%s",
				 reader->error->text);
	reader->depth++;
	status = _read_source(reader,
			      (conf_file_t){ .path = path,
					     .include = *line,
					     .is_relative = is_relative },
			      &source);
	reader->depth--;
	return status;
}

static bool _exists(const char *pattern)
{
	glob_t found = { 0 };
	bool exists = strchr(pattern, '*') ? !glob(pattern, 0, NULL, &found)
					   : !access(pattern, F_OK);

	globfree(&found);
	return exists;
}

/*
 * Slurm looks for a relative name beside slurm.conf, and before 23.02 beside
 * the file that names it. A copy of a cluster's files still has the paths that
 * they have there, so an absolute one is also tried from each of its folders
 * on.
 */
static char *_locate(conf_reader_t *reader, const conf_line_t *line,
		     const char *name)
{
	const char *bases[] = { reader->conf->files->path, line->path },
		   *tail = name;

	if ((*name == '/') && _exists(name))
		return ht_strdup(name);
	do {
		tail += (*tail == '/');
		for (size_t i = 0; i < HT_COUNT(bases); i++) {
			char *path = conf_beside(bases[i], tail);

			/* "*.conf" alone would match slurm.conf itself. */
			if (!_exists(path) ||
			    ((tail != name) && !strchr(tail, '/') &&
			     strchr(tail, '*'))) {
				free(path);
				continue;
			}
			if (tail != name)
				ht_problem(
					reader->problems,
					"%s:%u: %s is missing, so %s is read",
					line->path, line->number, name, path);
			return path;
		}
	} while ((*name == '/') && (tail = strchr(tail, '/')));
	return conf_beside(line->path, name);
}

/* Slurm writes the cluster's name in lower case. */
static const char *_expand_cluster_name(conf_t *conf, const char *name)
{
	size_t done = 0;

	for (const char *mark; (mark = strstr(name + done, "%c"));) {
		char *longer = ht_format("%.*s%s%s", (int) (mark - name), name,
					 conf->cluster_name, mark + 2);

		done = mark - name;
		for (size_t left = strlen(conf->cluster_name); left--; done++)
			longer[done] =
				(char) tolower((unsigned char) longer[done]);
		name = pool_take(&conf->pool, longer);
	}
	return name;
}

static int _include(conf_reader_t *reader, const conf_line_t *line,
		    const char *name)
{
	conf_t *conf = reader->conf;
	const char *path;
	glob_t found = { 0 };
	int status = 0;

	if (!reader->may_include)
		return CONF_FAIL(reader->error, line, "Include needs a file");
	if (strlen(name) >= PATH_MAX)
		return CONF_FAIL(reader->error, line, "the path is too long");
	if (strstr(name, "%c") && !conf->cluster_name)
		return CONF_FAIL(reader->error, line,
				 "%%c needs a ClusterName before it");
	name = _expand_cluster_name(conf, name);
	path = pool_take(&conf->pool, _locate(reader, line, name));
	if (!strchr(name, '*'))
		return _include_file(reader, line, path, *name != '/');
	if (!glob(path, 0, NULL, &found))
		for (size_t i = 0; !status && (i < found.gl_pathc); i++)
			status = _include_file(reader, line, found.gl_pathv[i],
					       *name != '/');
	globfree(&found);
	return status;
}

/* Takes over the source. */
static int _read_source(conf_reader_t *reader, conf_file_t file,
			source_t *source)
{
	conf_t *conf = reader->conf;
	const char *path = file.path = pool_text(&conf->pool, file.path);
	conf_line_t line = { .path = path, .file = conf->file_count };
	char *whole = pool_take(&conf->pool, source->text), *rest = whole;
	unsigned passed = 0;

	if ((conf->bytes_read += source->size) > MAX_BYTES)
		return HT_FAIL(reader->error,
			       "%s: the files pass the limit of %zu MiB", path,
			       MAX_BYTES >> 20);
	/* Lines may end in a carriage return alone. */
	if (!strchr(rest, '\n'))
		for (char *end = rest; (end = strchr(end, '\r'));)
			*end = '\n';
	file.text = pool_text(&conf->pool, whole);
	HT_PUSH(conf->files, conf->file_count, file);
	while (rest) {
		const char *name;
		char *text;

		line.number = passed + 1;
		line.begin = rest - whole;
		text = ht_trim(_next_line(&rest, &passed));
		line.end = rest ? (size_t) (rest - whole) : source->size;
		name = ht_after_prefix(text, "include");
		if (name && isblank((unsigned char) *name)) {
			if (_include(reader, &line,
				     name + strspn(name, BLANKS)))
				return -1;
		} else if (*text && _add_line(reader, line, text)) {
			return -1;
		}
	}
	return 0;
}

int conf_read(conf_t *conf, const char *path, const ht_problems_t *problems,
	      ht_error_t *error)
{
	conf_reader_t reader = { conf, problems, error, true, 0 };
	source_t source;

	if (source_read(&source, path, MAX_BYTES, error))
		return -1;
	return _read_source(&reader, (conf_file_t){ .path = path }, &source);
}

int conf_parse(conf_t *conf, const char *name, const char *text, size_t size,
	       ht_error_t *error)
{
	conf_reader_t reader = { conf, NULL, error, false, 0 };
	source_t source;

	if (source_copy(&source, name, text, size, MAX_BYTES, error))
		return -1;
	return _read_source(&reader, (conf_file_t){ .path = name }, &source);
}

void conf_free(conf_t *conf)
{
	free(conf->lines);
	free(conf->files);
	pool_free(&conf->pool);
	*conf = (conf_t){ 0 };
}

const char *conf_subject(const conf_line_t *line, const char *key)
{
	return strcasecmp(line->pairs[0].key, key) ? NULL
						   : line->pairs[0].value;
}

const char *conf_value(const conf_line_t *line, const char *key)
{
	for (size_t i = line->count; i--;)
		if (!strcasecmp(line->pairs[i].key, key))
			return line->pairs[i].value;
	return NULL;
}

bool conf_is_unlimited(const char *text)
{
	return !strcasecmp(text, "INFINITE") || !strcasecmp(text, "UNLIMITED");
}

bool conf_parse_number(const char *text, uint64_t most, uint64_t *number)
{
	char *end;

	if (conf_is_unlimited(text)) {
		*number = most;
		return true;
	}
	*number = strtoull(text, &end, 0);
	if ((tolower((unsigned char) *end) == 'k') && (*number <= most)) {
		*number *= 1024;
		end++;
	}
	return isdigit((unsigned char) *text) && !*end && (*number <= most);
}

bool conf_is_yes(const char *text)
{
	return text && (!strcasecmp(text, "YES") || !strcasecmp(text, "UP") ||
			!strcasecmp(text, "TRUE") || !strcmp(text, "1"));
}
