libcommon_a_SOURCES += %D%/relation.c %D%/relation.h
