# shellcheck shell=bash
# prove, CTest, Maven and Gradle. Debian's /usr/share/maven-repo serves as an offline repository.
apt_install perl make gcc cmake ninja-build default-jdk-headless maven junit4 \
	libsurefire-java libmaven-compiler-plugin-java libmaven-resources-plugin-java libmaven-clean-plugin-java
conda_install gradle=9.2.0
