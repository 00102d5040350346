unit_sources += files('store_test.cpp')
