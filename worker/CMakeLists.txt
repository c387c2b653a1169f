accrete_library(worker
  SOURCES task_runner.cc work_client.cc worker.cc
  PUBLIC accrete_rpc accrete_table
  PRIVATE accrete_mixing accrete_training TBB::tbb)
