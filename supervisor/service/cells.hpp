// Code cells. Each is a command of `agent`, which talks to a lasting Jupyter kernel (cell.py).
#pragma once

#include "supervisor/service/commands.hpp"
#include "supervisor/spec/cell.hpp"

namespace sandglass {

CellResult run_cell(const std::shared_ptr<LiveSandbox>& sandbox, const CellRequest& request, const Policy& policy,
                    const TimeRules& rules, Caller caller);

// These take the interpreters' variables across a reboot, on the guest's disk. Each gives the names of those lost.
std::vector<std::string> store_variables(const std::shared_ptr<LiveSandbox>& sandbox, ByteSize limit, Caller caller);
std::vector<std::string> load_variables(const std::shared_ptr<LiveSandbox>& sandbox, Caller caller);

}  // namespace sandglass
