libcommon_a_SOURCES += \
	%D%/drift.c %D%/history.c %D%/history.h %D%/kind.c \
	%D%/profile.c %D%/profile.h %D%/series.c %D%/series.h \
	%D%/speedup.c %D%/stored.c %D%/tables.c %D%/tables.h \
	src/common/base/store.c src/common/base/store.h \
	src/common/base/writer.c src/common/base/writer.h

shetero_SOURCES += src/shetero/calibrate.c
libshetero_a_SOURCES += \
	src/shetero/calibrate/benchmark.c src/shetero/calibrate/calibrate.h \
	src/shetero/calibrate/measure.c src/shetero/calibrate/report.c \
	src/shetero/calibrate/factors.c src/shetero/calibrate/targets.c

unit_tests += \
	tests/unit/learn_history tests/unit/learn_speedup tests/unit/learn_store
tests_unit_learn_store_CPPFLAGS = $(AM_CPPFLAGS) \
	-DSOURCE_DIR='"$(abs_top_srcdir)"'
benchmarks += contribs/bench/history
