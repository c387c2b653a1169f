# Installs the public headers and those that they include. Includes are rewritten to start with
# accrete/, since a name like base/status.h could be the user's own.
cmake_policy(VERSION 3.25)

set(pending base/files.h base/status.h client/cpp/client.h ensemble/model/answers.h
  ensemble/model/model.h proto/spec/parse.h table/prepare/prepare.h table/read/read.h)
set(ours "base|client|ensemble|proto|subnetworks|table")

file(REMOVE_RECURSE ${staged})
while(pending)
  list(POP_FRONT pending header)
  if(header MATCHES "^accrete/v1/")
    set(from ${generated}/${header})
    set(to ${staged}/${header})
  else()
    set(from ${sources}/${header})
    set(to ${staged}/accrete/${header})
  endif()
  if(EXISTS ${to})
    continue()
  endif()
  file(READ ${from} text)
  string(REGEX MATCHALL "#include \"(accrete/v1|${ours})/[^\"]*" included "${text}")
  list(TRANSFORM included REPLACE "#include \"" "")
  list(APPEND pending ${included})
  string(REGEX REPLACE "#include \"(${ours})/" "#include \"accrete/\\1/" text "${text}")
  file(WRITE ${to} "${text}")
endwhile()
file(INSTALL ${staged} DESTINATION ${CMAKE_INSTALL_PREFIX})
