#pragma once

#include <functional>
#include <initializer_list>

namespace sandglass {

// From now on these signals are handled on a thread of their own, which lasts as long as the process and reports what
// `handle` throws. Call it before starting any other thread.
void handle_signals(std::initializer_list<int> numbers, std::function<void(int)> handle);

}  // namespace sandglass
