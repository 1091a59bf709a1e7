# sluice_add_bridge(NAME file... LINK library... [RPATH folder])
#
# A library that Sluice loads only when a job needs what it links to. RPATH is where that is after installing.
function(sluice_add_bridge name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "RPATH" "LINK")
  sluice_add_plugin(${name} SOURCES ${arg_UNPARSED_ARGUMENTS} LINK ${arg_LINK}
                    FOLDER "${PROJECT_BINARY_DIR}/lib/sluice/bridges")
  set(target sluice_plugin_${name})
  add_dependencies(sluice_program ${target})
  set_property(TARGET ${target} PROPERTY INSTALL_RPATH "$ORIGIN/../.." ${arg_RPATH})
  set_property(TARGET ${target} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} DESTINATION "${CMAKE_INSTALL_LIBDIR}/sluice/bridges")
endfunction()
