libcommon_a_SOURCES += \
	%D%/alloc.c %D%/alloc.h %D%/clock.h %D%/error.c %D%/error.h \
	%D%/heap.c %D%/heap.h %D%/json.c %D%/json.h %D%/map.c %D%/map.h \
	%D%/id_map.c %D%/id_map.h \
	%D%/random.c %D%/random.h %D%/text.c %D%/text.h

unit_tests += tests/unit/base_id_map
