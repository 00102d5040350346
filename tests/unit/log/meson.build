unit_sources += files('log_test.cpp')
