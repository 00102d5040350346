unit_sources += files('ignore_test.cpp', 'terminal_filter_test.cpp')
