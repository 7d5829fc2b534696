libcommon_a_SOURCES += \
	%D%/census.c %D%/changes.c %D%/cost.c %D%/edges.c %D%/ending.c \
	%D%/engine.c %D%/engine.h %D%/explain.c %D%/graph.c %D%/load.c \
	%D%/namesakes.c %D%/order.c %D%/overtaking.c %D%/pass.c %D%/pass.h \
	%D%/rank.c %D%/ready.c %D%/room.c %D%/room.h %D%/shelves.h %D%/spots.c \
	%D%/state.h %D%/update.c %D%/variants.c %D%/waiting.c %D%/wide.c \
	%D%/workflow.c
