// Turns one caller's requests into runs that are ready to store, or refuses them. It changes nothing itself.
#pragma once

#include "supervisor/policy/accounts.hpp"
#include "supervisor/service/launch.hpp"
#include "supervisor/service/snapshots.hpp"

namespace sandglass {

struct Submission : NewRun {
  Launch launch;
  bool confirm = false;
  bool may_wait = true;
  std::shared_ptr<const Ancestor> ancestor;
};

class Intake {
 public:
  Intake(Home& home, Principal who);

  // Everything that does not depend on what else is queued or running.
  // Without an `ancestor`, it is the snapshot that the request names, if any.
  Submission prepare(CreateRequest request, std::shared_ptr<const Ancestor> ancestor = nullptr);
  // Throws if the account cannot have that size.
  Allocation allocation_for(const std::optional<SizeRequest>& size, ByteSize least_disk) const;
  // The sandbox that an earlier request with the same id made. Throws if that request was a different one.
  std::optional<std::string> earlier_for(const Submission& submission) const;
  // The rest. Nothing else may be submitted between this and storing them.
  void clear(std::span<Submission> submissions) const;

 private:
  void take_into_scope(SandboxSpec& spec) const;
  void fetch_project_secrets(CreateRequest& request);
  void set_size(SandboxRecord& record, const SandboxSpec& spec, ByteSize least_disk) const;
  void link_to_original(Submission& submission, const CreateRequest& request, const Redactor& redactor) const;

  Home& home_;
  Principal who_;
  std::shared_ptr<const Config> config_;
  Terms terms_;
  HostRoom host_;
  std::map<std::string, StringMap> project_secrets_;
};

Error no_such_sandbox(const std::string& id);

}  // namespace sandglass
