// Carries one of a command's outputs to its stream, masked, as fast as the stream has room.
#pragma once

#include "common/bundle/data_masker.hpp"
#include "common/wire/link.hpp"

namespace sandglass {

class Output {
 public:
  struct Source {
    Fd fd;
    FrameType type;
    bool terminal;
  };

  // `secrets` is looked at before each read, so that new ones take effect; null leaves the output raw.
  // `on_change` is told when one of the questions below may have a new answer.
  Output(Loop& loop, Stream& stream, Source source, const std::shared_ptr<const SecretSet>* secrets,
         Callback on_change);

  void pump();
  // The command has ended: what is in the pipe now is the last of its own output.
  void mark_end();
  void release_held();

  bool closed() const { return closed_; }
  bool reached_mark() const { return closed_ || before_mark_ == 0; }
  bool corrupted() const { return masker_ && masker_->corrupted(); }
  std::uint64_t matches() { return masker_ ? masker_->masker().matches() : 0; }

 private:
  void wait();
  void pass_on(std::string_view bytes);

  Stream& stream_;
  Source source_;
  const std::shared_ptr<const SecretSet>* secrets_;
  std::shared_ptr<const SecretSet> secrets_in_use_;
  Callback on_change_;
  Watch watch_;
  Timer echo_;
  std::optional<DataMasker> masker_;
  std::optional<std::size_t> before_mark_;
  bool enlarged_ = false;
  bool closed_ = false;
};

}  // namespace sandglass
