supervisor_sources += files('http_client.cpp')
