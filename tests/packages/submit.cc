// Runs a job on a coordinator and saves its model.
//
//   submit CLIENT.json TRAIN SPEC MODEL

#include <accrete/base/files.h>
#include <accrete/base/status.h>
#include <accrete/client/cpp/client.h>
#include <accrete/proto/spec/parse.h>
#include <accrete/table/prepare/prepare.h>
#include <accrete/table/read/read.h>

#include <iostream>

absl::Status Submit(const std::string& connection_file, const std::string& train_file,
                    const std::string& yaml, const std::string& model_file) {
  ASSIGN_OR_RETURN(const auto client, accrete::Client::Connect(connection_file));
  ASSIGN_OR_RETURN(const auto spec, accrete::ParseSpec(yaml));
  ASSIGN_OR_RETURN(const auto text, accrete::ReadTable({train_file}, {spec.label()}));
  ASSIGN_OR_RETURN(const auto prepared, accrete::PrepareDataset(text, spec));
  ASSIGN_OR_RETURN(const std::string job, client.Submit(prepared.dataset, spec));
  RETURN_IF_ERROR(client.Wait(job).status());
  ASSIGN_OR_RETURN(const accrete::Blob model, client.Download(job));
  return accrete::WriteFile(model_file, model.bytes());
}

int main(int argc, char** argv) {
  const absl::Status status = argc == 5
                                  ? Submit(argv[1], argv[2], argv[3], argv[4])
                                  : accrete::BadInput("usage: submit CLIENT.json TRAIN SPEC MODEL");
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
