unit_sources += files('batch_list_test.cpp', 'openapi_test.cpp')
