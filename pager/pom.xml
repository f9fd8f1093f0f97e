<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.ramet</groupId>
    <artifactId>ramet-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>ramet-pager</artifactId>
  <description>Guest memory as shared, immutable layers</description>

  <dependencies>
    <dependency>
      <groupId>dev.ramet</groupId>
      <artifactId>ramet-blockstore</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
  </dependencies>
</project>
