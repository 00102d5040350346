unit_sources += files('repository_test.cpp', 'yaml_test.cpp')
