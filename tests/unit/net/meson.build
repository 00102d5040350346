unit_sources += files('parsers_test.cpp', 'rules_test.cpp')
