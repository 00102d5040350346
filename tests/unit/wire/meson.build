unit_sources += files('link_test.cpp', 'schema_test.cpp')
