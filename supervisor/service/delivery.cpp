#include "supervisor/service/delivery.hpp"

#include <fmt/core.h>

#include "common/base/text.hpp"
#include "supervisor/host/compression.hpp"
#include "supervisor/service/object_store.hpp"
#include "supervisor/service/outputs.hpp"

namespace sandglass {
namespace {

constexpr std::size_t longest_delivery_name = 512;

struct Claim {
  int format = 1;
  std::string claimant;
  std::string location;
  Timestamp claimed_at;

  void fields(auto& field) {
    field.required("format", format);
    field.required("claimant", claimant);
    field("location", location);
    field("claimed_at", claimed_at);
  }
};

std::string delivery_folder(const Delivery& delivery) {
  const auto& name = delivery.name;
  if (name.empty() || name.size() > longest_delivery_name || ("/" + name + "/").find("//") != std::string::npos) {
    throw Error(Code::invalid_argument,
                fmt::format("{} cannot name a delivery; give names with one \"/\" between them, in up to {} characters",
                            in_quotes(name), longest_delivery_name),
                "/name");
  }
  for (const auto part : split(name, '/')) check_identifier(std::string(part), "/name");
  check_identifier(delivery.claimant, "/claimant");
  return "runs/" + name;
}

// Whether the claimant has the name. Throws if another has.
bool holds_claim(const ObjectStore& store, const Delivery& delivery) {
  const auto text = store.get_text(delivery_folder(delivery) + "/claim.json");
  if (!text) return false;
  const auto claim = decode<Claim>(*text, Encoding::json);
  if (claim.claimant == delivery.claimant) return true;
  throw Error(Code::conflict, fmt::format("a run took the name {} at {} in the location {}, and no run is repeated; "
                                          "to run it again, give it another name",
                                          delivery.name, to_text(claim.claimed_at), in_quotes(claim.location)));
}

}  // namespace

// Looking first also holds off all but a simultaneous claim in a store that ignores the condition.
void claim_delivery(Home& home, const Delivery& delivery) {
  const auto config = home.fresh_config({});
  const ObjectStore store(*config);
  if (holds_claim(store, delivery)) return;
  const Claim claim{.claimant = delivery.claimant, .location = config->location, .claimed_at = wall_now()};
  store.put_if_absent(delivery_folder(delivery) + "/claim.json", encode(claim, Encoding::json));
  if (!holds_claim(store, delivery))
    throw Error(Code::object_store_failed, "the object store did not keep the claim to " + delivery.name);
}

std::vector<PushedFile> deliver(Home& home, const LiveSandbox& sandbox, const Delivery& delivery) {
  const auto record = sandbox.record();
  if (!record.ended()) throw Error(Code::conflict, "the sandbox has not ended yet");
  const ObjectStore store(*home.settings.current());
  if (!holds_claim(store, delivery)) throw Error(Code::conflict, "the name " + delivery.name + " has not been claimed");
  auto folder = delivery_folder(delivery);
  if (const auto branch = record.labels.find("name"); record.batch && branch != record.labels.end()) {
    check_identifier(branch->second, "/labels/name");
    folder += "/branches/" + branch->second;
  }
  std::vector<PushedFile> sent;
  const auto send = [&](const char* name, const ByteSource& content) {
    sent.emplace_back(store.put(folder + "/" + name, std::max(record.size.disk, 1_GiB), content)).path = name;
  };
  if (const auto& bundle = record.progress.bundle; bundle && (bundle->files > 0 || !bundle->error)) {
    const StoredBundle stored(sandbox);
    send("bundle.tar.zst", compressed([&](const ByteSink& sink) { stored.write_tar(sink); }));
  }
  send("record.json", [&](const ByteSink& sink) { sink(encode(record, Encoding::pretty_json) + "\n"); });
  return sent;
}

}  // namespace sandglass
