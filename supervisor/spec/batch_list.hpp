// The list of a batch. In YAML it is a list of run files. In CSV a row is a run, and the first row names the columns.
#pragma once

#include "supervisor/spec/team.hpp"

namespace sandglass {

// Visits each entry, laid over what the batch has in common. An Error, also from `visit`, gets the entry's line.
void read_batch_list(const BatchRequest& request, const std::function<void(SandboxSpec)>& visit);

}  // namespace sandglass
