# What `cmake --install` and CPack deliver.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(out ${PROJECT_BINARY_DIR})
set(config ${CMAKE_INSTALL_LIBDIR}/cmake/qbn)

install(TARGETS qbnc qbn EXPORT qbn INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY compiler/include/qbn TYPE INCLUDE)
install(EXPORT qbn NAMESPACE qbn:: FILE qbnConfig.cmake DESTINATION ${config})
write_basic_package_version_file(${out}/qbnConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${out}/qbnConfigVersion.cmake DESTINATION ${config})

# Relative to the file itself, so that it holds under any prefix.
file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(CONFIGURE OUTPUT ${out}/qbn.pc @ONLY CONTENT [[
Name: qbn
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${pcfiledir}/@headers@
Libs: -L${pcfiledir}/.. -lqbn
]])
install(FILES ${out}/qbn.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

add_custom_command(OUTPUT ${out}/qbnc.1 ${out}/qbnc.bash DEPENDS qbnc
  COMMAND qbnc manual > ${out}/qbnc.1 COMMAND qbnc completion > ${out}/qbnc.bash)
add_custom_target(qbn_help ALL DEPENDS ${out}/qbnc.1 ${out}/qbnc.bash)
install(FILES ${out}/qbnc.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${out}/qbnc.bash RENAME qbnc DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES grammar/qbn.tmLanguage.json DESTINATION ${CMAKE_INSTALL_DATADIR}/qbnc)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/qbnc)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/qbnc)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The qbnc project" CACHE STRING "The Maintainer field of the package")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS graphviz)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Answers what is possible, how likely and what is best in Bayesian networks,\nfrom the command line, C or C++.")
  include(CPack)
endif()
