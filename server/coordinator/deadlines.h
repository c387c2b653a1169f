#ifndef ACCRETE_SERVER_COORDINATOR_DEADLINES_H_
#define ACCRETE_SERVER_COORDINATOR_DEADLINES_H_

#include "ensemble/search/search.h"

namespace accrete {

// How a job divides its time limit. All moments are in the job's own time.
class Deadlines {
 public:
  // Sets time aside for one more mix task, and for what the incumbent will need after the last
  // iteration on that many slots.
  Deadlines(double limit, const Search& search, double mixing_seconds, int slots);

  double limit() const { return limit_; }

  // When the model must be final, for its file to be written in time.
  double End() const;
  // When training that is not over is dropped, to leave time for mixing and the review.
  double TrainingCutoff() const;
  // When an iteration that starts at `now` should have finished training. It leaves room for each
  // task's last step, and for refitting both the members and what this iteration adds to them.
  double TrainingTarget(double now) const;

 private:
  double limit_;
  double mixing_;
  double reviewing_;
  double writing_ = 0;
  double refitting_ = 0;
  double most_refitting_ = 0;
};

}  // namespace accrete

#endif  // ACCRETE_SERVER_COORDINATOR_DEADLINES_H_
