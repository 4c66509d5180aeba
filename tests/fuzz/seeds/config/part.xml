<property><name>c</name><value>0x10</value></property>
