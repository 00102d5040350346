#include "supervisor/service/object_store.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include "common/base/text.hpp"
#include "supervisor/host/journal.hpp"
#include "supervisor/host/sha256.hpp"
#include "supervisor/http/http_target.hpp"
#include "supervisor/spec/yaml.hpp"

namespace sandglass {
namespace {

constexpr ByteSize smallest_part = 16_MiB;
constexpr std::uint64_t most_parts = 10000;
constexpr ByteSize longest_reply = 64_KiB;
constexpr long patience_seconds = 60;

struct Credentials {
  std::string access_key_id;
  std::string secret_access_key;

  void fields(auto& field) {
    field.required("access_key_id", access_key_id);
    field.required("secret_access_key", secret_access_key);
  }
};

struct Tally {
  ByteSize size;
  Sha256 digest;

  void add(std::string_view piece) {
    size.bytes += piece.size();
    digest.add(piece);
  }
};

[[noreturn]] void fail(const std::string& problem) {
  throw Error(Code::object_store_failed, "the object store " + problem);
}

std::string element_of(const std::string& xml, const std::string& name) {
  const auto tag = xml.find("<" + name + ">");
  if (tag == std::string::npos) return {};
  const auto start = tag + name.size() + 2;
  return xml.substr(start, xml.find('<', start) - start);
}

// No exception may pass through libcurl.
struct Receiver {
  ByteSink sink;
  std::exception_ptr failure;

  static std::size_t take(char* bytes, std::size_t /*one*/, std::size_t count, void* self) {
    auto& receiver = *static_cast<Receiver*>(self);
    try {
      receiver.sink({bytes, count});
      return count;
    } catch (...) {
      receiver.failure = std::current_exception();
      return 0;
    }
  }
};

ObjectStoreConfig store_in(const Config& config) {
  if (config.object_store) return *config.object_store;
  throw Error(Code::unavailable, "there is no object store; the operator sets object_store in config.yaml");
}

}  // namespace

struct ObjectStore::Request {
  const char* method;
  std::string key;
  StringMap query;  // Sorted and encoded as the signature needs, which libcurl before 8.3 leaves to us.
  std::optional<std::string_view> body;
  ByteSink download;
  bool only_if_absent = false;
};

struct ObjectStore::Reply {
  std::string body;
  std::string etag;
  bool is_missing = false;  // Of a download.
};

ObjectStore::ObjectStore(const Config& config) : config_(store_in(config)) {
  static const auto initialised = ::curl_global_init(CURL_GLOBAL_DEFAULT);
  if (initialised != CURLE_OK) fail("needs libcurl, which did not start");
  while (config_.endpoint.ends_with('/')) config_.endpoint.pop_back();
  Credentials credentials;
  // The cause could quote a key, so only the operator sees it.
  if (!or_journal("object_store", [&] { credentials = YamlFile::load(config_.credentials_file).as<Credentials>(); })) {
    fail("has no readable credentials_file; the supervisor's log has the cause");
  }
  access_key_ = credentials.access_key_id;
  secret_key_ = credentials.secret_access_key;
}

ObjectStore::Reply ObjectStore::send(const Request& request) const {
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(::curl_easy_init(), ::curl_easy_cleanup);
  const auto digest = "x-amz-content-sha256: " + sha256_of(request.body.value_or(""));
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      ::curl_slist_append(::curl_slist_append(nullptr, digest.c_str()), "Content-Type: application/octet-stream"),
      ::curl_slist_free_all);
  if (request.only_if_absent) ::curl_slist_append(headers.get(), "If-None-Match: *");
  const auto status = [&] {
    long number = 0;
    ::curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &number);
    return number;
  };
  Reply reply;
  Receiver receiver{[&](std::string_view piece) {
    if (request.download && status() == 200) return request.download(piece);
    reply.body += piece.substr(0, longest_reply.bytes - reply.body.size());
  }};
  const auto set = [&](CURLoption option, auto value) {
    if (::curl_easy_setopt(curl.get(), option, value) != CURLE_OK) fail("needs a libcurl that can sign requests");
  };
  set(CURLOPT_URL, (config_.endpoint + encode_target("/" + config_.bucket + "/" + request.key, request.query)).c_str());
  set(CURLOPT_CUSTOMREQUEST, request.method);
  set(CURLOPT_AWS_SIGV4, ("aws:amz:" + config_.region + ":s3").c_str());
  set(CURLOPT_USERNAME, access_key_.c_str());
  set(CURLOPT_PASSWORD, secret_key_.c_str());
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_WRITEFUNCTION, Receiver::take);
  set(CURLOPT_WRITEDATA, &receiver);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, patience_seconds);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, patience_seconds);
  if (request.body) {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body->size()));
    set(CURLOPT_POSTFIELDS, request.body->data());
  }
  if (const auto outcome = ::curl_easy_perform(curl.get()); outcome != CURLE_OK) {
    if (receiver.failure) std::rethrow_exception(receiver.failure);
    fail(fmt::format("cannot be reached: {}", ::curl_easy_strerror(outcome)));
  }
  reply.is_missing = request.download && status() == 404 && element_of(reply.body, "Code") != "NoSuchBucket";
  // The first is for an object that is there, and the second for one that another is putting.
  if (reply.is_missing || (request.only_if_absent && (status() == 412 || status() == 409))) return reply;
  // Completing an upload can fail after its 200.
  if (status() / 100 != 2 || reply.body.find("<Error>") != std::string::npos) {
    fail(fmt::format("refused with status {} {}", status(), in_quotes(element_of(reply.body, "Code"))));
  }
  curl_header* etag = nullptr;
  if (::curl_easy_header(curl.get(), "ETag", 0, CURLH_HEADER, -1, &etag) == CURLHE_OK) reply.etag = etag->value;
  return reply;
}

void ObjectStore::upload(const std::string& key, ByteSize at_most, const ByteSource& content) const {
  const auto part_size = std::max(smallest_part.bytes, at_most.bytes / most_parts + 1);
  std::string pending;
  std::optional<std::string> upload_id;
  std::string parts;
  int count = 0;
  const auto send_part = [&] {
    if (!upload_id) upload_id = element_of(send({"POST", key, {{"uploads", ""}}, ""}).body, "UploadId");
    const auto etag =
        send({"PUT", key, {{"partNumber", std::to_string(++count)}, {"uploadId", *upload_id}}, pending}).etag;
    parts += fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", count, etag);
    pending.clear();
  };
  try {
    content([&](std::string_view piece) {
      // Some stores want every part but the last to be of one size.
      while (pending.size() + piece.size() > part_size) {
        const auto room = part_size - pending.size();
        pending += piece.substr(0, room);
        piece.remove_prefix(room);
        send_part();
      }
      pending += piece;
    });
    if (!upload_id) {
      send({"PUT", key, {}, pending});
      return;
    }
    send_part();
    send({"POST", key, {{"uploadId", *upload_id}}, "<CompleteMultipartUpload>" + parts + "</CompleteMultipartUpload>"});
  } catch (const Error&) {
    if (upload_id) or_journal(key, [&] { send({"DELETE", key, {{"uploadId", *upload_id}}}); });
    throw;
  }
}

void ObjectStore::verify(const std::string& key, const PushedFile& sent) const {
  try {
    Tally stored;
    if (!get(key, [&](std::string_view piece) { stored.add(piece); })) fail("does not have what was sent");
    if (stored.size != sent.size)
      fail(fmt::format("has {} bytes of the {} that were sent", stored.size.bytes, sent.size.bytes));
    if (stored.digest.finish() != sent.sha256) fail("has other bytes than were sent: their SHA-256 differs");
  } catch (const Error&) {
    or_journal(key, [&] { send({"DELETE", key}); });
    throw;
  }
}

PushedFile ObjectStore::put(const std::string& key, ByteSize at_most, const ByteSource& content) const {
  Tally sent;
  upload(key, at_most, [&](const ByteSink& sink) {
    content([&](std::string_view piece) {
      sent.add(piece);
      if (sent.size > at_most) throw Error(Code::payload_too_large, "the file is larger than " + to_text(at_most));
      sink(piece);
    });
  });
  PushedFile file{
      .url = fmt::format("s3://{}/{}", config_.bucket, key), .size = sent.size, .sha256 = sent.digest.finish()};
  verify(key, file);
  return file;
}

void ObjectStore::put_if_absent(const std::string& key, std::string_view content) const {
  send({.method = "PUT", .key = key, .body = content, .only_if_absent = true});
}

bool ObjectStore::get(const std::string& key, const ByteSink& sink) const {
  return !send({.method = "GET", .key = key, .download = sink}).is_missing;
}

std::optional<std::string> ObjectStore::get_text(const std::string& key) const {
  std::string text;
  const bool is_there = get(key, [&](std::string_view piece) {
    text += piece;
    if (text.size() > longest_reply.bytes) fail("has more than " + to_text(longest_reply) + " in " + key);
  });
  return is_there ? std::optional(text) : std::nullopt;
}

}  // namespace sandglass
