// Makes files outlast a power cut.
#pragma once

namespace sandglass {

// The folder and all that is beneath it.
void flush_tree(int directory);

}  // namespace sandglass
