add_executable(accrete_manual completions.cc main.cc man_page.cc outline.cc)
target_link_libraries(accrete_manual PRIVATE accrete_cli accrete_warnings CLI11::CLI11 re2::re2)
target_compile_definitions(accrete_manual PRIVATE ACCRETE_VERSION="${PROJECT_VERSION}")
target_compile_options(accrete_manual PRIVATE -O0)  # It is quicker to run than to optimise.

set(changelog ${PROJECT_SOURCE_DIR}/CHANGELOG.md)
add_custom_command(OUTPUT accrete.1.gz accrete.bash _accrete accrete.fish changelog.gz
  COMMAND accrete_manual
  COMMAND gzip -9nf accrete.1
  COMMAND gzip -9n < ${changelog} > changelog.gz
  DEPENDS accrete_manual ${changelog})
add_custom_target(manual ALL DEPENDS accrete.1.gz)

# Optional, so that a build of the program alone can be installed.
function(_accrete_install_built file destination)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file} DESTINATION ${destination} ${ARGN}
    COMPONENT manual OPTIONAL)
endfunction()
_accrete_install_built(accrete.1.gz share/man/man1)
_accrete_install_built(accrete.bash share/bash-completion/completions RENAME accrete)
_accrete_install_built(_accrete share/zsh/vendor-completions)
_accrete_install_built(accrete.fish share/fish/vendor_completions.d)
_accrete_install_built(changelog.gz ${docs})
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${docs} COMPONENT manual)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples DESTINATION ${docs}
  COMPONENT manual)
