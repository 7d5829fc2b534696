/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/formats/shell.h"

#include <ctype.h>
#include <stdlib.h>

#define BLANKS " \t\r\n"

void shell_quote(FILE *out, const char *text)
{
	const char *next = text;

	/* As a command's first word, NAME=VALUE would be an assignment. */
	while (*next &&
	       (isalnum((unsigned char) *next) ||
		strchr((*text == '-') ? "_-+.,:/%@=" : "_-+.,:/%@", *next)))
		next++;
	if (*text && !*next) {
		fputs(text, out);
		return;
	}
	fputc('\'', out);
	for (next = text; *next; next++) {
		if (*next == '\'')
			fputs("'\\''", out);
		else
			fputc(*next, out);
	}
	fputc('\'', out);
}

bool shell_is_name(const char *text)
{
	const char *next = text;

	while (isalnum((unsigned char) *next) || (*next == '_'))
		next++;
	return (*text > '9') && !*next;
}

/* Copies one word, and gives its end; NULL if a quote is left open. */
static const char *_copy_word(char *word, const char *text)
{
	char quote = '\0';

	for (; *text && (quote || !strchr(BLANKS, *text)); text++) {
		if (*text == quote)
			quote = '\0';
		else if (!quote && strchr("'\"", *text))
			quote = *text;
		else if ((*text == '\\') && text[1] && (quote != '\'') &&
			 (!quote || strchr("\"\\$`", text[1])))
			*word++ = *++text;
		else
			*word++ = *text;
	}
	*word = '\0';
	return quote ? NULL : text;
}

int shell_split(workflow_words_t *words, const char *text, ht_error_t *error)
{
	char *word = ht_alloc(strlen(text) + 1, 1);

	while (*(text += strspn(text, BLANKS)) &&
	       (text = _copy_word(word, text)))
		HT_PUSH(words->items, words->count, ht_strdup(word));
	free(word);
	return text ? 0 : HT_FAIL(error, "a quote is not closed");
}

void shell_free_words(workflow_words_t *words)
{
	for (size_t i = 0; i < words->count; i++)
		free(words->items[i]);
	free(words->items);
	*words = (workflow_words_t){ 0 };
}

FILE *draft_open(draft_t *draft)
{
	/* Like the allocators, this fails only for lack of memory. */
	if (!(draft->out = open_memstream(&draft->text, &draft->size)))
		abort();
	return draft->out;
}

char *draft_close(draft_t *draft)
{
	if (fclose(draft->out))
		abort();
	return draft->text;
}
