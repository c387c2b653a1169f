#ifndef ACCRETE_BASE_LOG_H_
#define ACCRETE_BASE_LOG_H_

#include <string>

namespace accrete {

// Events of a long-running process. They are dropped until LogToStderr is called.
void Log(const std::string& event);
void LogToStderr();

}  // namespace accrete

#endif  // ACCRETE_BASE_LOG_H_
