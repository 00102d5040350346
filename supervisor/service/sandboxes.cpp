#include "supervisor/service/sandboxes.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <deque>

#include "common/base/files.hpp"
#include "common/base/text.hpp"
#include "supervisor/host/sha256.hpp"
#include "supervisor/service/ledger.hpp"
#include "supervisor/service/saved_vms.hpp"
#include "supervisor/spec/batch_list.hpp"

namespace sandglass {
namespace {

using State = LiveSandbox::State;

// The archive has no name until it is whole.
Fd receive_source(const std::string& directory, const ByteSource& source, ByteSize limit) {
  Fd archive = open_file(directory, O_WRONLY | O_TMPFILE, 0600);
  ByteSize received;
  source([&](std::string_view piece) {
    received.bytes += piece.size();
    if (received > limit)
      throw Error(Code::payload_too_large, "the source is larger than the sandbox's disk of " + to_text(limit));
    write_all(archive.get(), piece);
  });
  check(::fdatasync(archive.get()), "write the source");
  return archive;
}

void audit_submission(Store& store, const Principal& who, const Submission& submission) {
  const auto& record = submission.record;
  const auto note = [&](const char* action, const std::string& detail) {
    store.audit(AuditEntry::about(record, action, who.name(), {detail}));
  };
  if (submission.run.confirmed) note("job.confirm", "started although " + *submission.run.confirmed + " was lost");
  if (record.retry_of) note("job.rerun", "a retry of " + *record.retry_of);
  if (record.advice && record.advice->applied)
    note("job.resize", record.size_class + ", because " + record.advice->reason);
}

// With links of its own, it does not mind what becomes of the snapshot.
void give_origin(Home& home, const SandboxRecord& sandbox, const Ancestor& ancestor) {
  const auto origin = home.directory_of(sandbox.id) + origin_folder;
  const std::scoped_lock lock(home.using_snapshots);
  link_saved_vm(ancestor.folder, origin);
  pin(home, sandbox.id, origin, sandbox.image_digest, ancestor.saved.template_name);
}

}  // namespace

std::shared_ptr<LiveSandbox> Sandboxes::create(const Principal& who, CreateRequest request) {
  Intake intake(home_, who);
  return submit(who, intake, {intake.prepare(std::move(request))}).at(0);
}

Sandboxes::Many Sandboxes::create_batch(const Principal& who, const BatchRequest& request) {
  Intake intake(home_, who);
  const auto& common = request.common;
  if (common.retry_of || common.attached || !common.queue) {
    throw Error(Code::invalid_argument, R"(a batch takes no "retry_of", "attached" or "queue")");
  }
  if (common.request_id) check_identifier(*common.request_id, "/request_id");
  const auto key = sha256_of(common.request_id.value_or(random_id(26)));
  const auto id = random_id(12);
  std::vector<Submission> submissions;
  read_batch_list(request, [&](SandboxSpec spec) {
    if (encode(spec.keeping) != encode(common.spec.keeping))
      throw Error(Code::invalid_argument, "a snapshot or a cache is asked for by the caller, for the whole batch");
    if (!spec.branches.empty()) throw Error(Code::invalid_argument, "a run in a batch has no branches");
    auto one = common;
    one.spec = std::move(spec);
    one.request_id = fmt::format("{}.{}", key, submissions.size());
    submissions.emplace_back(intake.prepare(std::move(one))).record.batch = id;
  });
  return submit(who, intake, std::move(submissions));
}

Sandboxes::Many Sandboxes::submit(const Principal& who, const Intake& intake, std::vector<Submission> submissions,
                                  bool is_new_work) {
  const std::scoped_lock one_at_a_time(submitting_);
  Many earlier;
  for (const auto& each : submissions) {
    if (const auto id = intake.earlier_for(each)) earlier.push_back(find({}, *id));
  }
  if (earlier.size() == submissions.size()) return earlier;
  if (!earlier.empty()) throw Error(Code::conflict, "this request id was used for a different batch; choose another");

  if (is_new_work) home_.expect_no_drain();
  intake.clear(submissions);
  check_queue_length(scheduler_.queued(who.account) + submissions.size(), terms_of(*config(), who.account).policy);
  if (const auto reason = submissions[0].may_wait ? std::nullopt : scheduler_.reason_to_wait(submissions[0].record)) {
    throw Error(Code::concurrent_limit, "it would be " + *reason);
  }
  store(who, submissions);
  auto added = scheduler_.add(std::vector<NewRun>(submissions.begin(), submissions.end()));
  // What is acknowledged outlasts a power cut. Leaving the queue has seen to that, which saves a second wait.
  if (added[0]->look([](const State& state) { return !state.record.started_at; })) home_.store.flush();
  return added;
}

void Sandboxes::store(const Principal& who, const std::vector<Submission>& submissions) {
  try {
    for (const auto& each : submissions) {
      home_.vault.put(each.record.id, each.launch);
      if (each.ancestor) give_origin(home_, each.record, *each.ancestor);
    }
    home_.store.transaction(Durability::crash, [&] {
      for (const auto& each : submissions) {
        home_.store.add_run(each);
        audit_submission(home_.store, who, each);
      }
    });
  } catch (const Error&) {
    for (const auto& each : submissions) {
      home_.vault.drop(each.record.id);
      remove_tree(home_.directory_of(each.record.id));
    }
    throw;
  }
}

// One that is stored as live but is not in the scheduler is being added, or has just ended.
std::shared_ptr<LiveSandbox> Sandboxes::live_or_ended(const SandboxRecord& stored) {
  if (auto live = scheduler_.find(stored.id)) return live;
  auto record = stored.ended() ? stored : home_.store.find(stored.id).value();
  if (!record.ended()) throw Error(Code::unavailable, "the sandbox's record is not up to date; try again");
  return std::make_shared<LiveSandbox>(std::move(record), home_.directory_of(stored.id));
}

std::shared_ptr<LiveSandbox> Sandboxes::find(const Scope& scope, const std::string& id) {
  auto live = scheduler_.find(id);
  if (live && live->look([&](const State& state) { return scope.covers(state.record); })) return live;
  const auto record = home_.store.find(id);
  if (!record || !scope.covers(*record)) throw no_such_sandbox(id);
  return live_or_ended(*record);
}

Sandboxes::Many Sandboxes::find_batch(const Scope& scope, const std::string& id) {
  Many found;
  for (const auto& record : home_.store.batch(id)) {
    if (scope.covers(record)) found.push_back(live_or_ended(record));
  }
  if (found.empty()) throw Error(Code::not_found, "there is no batch " + in_quotes(id));
  return found;
}

std::vector<SandboxRecord> Sandboxes::list(const SandboxQuery& query) {
  auto records = home_.store.list(query);
  for (auto& record : records) {
    if (const auto live = scheduler_.find(record.id)) record = live->record();
  }
  return records;
}

// A submission that has got past the drain is counted.
std::size_t Sandboxes::at_work() {
  const std::scoped_lock one_at_a_time(submitting_);
  return std::ranges::count_if(live(), [](const auto& sandbox) {
    return sandbox->look([](const State& state) { return !state.record.paused() || state.resume; });
  });
}

void Sandboxes::put_source(const Many& sandboxes, const ByteSource& archive) {
  const auto waits = [](const State& state) { return state.awaits_source && !state.stop; };
  const auto not_waiting = [] { return Error(Code::conflict, "the sandbox is not waiting for a source"); };
  std::deque<LiveSandbox::Hold> holds;
  ByteSize limit{UINT64_MAX};
  for (const auto& sandbox : sandboxes) {
    if (!sandbox->look(waits)) continue;
    holds.emplace_back(sandbox);
    limit = std::min(limit, sandbox->record().size.disk);
  }
  if (holds.empty()) throw not_waiting();
  const Fd file = receive_source(home_.path, archive, limit);
  bool taken = false;
  for (const auto& sandbox : sandboxes) {
    sandbox->change([&](State& state) {
      if (!waits(state)) return;
      make_directories(sandbox->directory());
      const auto path = sandbox->directory() + "/" + keeper_file::source;
      check(::linkat(AT_FDCWD, path_of(file.get()).c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW), "keep", path);
      state.awaits_source = false;
      taken = true;
    });
  }
  if (!taken) throw not_waiting();
  scheduler_.reconsider();
}

// The last go first, or the room that one leaves would start the next.
void Sandboxes::remove(const Many& sandboxes) {
  std::for_each(sandboxes.rbegin(), sandboxes.rend(), [](const auto& sandbox) {
    const bool is_run = !sandbox->record().progress.steps.empty();
    sandbox->request_stop(
        {is_run ? SandboxEnd::cancelled : SandboxEnd::released, Fault::none, "it was removed on request"});
  });
  scheduler_.reconsider();
}

void Sandboxes::acknowledge(LiveSandbox& sandbox, const Principal& who) {
  sandglass::acknowledge(home_, sandbox, who);
  scheduler_.reconsider();
}

}  // namespace sandglass
