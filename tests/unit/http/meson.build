unit_sources += files('client_test.cpp', 'server_test.cpp')
