// A container image in a registry, an OCI layout or an archive, fetched by skopeo. Nothing in it is unpacked here.
#pragma once

#include <string>
#include <vector>

namespace sandglass {

constexpr std::string_view registry_scheme = "docker://";

// The name under which `docker://REF` is kept. Anything else is a name already.
std::string image_name_for(const std::string& reference);

// Puts the image's layers into `folder` as tar archives, and its ENV, WORKDIR and USER as settings.json. `source` is
// `docker://REF`, or the absolute path of an OCI layout or a tar archive. Gives the names of the layers' files, the
// lowest first, after their digests have been verified.
std::vector<std::string> fetch_container(const std::string& source, const std::string& architecture,
                                         const std::string& folder);

}  // namespace sandglass
