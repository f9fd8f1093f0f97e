<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.ramet</groupId>
    <artifactId>ramet-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>ramet-api</artifactId>
  <description>The REST server, which also hosts the Temporal workers</description>

  <dependencies>
    <dependency>
      <groupId>dev.ramet</groupId>
      <artifactId>ramet-activities</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-jersey</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
