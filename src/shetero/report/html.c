/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "src/shetero/report/html.h"

#include <stdlib.h>
#include <string.h>

#include "src/common/base/alloc.h"
#include "src/common/base/text.h"

/* The series' colours are Okabe and Ito's, which suit colour-blind readers. */
static const char style[] =
	":root{color-scheme:light dark;--ink:#1d2530;--dim:#5c6773;"
	"--rule:#d9dee4;--paper:#fff}\n"
	"@media(prefers-color-scheme:dark){:root{--ink:#e4e8ec;--dim:#9aa5b1;"
	"--rule:#39424d;--paper:#161b21}}\n"
	"body{font:14px/1.45 system-ui,sans-serif;color:var(--ink);"
	"background:var(--paper);max-width:1120px;margin:24px auto;"
	"padding:0 20px}\n"
	"h1{font-size:22px;margin:0}h2{font-size:15px;margin:22px 0 6px}\n"
	"ul{margin:3px 0;padding-left:20px}"
	"p{color:var(--dim);margin:4px 0}\n"
	".columns{display:flex;flex-wrap:wrap;gap:0 40px}\n"
	".columns>div{flex:1 1 "
	"400px;min-width:0}section{overflow-x:auto;margin-bottom:12px}\n"
	"table{border-collapse:collapse;width:100%;"
	"font-variant-numeric:tabular-nums}\n"
	"th,td{padding:3px 8px;text-align:right;white-space:nowrap;"
	"border-bottom:1px solid var(--rule)}\n"
	"thead th{color:var(--dim);white-space:normal;vertical-align:bottom}\n"
	".text{text-align:left;white-space:normal}"
	".lead{color:var(--ink);font-size:17px;margin:12px 0}\n"
	"figure{max-width:640px;margin:10px 0}line.mark{stroke:var(--ink)}\n"
	"tbody th{font-weight:400}tr>:first-child{text-align:left;"
	"padding-left:0}\n"
	"svg{width:100%;height:auto;display:block;font-size:11px}\n"
	"text{fill:var(--dim)}line{stroke:var(--rule)}\n"
	".end{text-anchor:end}.middle{text-anchor:middle}.pale{opacity:.3}\n"
	"rect{fill:var(--series)}.key{margin-right:14px;white-space:nowrap}\n"
	".key:before{content:'';display:inline-block;width:10px;height:10px;"
	"margin-right:5px;background:var(--series)}\n"
	".s0{--series:#0072b2}.s1{--series:#e69f00}.s2{--series:#009e73}"
	".s3{--series:#cc79a7}.s4{--series:#56b4e9}.s5{--series:#d55e00}"
	".s6{--series:#64788c}\n";

void html_text(FILE *out, const char *text)
{
	char *copy = ht_make_printable(ht_strdup(text));

	for (const char *c = copy; *c; c++)
		if (strchr("<>&\"'", *c))
			fprintf(out, "&#%d;", *c);
		else
			fputc(*c, out);
	free(copy);
}

void html_element(FILE *out, const char *tag, const char *text)
{
	fprintf(out, "<%s>", tag);
	html_text(out, text);
	fprintf(out, "</%.*s>", (int) strcspn(tag, " "), tag);
}

void html_begin(FILE *out, const char *title)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n"
	      "<meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" "
	      "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
	      out);
	html_element(out, "title", title);
	fprintf(out, "\n<style>\n%s</style>\n</head>\n<body>\n", style);
	html_element(out, "h1", title);
	fputc('\n', out);
}

void html_end(FILE *out)
{
	fputs("</body>\n</html>\n", out);
}
