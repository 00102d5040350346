// All the sandboxes of one home. Any thread may call. It lives as long as the process.
#pragma once

#include "supervisor/service/minder.hpp"
#include "supervisor/spec/principal.hpp"

namespace sandglass {

class Sandboxes {
 public:
  // Adopts what an earlier supervisor left.
  Sandboxes(std::string home, std::string images_directory);

  // Returns at once, with a sandbox that is queued.
  std::shared_ptr<LiveSandbox> create(CreateRequest request);
  // Also one that has ended. Throws if there is none.
  std::shared_ptr<LiveSandbox> find(const Scope& scope, const std::string& id);
  std::vector<SandboxRecord> list(const SandboxQuery& query);
  bool any_live();

  // As it was when a sandbox was last created.
  std::shared_ptr<const Config> config();
  const ImageStore& images() const { return images_; }

 private:
  Image find_image(const std::string& reference) const;
  std::shared_ptr<LiveSandbox> mind(SandboxRecord record, std::optional<Launch> launch);
  std::shared_ptr<LiveSandbox> find_live(const std::string& id);
  std::string directory_of(const std::string& id) const { return home_ + "/sandboxes/" + id; }

  std::string home_;
  std::string images_directory_;
  ImageStore images_;
  Store store_;
  std::mutex creating_;
  std::mutex mutex_;
  std::shared_ptr<const Config> config_;
  std::map<std::string, std::shared_ptr<LiveSandbox>> live_;
};

// Throws if the policy keeps commands from running as this user.
void check_user_allowed(const std::string& user, const Policy& policy, const std::string& pointer);

}  // namespace sandglass
