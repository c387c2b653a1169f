#include "accrete/v1/services.grpc.pb.h"
#include "server/services/gate.h"
#include "server/services/services.h"

namespace accrete {
namespace {

class RosterService : public v1::RosterService::Service {
 public:
  explicit RosterService(Coordinator& coordinator)
      : desk_(coordinator.roster()), gate_(coordinator.keyring(), v1::TokenInfo::PS) {}

  grpc::Status Attend(grpc::ServerContext* context, const v1::AttendRequest* request,
                      v1::Roster* roster) override {
    return gate_.Answer(context, roster, [&](const v1::TokenInfo& caller) {
      return desk_.Attend(caller, *request);
    });
  }

 private:
  RosterDesk& desk_;
  Gate gate_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeRosterService(Coordinator& coordinator) {
  return std::make_unique<RosterService>(coordinator);
}

}  // namespace accrete
