accrete_library(worker
  SOURCES activity_reporter.cc blob_cache.cc elders.cc leased_task.cc parameter_client.cc
          resources.cc slots/child_executor.cc slots/child_process.cc slots/pipe.cc
          slots/slot_process.cc slots/thread_executor.cc task_runner.cc training_loop.cc
          work_client.cc worker.cc
  PUBLIC accrete_rpc accrete_training
  PRIVATE accrete_mixing accrete_model accrete_review accrete_slot_messages accrete_spec TBB::tbb)
