shetero_SOURCES += src/shetero/simulate.c src/shetero/tune.c

libshetero_a_SOURCES += \
	%D%/compare.c %D%/compare.h %D%/input.c %D%/input.h \
	%D%/jobs.c %D%/journal.c %D%/nodes.c %D%/passes.c \
	%D%/replay.c %D%/replay.h %D%/sacct.c %D%/search.c %D%/search.h \
	%D%/sheet.c %D%/sheet.h \
	%D%/stream.c %D%/stream.h %D%/swf.c %D%/trace.c %D%/trace.h %D%/world.h

unit_tests += tests/unit/simulate

benchmarks += contribs/bench/sim_alone contribs/bench/sim_busy
