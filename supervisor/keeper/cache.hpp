// A project's dependency cache: a tar archive of the download caches in runner's home, which the host never unpacks.
// A cache that cannot be had or kept costs a line in the log, and never the run.
#pragma once

#include "common/mask/masker.hpp"
#include "supervisor/keeper/chore.hpp"
#include "supervisor/keeper/live_log.hpp"
#include "supervisor/keeper/premises.hpp"
#include "supervisor/keeper/redactor.hpp"

namespace sandglass {

class Cache {
 public:
  Cache(Premises& premises, Guest& guest, const Redactor& redactor, LiveLog& log)
      : premises_(premises), guest_(guest), redactor_(redactor), log_(log) {}

  void restore(const Callback& on_done);
  // Leaves keeper_file::new_cache, if the set-up added to it and it holds no secret.
  void save(const Callback& on_done);

 private:
  void take(std::string_view piece);
  void keep();
  void note(const std::string& line);

  Premises& premises_;
  Guest& guest_;
  const Redactor& redactor_;
  LiveLog& log_;
  std::optional<Chore> restoring_;
  std::optional<Chore> saving_;
  std::optional<Masker> scanner_;
  Fd draft_;
  ByteSize size_;
  std::optional<std::string> problem_;
};

}  // namespace sandglass
