# What `make install` installs. The .deb and the tarball start from the same tree.

# The program is linked again for this. To leave room for another library path, CMake would end the
# first one's with an empty entry, which stands for the current folder.
add_executable(installed_samovar src/cli/main.c)
target_link_libraries(installed_samovar PRIVATE samovar_core)
set_target_properties(installed_samovar PROPERTIES
  OUTPUT_NAME samovar RUNTIME_OUTPUT_DIRECTORY installed BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS installed_samovar DESTINATION bin)
install(FILES ${PROJECT_BINARY_DIR}/pan.sh ${PROJECT_BINARY_DIR}/kitchen.sh DESTINATION bin)
install(TARGETS openssl_ssl openssl_crypto DESTINATION lib/samovar)
install(FILES ${DUCKDB_DIR}/libduckdb.so DESTINATION lib/samovar)
install(FILES packaging/samovar.service DESTINATION lib/systemd/system)
install(FILES LICENSE README.md README.zh.md DESTINATION share/doc/samovar)
install(DIRECTORY docs examples DESTINATION share/doc/samovar USE_SOURCE_PERMISSIONS
  PATTERN "*.duckdb*" EXCLUDE PATTERN "*.db" EXCLUDE PATTERN ".*" EXCLUDE)

add_custom_command(OUTPUT share.stamp COMMENT "Writing the man page, completions and notices"
  DEPENDS samovar packaging/generate.sh packaging/common.sh packaging/notices.txt
  COMMAND ${PROJECT_SOURCE_DIR}/packaging/generate.sh ${PROJECT_BINARY_DIR}
  COMMAND touch share.stamp)
add_custom_target(share ALL DEPENDS share.stamp)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ DESTINATION share)
