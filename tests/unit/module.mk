unit_tests += tests/unit/base_heap tests/unit/base_json tests/unit/base_map \
	tests/unit/base_random tests/unit/base_text tests/unit/model_cluster \
	tests/unit/model_hint tests/unit/model_settings tests/unit/model_traits
