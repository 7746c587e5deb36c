# What is installed beside the program and the SDK, and the Debian package of it all.

install(CODE "set(program [[$<TARGET_FILE:waybill>]])")
install(CODE "set(scratch [[${CMAKE_CURRENT_BINARY_DIR}]])")
install(SCRIPT InstallGenerated.cmake)
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME waybill.conf)
install(FILES ../README.md ../CHANGELOG.md DESTINATION share/doc/waybill)
install(DIRECTORY ../docs DESTINATION share/doc/waybill)
install(DIRECTORY ../etc/prometheus DESTINATION share/doc/waybill/etc)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME waybill)
set(CPACK_PACKAGE_CONTACT "Waybill maintainers <root@localhost>" CACHE STRING "The Debian package's Maintainer")
set(CPACK_PACKAGE_DESCRIPTION
    "Waybill takes messages and files over HTTP or STOMP, syncs them to disk, and
gets them to a plugin or a client, here or several servers away, once and in
order over links that break. This package has the server with its console,
the shipped plugins, and the SDK for writing others.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# libpq is loaded at run time, so dpkg-shlibdeps does not see it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libpq5 (>= 14), systemd | systemd-standalone-sysusers | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++, libpoco-dev, make")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst postrm prerm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/debian/)
include(CPack)
