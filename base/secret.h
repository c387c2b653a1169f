#ifndef ACCRETE_BASE_SECRET_H_
#define ACCRETE_BASE_SECRET_H_

#include <string>

namespace accrete {

// `bytes` unpredictable bytes in hexadecimal, for tokens and ids. Training never uses them.
std::string RandomHex(size_t bytes);

}  // namespace accrete

#endif  // ACCRETE_BASE_SECRET_H_
