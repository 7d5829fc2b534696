/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/model/tres.h"

#include <stdio.h>
#include <string.h>

#include "src/common/base/text.h"

#define MAX_ENTRY 160

/* Brackets such as "(S:0,1)" hold commas of their own. */
static size_t _entry_length(const char *text)
{
	bool in_brackets = false;
	size_t length = 0;

	for (; text[length] && (in_brackets || (text[length] != ',')); length++)
		if ((text[length] == '(') || (text[length] == ')'))
			in_brackets = (text[length] == '(');
	return length;
}

/* Cuts the count off the entry. Gives "" if its last word is a type. */
static const char *_cut_count(char *entry)
{
	char *equals = strchr(entry, '='), *colon = strrchr(entry, ':');
	double number;

	if (equals) {
		*equals = '\0';
		return ht_trim(equals + 1);
	}
	if (!colon || (!ht_parse_number(colon + 1, &number) &&
		       !ht_parse_bytes(colon + 1, &number)))
		return "";
	*colon = '\0';
	return colon + 1;
}

static void _copy(ht_tres_t *tres, char *to, size_t size, const char *text)
{
	tres->truncated |= ((size_t) snprintf(to, size, "%s", text) >= size);
}

bool ht_tres_next(const char **list, ht_tres_t *tres)
{
	const char *text = *list ? (*list + strspn(*list, ", ")) : "";
	char buffer[MAX_ENTRY], *entry, *flag;
	size_t length;

	if (!*text)
		return false;
	*tres = (ht_tres_t){ .text = text, .length = _entry_length(text) };
	*list = text + tres->length;
	tres->detail = memchr(text, '(', tres->length);
	length = tres->detail ? (size_t) (tres->detail++ - text) : tres->length;
	tres->truncated = (length >= sizeof(buffer));
	snprintf(buffer, sizeof(buffer), "%.*s",
		 (int) (tres->truncated ? sizeof(buffer) : length), text);

	entry = ht_trim(buffer);
	if (ht_after_prefix(entry, "gres/") || ht_after_prefix(entry, "gres:"))
		entry += strlen("gres/");
	_copy(tres, tres->count, sizeof(tres->count), _cut_count(entry));
	if ((flag = strcasestr(entry, ":no_consume")))
		*flag = '\0';
	_copy(tres, tres->typed_name, sizeof(tres->typed_name), ht_trim(entry));
	entry[strcspn(entry, ":")] = '\0';
	_copy(tres, tres->name, sizeof(tres->name), entry);
	return true;
}

double ht_tres_count(const ht_tres_t *tres)
{
	double count = 1;

	return (!*tres->count || ht_parse_bytes(tres->count, &count)) ? count
								      : -1;
}

bool ht_tres_is_shared_gpu(const ht_tres_t *tres)
{
	return !strcasecmp(tres->name, "shard") ||
	       !strcasecmp(tres->name, "mps");
}

void ht_tres_shared_gpu_type(const ht_tres_t *tres, char type[HT_GPU_TYPE_SIZE])
{
	snprintf(type, HT_GPU_TYPE_SIZE, "gpu%s",
		 tres->typed_name + strlen(tres->name));
}
