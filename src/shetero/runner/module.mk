libshetero_a_SOURCES += \
	%D%/allocation.c %D%/allocation.h %D%/draft.c \
	%D%/draft.h %D%/lines.c %D%/lines.h \
	%D%/links.c %D%/links.h %D%/loop.c \
	%D%/loop.h %D%/nodes.c %D%/nodes.h \
	%D%/one_node.c %D%/one_node.h %D%/outcome.c \
	%D%/outcome.h %D%/planner.c %D%/planner.h \
	%D%/process.c %D%/process.h %D%/protocol.c \
	%D%/protocol.h %D%/runlog.c %D%/runlog.h \
	%D%/session.c %D%/session.h %D%/several_nodes.c \
	%D%/several_nodes.h %D%/srun.c %D%/srun.h \
	%D%/steps.c %D%/steps.h %D%/summary.c \
	%D%/summary.h %D%/tasks.c %D%/tasks.h \
	%D%/worker.c %D%/worker.h \
	%D%/plain/controller.c %D%/plain/controller.h \
	%D%/plain/ledger.c %D%/plain/ledger.h \
	%D%/plain/place.c %D%/plain/place.h \
	%D%/plain/request.c %D%/plain/request.h \
	src/shetero/commands/steps.c \
	%D%/split/deadline.c %D%/split/deadline.h \
	%D%/split/launch.c %D%/split/launch.h \
	%D%/split/members.c %D%/split/members.h \
	%D%/split/shares.c %D%/split/shares.h \
	%D%/split/sizes.c %D%/split/sizes.h \
	%D%/split/split.c %D%/split/split.h
