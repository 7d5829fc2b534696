unit_tests += tests/unit/base_heap tests/unit/base_json tests/unit/base_map \
	tests/unit/base_random tests/unit/base_text tests/unit/model_cluster \
	tests/unit/model_hint tests/unit/model_settings tests/unit/model_traits
unit_tests += tests/unit/model_billing tests/unit/model_variants
unit_tests += tests/unit/engine_links tests/unit/engine_order \
	tests/unit/engine_place tests/unit/engine_rank \
	tests/unit/engine_records tests/unit/engine_storm
