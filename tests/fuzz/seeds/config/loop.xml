<xi:include href="loop.xml"/>
