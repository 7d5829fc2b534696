/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shorthands for json-c that keep every output valid JSON. */
#pragma once

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>

/* Thirteen significant digits at most; NaN and infinity become null. */
json_object *ht_json_number(double value);
/* Control characters and invalid UTF-8 become '?'; NULL becomes null. */
json_object *ht_json_text(const char *text);

void ht_json_set_number(json_object *object, const char *key, double value);
void ht_json_set_integer(json_object *object, const char *key, int64_t value);
void ht_json_set_text(json_object *object, const char *key, const char *text);
void ht_json_set_bool(json_object *object, const char *key, bool value);
/* These add an empty member and give it back. */
json_object *ht_json_add_object(json_object *object, const char *key);
json_object *ht_json_add_array(json_object *object, const char *key);

/* The member if it has that type, else NULL. "object" may be NULL. */
json_object *ht_json_member(const json_object *object, const char *key,
			    json_type type);
/* A finite number, else the fallback. */
double ht_json_get_number(const json_object *object, const char *key,
			  double fallback);
/* A string, else NULL. */
const char *ht_json_get_text(const json_object *object, const char *key);

/* The text belongs to the object. */
const char *ht_json_line(json_object *object);
const char *ht_json_pretty(json_object *object);
