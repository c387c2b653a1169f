#ifndef ACCRETE_BASE_HOST_H_
#define ACCRETE_BASE_HOST_H_

#include <unistd.h>

#include <array>
#include <climits>
#include <string>

namespace accrete {

inline std::string HostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  return gethostname(name.data(), HOST_NAME_MAX) == 0 ? name.data() : "localhost";
}

}  // namespace accrete

#endif  // ACCRETE_BASE_HOST_H_
