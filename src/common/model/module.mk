libcommon_a_SOURCES += \
	%D%/classes.c %D%/cluster.c %D%/cluster.h %D%/hint.c %D%/hint.h \
	%D%/settings.c %D%/settings.h %D%/traits.c %D%/traits.h
