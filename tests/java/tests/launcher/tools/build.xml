<project default="program">
  <target name="program">
    <echo message="build runs on ${java.vm.name}"/>
    <mkdir dir="classes"/>
    <javac srcdir="src/main/java" destdir="classes" includeantruntime="false"/>
    <java classname="Machine" classpath="classes" fork="true" failonerror="true" maxmemory="32m"/>
  </target>
</project>
