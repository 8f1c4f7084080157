# What an installation holds besides the programs, and the archive made of it.

# Whatever was fetched goes along, so that the installation outlives the checkout.
if(NESTMARK_DEPS AND IS_DIRECTORY ${NESTMARK_DEPS}/usr)
  install(DIRECTORY ${NESTMARK_DEPS}/ DESTINATION ${NM_BUNDLE} USE_SOURCE_PERMISSIONS MESSAGE_NEVER
          REGEX "/usr/(include|conda-meta)$|/share/(man|info|locale|perl5|texmf|libtool|auto[^/]*|aclocal[^/]*)$" EXCLUDE
          REGEX "\\.(a|la)$|/lib(isl|jansson|hwloc|cmocka)\\.so$|/bin/(auto|aclocal|dh_)[^/]*$" EXCLUDE)
endif()

foreach(program nestmark nestmark-tile)
  set(page ${PROJECT_BINARY_DIR}/${program}.1)
  add_custom_command(OUTPUT ${page} DEPENDS ${program} ${PROJECT_SOURCE_DIR}/cmake/ManPage.cmake VERBATIM
    COMMAND ${CMAKE_COMMAND} "-DPROGRAM=${CMAKE_CROSSCOMPILING_EMULATOR};$<TARGET_FILE:${program}>" -DNAME=${program}
            -DVERSION=${PROJECT_VERSION} -DPAGE=${page} -P ${PROJECT_SOURCE_DIR}/cmake/ManPage.cmake)
  list(APPEND pages ${page})
  install(FILES packaging/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
          RENAME ${program})
endforeach()
add_custom_target(man_pages ALL DEPENDS ${pages})
add_dependencies(programs man_pages)
install(FILES ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(PROGRAMS slurm/nestmark-screen TYPE BIN)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
install(FILES slurm/prolog.sh slurm/nestmark.nhc DESTINATION ${CMAKE_INSTALL_DOCDIR}/slurm)

# The package that find_package(nestmark) reads.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/nestmark)
configure_package_config_file(cmake/nestmarkConfig.cmake.in package/nestmarkConfig.cmake
                              INSTALL_DESTINATION ${package_folder}
                              PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(package/nestmarkConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/nestmarkConfig.cmake ${PROJECT_BINARY_DIR}/package/nestmarkConfigVersion.cmake
              cmake/nestmarkTile.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME nestmark-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
