unit_tests += \
	%D%/balance %D%/base_heap %D%/base_id_map %D%/base_json %D%/base_map \
	%D%/base_random %D%/base_text %D%/check_status %D%/energy_split \
	%D%/engine_demand %D%/engine_links %D%/engine_order %D%/engine_place \
	%D%/engine_rank %D%/engine_records %D%/engine_runs %D%/engine_storm \
	%D%/fuzz_inputs %D%/journal %D%/learn_history %D%/learn_identity \
	%D%/learn_speedup %D%/learn_store \
	%D%/model_billing %D%/model_cluster %D%/model_hint %D%/model_note \
	%D%/model_request %D%/model_settings %D%/model_timeline \
	%D%/model_traits %D%/model_variants %D%/plan_energy %D%/plan_methods \
	%D%/plan_optimum %D%/plan_rules %D%/query_workflows %D%/run \
	%D%/simulate %D%/slurm_conf %D%/stats_page %D%/tally %D%/workflow

tests_unit_learn_store_CPPFLAGS = $(AM_CPPFLAGS) \
	-DSOURCE_DIR='"$(abs_top_srcdir)"'
