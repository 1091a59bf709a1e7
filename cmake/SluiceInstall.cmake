# The installed package. Its parts find each other by relative paths, so the prefix can be moved.

include(CMakePackageConfigHelpers)

get_property(bundled_plugins GLOBAL PROPERTY SLUICE_BUNDLED_PLUGINS)
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_property(TARGET sluice APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
set_property(TARGET ${bundled_plugins} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/..")
# Libraries outside the system's folders, such as the CUDA runtime, are looked for where the build found them.
set_property(TARGET sluice sluice_core ${bundled_plugins} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
# That leaves out the folders of the source tree, into which the scripts install a toolchain.
get_filename_component(runtime_folder "${SLUICE_DEVICE_RUNTIME}" DIRECTORY)
foreach(folder IN LISTS runtime_folder CUDAToolkit_LIBRARY_DIR)
  cmake_path(IS_PREFIX PROJECT_SOURCE_DIR "${folder}" is_in_tree)
  if(is_in_tree)
    set_property(TARGET sluice sluice_core APPEND PROPERTY INSTALL_RPATH "${folder}")
  endif()
endforeach()

set(header_folder "${CMAKE_INSTALL_INCLUDEDIR}/sluice")
install(TARGETS sluice)
install(TARGETS sluice_core sluice_memory EXPORT SluiceCore INCLUDES DESTINATION "${header_folder}")
install(TARGETS ${bundled_plugins} DESTINATION "${CMAKE_INSTALL_LIBDIR}/sluice")
install(DIRECTORY config DESTINATION "${CMAKE_INSTALL_DATADIR}/sluice")

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
     HeterogeneousCore/*/interface DataFormats/*/interface)
if(NOT SLUICE_CUDA)
  list(APPEND unusable_headers PATTERN "Cuda*.h" EXCLUDE)
endif()
if(NOT SLUICE_SYCL)
  list(APPEND unusable_headers PATTERN "Sycl*.h" EXCLUDE)
endif()
foreach(interface IN LISTS interfaces)
  install(DIRECTORY "${interface}/" DESTINATION "${header_folder}/${interface}" ${unusable_headers})
endforeach()

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Sluice")
configure_file(cmake/SluiceConfig.cmake.in package/SluiceConfig.cmake @ONLY)
write_basic_package_version_file(package/SluiceConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT SluiceCore NAMESPACE Sluice:: DESTINATION "${package_folder}")
install(FILES "${PROJECT_BINARY_DIR}/package/SluiceConfig.cmake"
              "${PROJECT_BINARY_DIR}/package/SluiceConfigVersion.cmake"
              cmake/SluiceCuda.cmake cmake/SluiceDevice.cmake cmake/SluiceTargets.cmake cmake/SluiceWatch.cmake
              cmake/compile-device.sh cmake/compile-watched.sh cmake/hip-guides.h
        DESTINATION "${package_folder}")
