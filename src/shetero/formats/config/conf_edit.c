/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/config/conf_edit.h"

#include <stdlib.h>
#include <string.h>

#include "src/common/base/text.h"
#include "src/shetero/formats/shell.h"

#define BLANKS " \t\r\v\f"
#define COMMENT_WIDTH 78

/* Text that takes the place of a part of a file. */
typedef struct {
	size_t begin, end;
	size_t order; /* among those of one Include */
	char *text;
} replacement_t;

typedef struct {
	replacement_t *items;
	size_t count;
} replacements_t;

conf_edit_t conf_edit_begin(const conf_t *conf)
{
	return (conf_edit_t){ .conf = conf,
			      .lines = ht_alloc(conf->count,
						sizeof(edited_line_t)) };
}

void conf_edit_free(conf_edit_t *edit)
{
	for (size_t i = 0; i < edit->conf->count; i++) {
		free(edit->lines[i].comments);
		free(edit->lines[i].text);
		free(edit->lines[i].added);
	}
	for (size_t i = 0; i < edit->reason_count; i++)
		free(edit->reasons[i]);
	free(edit->reasons);
	free(edit->lines);
	free(edit->appended);
}

static const char *_line_break(const conf_t *conf, size_t file)
{
	return strstr(conf->files[file].text, "\r\n") ? "\r\n" : "\n";
}

static void _add_reason(conf_edit_t *edit, char **comments, const char *reason,
			const char *line_break)
{
	char *text = ht_make_printable(ht_format("hetero: %s", reason));
	size_t known = 0;

	while ((known < edit->reason_count) &&
	       (strcmp(edit->reasons[known], reason) != 0))
		known++;
	if (known == edit->reason_count)
		HT_PUSH(edit->reasons, edit->reason_count, ht_strdup(reason));
	for (const char *rest = text; *rest; rest += strspn(rest, " ")) {
		const char *cut = (strlen(rest) > COMMENT_WIDTH)
					  ? memrchr(rest, ' ', COMMENT_WIDTH)
					  : NULL;
		size_t length = cut ? (size_t) (cut - rest) : strlen(rest);

		ht_append_item(comments, "", "# %.*s%s", (int) length, rest,
			       line_break);
		rest += length;
	}
	free(text);
}

void conf_append_pair(char **text, const char *key, const char *value)
{
	const char *quote = (!*value || strpbrk(value, BLANKS)) ? "\"" : "";

	ht_append_item(text, " ", "%s=%s", key, quote);
	for (size_t length; *value; value += length) {
		length = 1 + strcspn(value + 1, "#\\");
		ht_append_item(text, "", "%s%.*s",
			       strchr("#\\", *value) ? "\\" : "", (int) length,
			       value);
	}
	ht_append_item(text, "", "%s", quote);
}

static bool _is_continuation(const char *at)
{
	return (*at == '\\') && ((at[1] != '#') &&
				 strchr("\n#", at[1 + strspn(at + 1, BLANKS)]));
}

/* Passes white space, comments and the backslashes that join lines. */
static const char *_skip_gap(const char *at)
{
	for (;;) {
		at += strspn(at, BLANKS "\n");
		if (*at == '#')
			at += strcspn(at, "\n");
		else if (_is_continuation(at))
			at++;
		else
			return at;
	}
}

static const char *_end_of_pair(const char *at)
{
	const char *close;

	at = _skip_gap(at + strcspn(at, "=") + !!strchr(at, '='));
	if ((*at == '"') && (close = strchr(at + 1, '"')))
		return close + 1;
	while (*at && !strchr(BLANKS "\n#", *at) && !_is_continuation(at))
		at += 1 + ((*at == '\\') && at[1]);
	return at;
}

/* Replaces the key's last pair, or adds one before any comment. */
static char *_with_pair(const char *text, const char *key, const char *value)
{
	const char *begin = NULL, *end = NULL, *last = text;
	char *pair = NULL, *result;

	for (const char *at = _skip_gap(text); *at; at = _skip_gap(last)) {
		const char *rest = ht_after_prefix(at, key);

		last = _end_of_pair(at);
		if (rest && (rest[strspn(rest, BLANKS)] == '=')) {
			begin = at;
			end = last;
		}
	}
	conf_append_pair(&pair, key, value);
	result = ht_format("%.*s%s%s%s", (int) ((begin ? begin : last) - text),
			   text, begin ? "" : " ", pair, begin ? end : last);
	free(pair);
	return result;
}

/* The caller frees it. */
static char *_present_text(const conf_edit_t *edit, size_t index)
{
	const conf_line_t *line = &edit->conf->lines[index];
	const char *text = edit->conf->files[line->file].text;

	if (edit->lines[index].text)
		return ht_strdup(edit->lines[index].text);
	return ht_format("%.*s%s", (int) (line->end - line->begin),
			 text + line->begin,
			 (text[line->end - 1] == '\n')
				 ? ""
				 : _line_break(edit->conf, line->file));
}

void conf_edit_set(conf_edit_t *edit, size_t index, const char *key,
		   const char *value, const char *reason)
{
	edited_line_t *edited = &edit->lines[index];
	char *before = _present_text(edit, index);

	free(edited->text);
	edited->text = _with_pair(before, key, value);
	_add_reason(edit, &edited->comments, reason,
		    _line_break(edit->conf, edit->conf->lines[index].file));
	free(before);
}

void conf_edit_add(conf_edit_t *edit, size_t line, const char *text,
		   const char *reason)
{
	char **added =
		(line == SIZE_MAX) ? &edit->appended : &edit->lines[line].added;
	const char *line_break = _line_break(
		edit->conf,
		(line == SIZE_MAX) ? 0 : edit->conf->lines[line].file);

	_add_reason(edit, added, reason, line_break);
	ht_append_item(added, "", "%s%s", text, line_break);
}

void conf_edit_set_global(conf_edit_t *edit, const char *key, const char *value,
			  const char *reason)
{
	char *text = NULL;

	for (size_t i = edit->conf->count; i--;) {
		const conf_line_t *line = &edit->conf->lines[i];

		if (conf_value(line, key) &&
		    !conf_subject(line, "PartitionName")) {
			conf_edit_set(edit, i, key, value, reason);
			return;
		}
	}
	conf_append_pair(&text, key, value);
	conf_edit_add(edit, SIZE_MAX, text, reason);
	free(text);
}

/* With its comments, and what was added after it. The caller frees it. */
static char *_new_text(const conf_edit_t *edit, size_t index)
{
	const edited_line_t *edited = &edit->lines[index];
	char *own = _present_text(edit, index),
	     *text = ht_format("%s%s%s",
			       edited->comments ? edited->comments : "", own,
			       edited->added ? edited->added : "");

	free(own);
	return text;
}

char *conf_edit_flatten(const conf_edit_t *edit)
{
	draft_t draft;
	FILE *out = draft_open(&draft);

	for (size_t i = 0; i < edit->conf->count; i++) {
		char *text = _new_text(edit, i);

		fputs(text, out);
		free(text);
	}
	fputs(edit->appended ? edit->appended : "", out);
	return draft_close(&draft);
}

/* By file. */
static replacements_t *_list_replacements(const conf_edit_t *edit)
{
	const conf_t *conf = edit->conf;
	replacements_t *files = ht_alloc(conf->file_count, sizeof(*files));
	const char *first = conf->files->text;
	size_t size = strlen(first), begin = size;

	for (size_t i = 0; i < conf->count; i++) {
		const conf_line_t *line = &conf->lines[i];
		replacements_t *own = &files[line->file];

		if (edit->lines[i].text || edit->lines[i].added)
			HT_PUSH(own->items, own->count,
				(replacement_t){ line->begin, line->end, 0,
						 _new_text(edit, i) });
	}
	if (!edit->appended)
		return files;
	if (files->count && (files->items[files->count - 1].end == size)) {
		ht_append_item(&files->items[files->count - 1].text, "", "%s",
			       edit->appended);
		return files;
	}
	/* A last line that lacks its line break is written again. */
	while (begin && (first[begin - 1] != '\n'))
		begin--;
	HT_PUSH(files->items, files->count,
		(replacement_t){
			begin, size, SIZE_MAX,
			ht_format("%s%s%s", first + begin,
				  (begin < size) ? _line_break(conf, 0) : "",
				  edit->appended) });
	return files;
}

static void _free_replacements(const conf_t *conf, replacements_t *files)
{
	for (size_t file = 0; file < conf->file_count; file++) {
		for (size_t i = 0; i < files[file].count; i++)
			free(files[file].items[i].text);
		free(files[file].items);
	}
	free(files);
}

static int _by_place(const void *left, const void *right)
{
	const replacement_t *a = left, *b = right;

	return (a->begin != b->begin) ? HT_COMPARE(a->begin, b->begin)
				      : HT_COMPARE(a->order, b->order);
}

static char *_replaced(const char *text, replacements_t *replacements)
{
	size_t done = 0;
	draft_t draft;
	FILE *out = draft_open(&draft);

	if (replacements->count)
		qsort(replacements->items, replacements->count,
		      sizeof(replacement_t), _by_place);
	for (size_t i = 0; i < replacements->count; i++) {
		const replacement_t *item = &replacements->items[i];

		if (item->begin > done)
			fwrite(text + done, 1, item->begin - done, out);
		/*
		 * What is appended repeats a last line, which may be an Include
		 * that has been replaced.
		 */
		fputs(item->text +
			      ((item->order == SIZE_MAX) && (done > item->begin)
				       ? (done - item->begin)
				       : 0),
		      out);
		done = item->end;
	}
	fputs(text + done, out);
	return draft_close(&draft);
}

/* An Include with a * names several files. */
static bool _include_has_changed(const conf_t *conf,
				 const replacements_t *files,
				 const conf_line_t *include)
{
	for (size_t i = 1; i < conf->file_count; i++)
		if (files[i].count &&
		    (conf->files[i].include.file == include->file) &&
		    (conf->files[i].include.begin == include->begin))
			return true;
	return false;
}

static char *_in_place_of_include(const conf_t *conf, replacements_t *files,
				  size_t index)
{
	const conf_file_t *file = &conf->files[index];
	const char *line_break = _line_break(conf, file->include.file),
		   *name = basename(file->path);
	char *own = files[index].count ? _replaced(file->text, &files[index])
				       : realpath(file->path, NULL),
	     *text;

	if (files[index].count)
		text = ht_format("# hetero: in place of \"Include %s\", which "
				 "has changes:%s%s%s# hetero: the end of %s.%s",
				 name, line_break, own,
				 (own[strlen(own) - 1] == '\n') ? ""
								: line_break,
				 name, line_break);
	else
		text = ht_format("Include %s%s", own ? own : file->path,
				 line_break);
	free(own);
	return text;
}

char *conf_edit_whole(const conf_edit_t *edit, bool moved)
{
	const conf_t *conf = edit->conf;
	replacements_t *files = _list_replacements(edit);
	char *text;

	/*
	 * First, so that a file knows whether one that it includes has changed.
	 */
	for (size_t i = conf->file_count; --i;)
		if (files[i].count)
			HT_PUSH(files[conf->files[i].include.file].items,
				files[conf->files[i].include.file].count,
				(replacement_t){ conf->files[i].include.begin,
						 conf->files[i].include.end, 0,
						 ht_strdup("") });
	for (size_t i = conf->file_count; --i;) {
		const conf_line_t *include = &conf->files[i].include;
		replacements_t *parent = &files[include->file];

		if (_include_has_changed(conf, files, include) ||
		    (moved && conf->files[i].is_relative &&
		     (parent->count || !include->file)))
			HT_PUSH(parent->items, parent->count,
				(replacement_t){
					include->begin, include->end, i,
					_in_place_of_include(conf, files, i) });
	}
	text = _replaced(conf->files->text, files);
	_free_replacements(conf, files);
	return text;
}

static long _count_lines(const char *text, size_t size)
{
	long count = size && (text[size - 1] != '\n');

	for (size_t i = 0; i < size; i++)
		count += (text[i] == '\n');
	return count;
}

static void _write_marked(FILE *out, char mark, const char *text, size_t size)
{
	for (size_t length; size; text += length, size -= length) {
		length = HT_MIN(strcspn(text, "\n") + 1, size);
		fprintf(out, "%c%.*s%s", mark, (int) length, text,
			(text[length - 1] == '\n')
				? ""
				: "\n\\ No newline at end of file\n");
	}
}

void conf_edit_write_diff(const conf_edit_t *edit, FILE *out)
{
	const conf_t *conf = edit->conf;
	replacements_t *files = _list_replacements(edit);

	for (size_t file = 0; file < conf->file_count; file++) {
		const char *text = conf->files[file].text;
		long shift = 0;

		if (files[file].count)
			fprintf(out, "--- %s\n+++ %s\n", conf->files[file].path,
				conf->files[file].path);
		for (size_t i = 0; i < files[file].count; i++) {
			const replacement_t *item = &files[file].items[i];
			long before = _count_lines(text, item->begin),
			     gone = _count_lines(text + item->begin,
						 item->end - item->begin),
			     come = _count_lines(item->text,
						 strlen(item->text));

			fprintf(out, "@@ -%ld,%ld +%ld,%ld @@\n",
				before + (gone > 0), gone, before + shift + 1,
				come);
			_write_marked(out, '-', text + item->begin,
				      item->end - item->begin);
			_write_marked(out, '+', item->text, strlen(item->text));
			shift += come - gone;
		}
	}
	_free_replacements(conf, files);
}
