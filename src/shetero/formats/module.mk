libshetero_a_SOURCES += \
	%D%/builder.c %D%/builder.h \
	%D%/conf.c %D%/conf.h \
	%D%/conf_nodes.c %D%/conf_nodes.h \
	%D%/dax.c \
	%D%/fields.c %D%/fields.h \
	%D%/hostlist.c %D%/hostlist.h \
	%D%/native.c \
	%D%/options.c %D%/options.h \
	%D%/order.c %D%/order.h \
	%D%/pool.c %D%/pool.h \
	%D%/readers.h \
	%D%/request.c %D%/request.h \
	%D%/shell.c %D%/shell.h \
	%D%/slurm_conf.c %D%/slurm_conf.h \
	%D%/source.c %D%/source.h \
	%D%/tree.c %D%/tree.h \
	%D%/variants.c %D%/variants.h \
	%D%/wfformat.c \
	%D%/workflow.c %D%/workflow.h
unit_tests += tests/unit/workflow
unit_tests += tests/unit/slurm_conf
benchmarks += contribs/bench/read_workflow
