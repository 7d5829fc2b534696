libcommon_a_SOURCES += \
	%D%/balance.c %D%/balance.h \
	%D%/energy.c %D%/energy.h \
	%D%/refine.c %D%/refine.h \
	%D%/relation.c %D%/relation.h

shetero_SOURCES += src/shetero/run.c src/shetero/split.c

libshetero_a_SOURCES += \
	src/shetero/run/agenda.c src/shetero/run/agenda.h \
	src/shetero/run/allocation.c src/shetero/run/allocation.h \
	src/shetero/run/fleet.c src/shetero/run/fleet.h \
	src/shetero/run/journal.c src/shetero/run/journal.h \
	src/shetero/run/lines.c src/shetero/run/lines.h \
	src/shetero/run/links.c src/shetero/run/loop.c \
	src/shetero/run/narrow.c src/shetero/run/sketch.c \
	src/shetero/run/sketch.h src/shetero/run/wide.c \
	src/shetero/run/outcome.c src/shetero/run/planner.c \
	src/shetero/run/planner.h src/shetero/run/process.c \
	src/shetero/run/process.h src/shetero/run/protocol.c \
	src/shetero/run/protocol.h src/shetero/run/session.h \
	src/shetero/run/srun.c src/shetero/run/srun.h \
	src/shetero/run/steps.c src/shetero/run/summary.c \
	src/shetero/run/tasks.c src/shetero/run/tasks.h \
	src/shetero/run/worker.c src/shetero/run/worker.h \
	src/shetero/split/deadline.c src/shetero/split/launch.c \
	src/shetero/split/members.c src/shetero/split/members.h \
	src/shetero/split/shares.c src/shetero/split/sizes.c \
	src/shetero/split/split.h

unit_tests += tests/unit/balance tests/unit/energy_split tests/unit/run
benchmarks += contribs/bench/balance
