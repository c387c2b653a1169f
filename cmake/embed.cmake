# A script for accrete_embed. It writes OUTPUT, a C++ source that defines SYMBOL as FILES in a row.
set(text "")
foreach(file ${FILES})
  file(READ ${file} part)
  # Either could end the <script> or <style> that the text goes into, or keep it from ending.
  string(TOLOWER "${part}" lower)
  if(lower MATCHES "</script|</style|<!--")
    message(FATAL_ERROR "${file} has ${CMAKE_MATCH_0}, so it cannot stand inside a page")
  endif()
  string(APPEND text "${part}")
endforeach()
file(WRITE ${OUTPUT} "namespace accrete::embedded {
extern const char* const ${SYMBOL} = R\"embedded(${text})embedded\";
}
")
