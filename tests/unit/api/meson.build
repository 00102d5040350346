unit_sources += files('openapi_test.cpp')
