libshetero_a_SOURCES += \
	%D%/hostlist.c %D%/hostlist.h \
	%D%/slurm_conf.h \
	%D%/workflow.h
