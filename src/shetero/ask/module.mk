shetero_SOURCES += src/shetero/check.c
libshetero_a_SOURCES += \
	%D%/audit.c %D%/check.h %D%/probe.c %D%/wrappers.c
