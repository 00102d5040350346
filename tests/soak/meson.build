shared_module('shifted-clock', 'shifted_clock.cpp', override_options: ['b_sanitize=none'])
