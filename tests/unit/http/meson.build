unit_sources += files('client_test.cpp', 'server_test.cpp', 'upload_body_test.cpp')
