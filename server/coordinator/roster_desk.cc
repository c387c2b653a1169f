#include "server/coordinator/roster_desk.h"

#include <algorithm>
#include <vector>

#include "base/log.h"
#include "base/status.h"
#include "server/coordinator/groups.h"

namespace accrete {

absl::StatusOr<v1::Roster> RosterDesk::Attend(const v1::TokenInfo& caller,
                                              const v1::AttendRequest& request) {
  constexpr size_t kLongestAddress = 300;
  constexpr size_t kLongestCertificate = 10'000;
  constexpr size_t kIdLetters = 16;
  if (request.address().empty() || request.address().size() > kLongestAddress ||
      request.certificate().empty() || request.certificate().size() > kLongestCertificate) {
    return BadInput("a server needs an address of up to ", kLongestAddress,
                    " bytes, and a certificate of up to ", kLongestCertificate);
  }
  // So no other token can speak for this server.
  const std::string id =
      Hash(caller.id() + request.certificate() + request.address()).substr(0, kIdLetters);
  const Ledger::Lock lock = ledger_.TakeLock();
  if (request.leaving()) {
    ledger_.fleet().ForgetServer(id, "it was stopped");
    RETURN_IF_ERROR(
        DisbandIf([&](const Job& /*job*/, const std::string& one) { return one == id; }));
  } else if (ledger_.fleet().NoteServer(
                 id, {request.address(), request.certificate(), options_.clock()})) {
    dealer_.Wake();
  }
  return ListNets(id);
}

void RosterDesk::Sweep() {
  const std::map<std::string, Fleet::Server>& servers = ledger_.fleet().servers();
  const auto is_lost = [&](const Job& job, const std::string& id) {
    const double heard_at =
        servers.contains(id) ? servers.at(id).heard_at : opened_at_ + Leases::kReconnectSeconds;
    if (options_.clock() < heard_at + leases_.Length(job)) return false;
    ledger_.fleet().ForgetServer(id, "it fell silent");
    return true;
  };
  DisbandIf(is_lost).IgnoreError();  // The next sweep tries again.
}

v1::Roster RosterDesk::ListNets(const std::string& server) const {
  v1::Roster roster;
  for (const Ledger::JobPointer& job : ledger_.unfinished()) {
    for (const size_t first : SelectServed(*job)) {
      const v1::TaskRecord::Group& group = job->tasks()[first].group();
      if (std::ranges::count(group.servers(), server) == 0) continue;
      v1::Roster::Net& net = *roster.add_nets();
      net.set_id(group.id());
      std::vector<size_t> places = job->tasks().CopiesOf(first);
      places.push_back(first);
      for (const size_t place : places) {
        if (const v1::TaskRecord& row = job->tasks()[place]; row.has_lease())
          net.add_token_hashes(Hash(ServerToken(row.lease().id(), server)));
      }
    }
  }
  return roster;
}

absl::Status RosterDesk::DisbandIf(
    const std::function<bool(const Job&, const std::string& server)>& is_lost) {
  for (const Ledger::JobPointer& job : std::vector(ledger_.unfinished())) {
    for (const size_t place : SelectServed(*job)) {
      const v1::TaskRecord row = job->tasks()[place];
      if (std::ranges::none_of(row.group().servers(),
                               [&](const std::string& id) { return is_lost(*job, id); })) {
        continue;
      }
      job->Disband(place, options_.clock());
      RETURN_IF_ERROR(ledger_.Commit(job));
      metrics_.NoteRetry(Metrics::Retry::kServerLost);
      LogTask("parameters_lost", *job, row);
    }
  }
  return absl::OkStatus();
}

}  // namespace accrete
