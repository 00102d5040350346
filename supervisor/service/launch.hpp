// Between a request, which has secrets in it, and what may be stored of it.
#pragma once

#include "supervisor/keeper/redactor.hpp"
#include "supervisor/service/home.hpp"

namespace sandglass {

// With no environment value, and nothing that masking would hide. Fills in `spec` and `masked`.
StoredRun fit_to_keep(const SandboxSpec& spec, const Redactor& redactor);

// The set-up, and the steps for whose names `wanted` holds. Each keeps the name that it has in the whole run.
SandboxSpec with_steps(SandboxSpec spec, const std::function<bool(const std::string&)>& wanted);

// From the vault. After a reboot it is put together again, from the stored run and secret_command; if those do not
// have every value, this throws and names what is missing.
Launch launch_for(Home& home, const SandboxRecord& sandbox, const Config& config);

}  // namespace sandglass
