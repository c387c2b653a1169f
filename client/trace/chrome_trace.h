#ifndef ACCRETE_CLIENT_TRACE_CHROME_TRACE_H_
#define ACCRETE_CLIENT_TRACE_CHROME_TRACE_H_

#include <span>
#include <string>

#include "client/trace/timeline.h"

namespace accrete::trace {

// JSON in the Trace Event Format, in which a worker is a process and a slot is a thread.
std::string ToChromeTrace(std::span<const Lane> lanes);

}  // namespace accrete::trace

#endif  // ACCRETE_CLIENT_TRACE_CHROME_TRACE_H_
