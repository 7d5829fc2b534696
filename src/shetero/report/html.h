/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Self-contained HTML pages, with no script and nothing to fetch. */
#pragma once

#include <stdio.h>

/* Everything up to and including the page's heading. */
void html_begin(FILE *out, const char *title);
void html_end(FILE *out);

/* Escaped for an element or a quoted attribute. Users' text is safe to pass. */
void html_text(FILE *out, const char *text);

/* <tag>text</tag>; the tag may carry attributes. */
void html_element(FILE *out, const char *tag, const char *text);
