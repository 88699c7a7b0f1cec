# Fills a wheel from the folder STAGE, which scripts/package prepares, so nothing is compiled again.
cmake_minimum_required(VERSION 3.18)
project(tarn_wheel LANGUAGES NONE)

install(DIRECTORY ${STAGE}/tarn DESTINATION . COMPONENT wheel)
install(PROGRAMS ${STAGE}/bin/tarn DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
install(DIRECTORY ${STAGE}/licenses DESTINATION ${SKBUILD_METADATA_DIR} COMPONENT wheel)
