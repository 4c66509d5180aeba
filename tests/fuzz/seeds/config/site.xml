<?xml version="1.0"?>
<!DOCTYPE configuration>
<configuration>
  <!-- a comment -->
  <property><name>b</name><value>${c}k</value><final>true</final></property>
  <property name="c" value="1.5"/>
  <property><name>d</name><value><![CDATA[<]]>&amp;&#x41;</value><description/></property>
</configuration>
