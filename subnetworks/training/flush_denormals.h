#ifndef ACCRETE_SUBNETWORKS_TRAINING_FLUSH_DENORMALS_H_
#define ACCRETE_SUBNETWORKS_TRAINING_FLUSH_DENORMALS_H_

#ifdef __SSE2__
#include <pmmintrin.h>
#endif

namespace accrete {

// Treats denormal floats as zero on this thread while it lives. Decaying averages reach them, and
// x86 cores can take a hundred times longer over each.
class FlushDenormals {
#ifdef __SSE2__
 public:
  FlushDenormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace accrete

#endif  // ACCRETE_SUBNETWORKS_TRAINING_FLUSH_DENORMALS_H_
