/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/common/base/json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/common/base/alloc.h"
#include "src/common/base/text.h"

json_object *ht_json_number(double value)
{
	char text[32];

	if (!isfinite(value))
		return NULL;
	snprintf(text, sizeof(text), "%.13g", value);
	return json_object_new_double_s(value, text);
}

json_object *ht_json_text(const char *text)
{
	char *copy;
	json_object *string;

	if (!text)
		return NULL;
	copy = ht_make_printable(ht_strdup(text));
	string = json_object_new_string(copy);
	free(copy);
	return string;
}

void ht_json_set_number(json_object *object, const char *key, double value)
{
	json_object_object_add(object, key, ht_json_number(value));
}

void ht_json_set_integer(json_object *object, const char *key, int64_t value)
{
	json_object_object_add(object, key, json_object_new_int64(value));
}

void ht_json_set_text(json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, ht_json_text(text));
}

void ht_json_set_bool(json_object *object, const char *key, bool value)
{
	json_object_object_add(object, key, json_object_new_boolean(value));
}

json_object *ht_json_add_object(json_object *object, const char *key)
{
	json_object *member = json_object_new_object();

	json_object_object_add(object, key, member);
	return member;
}

json_object *ht_json_add_array(json_object *object, const char *key)
{
	json_object *member = json_object_new_array();

	json_object_object_add(object, key, member);
	return member;
}

json_object *ht_json_member(const json_object *object, const char *key,
			    json_type type)
{
	json_object *member = NULL;

	json_object_object_get_ex(object, key, &member);
	return json_object_is_type(member, type) ? member : NULL;
}

double ht_json_get_number(const json_object *object, const char *key,
			  double fallback)
{
	json_object *member = ht_json_member(object, key, json_type_double);

	if (!member)
		member = ht_json_member(object, key, json_type_int);
	if (!member || !isfinite(json_object_get_double(member)))
		return fallback;
	return json_object_get_double(member);
}

const char *ht_json_get_text(const json_object *object, const char *key)
{
	return json_object_get_string(
		ht_json_member(object, key, json_type_string));
}

const char *ht_json_line(json_object *object)
{
	return json_object_to_json_string_ext(object,
					      JSON_C_TO_STRING_NOSLASHESCAPE);
}

const char *ht_json_pretty(json_object *object)
{
	return json_object_to_json_string_ext(
		object, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
				JSON_C_TO_STRING_NOSLASHESCAPE);
}
