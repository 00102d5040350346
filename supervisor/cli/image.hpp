// `image` and `arch`, and what other commands need of them.
#pragma once

#include "supervisor/cli/api.hpp"
#include "supervisor/cli/arguments.hpp"

namespace sandglass {

// Builds the recipe of that name, imports docker://REF or pulls the digest, and shows the progress.
void make_missing_image(Api& api, const std::string& reference, const std::string& architecture);

// After a check that failed on a program for another architecture. `check_on` runs it again, and gives its exit code.
// If that passes, the project is switched. Gives the exit code of the whole.
int check_on_other_architecture(Api& api, const SandboxRecord& failed,
                                const std::function<int(const std::string&)>& check_on);

namespace cli {

int image_build(Arguments& arguments);
int image_import(Arguments& arguments);
int image_update(Arguments& arguments);
int image_stage(Arguments& arguments);
int image_test(Arguments& arguments);
int image_push(Arguments& arguments);
int image_pull(Arguments& arguments);
int image_promote(Arguments& arguments);
int image_rollback(Arguments& arguments);
int image_ls(Arguments& arguments);
int image_show(Arguments& arguments);
int image_diff(Arguments& arguments);
int image_gc(Arguments& arguments);
int arch(Arguments& arguments);

}  // namespace cli
}  // namespace sandglass
