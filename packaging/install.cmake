# What `make install` installs. The .deb and the tarball start from the same tree.

install(TARGETS samovar DESTINATION bin)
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
