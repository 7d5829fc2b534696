libcommon_a_SOURCES += \
	%D%/distribution.c %D%/distribution.h %D%/export.c %D%/export.h \
	%D%/group.c %D%/group.h %D%/journal.c %D%/journal.h %D%/metrics.c \
	%D%/record.h %D%/tally.c %D%/tally.h %D%/tally_json.c

shetero_SOURCES += src/shetero/stats.c
libshetero_a_SOURCES += \
	src/shetero/report/html.c src/shetero/report/html.h \
	src/shetero/report/plot.c src/shetero/report/plot.h \
	src/shetero/stats/figures.c src/shetero/stats/figures.h \
	src/shetero/stats/files.c src/shetero/stats/files.h \
	src/shetero/stats/filter.c src/shetero/stats/filter.h \
	src/shetero/stats/page.c \
	src/shetero/stats/recount.c src/shetero/stats/recount.h \
	src/shetero/stats/tables.c \
	src/shetero/stats/timeline.c src/shetero/stats/timeline.h \
	src/shetero/stats/view.h

unit_tests += tests/unit/journal tests/unit/stats_page tests/unit/tally
benchmarks += contribs/bench/tally
