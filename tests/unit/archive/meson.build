unit_sources += files('unpack_test.cpp')
