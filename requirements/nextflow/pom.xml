<!-- The oldest supported Nextflow, for test machines that have none on PATH. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>bloodsig</groupId>
  <artifactId>nextflow-for-tests</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>io.nextflow</groupId>
      <artifactId>nextflow</artifactId>
      <version>24.10.0</version>
    </dependency>
  </dependencies>
</project>
