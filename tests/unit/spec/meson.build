unit_sources += files('yaml_test.cpp')
