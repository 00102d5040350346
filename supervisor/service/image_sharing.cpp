#include "supervisor/service/image_sharing.hpp"

#include <fmt/core.h>

#include "common/base/text.hpp"
#include "supervisor/image/layout.hpp"
#include "supervisor/image/parcel.hpp"
#include "supervisor/service/object_store.hpp"

namespace sandglass {
namespace {

std::string parcel_key(const std::string& digest) {
  return fmt::format("images/{}.{}.zst", digest.substr(digest_prefix.size()), parcel_format);
}

}  // namespace

void push_image(const ImageWork& work, const Image& image) {
  const ObjectStore store(*work.home.fresh_config({}));
  const ByteSize at_most{image.root_size.bytes * 2 + (1_GiB).bytes};
  const auto sent = store.put(parcel_key(image.digest), at_most, parcel_of(work.home.images, image, work.progress));
  work.progress(fmt::format("sent {} to {}", to_text(sent.size), sent.url));
}

Image pull_image(const ImageWork& work, const std::string& digest) {
  if (!is_digest(digest)) {
    throw Error(Code::invalid_argument, in_quotes(digest) + " is not a digest; `sandglass image push` prints one",
                "/image");
  }
  if (auto image = work.home.images.find(digest)) return std::move(*image);
  const ObjectStore store(*work.home.fresh_config({}));
  const auto download = [&](const ByteSink& sink) {
    if (store.get(parcel_key(digest), sink)) return;
    throw Error(Code::image_not_found,
                fmt::format("the image {} is neither on this host nor in the object store; run `sandglass image push` "
                            "on a host that has it",
                            digest));
  };
  try {
    return add_parcel(work.home.images, digest, download, work.progress);
  } catch (const Error& error) {
    if (error.code() != Code::invalid_argument) throw;
    throw Error(Code::object_store_failed,
                fmt::format("the object store's copy of {} is damaged ({}); push it again", digest, error.what()));
  }
}

}  // namespace sandglass
