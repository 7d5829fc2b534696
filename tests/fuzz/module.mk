fuzz_targets = %D%/command.c %D%/controller.c %D%/targets.h

tests_unit_fuzz_inputs_SOURCES = tests/unit/fuzz_inputs.c $(fuzz_targets)

# It needs clang, so only tests/fuzz/run builds it.
EXTRA_PROGRAMS += %D%/fuzzer
%C%_fuzzer_SOURCES = %D%/fuzzer.c $(fuzz_targets)
%C%_fuzzer_LDFLAGS = $(AM_LDFLAGS) -fsanitize=fuzzer
