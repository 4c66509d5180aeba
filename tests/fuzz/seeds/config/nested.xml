<configuration>
  <xi:include href="part.xml"/>
  <xi:include href="absent.xml"><xi:fallback><property name="a" value="true"/></xi:fallback></xi:include>
</configuration>
