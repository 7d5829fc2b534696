libcommon_a_SOURCES += \
	%D%/best.c %D%/calendar.c %D%/calendar.h %D%/dag.c %D%/dag.h \
	%D%/energy.c %D%/energy.h %D%/evolve.c %D%/generate.c %D%/generate.h \
	%D%/judge.c %D%/judge.h \
	%D%/lister.c %D%/lister.h %D%/machine.c %D%/machine.h \
	%D%/measures.c %D%/measures.h %D%/methods.c %D%/methods.h \
	%D%/pacing.c %D%/pacing.h %D%/plan.c %D%/plan.h %D%/planner.h \
	%D%/ranks.c %D%/ranks.h %D%/refine.c %D%/replay.c %D%/replay.h \
	%D%/runs.c %D%/saver.c %D%/saver.h %D%/seeds.c %D%/seeds.h \
	%D%/steps.c %D%/steps.h %D%/validate.c

shetero_SOURCES += src/shetero/plan.c

libshetero_a_SOURCES += \
	src/shetero/plan/deadline.c src/shetero/plan/deadline.h \
	src/shetero/plan/demand.c src/shetero/plan/demand.h \
	src/shetero/plan/gantt.c src/shetero/plan/json.c \
	src/shetero/plan/model.c src/shetero/plan/model.h \
	src/shetero/plan/pictures.c src/shetero/plan/report.h \
	src/shetero/plan/rows.c src/shetero/plan/rows.h \
	src/shetero/plan/summary.c

unit_tests += tests/unit/plan_energy tests/unit/plan_methods \
	tests/unit/plan_optimum tests/unit/plan_rules

benchmarks += contribs/bench/plan_methods contribs/bench/plan_queues \
	contribs/bench/plan_scale
