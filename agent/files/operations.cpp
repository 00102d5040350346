#include "agent/files/operations.hpp"

#include <sys/sendfile.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "agent/files/describe.hpp"
#include "common/archive/tar_writer.hpp"
#include "common/archive/unpack.hpp"
#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "common/wire/frame.hpp"

namespace sandglass {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t piece_size = 1UL << 20U;

Fd open_folder(const std::string& path) { return open_file(path, O_RDONLY | O_DIRECTORY); }

std::string parent_of(const std::string& path) {
  const auto parent = fs::path(path).parent_path();
  return parent.empty() ? "." : parent;
}

std::string json_line(const FileInfo& info) { return encode(info, Encoding::json) + "\n"; }

void describe_outcome(const ToolRequest& request, const std::string& path, bool follow) {
  if (request.detailed) write_all(STDOUT_FILENO, json_line(describe_in_detail(examine(path, follow), path)));
}

// A file that is replaced must be writable, as if it were written in place, and keeps its mode and owner.
void take_after_old_file(const Fd& draft, const std::string& path) {
  if (!file_exists(path)) return;
  const auto old = examine(path, true);
  if (!old.is_file()) throw_errno("write", path, old.is_directory() ? EISDIR : EINVAL);
  check(::access(path.c_str(), W_OK), "write", path);
  std::ignore = ::fchown(draft.get(), old.status.st_uid, old.status.st_gid);
  ::fchmod(draft.get(), old.status.st_mode & ACCESSPERMS);
}

// The file has no name until it is whole, so nothing is left if the tool is killed.
void write_atomically(const std::string& asked, std::optional<mode_t> mode, const std::function<void(int)>& fill) {
  // A new file, of which an upload may have thousands, needs far fewer calls.
  const bool is_new = !file_exists(asked);
  std::error_code missing;
  const auto resolved = is_new ? fs::path() : fs::canonical(asked, missing);
  const std::string path = resolved.empty() ? asked : resolved.string();
  const auto parent = parent_of(path);
  const auto open_draft = [&] { return ::open(parent.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666); };
  Fd draft(open_draft());
  if (!draft) {
    make_directories(parent, 0755);
    draft.reset(check(open_draft(), "write", asked));
  }
  if (!is_new) take_after_old_file(draft, path);
  if (mode) check(::fchmod(draft.get(), *mode), "set the mode of", asked);
  fill(draft.get());
  const auto link_as = [&](const std::string& name) {
    return ::linkat(AT_FDCWD, path_of(draft.get()).c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW);
  };
  if (is_new && link_as(path) == 0) return;
  const auto name = parent + "/.sandglass-" + random_id(8);
  check(link_as(name), "write", asked);
  if (::rename(name.c_str(), path.c_str()) == 0) return;
  const int cause = errno;
  ::unlink(name.c_str());
  throw_errno("write", asked, cause);
}

// The workspace is a mount of its own, so a move into or out of it is a copy.
void copy_to_other_mount(const std::string& from, const std::string& to) {
  auto source = examine(from, false);
  const auto mode = source.status.st_mode & ACCESSPERMS;
  check(::access(parent_of(from).c_str(), W_OK), "move", from);
  if (source.is_directory()) {
    ::rmdir(to.c_str());
    check(::mkdir(to.c_str(), mode | S_IRWXU), "make", to);
    copy_folder(from, to);
  } else if (source.is_link()) {
    check(::symlink(source.link_target().c_str(), to.c_str()), "make", to);
  } else {
    if (!source.is_file()) throw_errno("move", from, EXDEV);
    write_atomically(to, mode, [&](int file) { read_into(open_file(from, O_RDONLY).get(), sink_to(file)); });
  }
}

}  // namespace

void send_file(const ToolRequest& request) {
  const auto entry = examine(request.path, true);
  if (entry.is_directory()) throw_errno("read", request.path, EISDIR);
  const Fd file = open_file(request.path, O_RDONLY | O_NOCTTY);
  if (request.offset > 0)
    check(::lseek(file.get(), static_cast<off_t>(request.offset), SEEK_SET), "seek in", request.path);
  auto left = request.length.value_or(UINT64_MAX);
  // Devices and the files in /proc have no pages to lend to the pipe.
  if (entry.status.st_blocks == 0) {
    read_into(file.get(), sink_to(STDOUT_FILENO), left);
    return;
  }
  while (const auto count =
             check(::sendfile(STDOUT_FILENO, file.get(), nullptr, std::min(left, piece_size)), "read", request.path)) {
    left -= static_cast<std::uint64_t>(count);
  }
}

// A splice into a file keeps its pipe locked meanwhile, so the pages first move to a pipe that the agent is not
// filling.
void receive_file(const ToolRequest& request) {
  const auto own = make_pipe();
  ::fcntl(own.writer.get(), F_SETPIPE_SZ, piece_size);
  const auto move = [&](int from, int to) {
    return check(::splice(from, nullptr, to, nullptr, piece_size, 0), "write", request.path);
  };
  write_atomically(request.path, request.mode, [&](int file) {
    set_attributes(file, request.attributes, request.path);
    while (auto left = move(STDIN_FILENO, own.writer.get())) {
      while (left > 0) left -= move(own.reader.get(), file);
    }
  });
  describe_outcome(request, request.path, true);
}

// The host reads only once it has sent everything, so the descriptions wait until then.
void receive_files(const ToolRequest& request) {
  ByteQueue input;
  const auto next_frame = [&]() -> std::optional<Frame> {
    for (;;) {
      if (const auto frame = take_frame(input)) return frame;
      const auto count = read_some(STDIN_FILENO, input.prepare(max_data_payload));
      if (count == 0) return std::nullopt;
      input.commit(count);
    }
  };
  std::string lines;
  while (const auto opening = next_frame()) {
    const std::string path(opening->payload);
    write_atomically(path, request.mode, [&](int file) {
      set_attributes(file, request.attributes, path);
      auto frame = next_frame();
      for (; frame && frame->carries_data(); frame = next_frame()) write_all(file, frame->payload);
      if (!frame) throw_errno("write", path, EPIPE);
    });
    lines += json_line(describe_in_detail(examine(path, true), path));
  }
  write_all(STDOUT_FILENO, lines);
}

void describe_file(const ToolRequest& request) {
  const auto entry = examine(request.path, request.follow);
  write_all(STDOUT_FILENO, json_line(request.detailed ? describe_in_detail(entry, request.path) : describe(entry)));
}

void list_folder(const ToolRequest& request) {
  std::string lines;
  walk_tree(open_folder(request.path).get(), [&](const TreeEntry& entry) {
    lines += json_line(request.detailed ? describe_in_detail(entry, request.path + "/" + entry.path) : describe(entry));
    if (lines.size() > piece_size / 16) write_all(STDOUT_FILENO, std::exchange(lines, {}));
    return request.recursive && (!request.depth || std::ranges::count(entry.path, '/') + 1 < *request.depth);
  });
  write_all(STDOUT_FILENO, lines);
}

void move_file(const ToolRequest& request) {
  examine(request.path, false);
  make_directories(parent_of(request.target), 0755);
  if (::rename(request.path.c_str(), request.target.c_str()) != 0) {
    if (errno != EXDEV) throw_errno("move", request.path);
    copy_to_other_mount(request.path, request.target);
    remove_tree(request.path);
  }
  describe_outcome(request, request.target, false);
}

void remove_file(const ToolRequest& request) {
  if (examine(request.path, false).is_directory() && request.recursive) {
    remove_tree(request.path);
  } else {
    check(::remove(request.path.c_str()), "remove", request.path);
  }
}

void make_folder(const ToolRequest& request) {
  if (request.detailed && file_exists(request.path)) {
    throw_errno("make the folder", request.path, examine(request.path, true).is_directory() ? EEXIST : ENOTDIR);
  }
  make_directories(request.path, request.mode.value_or(0755));
  describe_outcome(request, request.path, true);
}

void send_folder(const ToolRequest& request) { pack_tree(open_folder(request.path).get(), sink_to(STDOUT_FILENO)); }

void receive_folder(const ToolRequest& request) {
  make_directories(request.path, 0755);
  unpack_tar(STDIN_FILENO, open_folder(request.path).get());
}

void copy_folder(const std::string& from, const std::string& to) {
  unpack_tar([&](const ByteSink& sink) { pack_tree(open_folder(from).get(), sink); }, open_folder(to).get());
}

}  // namespace sandglass
