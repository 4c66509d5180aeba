<?xml version="1.0" encoding="UTF-8"?>
<!-- The settings that the benchmarks give Hadoop. -->
<configuration>
  <property name="io.file.buffer.size" value="65536"/>
  <property name="mapreduce.input.fileinputformat.split.maxsize" value="30000000"/>
</configuration>
